/* The pieces of text that every export has. */
#include <inttypes.h>
#include <math.h>

#include "export/export.h"

void stencil_text_add_longs(stencil_text *text, const void *longs, size_t bytes) {
    for (size_t n = 0; n < bytes / sizeof(int64_t); n++)
        stencil_text_add(text, "%s%" PRId64 ",", n % 24 ? " " : "\n   ", ((const int64_t *)longs)[n]);
}

void stencil_text_add_reals(stencil_text *text, const void *values, stencil_dtype dtype, int64_t count) {
    stencil_view view = stencil_view_dense(values, dtype, 1, (int64_t[]){1, 1, count});
    for (int64_t n = 0; n < count; n++) {
        double value = stencil_view_get(&view, (int64_t[]){0, 0, n});
        stencil_text_add(text, "%s", n % 4 ? " " : "\n   ");
        /* Seventeen digits are exact, and C++ before 17 has no hexadecimal fractions. */
        if (isinf(value))
            stencil_text_add(text, "%sINFINITY,", value < 0 ? "-" : "");
        else
            stencil_text_add(text, "(real)%.16e,", value);
    }
}

void stencil_export_add_faults(const stencil_code *code, stencil_text *text) {
    if (code && stencil_unit_needs(code->unit)->checks.count)
        stencil_text_add(text,
                         "/* Any that is not zero shows a division by zero, or a subscript outside its array. */\n"
                         "extern \"C\" {\nSTENCIL_DEVICE int stencil_faults[STENCIL_FAULT_SLOTS];\n}\n"
                         "STENCIL_CONSTANT int *const faults = stencil_faults;\n");
    else
        stencil_text_add(text, "constexpr int *faults = nullptr;\n");
}

const char *stencil_export_advice(stencil_language language, bool flushes) {
    if (language == STENCIL_CUDA)
        return flushes ? "Compile it as a file of its own. nvcc -fmad=false -ftz=true rounds as libstencil does."
                       : "Compile it as a file of its own. nvcc -fmad=false rounds as libstencil does.";
    return flushes ? "Compile it as a file of its own. hipcc -fgpu-flush-denormals-to-zero rounds as libstencil does."
                   : "Compile it as a file of its own, with hipcc.";
}
