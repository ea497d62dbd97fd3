/* A field's own memory, and what stencil/cuda.h refuses. */
#include <stencil/cuda.h>

#include "check.h"

static stencil_field *make_plate(int64_t dtype) {
    stencil_grid *grid = NULL;
    stencil_field *field = NULL;
    assert_ok(stencil_grid_create(NULL, STENCIL_GRID(.ndim = 2, .shape = {3, 21}), &grid));
    assert_ok(stencil_field_create(grid, STENCIL_FIELD(.dtype = dtype, .values = STENCIL_NUMBER(2)), &field));
    stencil_grid_release(grid);
    return field;
}

static stencil_device_info default_device(void) {
    stencil_context *context = NULL;
    stencil_device_info info = {.size = sizeof info};
    assert_ok(stencil_context_create(NULL, &context));
    assert_ok(stencil_context_get_device(context, &info));
    stencil_context_release(context);
    return info;
}

TEST(a_tensor_has_the_pitches_of_its_field_and_outlives_it) {
    stencil_device_info device = default_device();
    stencil_field *field = make_plate(STENCIL_F32);
    stencil_tensor *tensor = NULL;
    stencil_tensor_info info = {.size = sizeof info};
    float value = 0;
    assert_ok(stencil_field_write(field, STENCIL_BOX(.start = {2, 20}, .shape = {1, 1}), STENCIL_NUMBER(7)));
    stencil_status status = stencil_field_share(field, NULL, &tensor);
    stencil_field_release(field);
    if (device.kind != STENCIL_CPU && device.ordinal < 0) {
        assert_fails(status, STENCIL_UNSUPPORTED, "does not share its memory");
        return;
    }
    assert_ok(status);
    assert_ok(stencil_tensor_get_info(tensor, &info));
    assert_int_equal(info.ordinal, device.ordinal);
    assert_int_equal(info.shape[1], 21);
    float *cell = (float *)info.data + 2 * info.pitch[0] + 20 * info.pitch[1];
    if (info.ordinal < 0)
        value = *cell;
    else
        assert_ok(stencil_cuda_fetch(cell, &value, sizeof value));
    assert_near(value, 7, 0);
    stencil_tensor_release(tensor);
    assert_int_equal(default_device().memory_in_use, device.memory_in_use);
}

TEST(bad_arguments_are_refused) {
    stencil_field *field = make_plate(STENCIL_F16);
    stencil_tensor *tensor = NULL;
    void *made = NULL;
    assert_fails(stencil_field_share(field, NULL, &tensor), STENCIL_UNSUPPORTED, "scaled values");
    assert_refused(stencil_field_share(NULL, NULL, &tensor), "field is NULL");
    assert_refused(stencil_tensor_to_dlpack(NULL, 1, &made), "tensor is NULL");
    assert_refused(stencil_context_adopt_stream(0, NULL, NULL), "context is NULL");
    assert_refused(stencil_cuda_add_folder(""), "empty");
    assert_refused(stencil_field_write_cuda(field, NULL, STENCIL_ARRAY(.data = &made, .dtype = 9)), "dtype 9");
    assert_refused(stencil_field_write_cuda(
                       field, NULL, STENCIL_ARRAY(.data = &made, .dtype = STENCIL_F32, .strides = (int64_t[]){84, 4})),
                   "needs a shape");
    assert_null(tensor);
    stencil_tensor_release(NULL);
    stencil_field_release(field);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_tensor_has_the_pitches_of_its_field_and_outlives_it),
        cmocka_unit_test(bad_arguments_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
