/* Copies of host arrays that repeat along some axes. */
#include <stdlib.h>

#include "base/view.h"
#include "check.h"

/* Bit n of `single` gives axis n one element, and that of `repeating` gives it no stride. */
static void check_duplicate(unsigned single, unsigned repeating) {
    int32_t values[2 * 3 * 4];
    const int64_t shape[3] = {2, 3, 4};
    for (int n = 0; n < 2 * 3 * 4; n++)
        values[n] = n + 1;
    stencil_view view = stencil_view_dense(values, STENCIL_I32, 3, shape), copy;
    for (int axis = 0; axis < 3; axis++) {
        view.shape[axis] = single >> axis & 1 ? 1 : shape[axis];
        view.stride[axis] *= !(repeating >> axis & 1);
    }
    assert_ok(stencil_view_duplicate(&view, STENCIL_F64, "values", &copy));
    assert_int_equal(copy.dtype, STENCIL_F64);
    assert_memory_equal(copy.shape, view.shape, sizeof view.shape);
    assert_int_equal(stencil_view_axes(&copy), stencil_view_axes(&view));
    for (int axis = 0; axis < 3; axis++)
        assert_int_equal(copy.stride[axis] == 0, repeating >> axis & 1);
    for (int64_t i = 0; i < view.shape[0]; i++)
        for (int64_t j = 0; j < view.shape[1]; j++)
            for (int64_t k = 0; k < view.shape[2]; k++) {
                int64_t place = 12 * i * !(repeating & 1) + 4 * j * !(repeating & 2) + k * !(repeating & 4);
                assert_near(stencil_view_get(&copy, (int64_t[]){i, j, k}), (double)place + 1, 0);
            }
    free(copy.data);
}

TEST(a_duplicate_repeats_where_its_view_does_on_axes_of_any_length) {
    for (unsigned single = 0; single < 8; single++)
        for (unsigned repeating = 0; repeating < 8; repeating++)
            check_duplicate(single, repeating);
}

TEST(a_number_stays_a_number) {
    stencil_view copy;
    assert_ok(stencil_view_duplicate(&(stencil_view){.number = 2.5, .shape = {1, 1, 3}}, STENCIL_F32, "values", &copy));
    assert_null(copy.data);
    assert_near(copy.number, 2.5, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_duplicate_repeats_where_its_view_does_on_axes_of_any_length),
        cmocka_unit_test(a_number_stays_a_number),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
