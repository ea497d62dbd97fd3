#include "field/field.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/hash.h"
#include "base/host.h"
#include "base/options.h"
#include "field/format.h"
#include "field/surface.h"

static void free_faces(stencil_face faces[3][2]) {
    for (int axis = 0; axis < 3; axis++)
        for (int side = 0; side < 2; side++)
            stencil_face_free(&faces[axis][side]);
}

/* A halo is stepped with the boundary values of the rank that holds it, so they must all have the same. */
static stencil_status compare_values(const stencil_grid *grid, stencil_face faces[3][2]) {
    uint64_t hash = STENCIL_HASH_START;
    for (int i = 0; i < 6 && stencil_grid_has_ranks(grid); i++) {
        const stencil_face *face = &faces[i / 2][i % 2];
        size_t count = (size_t)stencil_face_count(grid, face);
        hash = stencil_hash_reals(stencil_hash_word(hash, count), face->pairs, 2 * count);
        hash = face->terms ? stencil_hash_reals(hash, face->terms, STENCIL_TERMS * count) : hash;
        hash = face->drive ? stencil_hash_reals(hash, face->drive->values, (size_t)face->drive->count) : hash;
    }
    return stencil_team_compare(grid->team, hash, "their boundary values, which must be those of the whole grid");
}

static stencil_siding siding_of(const stencil_field *field, int axis, int side) {
    return (stencil_siding){field->store.dtype, axis, side, field->stagger >> axis & 1, field->parity[axis][side]};
}

static stencil_status choose_stagger(stencil_field *field, const double stagger[STENCIL_MAX_AXES]) {
    int ndim = field->grid->ndim;
    for (int outer = 0; outer < STENCIL_MAX_AXES; outer++) {
        if (stagger[outer] != 0 && (stagger[outer] != 0.5 || outer >= ndim))
            return stencil_fail(STENCIL_INVALID, "the stagger along axis %d is %g: %s", outer, stagger[outer],
                                outer < ndim ? "it must be 0 or 0.5" : "the grid has no such axis");
        field->stagger |= stagger[outer] != 0 ? 1U << stencil_axis_inner(ndim, outer) : 0;
    }
    return STENCIL_OK;
}

static stencil_status make_faces(stencil_field *field, const stencil_field_options *options) {
    const stencil_grid *grid = field->grid;
    STENCIL_TRY(stencil_sides_check(options->boundary, options->sides, grid->ndim));
    for (int outer = 0; outer < grid->ndim; outer++) {
        int axis = stencil_axis_inner(grid->ndim, outer);
        stencil_face *faces = field->sides[axis];
        for (int side = 0; side < 2; side++)
            STENCIL_TRY(stencil_face_make(grid, siding_of(field, axis, side),
                                          options->boundary ? options->boundary : options->sides[outer][side],
                                          &faces[side]));
        if ((faces[0].kind == STENCIL_PERIODIC) != (faces[1].kind == STENCIL_PERIODIC))
            return stencil_fail(STENCIL_INVALID, "axis %d is Periodic on one side only: both sides must say so", outer);
    }
    return STENCIL_OK;
}

static stencil_status choose_dtype(stencil_field *field, int64_t dtype) {
    const stencil_traits *traits = stencil_context_traits(field->grid->context);
    if (dtype < 0 || dtype > STENCIL_F16)
        return stencil_fail(
            STENCIL_INVALID,
            "a field holds STENCIL_F32, STENCIL_F64, STENCIL_F16, STENCIL_I32 or STENCIL_U8, not dtype %" PRId64,
            dtype);
    if (dtype == STENCIL_F64 && !traits->float64)
        return stencil_fail(STENCIL_UNSUPPORTED, "%s has no float64: use float32, or another device", traits->name);
    field->store.dtype = dtype ? (stencil_dtype)dtype : STENCIL_F32;
    return STENCIL_OK;
}

static stencil_status choose_storage(stencil_field *field, int64_t storage) {
    bool integer = stencil_dtype_is_integer(field->store.dtype);
    if (storage < STENCIL_ANY_STORAGE || storage > STENCIL_IMAGE_ARRAY)
        return stencil_fail(STENCIL_INVALID, "%" PRId64 " is no stencil_storage", storage);
    if (integer && storage > STENCIL_BUFFER)
        return stencil_fail(STENCIL_INVALID, "a field of %s cannot be in an image: use buffer storage, or float32",
                            stencil_dtype_name(field->store.dtype));
    field->asked = integer ? STENCIL_BUFFER : (stencil_storage)storage;
    return STENCIL_OK;
}

