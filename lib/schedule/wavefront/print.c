/* What the wavefront adds to a program: its files, and for each update the arrays that its loops walk through. */
#include <stdio.h>

#include "base/integers.h"
#include "kernel_files.h"
#include "schedule/wavefront/wavefront.h"

/* stencil_model_late_reach, for the kernel. */
static void print_late_reach(const stencil_page *page) {
    stencil_text_add(page->out,
                     "STENCIL_INLINE stencil_long stencil_late_reach(int axis, stencil_long count) {\n    return 0");
    for (int stage = 0; stage < page->model->stage_count; stage++) {
        const int(*sides)[2] = page->model->reach.stages[stage];
        stencil_text_add(page->out,
                         "\n        + (count + %d) / STENCIL_STAGES * (axis == 0 ? %d : axis == 1 ? %d : %d)", stage,
                         (int)stencil_max(sides[0][0], sides[0][1]), (int)stencil_max(sides[1][0], sides[1][1]),
                         (int)stencil_max(sides[2][0], sides[2][1]));
    }
    stencil_text_add(page->out, ";\n}\n");
}

void stencil_wavefront_print_head(const stencil_page *page) {
    const int64_t *own = page->plan->own;
    stencil_text_add(page->out,
                     "#define STENCIL_LANES %d\n#define STENCIL_PLANES %d\n#define STENCIL_AHEAD %d\n"
                     "#define STENCIL_WRAPS_ROWS %d\n",
                     (int)own[WAVEFRONT_LANES], (int)own[WAVEFRONT_PLANES], (int)own[WAVEFRONT_AHEAD],
                     (int)own[WAVEFRONT_WRAPS_ROWS]);
    print_late_reach(page);
    stencil_source_include(page->out, &stencil_file_mirror);
    stencil_source_include(page->out, &stencil_file_wavefront_tile);
    stencil_source_include(page->out, &stencil_file_wavefront_patch);
    stencil_source_include(page->out, &stencil_file_wavefront_shift);
}

/* Two neighbours are as quickly loaded as shifted. A shuffle moves stored bits, so those must be the values. */
static bool is_shifted(const stencil_page *page, int array, const stencil_use *use) {
    const stencil_array_spec *spec = &page->model->arrays[array];
    return page->plan->own[WAVEFRONT_SHIFTS] && use->reach[2][0] + use->reach[2][1] > 2 && !spec->components &&
           spec->dtype == stencil_model_real(page->model) && spec->axes == STENCIL_ALL_AXES &&
           !stencil_page_is_scaled(page, array);
}

void stencil_wavefront_print_readers(const stencil_page *page, const stencil_update *update, const stencil_body *body,
                                     stencil_readers *readers) {
    int number = (int)(update - page->model->updates);
    int slots = 0;
    for (int listing = 0; listing < 2; listing++) {
        stencil_text_add(page->out, "%s", listing ? "#define STENCIL_EACH_SHIFT" : "\n");
        slots = 0;
        for (int n = 0; n < body->draft.operand_count; n++) {
            int array = stencil_model_operand(page->model, update, body, n);
            const int *reach = body->uses[n].reach[2];
            if (!is_shifted(page, array, &body->uses[n]))
                continue;
            (void)snprintf(readers->of[array][STENCIL_NOW], sizeof **readers->of, "shifted_%d", number);
            if (!listing)
                stencil_page_add(page, array, "STENCIL_SHIFTED(%d, @, %d, %d)\n", number, slots, reach[0]);
            for (int by = -reach[0]; by <= reach[1]; slots += by++ != 0)
                if (listing && by)
                    stencil_page_add(page, array, " STENCIL_SHIFT(@, %d, %d)", slots, by);
        }
    }
    stencil_text_add(page->out, "\n#define STENCIL_SLOTS %d\n", slots);
}

static bool is_used(const stencil_page *page, const stencil_update *update, int array) {
    return !page->model->arrays[array].absent && !stencil_page_is_uniform(page, array) &&
           (stencil_set_has(&update->reads, array) || stencil_set_has(&update->outputs, array));
}

