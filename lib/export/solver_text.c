/* A solver's export: the comment that explains it, its tables, and the engine's own text. */
#include <inttypes.h>
#include <stdlib.h>

#include "base/error.h"
#include "export/export.h"

static stencil_phrase layout_in_words(const stencil_export *exported, int index) {
    const stencil_argument *argument = &exported->arguments.at[index];
    stencil_export_array array = stencil_export_describe(exported, index);
    stencil_phrase place = stencil_phrase_format("%" PRId64, array.offset);
    if (argument->kind == STENCIL_NUMBERS_ARGUMENT || exported->model.arrays[argument->array].region)
        return stencil_phrase_format("%" PRId64 " elements", array.count);
    for (int outer = 0; outer < exported->model.grid->ndim; outer++)
        if (array.pitch[outer])
            place = stencil_phrase_format("%s + %" PRId64 " %c", place.text, array.pitch[outer], "ijk"[outer]);
    if (exported->model.arrays[argument->array].components)
        place = stencil_phrase_format("%s + %" PRId64 " component", place.text,
                                      exported->arrays.of[argument->array].layout.length);
    return stencil_phrase_format("%" PRId64 " elements, a cell at %s", array.count, place.text);
}

static void explain_numbers(const stencil_export *exported, stencil_text *out) {
    const stencil_model *model = &exported->solver->model;
    stencil_text_add(
        out, " * h is the least spacing. The first three numbers are h^2 over the square of each axis's spacing.\n");
    if (model->code)
        stencil_text_add(out, " *   numbers[%d] is dt, and seven more follow from the spacing.\n",
                         3 + STENCIL_NUMBER_DT);
    for (int p = 0; model->code && p < model->code->number_count; p++)
        stencil_text_add(out, " *   numbers[%d] is %s.\n", 3 + STENCIL_NUMBER_PARAMETERS + p,
                         model->code->parameters[p]);
    for (int s = 0; s < stencil_model_series_count(model); s++)
        if (exported->solver->series[s].slope == 0)
            stencil_text_add(out, " *   numbers[%d] is the %s, for all the steps of a launch.\n",
                             3 + model->number_count + s, model->series[s]);
}

static void explain_launch(const stencil_export *exported, int index, stencil_text *out) {
    const stencil_export_launch launch = stencil_export_describe_launch(exported, index);
    bool moves = false;
    stencil_text_add(out, " *   %s<<<dim3%s, dim3%s>>>(...);", launch.kernel, stencil_phrase_tuple(3, launch.grid).text,
                     stencil_phrase_tuple(3, launch.block).text);
    for (int n = 0; n < exported->array_count; n++)
        if (launch.order[n] != n) {
            stencil_text_add(out, "%s a%d = a%" PRId64 ";", moves ? "" : "\n *   and then, all at once:", n,
                             launch.order[n]);
            moves = true;
        }
    stencil_text_add(out, "\n");
}

static bool is_written(const stencil_export *exported, const stencil_argument *argument) {
    const stencil_array_spec *spec = &exported->model.arrays[argument->array];
    return argument->kind == STENCIL_BUFFER_ARGUMENT && stencil_model_steps(&exported->model, argument->array) &&
           argument->level == stencil_plan_levels(&exported->plan, spec) - 1;
}

static void explain(const stencil_export *exported, stencil_text *out) {
    const stencil_model *model = &exported->model;
    stencil_text_add(out, "/* From libstencil %s: %s of order %d on %s cells of %s, with dt %.17g.\n * %s\n",
                     STENCIL_VERSION, model->name, model->order,
                     stencil_phrase_axes(model->grid->ndim, model->grid->shape).text, stencil_dtype_name(model->dtype),
                     exported->solver->dt, stencil_export_advice(exported->plan.language, true));
    stencil_text_add(out, " * The grid and the boundaries are built in. Sources and receivers are left out.\n *\n"
                          " * Every kernel is extern \"C\", and takes these arguments. Arrays start at multiples of 16 "
                          "bytes, and\n * no two may overlap.\n");
    for (int n = 0; n < exported->array_count; n++) {
        stencil_export_array array = stencil_export_describe(exported, n);
        stencil_text_add(out, " *   a%-3d %s%s *: %s; %s\n", n,
                         is_written(exported, &exported->arguments.at[n]) ? "" : "const ",
                         stencil_dtype_name((stencil_dtype)array.dtype), array.name, layout_in_words(exported, n).text);
    }
    stencil_text_add(out,
                     " *   long long step: the number of the first step, from 0\n *   long long steps: how many to "
                     "take, from 1 to %" PRId64 "\n",
                     exported->plan.steps);
    explain_numbers(exported, out);
    stencil_text_add(out, " * stencil_export_read, or Export.read in Python, gives every array's contents. Room starts "
                          "as zeros.\n *\n * To take the steps:\n");
    for (int launch = 0; launch < exported->launch_count; launch++)
        explain_launch(exported, launch, out);
    stencil_text_add(out, " */\n");
}

