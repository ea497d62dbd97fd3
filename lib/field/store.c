#include "field/store.h"

#include <string.h>

#include "base/error.h"
#include "base/integers.h"

/* How evenly `count` rows, `pitch` cache lines apart, fall on a cache's sets: from 0, when two of them coincide, to
 * about 0.38, when the pitch is the golden section of the sets. */
static double evenness(int64_t pitch, int64_t sets, int64_t count) {
    int64_t least = sets;
    for (int64_t apart = 1; apart < count; apart++) {
        int64_t offset = apart * (pitch % sets) % sets;
        least = stencil_min(least, apart * stencil_min(offset, sets - offset));
    }
    return (double)least / (double)sets;
}

/* A pitch near a simple fraction of a cache's size sends the rows of a block to the same few sets, and makes loads seem
 * to depend on stores. This adds about a fortieth at most, to find a pitch that suits the usual first and second
 * levels. */
static int64_t spread(int64_t pitch, size_t element) {
    int64_t least = stencil_divide_up(pitch, STENCIL_ROW_ALIGNMENT);
    int64_t chosen = least;
    double best = -1;
    for (int64_t units = least; units <= least + stencil_min((least + 24) / 40, 256); units++) {
        int64_t lines = units * (int64_t)element / (int64_t)sizeof(float);
        double score = evenness(lines, 64, 12) * evenness(lines, 1024, 64) * evenness(lines, 2048, 128);
        if (score > best) {
            best = score;
            chosen = units;
        }
    }
    return chosen * STENCIL_ROW_ALIGNMENT;
}

int stencil_row_lanes(const stencil_traits *device, size_t element) {
    int lanes = 1;
    while (lanes < STENCIL_ROW_ALIGNMENT && 2 * (int64_t)element * lanes <= device->vector_bytes)
        lanes *= 2;
    return lanes;
}

stencil_status stencil_layout_make(const stencil_context *context, const int64_t size[3], const int64_t margin[3],
                                   stencil_dtype dtype, size_t cell_bytes, const char *what, stencil_layout *layout) {
    long double bytes = cell_bytes;
    for (int axis = 0; axis < 3; axis++)
        bytes *= stencil_max(size[axis], 1);
    STENCIL_TRY(stencil_memory_check(context, 0, bytes, what));

    /* Padding would multiply the memory of short rows. */
    bool aligned = size[2] >= STENCIL_ROW_ALIGNMENT;
    int64_t length = 1;
    *layout = (stencil_layout){0};
    for (int axis = 2; axis >= 0; axis--) {
        layout->size[axis] = stencil_max(size[axis], 1);
        if (size[axis] == 0)
            continue;
        layout->margin[axis] = margin[axis];
        layout->pitch[axis] = length;
        layout->origin += margin[axis] * length;
        int64_t stored = size[axis] + 2 * margin[axis];
        length =
            aligned && axis > 0 && stored > 1 ? spread(length * stored, stencil_dtype_bytes(dtype)) : length * stored;
    }
    int64_t lead = stencil_round_up(layout->origin, STENCIL_ROW_ALIGNMENT) - layout->origin;
    layout->origin += lead;
    /* A march computes a row's last four cells together, even those that lie beyond it. */
    layout->length = stencil_round_up(lead + length + (aligned && margin[2] ? 3 : 0), STENCIL_ROW_ALIGNMENT);
    return stencil_memory_check(context, 0, (long double)layout->length * cell_bytes, what);
}

void stencil_layout_stagger(stencil_layout *layout, stencil_dtype dtype) {
    layout->length = spread(layout->length, stencil_dtype_bytes(dtype));
}

bool stencil_layout_equal(const stencil_layout *a, const stencil_layout *b) { return memcmp(a, b, sizeof *a) == 0; }

stencil_cells stencil_layout_extent(const stencil_layout *layout) {
    stencil_cells extent;
    for (int axis = 0; axis < 3; axis++) {
        extent.begin[axis] = -layout->margin[axis];
        extent.end[axis] = layout->size[axis] + layout->margin[axis];
    }
    return extent;
}

int64_t stencil_layout_index(const stencil_layout *layout, const int64_t cell[3]) {
    return layout->origin + cell[0] * layout->pitch[0] + cell[1] * layout->pitch[1] + cell[2] * layout->pitch[2];
}

stencil_layout stencil_layout_part(const stencil_layout *layout, stencil_cells box) {
    stencil_layout part = *layout;
    part.origin = stencil_layout_index(layout, box.begin);
    for (int axis = 0; axis < 3; axis++)
        part.size[axis] = box.end[axis] - box.begin[axis];
    return part;
}

stencil_layout stencil_image_layout(const stencil_image *image) {
    const int64_t *size = image->size;
    int64_t row = stencil_round_up(size[2], image->channels);
    return (stencil_layout){
        .size = {size[0], size[1], size[2]}, .pitch = {size[1] * row, row, 1}, .length = size[0] * size[1] * row};
}

stencil_storage stencil_store_storage(const stencil_store *store) {
    const stencil_image *image = stencil_memory_image(store->memory);
    return image ? image->storage : STENCIL_BUFFER;
}

stencil_cells stencil_store_domain(const stencil_store *store) {
    const int64_t *size = store->layout.size;
    return (stencil_cells){.end = {size[0], size[1], size[2]}};
}
