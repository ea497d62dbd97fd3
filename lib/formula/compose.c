/* Composes a formula's program. The kernels' text is in kernels/formula/: this file adds constants and accessors. */
#include "base/integers.h"
#include "formula/formula.h"
#include "kernel_files.h"

enum { CPU_GROUPS_PER_CORE = 4, GPU_GROUPS_PER_CORE = 16, GPU_GROUP = 128 };

void stencil_formula_plan(stencil_formula *formula, const stencil_traits *device) {
    formula->group = device->kind == STENCIL_CPU ? 1 : stencil_min(GPU_GROUP, device->largest_group);
    formula->groups = device->cores * (device->kind == STENCIL_CPU ? CPU_GROUPS_PER_CORE : GPU_GROUPS_PER_CORE);
}

static void define_fields(const stencil_formula *formula, stencil_text *source) {
    stencil_text_add(source, "#define STENCIL_EACH_FIELD(X)");
    for (int f = 0; f < formula->field_count; f++)
        if (formula->used >> f & 1)
            stencil_text_add(source, " X(%d, %s)", f, stencil_dtype_spelling(formula->fields[f]->store.dtype));
    stencil_text_add(source, "\n#define STENCIL_EACH_NUMBER(X)");
    for (int number = 0; number < STENCIL_NUMBER_PARAMETERS + formula->code->parameter_count; number++)
        stencil_text_add(source, " X(%d)", number);
    stencil_text_add(source, "\n#define STENCIL_FIELDS %d\n", formula->field_count);
    for (int f = 0; f < formula->code->field_count; f++)
        stencil_text_add(source, "#define %s(i, j, k) stencil_value(%d, %s)\n", formula->code->fields[f].accessor, f,
                         stencil_dtype_spelling(formula->fields[f]->store.dtype));
    if (formula->kind == STENCIL_MAP)
        stencil_text_add(source, "#define stencil_output(value) stencil_put(%d, %s, value)\n", formula->field_count - 1,
                         stencil_dtype_spelling(formula->fields[formula->field_count - 1]->store.dtype));
}

static void add_function(const char *head, const stencil_part *part, stencil_text *source) {
    stencil_text_add(source, "%s {\n", head);
    stencil_source_include(source, &part->file);
    stencil_text_add(source, "}\n");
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
    stencil_code_include_head(formula->code, source);
    add_function("STENCIL_EXPRESSION", &formula->code->parts[0], source);
    if (formula->kind == STENCIL_REDUCTION) {
        stencil_text_add(source, "#define STENCIL_SUMS %d\n", formula->sums);
        add_function("STENCIL_COMBINATION(stencil_combine, real)", &formula->code->parts[1], source);
        add_function("STENCIL_COMBINATION(stencil_combine_wide, stencil_wide)", &formula->code->parts[1], source);
    }
    stencil_source_include(source, files[formula->kind]);
}
