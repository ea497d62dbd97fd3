/* What the march adds to a program: its files, with the numbers that each is included for. */
#include <stdio.h>

#include "kernel_files.h"
#include "schedule/march/march.h"

static void print_by_axis(const stencil_page *page, const char *name, int64_t first, int64_t second, int64_t third) {
    stencil_text_add(page->out, "#define stencil_%s(axis) ((axis) == 0 ? %d : (axis) == 1 ? %d : %d)\n", name,
                     (int)first, (int)second, (int)third);
}

void stencil_march_print_head(const stencil_page *page) {
    const stencil_plan *plan = page->plan;
    const stencil_model *model = page->model;
    unsigned walled = plan->steps > 1 ? ~stencil_model_periodic_axes(model) : 0;
    bool zeroes = false;
    for (int array = 0; array < model->array_count; array++)
        zeroes |= stencil_page_zeroes_surfaces(page, array);
    stencil_text_add(page->out,
                     "#define STENCIL_STEPS %d\n#define STENCIL_HEIGHT %d\n#define STENCIL_WIDTH %d\n"
                     "#define STENCIL_ROWS %d\n#define STENCIL_LANES %d\n#define STENCIL_RAGGED %d\n"
                     "#define STENCIL_TWO_WALKS %d\n#define STENCIL_ZEROES_SURFACES %d\n",
                     (int)plan->steps, (int)plan->cuts.block[1], (int)plan->cuts.block[2], (int)plan->own[MARCH_ROWS],
                     (int)plan->own[MARCH_LANES], model->regions[0].box.end[2] % plan->own[MARCH_LANES] != 0,
                     plan->own[MARCH_WALKS] == (1 << MARCH_INSIDE | 1 << MARCH_EDGES), zeroes);
    print_by_axis(page, "halo", plan->halo[0], plan->halo[1], plan->halo[2]);
    print_by_axis(page, "is_walled", walled & 1, walled >> 1 & (model->grid->ndim == 3), walled >> 2 & 1);
    if (plan->steps > 1 && !stencil_plan_gathers(plan, &model->arrays[0]))
        stencil_source_include(page->out, &stencil_file_mirror);
    stencil_source_include(page->out, &stencil_file_march);
    for (int array = 0; array < model->array_count && !plan->image.storage; array++)
        if (stencil_has_strips(&model->arrays[array]))
            stencil_page_add(page, array, "STENCIL_%s_STRIPS(@)\n",
                             model->arrays[array].dtype == STENCIL_F16 ? "HALF" : "REAL");
}

static int number_of(const stencil_page *page, const stencil_update *update) {
    return (int)(update - page->model->updates);
}

static stencil_phrase name_held(const stencil_page *page, const stencil_update *update, const stencil_held *held) {
    return stencil_phrase_format("%d%s", number_of(page, update), held->past ? "_prev" : "");
}

/* An array's place among an update's outputs, if they all have strips. */
static int find_slot(const stencil_page *page, const stencil_update *update, const stencil_body *body, int array) {
    int slot = 0;
    for (int n = 0; stencil_model_operand(page->model, update, body, n) != array; n++)
        slot += stencil_set_has(&update->outputs, stencil_model_operand(page->model, update, body, n));
    return slot;
}

static void print_held(const stencil_page *page, const stencil_update *update, const stencil_held *held, int slot) {
    static const char *const names[] = {"LOW",  "HIGH",  "SHOWN_LOW", "SHOWN_HIGH", "RING",     "UP",  "DOWN",
                                        "LEFT", "RIGHT", "QUEUE_AT",  "RING_AT",    "GATHERED", "SLOT"};
    bool gathered = stencil_plan_gathers(page->plan, &page->model->arrays[held->array]) && !held->past;
    const int values[] = {held->low,
                          held->high,
                          held->shown_low,
                          held->shown_high,
                          held->ring,
                          held->rim[0][0],
                          held->rim[0][1],
                          held->rim[1][0],
                          held->rim[1][1],
                          held->queue_at,
                          held->ring_at,
                          gathered,
                          slot};
    stencil_page_add(page, held->array,
                     "#define STENCIL_HELD(name) name##_%s_@\n#define STENCIL_ARRAY(name) name##_@\n"
                     "#define STENCIL_LEVEL %s_@\n",
                     name_held(page, update, held).text, held->past ? "next" : "now");
    for (size_t n = 0; n < sizeof names / sizeof *names; n++)
        stencil_text_add(page->out, "#define STENCIL_%s (%d)\n", names[n], values[n]);
    stencil_source_include(page->out, &stencil_file_march_array);
    if (page->plan->steps > 1)
        stencil_source_include(page->out, &stencil_file_march_levels);
    stencil_text_add(page->out, "#undef STENCIL_HELD\n#undef STENCIL_ARRAY\n#undef STENCIL_LEVEL\n");
    for (size_t n = 0; n < sizeof names / sizeof *names; n++)
        stencil_text_add(page->out, "#undef STENCIL_%s\n", names[n]);
}

