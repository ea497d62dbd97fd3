/* A solver's export: the comment that explains it, its tables, and the engine's own text. */
#include <inttypes.h>
#include <stdlib.h>

#include "base/error.h"
#include "export/export.h"

static stencil_phrase layout_in_words(const stencil_export *exported, const stencil_argument *argument) {
    stencil_export_array array = stencil_export_describe(exported, argument);
    stencil_phrase place = stencil_phrase_format("%" PRId64, array.offset);
    if (argument->array < 0 || exported->twin.model.arrays[argument->array].region)
        return stencil_phrase_format("%" PRId64 " elements", array.count);
    for (int outer = 0; outer < exported->twin.grid->ndim; outer++)
        if (array.pitch[outer])
            place = stencil_phrase_format("%s + %" PRId64 " %c", place.text, array.pitch[outer], "ijk"[outer]);
    if (exported->twin.model.arrays[argument->array].components)
        place = stencil_phrase_format("%s + %" PRId64 " component", place.text,
                                      exported->twin.arrays[argument->array].layout.length);
    return stencil_phrase_format("%" PRId64 " elements, a cell at %s", array.count, place.text);
}

static void explain_numbers(const stencil_export *exported, stencil_text *out) {
    const stencil_model *model = &exported->solver->model;
    stencil_text_add(
        out, " * h is the least spacing. The first three numbers are h^2 over the square of each axis's spacing.\n");
    if (model->code)
        stencil_text_add(out, " *   numbers[%d] is dt, and seven more follow from the spacing.\n",
                         3 + STENCIL_NUMBER_DT);
    for (int p = 0; model->code && p < model->code->parameter_count; p++)
        stencil_text_add(out, " *   numbers[%d] is %s.\n", 3 + STENCIL_NUMBER_PARAMETERS + p,
                         model->code->parameters[p]);
    for (int s = 0; s < stencil_model_series_count(model); s++)
        if (exported->solver->series[s].slope == 0)
            stencil_text_add(out, " *   numbers[%d] is the %s, for all the steps of a launch.\n",
                             3 + model->number_count + s, model->series[s]);
}

static void explain_launch(const stencil_export *exported, const stencil_export_launch *launch, stencil_text *out) {
    stencil_text_add(out, " *   %s<<<dim3%s, dim3%s>>>(...);\n *   and then, all at once:", launch->kernel,
                     stencil_phrase_tuple(3, launch->grid).text, stencil_phrase_tuple(3, launch->block).text);
    for (int n = 0; n < exported->argument_count; n++)
        if (launch->order[n] != n)
            stencil_text_add(out, " a%d = a%" PRId64 ";", n, launch->order[n]);
    stencil_text_add(out, "\n");
}

static void explain(const stencil_export *exported, stencil_text *out) {
    const stencil_solver *twin = &exported->twin;
    stencil_text_add(
        out, "/* From libstencil %s: %s of order %d on %s cells of %s, with dt %.17g.\n * %s\n", STENCIL_VERSION,
        twin->model.name, twin->model.order, stencil_phrase_axes(twin->grid->ndim, twin->grid->shape).text,
        stencil_dtype_name(twin->model.arrays[0].dtype), twin->dt, stencil_export_advice(twin->plan.language, true));
    stencil_text_add(out, " * The grid and the boundaries are built in. Sources and receivers are left out.\n *\n"
                          " * Every kernel is extern \"C\", and takes these arguments. No two arrays may overlap.\n");
    for (int n = 0; n < exported->argument_count; n++) {
        const stencil_argument *argument = &exported->arguments[n];
        stencil_export_array array = stencil_export_describe(exported, argument);
        stencil_text_add(out, " *   a%-3d %s%s *: %s; %s\n", n, argument->written ? "" : "const ",
                         stencil_dtype_name((stencil_dtype)array.dtype), array.name,
                         layout_in_words(exported, argument).text);
    }
    stencil_text_add(out,
                     " *   long long step: the number of the first step, from 0\n *   long long steps: how many to "
                     "take, from 1 to %" PRId64 "\n",
                     twin->plan.steps);
    explain_numbers(exported, out);
    stencil_text_add(out, " * stencil_export_read, or Export.read in Python, gives every array's contents. Room starts "
                          "as zeros.\n *\n * To take the steps:\n");
    for (int stage = 0; stage < twin->model.stage_count; stage++)
        explain_launch(exported, &exported->launches[stage], out);
    stencil_text_add(out, " */\n");
}

