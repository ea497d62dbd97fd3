/* Prints each update as a function of one cell, with the names that its text uses defined around it. */
#include <string.h>

#include "base/integers.h"
#include "codegen/page.h"
#include "codegen/print.h"
#include "kernel_files.h"

#define HERE "stencil_s, stencil_c"

static bool is_whole(const stencil_array_spec *spec) { return stencil_dtype_is_integer(spec->dtype); }

static int count_parts(const stencil_array_spec *spec) { return (int)stencil_max(spec->components, 1); }

/* `where` is the component and the three offsets. */
static void print_read(const stencil_page *page, int array, const char *where) {
    const stencil_array_spec *spec = &page->model->arrays[array];
    const char *reader = page->readers->of[array][STENCIL_NOW];
    if (*reader || !stencil_plan_gathers(page->plan, spec))
        stencil_page_add(page, array, "stencil_%s_@(" HERE ", %s)", *reader ? reader : "now", where);
    else
        stencil_page_add(page, array, "%s(stencil_gather_@(" HERE ", %s STENCIL_IMAGES))",
                         !is_whole(spec)             ? ""
                         : spec->dtype == STENCIL_U8 ? "(uchar)stencil_decode"
                                                     : "stencil_decode",
                         where);
}

static void print_next(const stencil_page *page, const stencil_update *update, int array, const char *name) {
    const stencil_array_spec *spec = &page->model->arrays[array];
    stencil_text_add(page->out, "    %s %s_next%s", stencil_value_spelling(stencil_value_type_of(spec->dtype)), name,
                     spec->components ? "[] = {" : " = ");
    for (int part = 0; part < count_parts(spec); part++) {
        stencil_text_add(page->out, "%s", part ? ",\n        " : "");
        if (stencil_model_has_begun(page->model, update, array) || stencil_plan_writes_back(page->plan, spec))
            stencil_page_add(page, array, "stencil_next_@(" HERE ", %d)", part);
        else
            print_read(page, array, stencil_phrase_format("%d, 0, 0, 0", part).text);
    }
    stencil_text_add(page->out, "%s;\n", spec->components ? "}" : "");
}

/* A direct array's next level holds the previous one until it is stored. */
static void print_previous(const stencil_page *page, int array, const char *name) {
    const stencil_array_spec *spec = &page->model->arrays[array];
    stencil_text_add(page->out, "    const %s %s_prev = ", stencil_value_spelling(stencil_value_type_of(spec->dtype)),
                     name);
    if (*page->readers->of[array][STENCIL_PREVIOUS])
        stencil_page_add(page, array, "stencil_%s_@(" HERE ", 0, 0, 0, 0);\n",
                         page->readers->of[array][STENCIL_PREVIOUS]);
    else if (spec->past || !stencil_plan_writes_back(page->plan, spec))
        stencil_page_add(page, spec->past ? spec->past : array, "stencil_next_@(" HERE ", 0);\n");
    else
        stencil_text_add(page->out, "%s(stencil_s->past[%d]);\n", is_whole(spec) ? "stencil_decode" : "",
                         stencil_page_lane(page, array));
}

static void define_operand(const stencil_page *page, const stencil_update *update, const stencil_body *body, int n) {
    static const char *const given[] = {"k", "i, k", "i, j, k"};
    static const char *const inner[] = {"0, 0, k", "i, 0, k", "i, j, k"};
    const stencil_operand *operand = &body->draft.operands[n];
    int array = stencil_model_operand(page->model, update, body, n);
    int last = update->file ? 2 : page->model->grid->ndim - 1;
    if (body->uses[n].read) {
        stencil_text_add(page->out, "#define %s_at(%s%s) ", operand->name, operand->components ? "part, " : "",
                         given[last]);
        print_read(page, array, stencil_phrase_format("%s, %s", operand->components ? "part" : "0", inner[last]).text);
        stencil_text_add(page->out, "\n");
    }
    if (update->file && page->model->arrays[array].role != STENCIL_COEFFICIENT)
        stencil_page_add(page, array, "#define %s_stored(value) stencil_round_@(stencil_s, value)\n", operand->name);
    if (stencil_set_has(&update->outputs, array))
        print_next(page, update, array, operand->name);
    if (body->uses[n].recalled)
        print_previous(page, array, operand->name);
}

static void define_positions(const stencil_page *page, const char *name, unsigned axes, const int *arrays) {
    if (!axes)
        return;
    stencil_text_add(page->out, "#undef stencil_%s\n#define stencil_%s(axis) (", name, name);
    for (int outer = 0; outer < page->model->grid->ndim; outer++)
        if (axes >> outer & 1)
            stencil_page_add(page, arrays[outer], "(axis) == %d ? stencil_now_@(" HERE ", 0, 0, 0, 0) : ", outer);
    stencil_text_add(page->out, "0)\n");
}