static void print_saved(const stencil_page *page, const stencil_update *update, const stencil_body *body) {
    stencil_text_add(page->out, "#define STENCIL_EACH_SAVED(X)");
    for (int n = 0; n < body->draft.operand_count; n++) {
        int array = stencil_model_operand(page->model, update, body, n);
        if (stencil_set_has(&update->outputs, array))
            stencil_page_add(page, array, " X(@, %d)", find_slot(page, update, body, array));
    }
    stencil_text_add(page->out, "\n");
}

static bool is_walked(const stencil_page *page, const stencil_update *update) {
    return update == stencil_walked_update(page->model, page->plan, update->stage);
}

void stencil_march_print_readers(const stencil_page *page, const stencil_update *update, const stencil_body *body,
                                 stencil_readers *readers) {
    const stencil_model *model = page->model;
    stencil_walk walk;
    if (!is_walked(page, update))
        return;
    stencil_walk_fit(model, page->plan, update, body, &walk);
    for (int array = 0; array < model->array_count; array++)
        if (stencil_has_strips(&model->arrays[array]) && !stencil_plan_gathers(page->plan, &model->arrays[array]))
            (void)snprintf(readers->of[array][STENCIL_NOW], sizeof **readers->of, "picked");
    for (const stencil_held *held = walk.held; held < walk.held + walk.count; held++) {
        print_held(page, update, held, find_slot(page, update, body, held->array));
        (void)snprintf(readers->of[held->array][held->past], sizeof **readers->of, "near_%.12s",
                       name_held(page, update, held).text);
    }
    stencil_text_add(page->out, "#define STENCIL_QUEUED %d\n#define STENCIL_SHOWN %d\n#define STENCIL_LEAD %d\n",
                     walk.queued, walk.shown, walk.lead);
    stencil_text_add(page->out, "#define STENCIL_EACH_HELD(X)");
    for (const stencil_held *held = walk.held; held < walk.held + walk.count; held++)
        stencil_page_add(page, held->array, " X(%s_@)", name_held(page, update, held).text);
    stencil_text_add(page->out, "\n");
    if (stencil_saves_strips(model, update))
        print_saved(page, update, body);
}

void stencil_march_print_walk(const stencil_page *page, const stencil_update *update) {
    if (!is_walked(page, update))
        return;
    stencil_source_include(page->out, &stencil_file_march_walk);
    for (stencil_march_kernel kernel = {0}; stencil_march_next(page->model, page->plan, &kernel);)
        if (kernel.first == number_of(page, update))
            stencil_text_add(page->out, "STENCIL_WALK_KERNEL(%s, %s)\n", kernel.name.text,
                             kernel.kind == MARCH_EDGES ? "true" : "false");
    stencil_text_add(page->out, "#undef STENCIL_QUEUED\n#undef STENCIL_SHOWN\n#undef STENCIL_LEAD\n"
                                "#undef STENCIL_EACH_HELD\n#undef STENCIL_EACH_SAVED\n");
}

void stencil_march_print_kernels(const stencil_page *page) {
    const stencil_model *model = page->model;
    for (stencil_march_kernel kernel = {0}; stencil_march_next(model, page->plan, &kernel);) {
        int region = model->updates[kernel.first].region;
        if (kernel.kind == MARCH_COLUMN)
            stencil_text_add(page->out, "STENCIL_COLUMN_KERNEL(%d)\n", kernel.stage);
        if (kernel.kind != MARCH_REGION)
            continue;
        stencil_text_add(page->out, "STENCIL_REGION_KERNEL(%s, %d, %d,", kernel.name.text, region,
                         model->regions[region].axis);
        for (int u = kernel.first; u < kernel.end; u++)
            if (model->updates[u].stage == kernel.stage)
                stencil_text_add(page->out, " STENCIL_RUN(%d)", u);
        stencil_text_add(page->out, ")\n");
    }
}
