/* Composes a formula's program. The kernels' text is in kernels/formula/: this file adds constants and accessors. */
#include "base/integers.h"
#include "codegen/print.h"
#include "formula/formula.h"
#include "kernel_files.h"

enum { CPU_GROUPS_PER_CORE = 4, GPU_GROUPS_PER_CORE = 16, GPU_GROUP = 128, OTHER_ARGUMENTS = 5 };

void stencil_formula_plan(stencil_formula *formula, const stencil_traits *device) {
    formula->group = device->kind == STENCIL_CPU ? 1 : stencil_min(GPU_GROUP, device->largest_group);
    formula->groups = device->cores * (device->kind == STENCIL_CPU ? CPU_GROUPS_PER_CORE : GPU_GROUPS_PER_CORE);
    int64_t arguments = stencil_set_count(&formula->used, formula->field_count) + OTHER_ARGUMENTS;
    formula->pooled = device->argument_bytes && arguments * (int64_t)sizeof(int64_t) > device->argument_bytes;
}

static const char *spell(const stencil_formula *formula, int f) {
    stencil_dtype dtype = formula->fields[f]->store.dtype;
    return stencil_dtype_spelling(stencil_formula_spreads(formula, f) ? stencil_dtype_shown(dtype) : dtype);
}

static void define_fields(const stencil_formula *formula, stencil_text *source) {
    stencil_text_add(source, "#define STENCIL_EACH_FIELD(X)");
    for (int f = 0; f < formula->field_count; f++)
        if (stencil_set_has(&formula->used, f))
            stencil_text_add(source, " X(%d, %s)", f, spell(formula, f));
    stencil_text_add(source, "\n#define STENCIL_EACH_NUMBER(X)");
    for (int number = 0; number < STENCIL_NUMBER_PARAMETERS + formula->code->parameter_count; number++)
        stencil_text_add(source, " X(%d)", number);
    stencil_text_add(source, "\n#define STENCIL_NUMBERS %d\n#define STENCIL_FIELDS %d\n#define STENCIL_POOLED %d\n",
                     STENCIL_NUMBER_PARAMETERS + formula->code->parameter_count, formula->field_count, formula->pooled);
    if (formula->code->laplace)
        stencil_text_add(source,
                         "#define stencil_aspect(axis) (real)((axis) == 0 ? %.16e : (axis) == 1 ? %.16e : %.16e)\n",
                         stencil_grid_aspect(formula->grid, 0), stencil_grid_aspect(formula->grid, 1),
                         stencil_grid_aspect(formula->grid, 2));
    if (formula->kind == STENCIL_MAP)
        stencil_text_add(source, "#define stencil_output(value) stencil_put(%d, %s, value)\n", formula->field_count - 1,
                         spell(formula, formula->field_count - 1));
}

static void add_function(const char *head, const stencil_body *body, const char *cell, stencil_text *source) {
    stencil_text_add(source, "STENCIL_INLINE %s {\n", head);
    stencil_print_body(source, body);
    if (stencil_unit_needs(body->unit)->checks.count)
        stencil_text_add(source,
                         "    if (stencil_fault[0])\n        stencil_s->faults[%s & (STENCIL_FAULT_SLOTS - 1)] = "
                         "stencil_fault[0];\n",
                         cell);
    stencil_text_add(source, "    return stencil_value;\n}\n");
}

static void add_code(const stencil_formula *formula, stencil_text *source) {
    static const char *const given[] = {"k", "i, k", "i, j, k"};
    static const char *const inner[] = {"0, 0, k", "i, 0, k", "i, j, k"};
    const stencil_code *code = formula->code;
    int last = formula->grid->ndim - 1;
    for (int f = 0; f < code->field_count; f++)
        if (code->fields[f].use.read)
            stencil_text_add(source, "#define %s_at(%s) stencil_get(%d, %s, %s)\n", code->fields[f].name, given[last],
                             f, spell(formula, f), inner[last]);
    /* A whole number goes to a field of those without being rounded on the way. */
    bool whole =
        formula->kind == STENCIL_MAP && stencil_dtype_is_integer(formula->fields[code->field_count]->store.dtype);
    stencil_print_quoted(source, code->texts[0]);
    add_function(whole ? "int stencil_evaluate(const stencil_segment *stencil_s, int stencil_n)"
                       : "real stencil_evaluate(const stencil_segment *stencil_s, int stencil_n)",
                 code->bodies[0], "stencil_n", source);
    if (formula->kind != STENCIL_REDUCTION)
        return;
    stencil_text_add(source, "#define STENCIL_SUMS %d\n", formula->sums);
    add_function("real stencil_combine(const stencil_segment *stencil_s, real stencil_x, real stencil_y)",
                 code->bodies[1], "0", source);
    add_function("stencil_wide stencil_combine_wide(const stencil_segment *stencil_s, stencil_wide stencil_x, "
                 "stencil_wide stencil_y)",
                 code->bodies[2], "0", source);
}

void stencil_formula_compose(const stencil_formula *formula, const stencil_traits *device, int language,
                             const char *tables, stencil_text *source) {
    const stencil_file *const files[] = {&stencil_file_map, &stencil_file_fold, &stencil_file_where};
    int64_t vector = device->vector_bytes / (int64_t)stencil_dtype_bytes(formula->dtype);
    /* Each step of a fold waits for the one before, so a CPU runs two vectors of them side by side. */
    int64_t lanes = stencil_clamp(vector * (formula->kind == STENCIL_REDUCTION ? 2 : 1), 1, STENCIL_WORD_CELLS);
    stencil_source_begin_for(source, device, language, formula->dtype);
    stencil_text_add(source, "%s", tables);
    stencil_text_add(source, "#define STENCIL_NDIM %d\n#define STENCIL_SEGMENT %d\n#define STENCIL_LANES %d\n",
                     formula->grid->ndim, STENCIL_SEGMENT, device->kind == STENCIL_CPU ? (int)lanes : 1);
    stencil_text_add(source, "#define STENCIL_GROUP %d\n#define STENCIL_GROUPS %d\n#define STENCIL_WORD_CELLS %d\n",
                     (int)formula->group, (int)formula->groups, STENCIL_WORD_CELLS);
    define_fields(formula, source);
    stencil_source_include(source, &stencil_file_segment);
    stencil_print_quoted(source, formula->code->texts[formula->code->part_count]);
    stencil_print_definitions(source, formula->code->unit, NULL);
    add_code(formula, source);
    stencil_source_include(source, files[formula->kind]);
}
