#include "arrays/plan.h"

#include "base/error.h"

bool stencil_plan_in_image(const stencil_plan *plan, const stencil_array_spec *array) {
    return plan->image.storage && stencil_array_is_written_field(array) && array->field->asked != STENCIL_BUFFER;
}

bool stencil_plan_gathers(const stencil_plan *plan, const stencil_array_spec *array) {
    return (plan->image.storage || plan->language) && stencil_array_is_written_field(array);
}

stencil_status stencil_plan_check_sides(const stencil_plan *plan, const stencil_model *model) {
    for (const stencil_array_spec *spec = model->arrays; spec < model->arrays + model->array_count; spec++)
        for (int i = 0; i < 6 && stencil_plan_gathers(plan, spec); i++) {
            const stencil_face *face = &spec->field->sides[i / 2][i % 2];
            if (!stencil_face_is_plain(face))
                return stencil_fail(STENCIL_UNSUPPORTED, "%s of %s is %s%s, which needs ghost cells in memory: %s",
                                    stencil_face_name(model->grid, i / 2, i % 2).text, spec->name,
                                    stencil_face_kind_name(face->kind),
                                    face->drive ? " with a series" : " on a staggered grid",
                                    plan->language ? "an export has none" : "use buffer storage");
        }
    return STENCIL_OK;
}

bool stencil_plan_writes_back(const stencil_plan *plan, const stencil_array_spec *array) {
    return plan->image.storage && stencil_array_is_written_field(array);
}

bool stencil_plan_pairs(const stencil_plan *plan, const stencil_model *model, int array) {
    return array == 0 && stencil_model_streams(model) && !stencil_plan_gathers(plan, &model->arrays[0]);
}

int64_t stencil_plan_cell_bytes(const stencil_plan *plan, const stencil_model *model, int array) {
    int64_t parts = stencil_model_parts(model, array);
    return (int64_t)stencil_dtype_bytes(model->arrays[array].dtype) *
           (stencil_plan_pairs(plan, model, array) ? (parts + 1) / 2 : parts);
}

/* One level can overwrite another only in a buffer, and where one work-item computes each cell. */
int stencil_plan_levels(const stencil_plan *plan, const stencil_array_spec *array) {
    bool image = stencil_plan_in_image(plan, array);
    if (array->usage.remembered)
        return image ? 3 : 2;
    bool written = stencil_set_count(&array->usage.writers, STENCIL_MAX_STAGES + 2) > 0;
    return !array->usage.in_place || image || (plan->overlaps && written) ? 2 : 1;
}
