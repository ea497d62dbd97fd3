/* Runs the passes of kernels/ops/render.cl. */
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/hash.h"
#include "base/host.h"
#include "base/options.h"
#include "field/cells.h"
#include "kernel_files.h"
#include "render/picture.h"

enum { RANGE_SHARES = 4 * STENCIL_LIST_GROUP };

typedef struct {
    const stencil_render_options *options;
    uint8_t *pixels;
    uint64_t bytes;
    stencil_rendering *rendering;
} request;

typedef struct {
    const stencil_field *field;
    stencil_context *context;
    stencil_dtype real;
    stencil_picture picture;
    int64_t count;
    stencil_kernel *average, *range, *colour;
    stencil_memory *means, *ends, *palette, *pixels;
} canvas;

static stencil_status create_kernel(const canvas *c, const char *name, stencil_kernel **kernel) {
    stencil_text source = {0};
    stencil_pass_begin(&source, c->context, c->field->store.dtype);
    stencil_source_include(&source, &stencil_file_render);
    stencil_status status = stencil_kernel_create(c->context, &source, STENCIL_FLUSH_SUBNORMALS, name, kernel);
    free(source.data);
    return status;
}

static stencil_status create_reals(const canvas *c, int64_t count, stencil_memory **memory) {
    return stencil_memory_create(c->context, (size_t)count * stencil_dtype_bytes(c->real), NULL, "a picture", memory);
}

static stencil_status load_reals(const canvas *c, stencil_memory *memory, int64_t count, double *values) {
    void *mapped = NULL;
    STENCIL_TRY(stencil_memory_map(memory, 0, stencil_memory_bytes(memory), STENCIL_READ, &mapped));
    stencil_view reals = stencil_view_dense(mapped, c->real, 1, (int64_t[]){1, 1, count});
    stencil_view doubles = stencil_view_dense(values, STENCIL_F64, 1, reals.shape);
    stencil_view_copy(&doubles, &reals);
    return stencil_memory_unmap(memory, mapped);
}

static stencil_status average(canvas *c) {
    const stencil_field *field = c->field;
    stencil_cells own = stencil_cells_common(c->picture.box, stencil_grid_own(field->grid));
    stencil_cells located = stencil_field_locate(field, c->picture.box);
    stencil_borrowed cells;
    STENCIL_TRY(create_reals(c, c->count, &c->means));
    if (stencil_cells_count(own) == 0)
        return STENCIL_OK;
    STENCIL_TRY(create_kernel(c, "stencil_average", &c->average));
    STENCIL_TRY(stencil_store_borrow(&field->store, located, false, &cells));
    stencil_layout part = stencil_layout_part(&cells.buffer.layout, located);
    stencil_kernel_pass_memory(c->average, cells.buffer.memory);
    stencil_kernel_pass_long(c->average, part.origin);
    stencil_kernel_pass_long(c->average, -field->store.exponent);
    for (int i = 0; i < 2; i++) {
        int axis = c->picture.axis[i];
        stencil_picture_side side = {.pixels = c->picture.pixels[i],
                                     .cells = c->picture.box.end[axis] - c->picture.box.begin[axis],
                                     .reversed = i == 1 && c->picture.upward,
                                     .first = own.begin[axis] - c->picture.box.begin[axis],
                                     .own = own.end[axis] - own.begin[axis],
                                     .pitch = part.pitch[axis]};
        stencil_kernel_pass_value(c->average, &side, sizeof side);
    }
    stencil_kernel_pass_memory(c->average, c->means);
    return stencil_store_give_back(&cells, stencil_kernel_launch_list(c->average, c->count));
}

static stencil_status add_shares(const canvas *c, double *sums) {
    void *mapped = NULL;
    STENCIL_TRY(load_reals(c, c->means, c->count, sums));
    STENCIL_TRY(stencil_team_sum(c->field->grid->team, sums, c->count));
    STENCIL_TRY(stencil_memory_map(c->means, 0, stencil_memory_bytes(c->means), STENCIL_REPLACE, &mapped));
    stencil_view reals = stencil_view_dense(mapped, c->real, 1, (int64_t[]){1, 1, c->count});
    stencil_view doubles = stencil_view_dense(sums, STENCIL_F64, 1, reals.shape);
    stencil_view_copy(&reals, &doubles);
    return stencil_memory_unmap(c->means, mapped);
}

/* A pixel may cover cells of several parts. */
static stencil_status join_parts(const canvas *c) {
    double *sums = stencil_host_allocate(c->count, sizeof *sums, "a picture");
    stencil_status status = sums ? add_shares(c, sums) : STENCIL_NO_MEMORY;
    free(sums);
    return status;
}

