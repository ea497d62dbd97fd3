#include "field/ghosts.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/host.h"
#include "kernel_files.h"

/* The columns that a work-item wraps on a CPU. */
enum { CPU_SPAN = 4096 };

/* A fixed side that follows a series is a mirror with a factor of zero, since those are refreshed in every step. */
static int64_t rule_of(const stencil_face *face) {
    if (!face->pairs || face->kind == STENCIL_PERIODIC)
        return STENCIL_GHOST_NONE;
    if (face->kind == STENCIL_ABSORBING || (face->kind == STENCIL_FIXED && !face->drive))
        return STENCIL_GHOST_CONSTANT;
    return face->kind == STENCIL_NEUMANN ? STENCIL_GHOST_SLOPE : STENCIL_GHOST_MIRROR;
}

/* How many cells from the edge a side's ghost cells mirror. */
static int64_t mirrored_cells(const stencil_face *face, int64_t radius) {
    return rule_of(face) >= STENCIL_GHOST_MIRROR ? radius + stencil_max(face->inset, 0) : 0;
}

stencil_status stencil_ghosts_check(const stencil_walled *walled) {
    const stencil_field *field = walled->field;
    for (int axis = 0; axis < 3; axis++)
        for (int side = 0; side < 2; side++) {
            const stencil_face *face = &field->faces[axis][side];
            int64_t radius = walled->reach[axis][side];
            stencil_phrase where = stencil_face_name(field->grid, axis, side);
            if (face->kind == STENCIL_ROBIN && radius > 1)
                return stencil_fail(STENCIL_INVALID,
                                    "Robin on %s needs radius 1, and this stencil has radius %" PRId64
                                    ": use order 2, and offsets of one cell",
                                    where.text, radius);
            if (field->store.layout.size[axis] < mirrored_cells(face, radius))
                return stencil_fail(STENCIL_INVALID,
                                    "%s on %s mirrors %" PRId64 " cells at radius %" PRId64
                                    ", but the axis has only %" PRId64 ": use more cells or a lower order",
                                    stencil_face_kind_name(face->kind), where.text, mirrored_cells(face, radius),
                                    radius, field->store.layout.size[axis]);
        }
    return STENCIL_OK;
}

/* A face whose values vary gets a pair for every stored column, so that kernels need not clamp or wrap. */
static stencil_cells stored_face(const stencil_field *field, int axis, const stencil_face *face) {
    stencil_cells columns = stencil_layout_extent(&field->store.layout);
    for (int other = 0; other < 3; other++)
        if (other == axis || face->pitch[other] == 0) {
            columns.begin[other] = 0;
            columns.end[other] = 1;
        }
    return columns;
}

/* Describes every wall, and returns the number of pairs. The first of them lies `skipped` pairs after the table. */
static int64_t describe_walls(const stencil_walled *walled, int64_t skipped, stencil_walls *walls) {
    const stencil_field *field = walled->field;
    int64_t pairs = 0;
    walls->whole_bytes =
        stencil_dtype_is_integer(field->store.dtype) ? (int64_t)stencil_dtype_bytes(field->store.dtype) : 0;
    walls->layout = field->store.layout;
    walls->quiet = stencil_layout_extent(&walls->layout);
    walls->live = stencil_store_domain(&field->store);
    for (int axis = 0; axis < 3; axis++)
        for (int side = 0; side < 2; side++) {
            const stencil_face *face = &field->faces[axis][side];
            stencil_wall *wall = &walls->wall[axis][side];
            stencil_cells columns = stored_face(field, axis, face);
            int64_t count = 1;
            /* An image has no margin. */
            int64_t depth = stencil_min(walled->reach[axis][side], field->store.layout.margin[axis]);
            *wall =
                (stencil_wall){rule_of(face), depth, face->inset, stencil_face_pins(face), .origin = skipped + pairs};
            for (int other = 2; other >= 0; other--) {
                wall->pitch[other] = columns.end[other] - columns.begin[other] > 1 ? count : 0;
                wall->origin -= columns.begin[other] * count;
                count *= columns.end[other] - columns.begin[other];
            }
            pairs += face->pairs ? count : 0;
            int64_t mirrored = mirrored_cells(face, wall->depth);
            if (mirrored && side)
                walls->quiet.end[axis] = walls->layout.size[axis] - mirrored;
            else if (mirrored)
                walls->quiet.begin[axis] = mirrored;
            walls->live.begin[axis] += stencil_face_takes_edge(face) && !side;
            walls->live.end[axis] -= stencil_face_takes_edge(face) && side;
        }
    return pairs;
}