static stencil_status add_walls(const stencil_export *exported, int array, stencil_text *out) {
    const stencil_model *model = &exported->model;
    const stencil_array_spec *spec = &model->arrays[array];
    const stencil_field *field = model->arrays[spec->transient ? spec->owner : array].field;
    stencil_field moved = {.grid = field->grid,
                           .store = {.layout = exported->arrays.of[array].layout, .dtype = field->store.dtype},
                           .interior = field->interior};
    stencil_walled walled = {.field = &moved};
    int64_t reals = 0;
    for (int i = 0; i < 6; i++)
        moved.faces[i / 2][i % 2] = field->faces[i / 2][i % 2];
    stencil_walls *walls = stencil_walls_make(&walled, 1, stencil_model_real(model), &reals);
    if (!walls)
        return STENCIL_NO_MEMORY;
    stencil_text_add(
        out, "STENCIL_CONSTANT const struct { stencil_walls head; real pairs[%" PRId64 "]; } stencil_walls_%d = {",
        reals, array);
    stencil_text_add_longs(out, walls, sizeof *walls);
    stencil_text_add_reals(out, walls + 1, stencil_model_real(model), reals);
    stencil_text_add(out, "};\n");
    free(walls);
    return STENCIL_OK;
}

/* Whatever kernels take under OpenCL and not here is a constant of the same name. */
static stencil_status add_constants(const stencil_export *exported, stencil_text *out) {
    const stencil_model *model = &exported->model;
    stencil_geometry geometry;
    stencil_arrays_locate(&exported->arrays, &geometry);
    stencil_text_add(out, "STENCIL_CONSTANT const stencil_geometry geometry[1] = {{");
    stencil_text_add_longs(out, &geometry,
                           offsetof(stencil_geometry, place) + (size_t)model->array_count * sizeof *geometry.place);
    stencil_text_add(out, "}};\nSTENCIL_CONSTANT const stencil_runs sources[1] = {}, receivers[1] = {};\n"
                          "constexpr real *amounts = nullptr, *records = nullptr, *series = nullptr;\n"
                          "constexpr stencil_long row = 0");
    for (int s = 1; s < STENCIL_MAX_SCALARS && exported->plan.scalars[s]; s++)
        stencil_text_add(out, ", %s = %" PRId64, exported->plan.scalars[s], exported->launches[0].scalars[s]);
    stencil_text_add(out, ";\n");
    stencil_export_add_faults(model->code, out);
    for (int array = 0; array < model->array_count; array++)
        if (stencil_array_is_written_field(&model->arrays[array]))
            STENCIL_TRY(add_walls(exported, array, out));
    return STENCIL_OK;
}

static void add_series(const stencil_solver *solver, stencil_text *out) {
    stencil_text_add(out, "#define stencil_series(n) stencil_series_##n\n");
    for (int s = 0; s < stencil_model_series_count(&solver->model); s++)
        if (solver->series[s].slope != 0)
            stencil_text_add(out,
                             "#define stencil_series_%d ((real)(%.16e + (stencil_s->step - %" PRId64 ") * %.16e))\n", s,
                             solver->series[s].start, solver->series[s].first_step, solver->series[s].slope);
        else
            stencil_text_add(out, "#define stencil_series_%d stencil_number(%d)\n", s, solver->model.number_count + s);
}

stencil_status stencil_export_write_solver(stencil_export *exported) {
    stencil_text tables = {0};
    add_series(exported->solver, &tables);
    stencil_status status = add_constants(exported, &tables);
    if (status == STENCIL_OK)
        status = stencil_text_check(&tables);
    explain(exported, &exported->source);
    if (status == STENCIL_OK)
        status = stencil_program_print(&exported->arrays, stencil_export_device(),
                                       &stencil_scheduler_of(exported->plan.schedule)->skeleton, tables.data,
                                       &exported->source);
    free(tables.data);
    return status;
}