static stencil_status find_range(canvas *c) {
    double ends[RANGE_SHARES][2] = {{0}};
    STENCIL_TRY(create_kernel(c, "stencil_range", &c->range));
    STENCIL_TRY(create_reals(c, (int64_t)2 * RANGE_SHARES, &c->ends));
    stencil_kernel_pass_memory(c->range, c->means);
    stencil_kernel_pass_long(c->range, c->count);
    stencil_kernel_pass_long(c->range, RANGE_SHARES);
    stencil_kernel_pass_memory(c->range, c->ends);
    STENCIL_TRY(stencil_kernel_launch_list(c->range, RANGE_SHARES));
    STENCIL_TRY(load_reals(c, c->ends, (int64_t)2 * RANGE_SHARES, ends[0]));
    for (int share = 1; share < RANGE_SHARES; share++) {
        ends[0][0] = fmin(ends[0][0], ends[share][0]);
        ends[0][1] = fmax(ends[0][1], ends[share][1]);
    }
    stencil_picture_span(&c->picture, c->real, ends[0][0], ends[0][1]);
    return STENCIL_OK;
}

static void pass_real(const canvas *c, double value) {
    float single = (float)value;
    stencil_kernel_pass_value(c->colour, c->real == STENCIL_F64 ? (void *)&value : &single,
                              stencil_dtype_bytes(c->real));
}

static stencil_status colour(canvas *c, uint8_t *pixels) {
    size_t bytes = 4 * (size_t)c->count;
    void *mapped = NULL;
    STENCIL_TRY(create_kernel(c, "stencil_colour", &c->colour));
    STENCIL_TRY(
        stencil_memory_create(c->context, sizeof c->picture.palette, c->picture.palette, "a palette", &c->palette));
    STENCIL_TRY(stencil_memory_create(c->context, bytes, NULL, "a picture", &c->pixels));
    stencil_kernel_pass_memory(c->colour, c->means);
    stencil_kernel_pass_long(c->colour, c->count);
    pass_real(c, c->picture.low);
    pass_real(c, c->picture.high);
    stencil_kernel_pass_memory(c->colour, c->palette);
    stencil_kernel_pass_memory(c->colour, c->pixels);
    STENCIL_TRY(stencil_kernel_launch_list(c->colour, c->count));
    STENCIL_TRY(stencil_memory_map(c->pixels, 0, bytes, STENCIL_READ, &mapped));
    memcpy(pixels, mapped, bytes);
    return stencil_memory_unmap(c->pixels, mapped);
}

static stencil_status check_request(canvas *c, const request *asked) {
    STENCIL_TRY(stencil_picture_read(c->field, asked->options, &c->picture));
    const int64_t *pixels = c->picture.pixels;
    c->count = pixels[0] * pixels[1];
    if (!asked->pixels || asked->bytes != 4 * (uint64_t)c->count)
        return stencil_fail(STENCIL_INVALID,
                            "a picture %" PRId64 " wide and %" PRId64 " high takes %" PRId64 " bytes, but the pixels "
                            "have %" PRIu64 "%s",
                            pixels[0], pixels[1], 4 * c->count, asked->bytes, asked->pixels ? "" : ", at NULL");
    STENCIL_TRY(stencil_options_check(asked->rendering, "stencil_rendering"));
    const stencil_picture *p = &c->picture;
    uint64_t hash = stencil_hash_words(stencil_hash_words(STENCIL_HASH_START, p->box.begin, 3), p->box.end, 3);
    hash = stencil_hash_words(hash, (int64_t[]){pixels[0], pixels[1], p->axis[0], p->upward}, 4);
    return stencil_team_compare(c->field->grid->team, hash, "the picture");
}

static stencil_status paint(canvas *c, const request *asked) {
    STENCIL_TRY(check_request(c, asked));
    STENCIL_TRY(average(c));
    STENCIL_TRY(c->field->grid->team ? join_parts(c) : STENCIL_OK);
    if (!stencil_team_leads())
        return STENCIL_OK;
    STENCIL_TRY(c->picture.ranged ? STENCIL_OK : find_range(c));
    STENCIL_TRY(colour(c, asked->pixels));
    stencil_rendering taken = {.low = c->picture.low, .high = c->picture.high};
    return asked->rendering ? stencil_options_write(asked->rendering, &taken, sizeof taken, "stencil_rendering")
                            : STENCIL_OK;
}

static stencil_status render_part(stencil_call *call) {
    const stencil_field *field = call->handle;
    canvas c = {field, field->grid->context, stencil_pass_real(field->grid->context, field->store.dtype), .count = 0};
    stencil_status status = paint(&c, call->options);
    stencil_kernel_release(c.average);
    stencil_kernel_release(c.range);
    stencil_kernel_release(c.colour);
    stencil_memory_release(c.means);
    stencil_memory_release(c.ends);
    stencil_memory_release(c.palette);
    stencil_memory_release(c.pixels);
    return status;
}

stencil_status stencil_field_render(const stencil_field *field, const stencil_render_options *options, uint8_t *pixels,
                                    uint64_t bytes, stencil_rendering *rendering) {
    STENCIL_ENTER();
    STENCIL_REQUIRE(field);
    request asked = {options, NULL, bytes, rendering};
    asked.pixels = pixels;
    return stencil_team_run(field->grid->team, (stencil_call){__func__, render_part, .handle = (void *)field, &asked});
}
