/* A thread for each device of a process, for the time of one call, and the transport between them. */
#include <math.h>
#include <pthread.h>
#include <string.h>

#include "base/error.h"
#include "base/host.h"
#include "team/member.h"

/* macOS has no pthread_barrier_t. */
typedef struct {
    pthread_mutex_t lock;
    pthread_cond_t opened;
    int count, waiting;
    unsigned round;
} barrier;

static void barrier_wait(barrier *line) {
    pthread_mutex_lock(&line->lock);
    unsigned round = line->round;
    bool last = ++line->waiting == line->count;
    if (last) {
        line->waiting = 0;
        line->round++;
    }
    while (line->round == round)
        pthread_cond_wait(&line->opened, &line->lock);
    pthread_mutex_unlock(&line->lock);
    /* Only now, or those who wake would sleep again on the lock. */
    if (last)
        pthread_cond_broadcast(&line->opened);
}

typedef struct {
    pthread_mutex_t gate; /* Held until every thread has started, or one could not. */
    bool complete;
    fenv_t mode; /* The caller's. */
    barrier barrier;
    const void *shown[STENCIL_MAX_DEVICES];
} meeting;

typedef struct {
    meeting *all;
    stencil_member *member;
    pthread_t thread;
} seat;

/* What a thread shows stays as it is until they have all come to `part`. */
static void show(const seat *own, const void *data) {
    own->all->shown[own->member->local] = data;
    barrier_wait(&own->all->barrier);
}

static stencil_status part(const seat *own) {
    barrier_wait(&own->all->barrier);
    return STENCIL_OK;
}

static stencil_status maximum(void *user, double *values, int64_t count) {
    STENCIL_ENTER();
    const seat *own = user;
    show(own, values);
    for (int64_t other = 1; own->member->local == 0 && other < own->member->transport.ranks; other++)
        for (int64_t i = 0; i < count; i++)
            values[i] = fmax(values[i], ((const double *)own->all->shown[other])[i]);
    part(own);
    if (own->member->local != 0)
        memcpy(values, own->all->shown[0], (size_t)count * sizeof *values);
    return part(own);
}

static stencil_status shift(void *user, const void *sent, uint64_t sent_bytes, int64_t to, void *received,
                            uint64_t received_bytes, int64_t from) {
    const seat *own = user;
    (void)sent_bytes;
    (void)to;
    show(own, sent);
    if (from >= 0 && received_bytes)
        memcpy(received, own->all->shown[from], received_bytes);
    return part(own);
}

static stencil_status broadcast(void *user, void *data, uint64_t bytes, int64_t root) {
    const seat *own = user;
    return shift(user, data, bytes, -1, data, bytes, own->member->local == root ? -1 : root);
}

static void *sit(void *user) {
    const seat *own = user;
    if (own->member->local != 0)
        stencil_mode_inherit(&own->all->mode);
    pthread_mutex_lock(&own->all->gate);
    pthread_mutex_unlock(&own->all->gate);
    if (own->all->complete)
        stencil_member_work(own->member);
    return NULL;
}

stencil_status stencil_threads_run(stencil_member *members, int count) {
    meeting all = {.gate = PTHREAD_MUTEX_INITIALIZER,
                   .mode = stencil_mode_of_caller(),
                   .barrier = {PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER, .count = count}};
    seat seats[STENCIL_MAX_DEVICES];
    int started = 0;
    int error = 0;
    pthread_mutex_lock(&all.gate);
    do {
        seats[started] = (seat){.all = &all, .member = &members[started]};
        members[started].transport = (stencil_transport){.rank = started,
                                                         .ranks = count,
                                                         .user = &seats[started],
                                                         .maximum = maximum,
                                                         .broadcast = broadcast,
                                                         .shift = shift};
        error = started ? pthread_create(&seats[started].thread, NULL, sit, &seats[started]) : 0;
    } while (!error && ++started < count);
    all.complete = !error;
    pthread_mutex_unlock(&all.gate);
    sit(seats);
    for (int local = 1; local < started; local++)
        pthread_join(seats[local].thread, NULL);
    pthread_cond_destroy(&all.barrier.opened);
    pthread_mutex_destroy(&all.barrier.lock);
    pthread_mutex_destroy(&all.gate);
    return error ? stencil_fail(STENCIL_NO_MEMORY, "a device's thread cannot start: %s", strerror(error)) : STENCIL_OK;
}
