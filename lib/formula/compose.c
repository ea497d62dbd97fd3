/* Composes a formula's program. The kernels' text is in kernels/formula/: this file adds constants and accessors. */
#include "base/integers.h"
#include "formula/formula.h"
#include "kernel_files.h"

static const char *type_name(stencil_dtype dtype) {
    return dtype == STENCIL_F16 ? "stencil_half" : dtype == STENCIL_F32 ? "float" : "double";
}

static void define_fields(const stencil_formula *formula, stencil_text *source) {
    stencil_text_add(source, "#define STENCIL_EACH_FIELD(X)");
    for (int f = 0; f < formula->field_count; f++)
        if (formula->used >> f & 1)
            stencil_text_add(source, " X(%d, %s)", f, type_name(formula->fields[f]->store.dtype));
    stencil_text_add(source, "\n#define STENCIL_EACH_NUMBER(X)");
    for (int number = 0; number < STENCIL_NUMBER_PARAMETERS + formula->code->parameter_count; number++)
        stencil_text_add(source, " X(%d)", number);
    stencil_text_add(source, "\n#define STENCIL_FIELDS %d\n", formula->field_count);
    for (int f = 0; f < formula->code->field_count; f++)
        stencil_text_add(source, "#define %s(i, j, k) stencil_value(%d, %s)\n", formula->code->fields[f].accessor, f,
                         type_name(formula->fields[f]->store.dtype));
    if (formula->kind == STENCIL_MAP)
        stencil_text_add(source, "#define stencil_output(value) stencil_put(%d, %s, value)\n", formula->field_count - 1,
                         type_name(formula->fields[formula->field_count - 1]->store.dtype));
}

static void add_function(const char *head, const stencil_part *part, stencil_text *source) {
    stencil_text_add(source, "%s {\n", head);
    stencil_source_include(source, &part->file);
    stencil_text_add(source, "}\n");
}

void stencil_formula_compose(const stencil_formula *formula, stencil_text *source) {
    const stencil_file *const files[] = {&stencil_file_map, &stencil_file_fold, &stencil_file_where};
    const stencil_traits *device = stencil_context_traits(formula->grid->context);
    int64_t vector = device->vector_bytes / (int64_t)stencil_dtype_bytes(formula->dtype);
    /* Each step of a fold waits for the one before, so a CPU runs two vectors of them side by side. */
    int64_t lanes = stencil_clamp(vector * (formula->kind == STENCIL_REDUCTION ? 2 : 1), 1, STENCIL_WORD_CELLS);
    stencil_source_begin(source, formula->grid->context, formula->dtype);
    stencil_text_add(source, "#define STENCIL_NDIM %d\n#define STENCIL_SEGMENT %d\n#define STENCIL_LANES %d\n",
                     formula->grid->ndim, STENCIL_SEGMENT, device->kind == STENCIL_CPU ? (int)lanes : 1);
    stencil_text_add(source, "#define STENCIL_GROUP %d\n#define STENCIL_WORD_CELLS %d\n", (int)formula->group,
                     STENCIL_WORD_CELLS);
    define_fields(formula, source);
    stencil_source_include(source, &stencil_file_segment);
    stencil_code_include_head(formula->code, source);
    add_function("STENCIL_EXPRESSION", &formula->code->parts[0], source);
    if (formula->kind == STENCIL_REDUCTION) {
        add_function("STENCIL_COMBINATION(stencil_combine, real)", &formula->code->parts[1], source);
        add_function("STENCIL_COMBINATION(stencil_combine_wide, stencil_wide)", &formula->code->parts[1], source);
    }
    stencil_source_include(source, files[formula->kind]);
}