/* The new values go to `stencil_out`, or come from there to be stored. Returns their count. */
static int print_outputs(const stencil_page *page, const stencil_update *update, const stencil_body *body,
                         bool storing) {
    int slot = 0;
    for (int n = 0; n < body->draft.operand_count; n++) {
        int array = stencil_model_operand(page->model, update, body, n);
        const stencil_array_spec *spec = &page->model->arrays[array];
        for (int part = 0; part < count_parts(spec) && stencil_set_has(&update->outputs, array); part++, slot++) {
            stencil_phrase value = storing ? stencil_phrase_format("stencil_out[%d]", slot)
                                           : stencil_phrase_format(spec->components ? "%s_next[%d]" : "%s_next",
                                                                   body->draft.operands[n].name, part);
            if (is_whole(spec))
                value = stencil_phrase_format("stencil_%s(%s)", storing ? "decode" : "encode", value.text);
            if (storing)
                stencil_page_add(page, array, "    %sstencil_store_@(" HERE ", %d, %s);\n",
                                 spec->scarce ? "if (stencil_is_scarce) " : "", part, value.text);
            else
                stencil_text_add(page->out, "    stencil_out[%d] = %s;\n", slot, value.text);
        }
    }
    return slot;
}

static void print_compute(const stencil_page *page, int number, const stencil_body *body) {
    const stencil_update *update = &page->model->updates[number];
    const stencil_code *code = page->model->code;
    stencil_text_add(
        page->out,
        "STENCIL_INLINE void stencil_compute_%d(const stencil_state *stencil_s, const stencil_cell *stencil_c,\n"
        "        real *stencil_out STENCIL_IMAGE_PARAMETERS) {\n",
        number);
    for (int n = 0; n < body->draft.operand_count; n++)
        define_operand(page, update, body, n);
    if (!update->file) {
        define_positions(page, "coord", code->coordinates, page->model->coordinates);
        define_positions(page, "index", code->indices, page->model->indices);
    }
    stencil_print_body(page->out, body);
    print_outputs(page, update, body, false);
    if (stencil_unit_needs(body->unit)->checks.count)
        stencil_text_add(page->out, "    stencil_report(" HERE ", stencil_fault[0]);\n");
    for (int n = 0; n < body->draft.operand_count; n++) {
        if (body->uses[n].read)
            stencil_text_add(page->out, "#undef %s_at\n", body->draft.operands[n].name);
        if (update->file && body->draft.operands[n].steps)
            stencil_text_add(page->out, "#undef %s_stored\n", body->draft.operands[n].name);
    }
    stencil_text_add(page->out, "}\n");
}

void stencil_page_print_update(const stencil_page *page, const stencil_skeleton *skeleton, int number,
                               const stencil_body *body) {
    const stencil_update *update = &page->model->updates[number];
    stencil_readers readers = {0};
    stencil_page reading = *page;
    reading.readers = &readers;
    if (update->stage >= 0 && skeleton->readers)
        skeleton->readers(page, update, body, &readers);
    stencil_text_add(page->out, "\n// ---- Update %d: %s ----\n", number,
                     update->file     ? update->file->path
                     : update->region ? "what a layer adds to the code"
                                      : "the user's code");
    stencil_print_quoted(page->out, update->file || update->region ? "" : page->model->code->texts[update->stage]);
    stencil_text_add(page->out,
                     "#define STENCIL_OWN(name) name##_%d\n#define STENCIL_REGION %d\n#define STENCIL_GATE %d\n",
                     number, update->region, update->gate);
    if (update->guard)
        stencil_page_add(
            page, update->guard,
            "#define stencil_guard(s, c, di, dj, dk) ((s)->now_@ + stencil_index_@(s, c, 0, di, dj, dk))\n");
    if (update->stage == STENCIL_STAGE_RECEIVERS)
        stencil_text_add(page->out, "#define stencil_note(reading, value) "
                                    "(stencil_s->records[(reading) * stencil_s->receivers->slot_count] = (value))\n");
    print_compute(&reading, number, body);
    stencil_text_add(
        page->out,
        "STENCIL_INLINE void stencil_store_%d(const stencil_state *stencil_s, const stencil_cell *stencil_c,\n"
        "        const real *stencil_out) {\n",
        number);
    int outputs = print_outputs(page, update, body, true);
    stencil_text_add(page->out, "}\n#define STENCIL_OUTPUTS %d\n", (int)stencil_max(outputs, 1));
    stencil_source_include(page->out, &stencil_file_update);
    if (update->stage >= 0 && skeleton->update)
        skeleton->update(page, update);
    stencil_text_add(page->out, "#undef STENCIL_OWN\n#undef STENCIL_REGION\n#undef STENCIL_GATE\n#undef "
                                "STENCIL_OUTPUTS\n#undef stencil_guard\n");
}

