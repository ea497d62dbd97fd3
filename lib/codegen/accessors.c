/* Prints the functions through which updates and schedules reach each array. kernels/engine/state.cl lists them. */
#include <inttypes.h>

#include "base/integers.h"
#include "codegen/page.h"
#include "codegen/print.h"
#include "kernel_files.h"

#define AT_CELL "const stencil_state *s, const stencil_cell *c, int part"
#define AT_OFFSETS AT_CELL ", int di, int dj, int dk"

/* Arrays that lie alike name the same table entries, so that the compiler computes one address for them all. */
static int first_alike(const stencil_page *page, int array) {
    const stencil_array_spec *specs = page->model->arrays;
    int first = 0;
    while (first < array &&
           (specs[first].absent || specs[first].region != specs[array].region ||
            specs[first].axes != specs[array].axes || stencil_plan_in_image(page->plan, &specs[first])))
        first++;
    return first;
}

/* Offsets are added to the coordinates first, so that the compiler sees which loads neighbouring cells share. */
static void print_index(const stencil_page *page, const stencil_placement *place, int array) {
    const stencil_array_spec *spec = &page->model->arrays[array];
    bool constant = page->plan->constant_pitches;
    int alike = first_alike(page, array);
    stencil_page_add(page, array,
                     "STENCIL_INLINE stencil_long stencil_index_@(" AT_OFFSETS ") {\n    return (c->moved ? 0 : ");
    if (page->plan->rereads && constant)
        stencil_text_add(page->out, "c->piece ? %" PRId64 "L : %" PRId64 "L)", place->origin[1], place->origin[0]);
    else
        stencil_text_add(page->out, "s->geometry->place[%d].origin[%s])", alike, spec->region ? "c->piece" : "0");
    if (spec->components && constant)
        stencil_text_add(page->out, " + part * %" PRId64 "L", place->length);
    else if (spec->components)
        stencil_text_add(page->out, " + part * s->geometry->place[%d].length", array);
    for (int axis = 0; axis < 3; axis++) {
        if (!(spec->axes >> axis & 1) || !stencil_grid_has_axis(page->model->grid, axis))
            continue;
        stencil_text_add(page->out, " + (c->%c + d%c) * ", "ijk"[axis], "ijk"[axis]);
        if (axis == 2 || constant)
            stencil_text_add(page->out, "%" PRId64 "L", page->arrays->of[array].layout.pitch[axis]);
        else
            stencil_text_add(page->out, "s->geometry->place[%d].pitch[%d]", alike, axis);
    }
    stencil_text_add(page->out, ";\n}\n");
}

static bool is_half(const stencil_page *page, int array) { return page->model->arrays[array].dtype == STENCIL_F16; }

static const char *value_type(const stencil_page *page, int array) {
    return stencil_value_spelling(stencil_value_type_of(page->model->arrays[array].dtype));
}

/* Where a level has the cell. `offsets` is NULL for the cell itself. */
static stencil_phrase place_of(const stencil_page *page, int array, const char *level, const char *offsets) {
    offsets = offsets ? offsets : "0, 0, 0";
    if (stencil_plan_pairs(page->plan, page->model, array))
        return stencil_phrase_format("stencil_paired_place(s, c, %s, part, %s)", level[1] == 'o' ? "false" : "true",
                                     offsets);
    return stencil_phrase_format("s->%s_@ + stencil_index_@(s, c, part, %s)", level, offsets);
}

static void print_load(const stencil_page *page, int array, const char *level, const char *offsets) {
    if (stencil_plan_in_image(page->plan, &page->model->arrays[array]))
        stencil_page_add(page, array, "stencil_image_read(stencil_image_@, stencil_image_%s_@, *c)", level);
    else
        stencil_page_add(page, array, is_half(page, array) ? "stencil_half_load(STENCIL_GLOBAL, %s)" : "*(%s)",
                         place_of(page, array, level, offsets).text);
    stencil_page_add(page, array, "%s", stencil_page_is_scaled(page, array) ? " * s->unscale_@" : "");
}

static void print_store(const stencil_page *page, int array, const char *level, const char *value) {
    const char *scale = stencil_page_is_scaled(page, array) ? " * s->scale_@" : "";
    if (stencil_plan_in_image(page->plan, &page->model->arrays[array]))
        stencil_page_add(page, array, "stencil_image_write(stencil_image_@, stencil_image_%s_@, *c, %s%s)", level,
                         value, scale);
    else
        stencil_page_add(page, array, is_half(page, array) ? "stencil_stored_store(%s, %s%s)" : "*(%s) = %s%s",
                         place_of(page, array, level, NULL).text, value, scale);
    stencil_text_add(page->out, ";\n}\n");
}

