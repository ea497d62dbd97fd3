/* The start of every program's source. */
#include "device/device.h"
#include "kernel_files.h"

void stencil_source_include(stencil_text *source, const stencil_file *file) {
    stencil_text_add(source, "#line 1 \"%s\"\n%s", file->path, file->text);
}

void stencil_source_begin(stencil_text *source, const stencil_context *context, stencil_dtype dtype) {
    stencil_source_begin_for(source, stencil_context_traits(context), stencil_context_traits(context)->language, dtype);
}

void stencil_source_begin_for(stencil_text *source, const stencil_traits *device, int language, stencil_dtype dtype) {
    stencil_text_add(source, "#define STENCIL_DIALECT %d\n", language);
    stencil_text_add(source, "#define STENCIL_REAL_BITS %zu\n", dtype == STENCIL_F64 ? (size_t)64 : (size_t)32);
    stencil_text_add(source, "#define STENCIL_HALF %d\n", dtype == STENCIL_F16);
    stencil_text_add(source, "#define STENCIL_HAS_FLOAT64 %d\n", device->float64);
    stencil_text_add(source, "#define STENCIL_HAS_FMA %d\n", device->fused);
    stencil_text_add(source, "#define STENCIL_FUSES_TEXT %d\n", device->fuses_text);
    stencil_text_add(source, "#define STENCIL_ON_CPU %d\n", device->kind == STENCIL_CPU);
    stencil_source_include(source, &stencil_file_dialect);
    /* An export's device has no language of its own, and its text keeps to what HIP has too. */
    if (device->language == STENCIL_CUDA)
        stencil_source_include(source, &stencil_file_opencl_functions);
    stencil_source_include(source, &stencil_file_tables);
    stencil_source_include(source, &stencil_file_types);
}
