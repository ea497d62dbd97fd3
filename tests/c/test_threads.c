/* Solvers on several threads at once, on one context. CI also runs this under ThreadSanitizer. */
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

#include "check.h"
#include "scenarios.h"

enum { THREADS = 4, MOST_SCENARIOS = 32 };

typedef struct {
    pthread_t thread;
    int number;
    stencil_context *context;
    double results[MOST_SCENARIOS];
    char failure[256];
} worker;

/* Pairs of threads take one order, so they meet both in the same code and in different code. */
static void *run_all(void *user) {
    worker *w = user;
    int count = 0;
    char path[64];
    snprintf(path, sizeof path, "threads-%ld-%d.scratch", (long)getpid(), w->number);
    while (scenarios[count].name)
        count++;
    for (int turn = 0; turn < count; turn++) {
        int index = w->number / 2 ? count - 1 - turn : turn;
        scene s = {.shared = w->context, .path = path};
        if (scenarios[index].run(&s) != STENCIL_OK)
            snprintf(w->failure, sizeof w->failure, "%s: %s", scenarios[index].name, stencil_last_error());
        w->results[index] = s.result;
        scene_release(&s);
    }
    return NULL;
}

static void *open_and_refuse(void *user) {
    worker *w = user;
    stencil_grid *grid = NULL;
    if (stencil_context_create(NULL, &w->context) == STENCIL_OK)
        stencil_grid_create(w->context, STENCIL_GRID(.ndim = 4 + w->number), &grid);
    snprintf(w->failure, sizeof w->failure, "%s", stencil_last_error());
    stencil_context_release(w->context);
    return NULL;
}

static void run_together(worker *workers, stencil_context *context, void *(*work)(void *)) {
    for (int t = 0; t < THREADS; t++) {
        workers[t] = (worker){.number = t, .context = context};
        assert_int_equal(pthread_create(&workers[t].thread, NULL, work, &workers[t]), 0);
    }
    for (int t = 0; t < THREADS; t++)
        pthread_join(workers[t].thread, NULL);
}

TEST(threads_may_make_the_first_call_together_and_each_has_its_own_message) {
    worker workers[THREADS];
    run_together(workers, NULL, open_and_refuse);
    for (int t = 0; t < THREADS; t++) {
        char expected[64];
        snprintf(expected, sizeof expected, "a grid has 1, 2 or 3 axes, not %d", 4 + t);
        assert_string_equal(workers[t].failure, expected);
    }
}

TEST(every_thread_gets_what_one_alone_does) {
    worker workers[THREADS], alone = {0};
    assert_ok(stencil_context_create(NULL, &alone.context));
    run_together(workers, alone.context, run_all);
    run_all(&alone);
    stencil_context_release(alone.context);
    for (int t = 0; t < THREADS; t++) {
        assert_string_equal(workers[t].failure, "");
        assert_memory_equal(workers[t].results, alone.results, sizeof alone.results);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(threads_may_make_the_first_call_together_and_each_has_its_own_message),
        cmocka_unit_test(every_thread_gets_what_one_alone_does),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