static void place_faces(stencil_field *field) {
    static double zeros[2];
    const stencil_grid *grid = field->grid;
    for (int i = 0; i < 6; i++) {
        int axis = i / 2;
        const stencil_face *side = &field->sides[axis][i % 2];
        bool outer = i % 2 ? grid->start[axis] + grid->shape[axis] == grid->whole[axis] : grid->start[axis] == 0;
        bool cut = grid->parts[axis] > 1 && (!outer || side->kind == STENCIL_PERIODIC);
        field->faces[axis][i % 2] = cut ? (stencil_face){STENCIL_FIXED, .pairs = zeros} : *side;
    }
}

static stencil_status allocate(stencil_field *field) {
    const stencil_grid *grid = field->grid;
    stencil_store *store = &field->store;
    size_t element = stencil_dtype_bytes(store->dtype);
    int64_t size[3];
    for (int axis = 0; axis < 3; axis++) {
        field->interior.begin[axis] = stencil_face_layer(&field->faces[axis][0]) + field->halo[axis][0];
        field->interior.end[axis] = field->interior.begin[axis] + grid->shape[axis];
        size[axis] = field->interior.end[axis] + stencil_face_layer(&field->faces[axis][1]) + field->halo[axis][1];
    }
    stencil_phrase what =
        stencil_phrase_format("a %s field%s of shape %s", stencil_dtype_name(store->dtype), grid->team ? "'s part" : "",
                              stencil_phrase_axes(grid->ndim, grid->shape).text);
    STENCIL_TRY(
        stencil_layout_make(grid->context, size, (int64_t[3]){0}, store->dtype, element, what.text, &store->layout));
    if (field->components || field->dormant)
        return STENCIL_OK;
    if (field->asked <= STENCIL_BUFFER)
        return stencil_memory_create(grid->context, (size_t)store->layout.length * element, NULL, what.text,
                                     &store->memory);
    stencil_image image = {field->asked, store->dtype, grid->ndim, .size = {size[0], size[1], size[2]}};
    STENCIL_TRY(stencil_image_choose(grid->context, &image));
    store->layout = stencil_image_layout(&image);
    return stencil_image_create(grid->context, &image, 1, what.text, &store->memory);
}

static stencil_status set_up(stencil_field *field, const stencil_field_options *options) {
    STENCIL_TRY(choose_dtype(field, options->dtype));
    STENCIL_TRY(choose_storage(field, options->storage));
    STENCIL_TRY(choose_stagger(field, options->stagger));
    STENCIL_TRY(make_faces(field, options));
    uint64_t hash = stencil_hash_word((uint64_t)field->store.dtype, field->stagger);
    for (int i = 0; i < 6; i++)
        hash =
            stencil_hash_words(hash, (int64_t[]){field->sides[i / 2][i % 2].kind, field->sides[i / 2][i % 2].cells}, 2);
    STENCIL_TRY(stencil_team_compare(field->grid->team, hash, "the field's type or its kinds of boundary"));
    STENCIL_TRY(compare_values(field->grid, field->sides));
    place_faces(field);
    STENCIL_TRY(allocate(field));
    /* Only some ranks may have values. */
    double any = options->values != NULL;
    STENCIL_TRY(stencil_team_maximum(field->grid->team, &any, 1));
    return any != 0 ? stencil_field_write(field, NULL, options->values ? options->values : STENCIL_NUMBER(0))
                    : STENCIL_OK;
}

/* A component has its odd sides in `more`. */
static stencil_status create_part(stencil_call *call) {
    const unsigned *odd = call->more;
    stencil_field_options given;
    STENCIL_TRY(stencil_options_read(call->options, &given, sizeof given, "stencil_field_options"));
    stencil_field *created = stencil_host_allocate(1, sizeof *created, "a field");
    if (!created)
        return STENCIL_NO_MEMORY;
    created->grid = stencil_grid_retain(call->handle);
    created->values_version = created->faces_version = 1;
    created->dormant = odd != NULL;
    for (int i = 0; i < 6 && odd; i++)
        created->parity[i / 2][i % 2] = *odd >> i & 1 ? -1 : 1;
    stencil_status status = set_up(created, &given);
    if (status == STENCIL_OK)
        call->made = created;
    else
        stencil_field_release(created);
    return status;
}

