/* A formula's export: the comment that explains it, its tables, and its own text. Its fields are in plain C order. */
#include <inttypes.h>
#include <stdlib.h>

#include "base/error.h"
#include "export/export.h"

static void explain_launches(const stencil_formula *formula, stencil_text *out) {
    stencil_phrase shape = stencil_phrase_format("<<<%" PRId64 ", %" PRId64 ">>>", formula->groups, formula->group);
    if (formula->kind == STENCIL_MAP)
        stencil_text_add(out, " *   stencil_map%s(...);\n", shape.text);
    if (formula->kind == STENCIL_REDUCTION)
        stencil_text_add(out,
                         " *   stencil_fold%s(..., partials, 0LL);\n *   stencil_fold<<<1, %" PRId64
                         ">>>(..., partials, %" PRId64 "LL);\n"
                         " * `partials` is %" PRId64 " doubles, of which the first gets the result.\n",
                         shape.text, formula->group, formula->groups, formula->groups + 1);
    if (formula->kind == STENCIL_WHERE)
        stencil_text_add(
            out,
            " *   stencil_mark%s(..., counts, marks);\n *   stencil_gather%s(counts, marks, 0LL, n, list);\n"
            " * `counts` is %" PRId64 " long longs that start as zeros, and `marks` is %" PRId64 " unsigned ints.\n"
            " * Between the launches, make `counts` its own inclusive prefix sum, which ends with n.\n"
            " * `list` gets n x %d long longs.\n",
            shape.text, shape.text, formula->groups * formula->group + 1, stencil_where_words(formula->grid),
            formula->grid->ndim);
}

static void explain(const stencil_formula *formula, stencil_language language, stencil_text *out) {
    const stencil_code *code = formula->code;
    stencil_text_add(out,
                     "/* From libstencil %s: a formula on %s cells.\n * %s\n *\n"
                     " * The kernels are extern \"C\". Arrays are in C order, and ... stands for these arguments:\n",
                     STENCIL_VERSION, stencil_phrase_axes(formula->grid->ndim, formula->grid->shape).text,
                     stencil_export_advice(language, false));
    for (int f = 0; f < formula->field_count; f++)
        if (stencil_set_has(&formula->used, f))
            stencil_text_add(out, " *   %s *: %s\n", stencil_dtype_name(formula->fields[f]->store.dtype),
                             f < code->field_count ? code->fields[f].name : "the output");
    for (int p = 0; p < code->parameter_count; p++)
        stencil_text_add(out, " *   %s: %s\n", stencil_dtype_name(formula->dtype), code->parameters[p]);
    stencil_text_add(out, " *\n * To run it:\n");
    explain_launches(formula, out);
    stencil_text_add(out, " */\n");
}

static void add_arguments(const stencil_formula *formula, stencil_text *out) {
    const char *separator = "";
    stencil_text_add(out, "#define STENCIL_TABLE_ARGUMENT\n#define STENCIL_FORMULA_ARGUMENTS");
    for (int f = 0; f < formula->field_count; f++)
        if (stencil_set_has(&formula->used, f)) {
            stencil_text_add(out, "%s %s *cells_%d", separator, stencil_dtype_spelling(formula->fields[f]->store.dtype),
                             f);
            separator = ",";
        }
    for (int p = 0; p < formula->code->parameter_count; p++)
        stencil_text_add(out, ", real stencil_number_%d", STENCIL_NUMBER_PARAMETERS + p);
    stencil_text_add(out, "\n#define STENCIL_NUMBER_VALUES(number) stencil_number_##number,\n");
    for (int number = 0; number < STENCIL_NUMBER_PARAMETERS; number++)
        stencil_text_add(out, "constexpr real stencil_number_%d = (real)%.16e;\n", number, formula->numbers[number]);
}

static stencil_status add_tables(const stencil_formula *formula, stencil_text *out) {
    const stencil_grid *grid = formula->grid;
    stencil_text_add(out, "STENCIL_CONSTANT const stencil_long table[] = {");
    stencil_text_add_longs(out, grid->shape, sizeof grid->shape);
    for (int f = 0; f < formula->field_count; f++)
        stencil_text_add_longs(out, (int64_t[]){0, grid->shape[1] * grid->shape[2], grid->shape[2]},
                               sizeof grid->shape);
    stencil_text_add(out, " 0, 0, 0};\nSTENCIL_CONSTANT const real stencil_reals[] = {");
    for (int f = 0; f < formula->field_count; f++)
        stencil_text_add(out, " 1,");
    stencil_text_add(out, "};\nSTENCIL_CONSTANT const real positions[] = {");
    for (int axis = 0; axis < 3 && formula->code->coordinates; axis++) {
        double *positions = stencil_grid_list_positions(grid, axis, 0, grid->shape[axis], false, false);
        if (!positions)
            return STENCIL_NO_MEMORY;
        stencil_text_add_reals(out, positions, STENCIL_F64, grid->shape[axis]);
        free(positions);
    }
    stencil_text_add(out, " 0};\n");
    stencil_export_add_faults(formula->code, out);
    return stencil_text_check(out);
}

stencil_status stencil_export_write_formula(const stencil_formula *formula, stencil_language language,
                                            stencil_text *source) {
    stencil_formula twin = *formula;
    stencil_text tables = {0};
    if (formula->padded)
        return stencil_fail(STENCIL_UNSUPPORTED,
                            "a formula that reads neighbours cannot be exported: export a stencil");
    /* A kernel's own arguments follow those of the fields, so it takes one even if it reads none. */
    stencil_set_add_if(&twin.used, 0, stencil_set_count(&twin.used, twin.field_count) == 0);
    stencil_formula_plan(&twin, stencil_export_device());
    explain(&twin, language, source);
    add_arguments(&twin, &tables);
    stencil_status status = add_tables(&twin, &tables);
    if (status == STENCIL_OK)
        stencil_formula_compose(&twin, stencil_export_device(), (int)language, tables.data, source);
    free(tables.data);
    return status;
}
