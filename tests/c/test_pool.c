/* Kernels that take more buffers than their arguments have room for. */
#include <stdlib.h>

#include "check.h"
#include "device/device.h"
#include "device/opencl/interop.h"

enum { BUFFERS = 300, SHORTEST = 4, PLENTY = 1 << 19 };

/* Adds its place in the list, from 1, to the first words of each buffer. `apart` may be one of them, and counts
 * launches in its last such word. */
static const char *const source = "kernel void add(global int *apart, global char *pool, global const ulong *table,\n"
                                  "                long first, long count) {\n"
                                  "    long i = first + get_global_id(0);\n"
                                  "    for (int word = 0; word < 3 && i < count; word++)\n"
                                  "        ((global int *)(pool + table[i]))[word] += i + 1;\n"
                                  "    if (apart && i == first)\n"
                                  "        apart[3]++;\n"
                                  "}\n";

static stencil_context *context;
static stencil_kernel *kernel;
static stencil_memory *buffers[BUFFERS];
static int added[BUFFERS];

/* Their lengths differ, and one is large enough for pages of its own on a CPU. */
static size_t words_of(int buffer) { return buffer == 7 ? PLENTY : SHORTEST * (size_t)(1 + buffer % 37); }

static int first_value(int buffer, size_t word) { return 1000 * buffer + (int)word; }

static uint64_t bytes_in_use(void) {
    stencil_device_info info = {.size = sizeof info};
    assert_ok(stencil_context_get_device(context, &info));
    return info.memory_in_use;
}

static int set_up(void **state) {
    static int values[PLENTY];
    stencil_text text = {0};
    (void)state;
    stencil_text_add(&text, "%s", source);
    assert_ok(stencil_context_create(NULL, &context));
    assert_ok(stencil_kernel_create(context, &text, 0, "add", &kernel));
    free(text.data);
    for (int b = 0; b < BUFFERS; b++) {
        for (size_t word = 0; word < words_of(b); word++)
            values[word] = first_value(b, word);
        assert_ok(stencil_memory_create(context, words_of(b) * sizeof(int), values, "a test", &buffers[b]));
        added[b] = 0;
    }
    return 0;
}

static int tear_down(void **state) {
    (void)state;
    for (int b = 0; b < BUFFERS; b++)
        stencil_memory_release(buffers[b]);
    stencil_kernel_release(kernel);
    assert_int_equal(bytes_in_use(), 0);
    stencil_context_release(context);
    return 0;
}

/* The entries before `first` are passed, but not used. */
static stencil_status launch(const stencil_memory *apart, stencil_memory *const *list, int first, int count) {
    stencil_kernel_pass_memory(kernel, apart);
    stencil_kernel_pass_pool(kernel, list, count);
    stencil_kernel_pass_long(kernel, first);
    stencil_kernel_pass_long(kernel, count);
    return stencil_kernel_launch_list(kernel, count - first);
}

/* Launches on `count` buffers from `start` on, around the end. */
static void add_to(int start, int count) {
    stencil_memory *list[BUFFERS];
    for (int i = 0; i < count; i++) {
        list[i] = buffers[(start + i) % BUFFERS];
        added[(start + i) % BUFFERS] += i + 1;
    }
    assert_ok(launch(NULL, list, 0, count));
}

static int read_word(int buffer, size_t word) {
    int value = 0;
    assert_ok(stencil_memory_fetch(buffers[buffer], word * sizeof value, sizeof value, sizeof value, 1, &value));
    assert_ok(stencil_context_finish(context));
    return value;
}

static void check_values(int from) {
    for (int b = from; b < BUFFERS; b++) {
        void *mapped = NULL;
        assert_ok(stencil_memory_map(buffers[b], 0, words_of(b) * sizeof(int), STENCIL_READ, &mapped));
        for (size_t word = 0; word < words_of(b); word++)
            assert_int_equal(((int *)mapped)[word], first_value(b, word) + (word < 3 ? added[b] : 0));
        assert_ok(stencil_memory_unmap(buffers[b], mapped));
    }
}

/* It changes whenever the buffer moves. */
static cl_mem handle_of(int buffer) {
    cl_mem handle = stencil_memory_handle(buffers[buffer]);
    stencil_memory_take_back(buffers[buffer]);
    return handle;
}

TEST(three_hundred_buffers_keep_their_contents_and_reach_a_kernel) {
    add_to(0, BUFFERS);
    check_values(0);
}