static void release_part(void *field) { stencil_field_release(field); }

static stencil_status create(stencil_call call, stencil_field **field) {
    const stencil_grid *grid = call.handle;
    if (stencil_team_awaits(grid->team))
        return stencil_team_make(grid->team, call, release_part, field);
    STENCIL_TRY(create_part(&call));
    *field = call.made;
    return STENCIL_OK;
}

stencil_status stencil_field_create(stencil_grid *grid, const stencil_field_options *options, stencil_field **field) {
    STENCIL_ENTER();
    STENCIL_REQUIRE(grid);
    STENCIL_REQUIRE(field);
    return create((stencil_call){__func__, create_part, .handle = grid, options}, field);
}

stencil_status stencil_field_create_component(stencil_grid *grid, const stencil_field_options *options, unsigned odd,
                                              stencil_field **field) {
    return create((stencil_call){__func__, create_part, .handle = grid, options, .more = &odd}, field);
}

void stencil_field_lull(stencil_field *field) {
    if (!field)
        return;
    stencil_memory_release(field->store.memory);
    field->store.memory = NULL;
    field->dormant = true;
}

stencil_status stencil_field_fit_dormant(stencil_field *field, const int64_t layers[3][2]) {
    if (!field->dormant)
        return STENCIL_OK;
    for (int i = 0; i < 6; i++)
        field->sides[i / 2][i % 2].cells = layers[i / 2][i % 2];
    place_faces(field);
    return allocate(field);
}

stencil_status stencil_field_make_own(stencil_grid *grid, int64_t dtype, unsigned periodic, int components,
                                      stencil_field **field) {
    const stencil_boundary *kinds[] = {STENCIL_BOUNDARY(.kind = STENCIL_FIXED),
                                       STENCIL_BOUNDARY(.kind = STENCIL_PERIODIC)};
    stencil_field_options options = {.dtype = dtype, .storage = STENCIL_BUFFER};
    for (int i = 0; i < 2 * grid->ndim; i++)
        options.sides[i / 2][i % 2] = kinds[periodic >> (2 * stencil_axis_inner(grid->ndim, i / 2) + i % 2) & 1];
    if (!(*field = stencil_host_allocate(1, sizeof **field, "a field")))
        return STENCIL_NO_MEMORY;
    **field = (stencil_field){
        .grid = stencil_grid_retain(grid), .components = components, .values_version = 1, .faces_version = 1};
    return set_up(*field, &options);
}

static stencil_status make_like(stencil_field *field, stencil_dtype dtype, const int64_t layers[3][2],
                                stencil_field **scratch) {
    stencil_field *created = stencil_host_allocate(1, sizeof *created, "a field");
    if (!created)
        return STENCIL_NO_MEMORY;
    *created = (stencil_field){.grid = stencil_grid_retain(field->grid),
                               .store.dtype = dtype,
                               .components = field->components,
                               .stagger = field->stagger,
                               .original = stencil_field_retain(field->original ? field->original : field),
                               .values_version = 1,
                               .faces_version = field->faces_version};
    memcpy(created->sides, field->sides, sizeof field->sides);
    memcpy(created->halo, field->halo, sizeof field->halo);
    for (int i = 0; i < 6 && layers; i++)
        created->sides[i / 2][i % 2].cells = layers[i / 2][i % 2];
    place_faces(created);
    *scratch = created;
    STENCIL_TRY(allocate(created));
    created->asked = dtype == field->store.dtype ? field->asked : STENCIL_BUFFER;
    return STENCIL_OK;
}

stencil_status stencil_field_make_layered(stencil_field *field, const int64_t layers[3][2], stencil_field **scratch) {
    return make_like(field, field->store.dtype, layers, scratch);
}

stencil_status stencil_field_make_scratch_as(stencil_field *field, stencil_dtype dtype, stencil_field **scratch) {
    return make_like(field, dtype, NULL, scratch);
}

stencil_status stencil_field_make_scratch(stencil_field *field, stencil_field **scratch) {
    return stencil_field_make_layered(field, NULL, scratch);
}