bool stencil_page_zeroes_surfaces(const stencil_page *page, int array) {
    const stencil_array_spec *spec = &page->model->arrays[array];
    for (int i = 0; i < 6 && stencil_plan_gathers(page->plan, spec); i++)
        if (stencil_face_takes_edge(&spec->field->faces[i / 2][i % 2]))
            return true;
    return false;
}

static void print_direct(const stencil_page *page, int array) {
    const char *type = value_type(page, array);
    stencil_page_add(page, array, "STENCIL_INLINE %s stencil_now_@(" AT_OFFSETS ") {\n    return ", type);
    if (stencil_page_is_uniform(page, array))
        stencil_page_add(page, array, "s->uniform_@");
    else
        print_load(page, array, "now", "di, dj, dk");
    stencil_text_add(page->out, ";\n}\n");
    if (page->model->arrays[array].role == STENCIL_COEFFICIENT)
        return;
    stencil_page_add(page, array, "STENCIL_INLINE %s stencil_next_@(" AT_CELL ") {\n    return ", type);
    print_load(page, array, "next", NULL);
    stencil_page_add(page, array, ";\n}\nSTENCIL_INLINE void stencil_store_@(" AT_CELL ", %s value) {\n    ", type);
    if (stencil_page_zeroes_surfaces(page, array))
        stencil_page_add(page, array, "value = stencil_cells_hold(&s->walls_@->live, *c) ? value : 0;\n    ");
    print_store(page, array, "next", "value");
}

/* Whole numbers pass through these as reals. */
static void print_reading(const stencil_page *page, int array, int level) {
    stencil_page_add(
        page, array, "STENCIL_INLINE real stencil_read_%s@(" AT_CELL " STENCIL_IMAGE_PARAMETERS) {\n    return %s(",
        level ? "past_" : "", stencil_dtype_is_integer(page->model->arrays[array].dtype) ? "stencil_encode" : "");
    print_load(page, array, stencil_level_name(page, array, level), NULL);
    stencil_text_add(page->out, ");\n}\n");
}

static void print_gathered(const stencil_page *page, int array) {
    print_reading(page, array, STENCIL_NOW);
    stencil_page_add(page, array,
                     "STENCIL_INLINE real stencil_outside_@(const stencil_state *s, stencil_cell c, real value) {\n"
                     "    return stencil_ghost(s->walls_@, c.i, c.j, c.k, value%s)%s;\n}\nSTENCIL_GATHER(@)\n",
                     is_half(page, array) ? " * s->scale_@" : "", is_half(page, array) ? " * s->unscale_@" : "");
}

static void print_written_back(const stencil_page *page, int array, int lane) {
    const stencil_array_spec *spec = &page->model->arrays[array];
    bool whole = stencil_dtype_is_integer(spec->dtype);
    if (spec->usage.remembered)
        print_reading(page, array, STENCIL_PREVIOUS);
    stencil_page_add(page, array,
                     "STENCIL_INLINE void stencil_write_@(" AT_CELL ", real value STENCIL_IMAGE_PARAMETERS) {\n    ");
    print_store(page, array, "next", whole ? "stencil_decode(value)" : "value");
    if (stencil_plan_in_image(page->plan, spec) && page->plan->image.channels > 1)
        stencil_page_add(page, array,
                         "STENCIL_INLINE void stencil_texel_@(const stencil_state *s, stencil_cell c, float4 "
                         "texel STENCIL_IMAGE_PARAMETERS) {\n"
                         "    stencil_texel_write(stencil_image_@, stencil_image_next_@, c, texel%s);\n}\n",
                         is_half(page, array) ? " * s->scale_@" : "");
    stencil_page_add(page, array,
                     "STENCIL_INLINE %s stencil_next_@(" AT_CELL ") {\n    return %s(s->made[%d]);\n}\n"
                     "STENCIL_INLINE void stencil_store_@(" AT_CELL ", %s value) {\n    s->made[%d] = %s;\n}\n",
                     value_type(page, array), whole ? "stencil_decode" : "", lane, value_type(page, array), lane,
                     whole ? "stencil_encode(value)" : "stencil_round_@(s, value)");
}

static void print_stages(const stencil_page *page, int array, const char *name, const stencil_set *stages) {
    const char *separator = "";
    stencil_page_add(page, array, "STENCIL_INLINE bool stencil_%s_@(int stage) { return ", name);
    for (int stage = 0; stage < page->model->stage_count + 2; stage++)
        if (stencil_set_has(stages, stage)) {
            stencil_text_add(page->out, "%sstage == %d", separator, stage);
            separator = " || ";
        }
    stencil_text_add(page->out, "%s; }\n", *separator ? "" : "false");
}