TEST(other_orders_and_subsets_move_nothing_and_reuse_their_tables) {
    add_to(0, BUFFERS);
    cl_mem handle = handle_of(5);
    add_to(100, BUFFERS);
    add_to(3, 10);
    uint64_t bytes = bytes_in_use();
    add_to(0, BUFFERS);
    add_to(100, BUFFERS);
    add_to(3, 10);
    assert_int_equal(bytes_in_use(), bytes);
    for (int start = 0; start < BUFFERS; start++)
        add_to(start, BUFFERS);
    assert_true(bytes_in_use() < bytes + sizeof(uint64_t) * BUFFERS * 40);
    assert_ptr_equal(handle_of(5), handle);
    check_values(0);
}

TEST(sets_that_overlap_settle_in_one_pool) {
    add_to(0, 100);
    add_to(200, 100);
    stencil_memory_release(buffers[0]);
    buffers[0] = NULL;
    add_to(90, 120);
    cl_mem handle = handle_of(95);
    add_to(1, 99);
    add_to(200, 100);
    add_to(90, 120);
    assert_ptr_equal(handle_of(95), handle);
    check_values(1);
}

TEST(pooled_buffers_are_cleared_copied_and_written_alone) {
    add_to(0, BUFFERS);
    assert_ok(stencil_memory_copy(buffers[1], buffers[37]));
    assert_ok(stencil_memory_clear(buffers[2]));
    assert_ok(stencil_memory_put(buffers[3], sizeof(int), sizeof(int), sizeof(int), 1, &(int){-5}));
    assert_int_equal(read_word(1, 3), first_value(37, 3));
    assert_int_equal(read_word(2, words_of(2) - 1), 0);
    assert_int_equal(read_word(3, 1), -5);
    assert_int_equal(read_word(0, 3), first_value(0, 3));
    assert_int_equal(read_word(3, 3), first_value(3, 3));
    check_values(4);
}

TEST(a_list_may_hold_nulls_and_repeats) {
    assert_ok(launch(NULL, (stencil_memory *[]){NULL, buffers[1], buffers[2], buffers[1]}, 2, 4));
    added[2] = 3;
    added[1] = 4;
    assert_ok(launch(NULL, (stencil_memory *[]){NULL}, 1, 1));
    assert_ok(launch(NULL, NULL, 0, 0));
    check_values(0);
}

TEST(an_earlier_argument_follows_its_buffer_into_the_pool) {
    assert_ok(launch(buffers[9], buffers, 0, BUFFERS));
    assert_int_equal(read_word(9, 3), first_value(9, 3) + 1);
}

TEST(a_buffer_that_is_lent_or_mapped_stays_where_it_is) {
    void *mapped = NULL;
    uint64_t bytes = bytes_in_use();
    cl_mem lent = stencil_memory_handle(buffers[200]);
    assert_refused(launch(NULL, buffers, 0, BUFFERS), "take the field back");
    assert_ptr_equal(handle_of(200), lent);
    assert_ok(stencil_memory_map(buffers[4], 0, sizeof(int), STENCIL_READ, &mapped));
    assert_refused(launch(NULL, buffers, 0, BUFFERS), "mapped");
    assert_ok(stencil_memory_unmap(buffers[4], mapped));
    assert_int_equal(bytes_in_use(), bytes);
    add_to(0, BUFFERS);
    stencil_memory_handle(buffers[200]);
    add_to(1, BUFFERS);
    check_values(0);
}

TEST(a_second_pool_and_a_foreign_buffer_are_refused) {
    stencil_context *other = NULL;
    stencil_memory *foreign = NULL;
    stencil_kernel_pass_pool(kernel, buffers, 2);
    stencil_kernel_pass_pool(kernel, buffers, 3);
    assert_refused(stencil_kernel_launch_list(kernel, 1), "one pool");
    assert_ok(stencil_context_create(NULL, &other));
    assert_ok(stencil_memory_create(other, 16, NULL, "a test", &foreign));
    assert_fails(launch(NULL, (stencil_memory *[]){buffers[0], foreign}, 0, 2), STENCIL_UNSUPPORTED,
                 "array 1 is of another context");
    stencil_memory_release(foreign);
    stencil_context_release(other);
}

#define WITH_BUFFERS(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void) {
    const struct CMUnitTest tests[] = {
        WITH_BUFFERS(three_hundred_buffers_keep_their_contents_and_reach_a_kernel),
        WITH_BUFFERS(other_orders_and_subsets_move_nothing_and_reuse_their_tables),
        WITH_BUFFERS(sets_that_overlap_settle_in_one_pool),
        WITH_BUFFERS(pooled_buffers_are_cleared_copied_and_written_alone),
        WITH_BUFFERS(a_list_may_hold_nulls_and_repeats),
        WITH_BUFFERS(an_earlier_argument_follows_its_buffer_into_the_pool),
        WITH_BUFFERS(a_buffer_that_is_lent_or_mapped_stays_where_it_is),
        WITH_BUFFERS(a_second_pool_and_a_foreign_buffer_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
