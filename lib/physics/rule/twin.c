/* A user's stencil again, on float64 copies of its fields. It shows what rounding keeps the original from doing. */
#include "physics/rule/twin.h"

#include "base/error.h"
#include "physics/rule/varying.h"

static stencil_status copy_part(stencil_call *call) {
    stencil_field *copy = NULL;
    stencil_dtype dtype = ((const stencil_field *)call->handle)->store.dtype;
    stencil_status status =
        stencil_field_make_scratch_as(call->handle, stencil_dtype_is_integer(dtype) ? dtype : STENCIL_F64, &copy);
    if (status == STENCIL_OK)
        call->made = copy;
    else
        stencil_field_release(copy);
    return status;
}

static void release_part(void *field) { stencil_field_release(field); }

/* Release the copy even after a failure. */
static stencil_status copy_field(const stencil_solver *solver, const char *name, stencil_field **copy) {
    stencil_field *field = NULL;
    STENCIL_TRY(stencil_solver_get_field((stencil_solver *)solver, name, &field));
    /* The solver keeps it. */
    stencil_field_release(field);
    STENCIL_TRY(
        stencil_team_make(field->grid->team, (stencil_call){"twin", copy_part, .handle = field}, release_part, copy));
    return stencil_field_map(*copy, STENCIL_FORMULA(.expression = "u", .fields = STENCIL_FIELDS({"u", field})));
}

static stencil_status copy_arrays(stencil_call *call) {
    return stencil_varying_copy(call->handle, stencil_team_own(call->options));
}

stencil_status stencil_rule_make_twin(const stencil_solver *solver, stencil_solver **twin) {
    const stencil_code *code = solver->model.code;
    stencil_named_field fields[STENCIL_MAX_FIELDS + 1] = {{0}};
    stencil_parameter parameters[STENCIL_MAX_PARAMETERS + 1] = {{0}};
    stencil_named_array arrays[STENCIL_MAX_PARAMETERS + 1] = {{0}};
    const stencil_array zero = {.size = sizeof zero};
    const char *stages[STENCIL_MAX_STAGES + 1] = {0};
    stencil_status status = STENCIL_OK;
    for (int f = 0; f < code->field_count && status == STENCIL_OK; f++) {
        fields[f].name = code->fields[f].name;
        status = copy_field(solver, fields[f].name, &fields[f].field);
    }
    for (int p = 0; p < code->number_count; p++)
        parameters[p] = (stencil_parameter){code->parameters[p], solver->numbers[STENCIL_NUMBER_PARAMETERS + p]};
    for (int p = code->number_count; p < code->parameter_count; p++)
        arrays[p - code->number_count] = (stencil_named_array){code->parameters[p], &zero};
    for (int stage = 0; stage < code->part_count; stage++)
        stages[stage] = code->texts[stage];
    if (status == STENCIL_OK)
        status = stencil_rule_create(STENCIL_RULE(.stages = stages, .preamble = code->texts[code->part_count],
                                                  .fields = fields, .parameters = parameters, .arrays = arrays,
                                                  .order = solver->model.order, .dt = solver->dt,
                                                  .speed = solver->model.speed),
                                     twin);
    if (status == STENCIL_OK)
        status = stencil_team_run(solver->grid->team, (stencil_call){"twin", copy_arrays, .handle = *twin, solver});
    for (int f = 0; f < code->field_count; f++)
        stencil_field_release(fields[f].field);
    return status;
}
