#include "field/cells.h"

#include <math.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/integers.h"
#include "kernel_files.h"

/* Float16 is normal from 2^-14 and ends at 2^16. A float32 holds both a scale and its inverse up to 2^126. */
enum { LOWEST_BINADE = 4, CHOSEN_BINADE = 6, HIGHEST_BINADE = 7, LARGEST_EXPONENT = 126 };

int stencil_scale_choose(double bound) {
    return bound == 0 ? 0
                      : (int)stencil_clamp(CHOSEN_BINADE - (int64_t)ilogb(bound), -LARGEST_EXPONENT, LARGEST_EXPONENT);
}

bool stencil_scale_suits(double bound, int exponent) {
    return bound == 0 ||
           (isfinite(bound) && ilogb(bound) + exponent >= LOWEST_BINADE && ilogb(bound) + exponent <= HIGHEST_BINADE);
}

stencil_dtype stencil_pass_real(const stencil_context *context, stencil_dtype dtype) {
    return stencil_dtype_is_integer(dtype) && stencil_context_traits(context)->float64 ? STENCIL_F64
                                                                                       : stencil_dtype_real(dtype);
}

void stencil_pass_begin(stencil_text *source, const stencil_context *context, stencil_dtype dtype) {
    bool integer = stencil_dtype_is_integer(dtype);
    stencil_source_begin(source, context, integer ? stencil_pass_real(context, dtype) : dtype);
    stencil_text_add(source, "typedef %s stencil_element;\n#define stencil_element_load(pointer) %s\n",
                     stencil_dtype_spelling(dtype), integer ? "(*(pointer))" : "stencil_stored_load(pointer)");
}

/* A CPU wants many neighbouring cells in each work-item, and a GPU one. */
static int64_t span_of(const stencil_store *store) {
    return stencil_context_traits(stencil_memory_context(store->memory))->kind == STENCIL_CPU ? 512 : 1;
}

static stencil_status create_kernel(const stencil_store *store, stencil_dtype shown, const char *name,
                                    stencil_kernel **kernel) {
    stencil_context *context = stencil_memory_context(store->memory);
    stencil_text source = {0};
    stencil_pass_begin(&source, context, store->dtype);
    stencil_text_add(&source, "#define STENCIL_SPAN %d\n#define STENCIL_WIDENS %d\ntypedef %s stencil_shown;\n",
                     (int)span_of(store), shown != store->dtype, stencil_dtype_spelling(shown));
    stencil_source_include(&source, &stencil_file_cells);
    stencil_status status = stencil_kernel_create(context, &source, 0, name, kernel);
    free(source.data);
    return status;
}

stencil_status stencil_store_rescale(stencil_store *store, int exponent) {
    if (exponent == store->exponent)
        return STENCIL_OK;
    stencil_kernel *kernel = NULL;
    stencil_borrowed cells = {0};
    /* Past this, every cell that is not zero vanishes or overflows anyway. */
    float factor = ldexpf(1, (int)stencil_clamp(exponent - store->exponent, -64, 64));
    stencil_status status = create_kernel(store, stencil_dtype_shown(store->dtype), "stencil_rescale", &kernel);
    if (status == STENCIL_OK)
        status = stencil_store_borrow(store, stencil_store_domain(store), true, &cells);
    if (status == STENCIL_OK) {
        stencil_kernel_pass_memory(kernel, cells.buffer.memory);
        stencil_kernel_pass_long(kernel, store->layout.length);
        stencil_kernel_pass_value(kernel, &factor, sizeof factor);
        status = stencil_kernel_launch_list(kernel, stencil_divide_up(store->layout.length, span_of(store)));
    }
    stencil_kernel_release(kernel);
    STENCIL_TRY(stencil_store_give_back(&cells, status));
    store->exponent = exponent;
    return STENCIL_OK;
}

static stencil_status unload_as(const stencil_store *store, stencil_cells box, stencil_dtype shown,
                                const stencil_memory *values, const stencil_layout *to) {
    stencil_kernel *kernel = NULL;
    stencil_borrowed cells = {0};
    float unscale = ldexpf(1, -store->exponent);
    stencil_status status = create_kernel(store, shown, "stencil_unload", &kernel);
    if (status == STENCIL_OK)
        status = stencil_store_borrow(store, box, false, &cells);
    if (status == STENCIL_OK) {
        stencil_layout part = stencil_layout_part(&cells.buffer.layout, box);
        stencil_kernel_pass_memory(kernel, cells.buffer.memory);
        stencil_kernel_pass_value(kernel, &part, sizeof part);
        stencil_kernel_pass_value(kernel, &unscale, sizeof unscale);
        stencil_kernel_pass_memory(kernel, values);
        stencil_kernel_pass_value(kernel, to, sizeof *to);
        status = stencil_kernel_launch_list(kernel, part.size[0] * part.size[1] *
                                                        stencil_divide_up(part.size[2], span_of(store)));
    }
    stencil_kernel_release(kernel);
    return stencil_store_give_back(&cells, status);
}

stencil_status stencil_store_unload(const stencil_store *store, stencil_cells box, const stencil_memory *values,
                                    const stencil_layout *to) {
    return unload_as(store, box, stencil_dtype_shown(store->dtype), values, to);
}

stencil_status stencil_store_copy_within(const stencil_store *to, stencil_cells target, const stencil_store *from,
                                         stencil_cells box) {
    stencil_borrowed cells;
    STENCIL_TRY(stencil_store_borrow(to, target, true, &cells));
    stencil_layout part = stencil_layout_part(&cells.buffer.layout, target);
    return stencil_store_give_back(&cells, unload_as(from, box, from->dtype, cells.buffer.memory, &part));
}

stencil_status stencil_store_pack(const stencil_store *store, stencil_cells box, const stencil_memory *packed,
                                  int64_t offset) {
    int64_t shape[3];
    stencil_cells_measure(box, shape);
    return stencil_store_unload(store, box, packed,
                                &(stencil_layout){.pitch = {shape[1] * shape[2], shape[2], 1}, .origin = offset});
}