/* Appends a face's pairs to `pairs`, in C order. */
static void store_pairs(const stencil_field *field, int axis, int side, const stencil_view *pairs, int64_t at[3]) {
    const stencil_face *face = &field->faces[axis][side];
    stencil_cells columns = stored_face(field, axis, face);
    for (int64_t i = columns.begin[0]; i < columns.end[0]; i++)
        for (int64_t j = columns.begin[1]; j < columns.end[1]; j++)
            for (int64_t k = columns.begin[2]; k < columns.end[2]; k++, at[2] += 2) {
                int64_t cell[3] = {stencil_field_column(field, 0, i), stencil_field_column(field, 1, j),
                                   stencil_field_column(field, 2, k)};
                const double *pair = stencil_face_pair(face, cell);
                double high = floor(pair[1] / 65536);
                stencil_view_store(pairs, at, 2,
                                   stencil_dtype_is_integer(field->store.dtype)
                                       ? (double[]){high, pair[1] - 65536 * high}
                                       : (double[]){pair[0], ldexp(pair[1], field->store.exponent)});
            }
}

stencil_walls *stencil_walls_make(const stencil_walled *fields, int count, stencil_dtype real, int64_t *reals) {
    _Static_assert(sizeof(stencil_walls) % (2 * sizeof(double)) == 0, "a table must be a whole number of pairs long");
    size_t element = stencil_dtype_bytes(real);
    *reals = 0;
    for (int f = 0; f < count; f++)
        *reals += 2 * describe_walls(&fields[f], 0, &(stencil_walls){0});
    stencil_walls *tables =
        stencil_host_allocate(1, (size_t)count * sizeof *tables + (size_t)*reals * element, "boundary values");
    if (!tables)
        return NULL;
    stencil_view pairs = stencil_view_dense(tables + count, real, 1, (int64_t[]){1, 1, *reals});
    int64_t at[3] = {0};
    for (int f = 0; f < count; f++) {
        describe_walls(&fields[f], (int64_t)((size_t)(count - 1 - f) * sizeof *tables / element + (size_t)at[2]) / 2,
                       &tables[f]);
        for (int i = 0; i < 6; i++)
            if (fields[f].field->faces[i / 2][i % 2].pairs)
                store_pairs(fields[f].field, i / 2, i % 2, &pairs, at);
    }
    return tables;
}

stencil_status stencil_walls_create(const stencil_walled *fields, int count, stencil_wall_tables *walls) {
    int64_t reals = 0;
    stencil_walls *tables = stencil_walls_make(fields, count, walls->real, &reals);
    if (!tables)
        return STENCIL_NO_MEMORY;
    size_t bytes = (size_t)count * sizeof *tables + (size_t)reals * stencil_dtype_bytes(walls->real);
    stencil_status status =
        stencil_memory_create(fields->field->grid->context, bytes, tables, "boundary values", &walls->memory);
    free(tables);
    return status;
}

double stencil_walls_magnitude(const stencil_field *field, int64_t steps) {
    double largest = 0;
    for (int i = 0; i < 6; i++) {
        const stencil_face *face = &field->sides[i / 2][i % 2];
        int64_t last[3] = {field->grid->whole[0] - 1, field->grid->whole[1] - 1, field->grid->whole[2] - 1};
        double drive = 0;
        for (int64_t n = 0; n < stencil_min(steps, face->drive ? face->drive->count : 1); n++)
            drive = fmax(drive, fabs(stencil_face_drive(face, n)));
        for (const double *pair = face->pairs; pair && pair <= stencil_face_pair(face, last); pair += 2)
            largest = fmax(largest, fabs(pair[1]) * drive);
    }
    return largest;
}