static stencil_status add_walls(const stencil_solver *twin, int array, stencil_text *out) {
    const stencil_array_spec *spec = &twin->model.arrays[array];
    const stencil_field *field = twin->model.arrays[spec->transient ? spec->owner : array].field;
    stencil_field moved = {.grid = field->grid,
                           .store = {.layout = twin->arrays[array].layout, .dtype = field->store.dtype},
                           .interior = field->interior};
    int64_t reals = 0;
    for (int i = 0; i < 6; i++)
        moved.faces[i / 2][i % 2] = field->faces[i / 2][i % 2];
    stencil_walls *walls = stencil_walls_make((const stencil_field *[]){&moved}, 1, &reals);
    if (!walls)
        return STENCIL_NO_MEMORY;
    stencil_text_add(
        out, "STENCIL_CONSTANT const struct { stencil_walls head; real pairs[%" PRId64 "]; } stencil_walls_%d = {",
        reals, array);
    stencil_text_add_longs(out, walls, sizeof *walls);
    stencil_text_add_reals(out, walls + 1, twin->dtype, reals);
    stencil_text_add(out, "};\nSTENCIL_CONSTANT const stencil_walls *const walls_%d = &stencil_walls_%d.head;\n", array,
                     array);
    free(walls);
    return STENCIL_OK;
}

/* Whatever kernels take under OpenCL and not here is a constant of the same name. */
static stencil_status add_constants(const stencil_export *exported, stencil_text *out) {
    const stencil_solver *twin = &exported->twin;
    const stencil_model *model = &twin->model;
    stencil_geometry geometry;
    stencil_solver_locate(twin, &geometry);
    stencil_text_add(out, "STENCIL_CONSTANT const stencil_geometry geometry[1] = {{");
    stencil_text_add_longs(out, &geometry, offsetof(stencil_geometry, origin[model->array_count]));
    stencil_text_add(out,
                     "}};\nSTENCIL_CONSTANT const stencil_runs sources[1] = {}, receivers[1] = {};\n"
                     "constexpr real *amounts = nullptr, *records = nullptr, *series = nullptr;\n"
                     "constexpr stencil_long row = 0, length = %" PRId64 ";\n",
                     twin->plan.cuts.block[0]);
    for (int array = 0; array < model->array_count; array++) {
        const stencil_array_spec *spec = &model->arrays[array];
        if (stencil_array_is_written_field(spec))
            STENCIL_TRY(add_walls(twin, array, out));
        if (stencil_array_is_written_field(spec) && !stencil_model_writers(model, array))
            stencil_text_add(out, "constexpr %s *stencil_out_%d = nullptr;\n", stencil_dtype_spelling(spec->dtype),
                             array);
    }
    return STENCIL_OK;
}

static void add_arguments(const stencil_export *exported, stencil_text *out) {
    const stencil_solver *solver = exported->solver;
    stencil_text_add(out, "#define STENCIL_STAGE_ARGUMENTS");
    for (const stencil_argument *argument = exported->arguments;
         argument < exported->arguments + exported->argument_count; argument++) {
        bool constant = argument->array < 0 || exported->twin.model.arrays[argument->array].role == STENCIL_COEFFICIENT;
        stencil_text_add(out, " \\\n    %s%s *restrict %s,", constant ? "const " : "",
                         stencil_dtype_spelling((stencil_dtype)stencil_export_describe(exported, argument).dtype),
                         argument->variable.text);
    }
    stencil_text_add(
        out, " stencil_long step, stencil_long steps\n#define STENCIL_SERIES_AT(series) STENCIL_SERIES_AT_##series\n");
    for (int s = 0; s < stencil_model_series_count(&solver->model); s++)
        if (solver->series[s].slope != 0)
            stencil_text_add(out, "#define STENCIL_SERIES_AT_%d ((real)(stencil_s->step * %.16e))\n", s,
                             solver->series[s].slope);
        else
            stencil_text_add(out, "#define STENCIL_SERIES_AT_%d STENCIL_NUMBER(%d)\n", s,
                             solver->model.number_count + s);
}

stencil_status stencil_export_write_solver(stencil_export *exported) {
    stencil_text tables = {0};
    add_arguments(exported, &tables);
    stencil_status status = add_constants(exported, &tables);
    if (status == STENCIL_OK)
        status = stencil_text_check(&tables);
    explain(exported, &exported->source);
    if (status == STENCIL_OK)
        stencil_solver_compose(&exported->twin, stencil_export_device(), tables.data, &exported->source);
    free(tables.data);
    return status;
}