/* An address is then one register and a constant. Sharing an index between the arrays, as the compiler would, takes
 * Intel's processors a second operation for each. */
static void print_move(const stencil_page *page, const stencil_update *update) {
    stencil_text_add(
        page->out, "STENCIL_INLINE void STENCIL_OWN(stencil_move_arrays)(stencil_state *s, const stencil_cell *c) {\n");
    for (int array = 0; array < page->model->array_count; array++) {
        const stencil_array_spec *spec = &page->model->arrays[array];
        for (int level = 0; level <= !spec->usage.in_place && is_used(page, update, array); level++) {
            const char *name = level ? "next" : "now";
            stencil_page_add(page, array, "    s->%s_@ += stencil_index_@(s, c, 0, 0, 0, 0);\n", name);
            if (spec->axes >> 2 & 1)
                stencil_page_add(page, array, "    STENCIL_HIDE(s->%s_@);\n", name);
            if (spec->usage.in_place && spec->role != STENCIL_COEFFICIENT)
                stencil_page_add(page, array, "    s->next_@ = s->now_@;\n");
        }
    }
    stencil_text_add(page->out, "}\n");
}

static void print_fetch(const stencil_page *page, const stencil_update *update, int array, const char *level,
                        const int reach[3][2]) {
    for (int part = 0; part < stencil_max(page->model->arrays[array].components, 1); part++)
        if (update->region)
            stencil_page_add(page, array, "    STENCIL_FETCH_LAYER(%s, @, %d, %d, %d)\n", level, part, update->axis,
                             reach[update->axis][1]);
        else
            stencil_page_add(page, array, "    STENCIL_FETCH(%s, @, %d, %d, %d, %d)\n", level, part, reach[0][0],
                             reach[0][1], reach[1][1]);
}

static void print_fetches(const stencil_page *page, const stencil_update *update) {
    static const int centre[3][2];
    stencil_text_add(
        page->out,
        "STENCIL_INLINE void STENCIL_OWN(stencil_fetch_arrays)(const stencil_state *s, const stencil_cell *c) {\n");
    for (int array = 0; array < page->model->array_count && page->plan->own[WAVEFRONT_AHEAD]; array++) {
        const stencil_array_spec *spec = &page->model->arrays[array];
        if (!is_used(page, update, array) || spec->axes != STENCIL_ALL_AXES || spec->region != update->region ||
            spec->scarce || (array && array == update->guard))
            continue;
        if (stencil_plan_pairs(page->plan, page->model, array)) {
            stencil_text_add(page->out, "    stencil_fetch_paired(s, c);\n");
            continue;
        }
        print_fetch(page, update, array, "now", stencil_set_has(&update->spreads, array) ? spec->usage.reach : centre);
        if (!spec->usage.in_place && stencil_set_has(&update->outputs, array))
            print_fetch(page, update, array, "next", centre);
    }
    stencil_text_add(page->out, "}\n");
}

void stencil_wavefront_print_update(const stencil_page *page, const stencil_update *update) {
    const stencil_region *region = &page->model->regions[update->region];
    bool column = update->region && region->axis == 2 && region->box.end[2] - region->box.begin[2] <= 1;
    print_move(page, update);
    print_fetches(page, update);
    stencil_text_add(page->out,
                     "#define STENCIL_COLUMN %d\n#define STENCIL_RARE_SIDES %u\n#define STENCIL_RARE_GUARD %d\n",
                     column, update->rare_sides, update->rare_guard);
    stencil_source_include(page->out, &stencil_file_wavefront_sweep);
    stencil_text_add(page->out, "#undef STENCIL_COLUMN\n#undef STENCIL_RARE_SIDES\n#undef STENCIL_RARE_GUARD\n"
                                "#undef STENCIL_EACH_SHIFT\n#undef STENCIL_SLOTS\n");
}

void stencil_wavefront_print_kernels(const stencil_page *page) {
    stencil_source_include(page->out, &stencil_file_wavefront);
}