stencil_status stencil_field_make_apart(const stencil_field *field, stencil_dtype dtype, const stencil_face sides[3][2],
                                        bool valued, stencil_field **made) {
    stencil_field *created = *made = stencil_host_allocate(1, sizeof *created, "a field");
    if (!created)
        return STENCIL_NO_MEMORY;
    *created = (stencil_field){.grid = stencil_grid_retain(field->grid),
                               .store.dtype = dtype,
                               .stagger = field->stagger,
                               .dormant = true,
                               .asked = STENCIL_BUFFER,
                               .values_version = 1,
                               .faces_version = field->faces_version};
    memcpy(created->halo, field->halo, sizeof field->halo);
    for (int i = 0; i < 6; i++)
        STENCIL_TRY(stencil_face_duplicate(field->grid, &sides[i / 2][i % 2], valued, &created->sides[i / 2][i % 2]));
    place_faces(created);
    return allocate(created);
}

void stencil_field_copy_sides(stencil_field *scratch, const stencil_field *original) {
    memcpy(scratch->sides, original->sides, sizeof scratch->sides);
    scratch->faces_version = original->faces_version;
    place_faces(scratch);
}

void stencil_field_exchange_domains(stencil_field *field, stencil_field *scratch) {
    stencil_field *both[] = {field, scratch};
    const stencil_field *others[] = {(stencil_field[]){*scratch}, (stencil_field[]){*field}};
    for (int f = 0; f < 2; f++) {
        both[f]->store = others[f]->store;
        both[f]->interior = others[f]->interior;
        memcpy(both[f]->sides, others[f]->sides, sizeof field->sides);
        place_faces(both[f]);
    }
}

stencil_status stencil_field_copy_within_layers(stencil_field *to, const stencil_field *from) {
    stencil_cells box = stencil_store_domain(&from->store);
    int64_t corner[3];
    for (int axis = 0; axis < 3; axis++) {
        box.begin[axis] += from->faces[axis][0].cells;
        box.end[axis] -= from->faces[axis][1].cells;
        corner[axis] = to->faces[axis][0].cells;
    }
    to->store.exponent = from->store.exponent;
    return stencil_store_copy(&to->store, corner, &from->store, box);
}

stencil_status stencil_field_set_layers(stencil_field *field, const int64_t layers[3][2]) {
    bool same = true;
    for (int i = 0; i < 6; i++)
        same &= field->sides[i / 2][i % 2].cells == layers[i / 2][i % 2];
    if (same || field->dormant)
        return same ? STENCIL_OK : stencil_field_fit_dormant(field, layers);
    STENCIL_TRY(stencil_field_check_idle(field));
    stencil_field *scratch = NULL;
    stencil_status status = stencil_field_make_layered(field, layers, &scratch);
    status = stencil_team_agree(field->grid->team,
                                status == STENCIL_OK ? stencil_field_copy_within_layers(scratch, field) : status);
    if (status == STENCIL_OK)
        stencil_field_exchange_domains(field, scratch);
    stencil_field_release(scratch);
    return status;
}

stencil_status stencil_field_widen(stencil_field *field, const int64_t halo[3][2]) {
    if (memcmp(field->halo, halo, sizeof field->halo) == 0)
        return STENCIL_OK;
    stencil_field wide = {.grid = field->grid,
                          .store = field->store,
                          .asked = field->asked,
                          .components = field->components,
                          .dormant = field->dormant};
    memcpy(wide.faces, field->faces, sizeof wide.faces);
    memcpy(wide.halo, halo, sizeof wide.halo);
    STENCIL_TRY(allocate(&wide));
    stencil_status status = field->components || field->dormant
                                ? STENCIL_OK
                                : stencil_store_copy(&wide.store, stencil_field_owned(&wide).begin, &field->store,
                                                     stencil_field_owned(field));
    stencil_memory_release(status == STENCIL_OK ? field->store.memory : wide.store.memory);
    STENCIL_TRY(status);
    field->store = wide.store;
    field->interior = wide.interior;
    field->widened = true;
    memcpy(field->halo, halo, sizeof field->halo);
    return STENCIL_OK;
}