static void print_drives(const stencil_page *page, int array) {
    const stencil_model *model = page->model;
    unsigned driven = model->arrays[array].driven;
    stencil_page_add(page, array,
                     "STENCIL_INLINE const real *stencil_drives_@(const stencil_state *s, int stage, real *drives) {");
    for (int side = 0; side < 6 && driven; side++) {
        stencil_text_add(page->out, "\n    drives[%d] = ", side);
        if (!(driven >> side & 1)) {
            stencil_text_add(page->out, "1;");
            continue;
        }
        stencil_text_add(page->out, "s->series[%d", stencil_model_drive_column(model, array, side));
        for (int stage = 0; stage < model->stage_count; stage++)
            if (stencil_model_mirrors_ahead(model, stage, array))
                stencil_text_add(page->out, " + (stage == %d)", stage);
        stencil_text_add(page->out, "];");
    }
    stencil_text_add(page->out, driven ? "\n    return drives;\n}\n" : " return 0; }\n");
}

static void print_array(const stencil_page *page, const stencil_placement *place, int array) {
    const stencil_array_spec *spec = &page->model->arrays[array];
    bool written_back = stencil_plan_writes_back(page->plan, spec);
    stencil_page_add(page, array, "\n// @: %s\n", spec->name ? spec->name : "");
    if (!stencil_plan_in_image(page->plan, spec))
        print_index(page, place, array);
    if (stencil_plan_pairs(page->plan, page->model, array)) {
        stencil_page_add(page, array, "#define stencil_paired(name) name##_@\n#define STENCIL_PAIRED_PARTS %d\n",
                         spec->components);
        for (int i = 0; i < 6; i++)
            stencil_text_add(page->out, "#define STENCIL_TOWARDS_%d_%d %d\n", i / 2, i % 2,
                             (int)page->model->towards[i / 2][i % 2]);
        stencil_source_include(page->out, &stencil_file_paired);
    }
    if (spec->role != STENCIL_COEFFICIENT) {
        stencil_page_add(page, array,
                         "STENCIL_INLINE real stencil_round_@(const stencil_state *s, real value) { return %s; }\n",
                         is_half(page, array) ? "stencil_stored_round(value * s->scale_@) * s->unscale_@" : "value");
        print_stages(page, array, "writes", &spec->usage.writers);
    }
    if (stencil_plan_gathers(page->plan, spec))
        print_gathered(page, array);
    else if (stencil_array_is_written_field(spec))
        print_drives(page, array);
    if (!written_back) {
        print_direct(page, array);
        return;
    }
    print_stages(page, array, "uses", &spec->usage.users);
    print_written_back(page, array, stencil_page_lane(page, array));
}

int stencil_page_lane(const stencil_page *page, int array) {
    int lane = 0;
    for (int other = 0; other < array; other++)
        lane += stencil_plan_writes_back(page->plan, &page->model->arrays[other]);
    return lane;
}

typedef enum { FIELD, SPREAD, REMEMBERED, IMAGE, LISTS } list;

static bool is_listed(const stencil_page *page, list which, const stencil_array_spec *spec) {
    bool paired = stencil_plan_pairs(page->plan, page->model, (int)(spec - page->model->arrays));
    const bool listed[] = {stencil_array_is_written_field(spec),
                           spec->role == STENCIL_VARIABLE && !spec->usage.central && !paired, spec->usage.remembered,
                           stencil_plan_in_image(page->plan, spec)};
    return listed[which];
}

static void print_lists(const stencil_page *page) {
    static const char *const names[] = {"FIELD", "SPREAD", "REMEMBERED", "IMAGE"};
    for (list which = FIELD; which < LISTS; which++) {
        stencil_text_add(page->out, "#define STENCIL_EACH_%s(X)", names[which]);
        for (int array = 0; array < page->model->array_count; array++) {
            const stencil_array_spec *spec = &page->model->arrays[array];
            if (is_listed(page, which, spec))
                stencil_page_add(page, array, " X(@, %d, %d, %d)", (int)stencil_max(spec->components, 1),
                                 stencil_page_lane(page, array), spec->region);
        }
        stencil_text_add(page->out, "\n");
    }
}

void stencil_page_print_accessors(const stencil_page *page) {
    stencil_geometry geometry;
    stencil_arrays_locate(page->arrays, &geometry);
    for (int array = 0; array < page->model->array_count; array++)
        if (!page->model->arrays[array].absent)
            print_array(page, &geometry.place[array], array);
    print_lists(page);
}