void stencil_ghosts_release(stencil_ghosts *ghosts) {
    for (int type = 0; type < 4; type++) {
        stencil_kernel_release(ghosts->refresh[type]);
        stencil_kernel_release(ghosts->wrap[type]);
    }
}

static int type_number(stencil_dtype dtype) {
    return dtype == STENCIL_F16 ? 1 : dtype == STENCIL_I32 ? 2 : dtype == STENCIL_U8 ? 3 : 0;
}

static stencil_status need_kernel(const stencil_store *store, stencil_dtype real, const char *name,
                                  stencil_kernel **kernel) {
    stencil_context *context = stencil_memory_context(store->memory);
    bool integer = stencil_dtype_is_integer(store->dtype);
    stencil_text source = {0};
    if (*kernel)
        return STENCIL_OK;
    stencil_source_begin(&source, context, integer ? real : store->dtype);
    stencil_text_add(&source, "#define STENCIL_INTEGERS %d\ntypedef %s stencil_element;\n", integer,
                     stencil_dtype_spelling(store->dtype));
    stencil_source_include(&source, &stencil_file_mirror);
    stencil_source_include(&source, &stencil_file_ghosts);
    stencil_status status = stencil_kernel_create(context, &source, STENCIL_FLUSH_SUBNORMALS, name, kernel);
    free(source.data);
    return status;
}

static stencil_status launch_columns(stencil_kernel *kernel, stencil_cells face, const stencil_store *store, int axis) {
    const stencil_layout *layout = &store->layout;
    bool cpu = stencil_context_traits(stencil_memory_context(store->memory))->kind == STENCIL_CPU;
    stencil_cells span = {0};
    int64_t items = 1;
    int64_t room = cpu ? CPU_SPAN : 1;
    for (int other = 2; other >= 0; other--) {
        int64_t columns = other == axis ? 1 : face.end[other] - face.begin[other];
        span.end[other] = stencil_min(columns, room);
        room /= span.end[other];
        items *= stencil_divide_up(columns, span.end[other]);
    }
    face.begin[axis] = 0;
    face.end[axis] = layout->size[axis];
    stencil_kernel_pass_value(kernel, &face, sizeof face);
    stencil_kernel_pass_long(kernel, axis);
    stencil_kernel_pass_value(kernel, &span, sizeof span);
    return stencil_kernel_launch_list(kernel, items);
}

static void pass_drives(stencil_kernel *kernel, stencil_dtype real, const double drives[2]) {
    for (int side = 0; side < 2; side++)
        if (real == STENCIL_F64)
            stencil_kernel_pass_value(kernel, &drives[side], sizeof(double));
        else
            stencil_kernel_pass_value(kernel, &(float){(float)drives[side]}, sizeof(float));
}