stencil_status stencil_field_check_plain(const stencil_field *field) {
    for (int i = 0; i < 6; i++)
        if (field->sides[i / 2][i % 2].terms)
            return stencil_fail(STENCIL_INVALID,
                                "%s is " STENCIL_SURFACE_KINDS ", which only Heat can read beyond, since it has the "
                                "conductivity: use Robin or Neumann",
                                stencil_face_name(field->grid, i / 2, i % 2).text);
    return STENCIL_OK;
}

const char *stencil_storage_name(stencil_storage storage) {
    static const char *const names[] = {"auto", "buffer", "image", "image_array"};
    return names[storage];
}

stencil_status stencil_field_get_info(const stencil_field *field, stencil_field_info *info) {
    STENCIL_ENTER();
    STENCIL_REQUIRE(field);
    STENCIL_REQUIRE(info);
    stencil_field_info filled = {.dtype = field->store.dtype, .storage = stencil_store_storage(&field->store)};
    for (int outer = 0; outer < field->grid->ndim; outer++)
        filled.stagger[outer] = 0.5 * (stencil_field_outer_stagger(field) >> outer & 1);
    return stencil_options_write(info, &filled, sizeof filled, "stencil_field_info");
}

stencil_status stencil_field_get_grid(const stencil_field *field, stencil_grid **grid) {
    STENCIL_ENTER();
    STENCIL_REQUIRE(field);
    STENCIL_REQUIRE(grid);
    *grid = stencil_grid_retain(field->grid);
    return STENCIL_OK;
}

stencil_field *stencil_field_retain(stencil_field *field) {
    stencil_references_add(&field->references);
    return field;
}

void stencil_field_release(stencil_field *field) {
    STENCIL_ENTER();
    while (field && stencil_references_drop(&field->references)) {
        stencil_field *original = field->original;
        stencil_siblings_release(&field->siblings, release_part);
        if (!original)
            free_faces(field->sides);
        stencil_memory_release(field->store.memory);
        stencil_grid_release(field->grid);
        free(field);
        field = original;
    }
}

static stencil_status remake_face(const stencil_field *field, int axis, int side, const stencil_boundary *given,
                                  stencil_face *face) {
    const stencil_face *old = &field->sides[axis][side];
    STENCIL_TRY(stencil_face_make(field->grid, siding_of(field, axis, side), given, face));
    face->cells = face->automatic ? old->cells : face->cells;
    face->automatic = old->automatic;
    if (face->kind != old->kind || face->cells != old->cells || !face->terms != !old->terms)
        return stencil_fail(STENCIL_INVALID,
                            "%s is %s, and only its values can change: make a new field for another kind or width",
                            stencil_face_name(field->grid, axis, side).text,
                            old->terms ? STENCIL_SURFACE_KINDS : stencil_face_kind_name(old->kind));
    return STENCIL_OK;
}

static stencil_status set_boundaries_part(stencil_call *call) {
    return stencil_field_set_boundaries(call->handle, call->options, call->number);
}

stencil_status stencil_field_set_boundaries(stencil_field *field, const stencil_boundary *const *sides, int64_t count) {
    STENCIL_ENTER();
    STENCIL_REQUIRE(field);
    STENCIL_ON_EACH_PART(field, set_boundaries_part, sides, count);
    STENCIL_REQUIRE(sides);
    STENCIL_TRY(stencil_field_check_idle(field));
    int ndim = field->grid->ndim;
    if (count != (int64_t)2 * ndim)
        return stencil_fail(STENCIL_INVALID, "the field has %d sides, not %" PRId64, 2 * ndim, count);
    stencil_face fresh[3][2] = {0};
    stencil_status status = STENCIL_OK;
    for (int i = 0; i < count && status == STENCIL_OK; i++) {
        int axis = stencil_axis_inner(ndim, i / 2);
        if (sides[i])
            status = remake_face(field, axis, i % 2, sides[i], &fresh[axis][i % 2]);
    }
    if (status == STENCIL_OK)
        status = compare_values(field->grid, fresh);
    for (int i = 0; i < 6 && status == STENCIL_OK; i++)
        if (fresh[i / 2][i % 2].pairs) {
            stencil_face old = field->sides[i / 2][i % 2];
            field->sides[i / 2][i % 2] = fresh[i / 2][i % 2];
            fresh[i / 2][i % 2] = old;
            field->faces_version++;
        }
    free_faces(fresh);
    place_faces(field);
    return status;
}
