/* The Laplacian filter of an image, as one step of a rule. */
#include "base/error.h"
#include "base/host.h"
#include "field/field.h"
#include "field/input.h"
#include "imaging/media.h"

static stencil_status filter_whole(stencil_grid *grid, const stencil_array *image, stencil_dtype dtype, void *filtered,
                                   uint64_t bytes) {
    stencil_field *field = NULL;
    stencil_solver *rule = NULL;
    stencil_view output;
    stencil_window input;
    STENCIL_TRY(stencil_view_of_output(filtered, dtype, bytes, NULL, grid->ndim, grid->shape, &output));
    STENCIL_TRY(stencil_medium_check_place(grid, image, "the image"));
    STENCIL_TRY(stencil_input_open_part(grid, NULL, image, 0, "the image", &input));
    STENCIL_TRY(
        stencil_window_close(&input, stencil_view_check(&input.view, "the image", STENCIL_FINITE, dtype, NULL)));
    STENCIL_TRY(stencil_field_create(
        grid, STENCIL_FIELD(.dtype = dtype, .values = image, .boundary = STENCIL_BOUNDARY(.kind = STENCIL_NEUMANN)),
        &field));
    stencil_status status =
        stencil_rule_create(STENCIL_RULE(.code = "u_next = -laplace(u);", .fields = STENCIL_FIELDS({"u", field}),
                                         .schedule = STENCIL_POINTWISE),
                            &rule);
    if (status == STENCIL_OK)
        status = stencil_solver_step(rule, 1);
    if (status == STENCIL_OK)
        status = stencil_field_read(field, NULL, dtype, filtered, bytes);
    stencil_solver_release(rule);
    stencil_field_release(field);
    return status;
}

stencil_status stencil_grid_laplacian_filter(stencil_grid *grid, const stencil_array *image, stencil_dtype dtype,
                                             void *filtered, uint64_t bytes) {
    STENCIL_ENTER();
    stencil_grid *whole = NULL;
    STENCIL_REQUIRE(grid);
    STENCIL_REQUIRE(image);
    STENCIL_TRY(stencil_grid_copy_whole(grid, &whole));
    stencil_status status = filter_whole(whole, image, dtype, filtered, bytes);
    stencil_grid_release(whole);
    return status;
}