stencil_status stencil_ghosts_refresh(stencil_ghosts *ghosts, const stencil_walled *walled,
                                      const stencil_wall_tables *walls, int place, stencil_memory *memory,
                                      bool constants) {
    const stencil_field *field = walled->field;
    const stencil_layout *layout = &field->store.layout;
    stencil_store store = {memory, *layout, field->store.dtype, 0};
    stencil_kernel **refresh = &ghosts->refresh[type_number(store.dtype)];
    int64_t least = constants ? STENCIL_GHOST_CONSTANT : STENCIL_GHOST_MIRROR;
    for (int axis = 0; axis < 3; axis++) {
        const stencil_face *faces = field->faces[axis];
        bool needed = false;
        /* An image has no ghost cells, which leaves only its free surfaces to zero. */
        for (int side = 0; side < 2; side++)
            needed |= stencil_face_takes_edge(&faces[side]) ||
                      (walled->reach[axis][side] && !stencil_memory_image(memory) && rule_of(&faces[side]) >= least);
        if (!needed)
            continue;
        /* The ghost cells of later axes are theirs to decide. */
        stencil_cells face = stencil_layout_extent(layout);
        for (int later = axis + 1; later < 3; later++)
            if (!stencil_field_is_periodic(field, later)) {
                face.begin[later] = 0;
                face.end[later] = layout->size[later];
            }
        stencil_borrowed cells;
        STENCIL_TRY(need_kernel(&store, walls->real, "stencil_refresh", refresh));
        STENCIL_TRY(stencil_store_borrow(&store, stencil_store_domain(&store), true, &cells));
        stencil_kernel_pass_memory(*refresh, cells.buffer.memory);
        stencil_kernel_pass_long(*refresh, walled->slot * layout->length * (int64_t)stencil_dtype_bytes(store.dtype));
        stencil_kernel_pass_memory(*refresh, walls->memory);
        stencil_kernel_pass_long(*refresh, place);
        pass_drives(*refresh, walls->real,
                    (double[]){stencil_face_drive(&faces[0], walled->steps_on),
                               stencil_face_drive(&faces[1], walled->steps_on)});
        STENCIL_TRY(stencil_store_give_back(&cells, launch_columns(*refresh, face, &store, axis)));
    }
    return STENCIL_OK;
}

stencil_status stencil_ghosts_wrap(stencil_ghosts *ghosts, unsigned axes, const stencil_store *store,
                                   int64_t components, const stencil_shifts *shifts) {
    static const stencil_shifts none;
    bool cpu = stencil_context_traits(stencil_memory_context(store->memory))->kind == STENCIL_CPU;
    int64_t stored[3];
    stencil_cells_measure(stencil_layout_extent(&store->layout), stored);
    stencil_kernel **wrap = &ghosts->wrap[type_number(store->dtype)];
    for (int axis = 0; axis < 3; axis++) {
        if (!(axes >> axis & 1))
            continue;
        STENCIL_TRY(need_kernel(store, STENCIL_F32, "stencil_wrap", wrap));
        stencil_kernel_pass_memory(*wrap, store->memory);
        stencil_kernel_pass_value(*wrap, &store->layout, sizeof store->layout);
        stencil_kernel_pass_value(*wrap, shifts ? shifts : &none, sizeof none);
        stencil_kernel_pass_long(*wrap, axis);
        /* The inner of the other two axes that has cells to spread over. */
        int along = axis < 2 ? 2 : stored[1] > 1;
        int64_t span = cpu ? CPU_SPAN : 1;
        stencil_kernel_pass_long(*wrap, along);
        stencil_kernel_pass_long(*wrap, span);
        int64_t spans = stencil_divide_up(stored[along], span) * stored[3 - axis - along];
        STENCIL_TRY(stencil_kernel_launch(*wrap, (int64_t[]){spans, components, 1},
                                          (int64_t[]){cpu ? 1 : STENCIL_LIST_GROUP, 1, 1}));
    }
    return STENCIL_OK;
}

stencil_status stencil_ghosts_rehearse(stencil_ghosts *ghosts, const stencil_store *zeros, stencil_dtype real) {
    stencil_kernel **refresh = &ghosts->refresh[type_number(zeros->dtype)];
    STENCIL_TRY(need_kernel(zeros, real, "stencil_refresh", refresh));
    stencil_kernel_pass_memory(*refresh, NULL);
    stencil_kernel_pass_long(*refresh, 0);
    stencil_kernel_pass_memory(*refresh, zeros->memory);
    stencil_kernel_pass_long(*refresh, 0);
    pass_drives(*refresh, real, (double[2]){0});
    STENCIL_TRY(launch_columns(*refresh, stencil_store_domain(zeros), zeros, 0));
    return stencil_ghosts_wrap(ghosts, 1, zeros, 1, NULL);
}