/* A field that lives halfway is the mean of its values before and after the first stage. In the first step, the former
 * is on time already. */
static void print_recording(const stencil_page *page, int array) {
    const stencil_model *model = page->model;
    int row = stencil_model_points_before(model, array, false);
    const char *read =
        stencil_plan_writes_back(page->plan, &model->arrays[array]) ? "next_@(s, &c, 0)" : "now_@(s, &c, 0, 0, 0, 0)";
    stencil_page_add(page, array, "    if (stage == 0)\n        values[%d * slots] = stencil_%s%s;\n", row, read,
                     stencil_model_has_unit(model) ? " * s->per_unit" : "");
    if (model->arrays[array].halfway)
        stencil_page_add(page, array,
                         "    else if (s->step)\n        values[%d * slots] = (values[%d * slots] + stencil_%s) / 2;\n",
                         row, row, read);
}

static void print_injection(const stencil_page *page, const stencil_update *update) {
    const stencil_model *model = page->model;
    int array = update->bindings[0].array;
    int stage = stencil_model_stage_of(model, update);
    int row = stencil_model_points_before(model, model->arrays[array].owner, true);
    stencil_text_add(page->out,
                     "    if (stage == %d)\n        s->amount = values[%d * slots] * s->unit, stencil_update_%d(s, c "
                     "STENCIL_IMAGES);\n",
                     stage, row, (int)(update - model->updates));
    if (model->arrays[array].held)
        stencil_page_add(page, array,
                         "    if (stage == %d && values[%d * slots] != 0)\n"
                         "        stencil_store_@(s, &c, 0, values[%d * slots] / values[%d * slots]);\n",
                         stage, row + 2, row + 1, row + 2);
}

static void print_stage_test(const stencil_page *page, const char *name, bool (*holds)(const stencil_model *, int)) {
    stencil_text_add(page->out, "STENCIL_INLINE bool stencil_%s(int stage) { return false", name);
    for (int stage = 0; stage < page->model->stage_count; stage++)
        if (holds(page->model, stage))
            stencil_text_add(page->out, " || stage == %d", stage);
    stencil_text_add(page->out, "; }\n");
}

/* In these two, `values` is the cell's slot in the step's first row. */
static void print_points(const stencil_page *page) {
    const stencil_model *model = page->model;
    stencil_text_add(page->out, "STENCIL_INLINE void stencil_record_cell(const stencil_state *s, stencil_cell c, "
                                "STENCIL_GLOBAL real *values,\n        stencil_long slots, int stage) {\n");
    for (int array = 0; array < model->array_count; array++)
        if (model->arrays[array].recorded)
            print_recording(page, array);
    for (int u = 0; u < model->update_count; u++)
        if (model->updates[u].stage == STENCIL_STAGE_RECEIVERS)
            stencil_text_add(page->out,
                             "    stencil_state noting = *s;\n    noting.records = values;\n"
                             "    stencil_compute_%d(&noting, &c, 0);\n",
                             u);
    stencil_text_add(page->out, "}\nSTENCIL_INLINE void stencil_inject_cell(stencil_state *s, stencil_cell c, "
                                "STENCIL_GLOBAL const real *values,\n"
                                "        stencil_long slots, int stage STENCIL_IMAGE_PARAMETERS) {\n");
    for (const stencil_update *update = model->updates; update < model->updates + model->update_count; update++)
        if (update->stage == STENCIL_STAGE_SOURCES)
            print_injection(page, update);
    stencil_text_add(page->out, "}\n");
    print_stage_test(page, "records", stencil_model_records);
    print_stage_test(page, "injects", stencil_model_injects);
    stencil_text_add(page->out, "#define STENCIL_SOURCED %d\n#define STENCIL_RECORDED %d\n",
                     stencil_model_points_before(model, model->array_count, true),
                     stencil_model_points_before(model, model->array_count, false));
}

void stencil_page_print_dispatch(const stencil_page *page) {
    const stencil_model *model = page->model;
    for (int stepping = 0; stepping < 2; stepping++) {
        stencil_text_add(page->out, "\n#define STENCIL_EACH_%sUPDATE(X)", stepping ? "STEPPING_" : "");
        for (int u = 0; u < model->update_count; u++)
            if (stepping ? model->updates[u].stage >= 0 : !stencil_update_is_on_points(&model->updates[u]))
                stencil_text_add(page->out, " X(%d, %d)", u, stencil_stage_number(model, model->updates[u].stage));
    }
    stencil_text_add(page->out, "\n");
    print_points(page);
}
