/* What follows from the updates' text: who reads and writes each array, how far, and which can be updated in place. */
#include "base/error.h"
#include "base/integers.h"
#include "model/model.h"

static void widen(int reach[3][2], const int more[3][2]) {
    for (int i = 0; i < 6; i++)
        reach[i / 2][i % 2] = (int)stencil_max(reach[i / 2][i % 2], more[i / 2][i % 2]);
}

/* What a step spoils at a cut moves inwards by each stage's reach towards that cut. */
static void add_up(int (*stages)[3][2], int count, int reach[3]) {
    for (int axis = 0; axis < 3; axis++) {
        int sums[2] = {0};
        for (int i = 0; i < 2 * count; i++)
            sums[i % 2] += stages[i / 2][axis][i % 2];
        reach[axis] = (int)stencil_max(stencil_max(sums[0], sums[1]), 1);
    }
}

/* A halo's outermost cell may be one that a neighbour's side decides, as nothing does here. So the first stage spoils
 * it.
 */
static void note_surfaces(const stencil_field *field, int first[3][2]) {
    for (int i = 0; i < 6 && field; i++)
        if (stencil_face_takes_edge(&field->sides[i / 2][i % 2]))
            first[i / 2][i % 2] = (int)stencil_max(first[i / 2][i % 2], 1);
}

void stencil_code_step_reach(const stencil_code *code, stencil_field *const *fields, int reach[3]) {
    int stages[STENCIL_MAX_STAGES][3][2] = {0};
    for (int stage = 0; stage < code->part_count; stage++) {
        const stencil_body *own = code->bodies[stage];
        const stencil_body *bodies[] = {own, own->corrections[0], own->corrections[1], own->corrections[2]};
        for (int n = 0; n < 4; n++)
            for (int f = 0; bodies[n] && f < bodies[n]->draft.operand_count; f++)
                widen(stages[stage], bodies[n]->uses[f].reach);
    }
    for (int f = 0; f < code->field_count; f++)
        note_surfaces(fields[f], stages[0]);
    add_up(stages, code->part_count, reach);
}

static void note_array(stencil_model *model, stencil_update *update, int stage, int array, const stencil_use *use) {
    stencil_usage *usage = &model->arrays[array].usage;
    stencil_set_add_if(&update->reads, array, use->read);
    stencil_set_add_if(&update->spreads, array, stencil_use_spreads(use));
    stencil_set_add_if(&update->outputs, array, use->written);
    stencil_set_add_if(&usage->users, stage, use->read || use->written || use->recalled);
    stencil_set_add_if(&usage->spreaders, stage, stencil_use_spreads(use));
    widen(usage->reach, use->reach);
    /* An earlier update of the stage has then overwritten what this one reads. */
    usage->in_place &= !(use->read && stencil_set_has(&usage->writers, stage));
    stencil_set_add_if(&usage->writers, stage, use->written);
    usage->remembered |= use->recalled && !model->arrays[array].past;
}

static void note_update(stencil_model *model, stencil_update *update, const stencil_body *body, int stage_reach[3][2]) {
    static const stencil_use centre = {.read = true};
    int stage = stencil_stage_number(model, stencil_model_stage_of(model, update));
    update->reads = update->spreads = update->outputs = (stencil_set){0};
    for (int operand = 0; operand < body->draft.operand_count; operand++) {
        int array = stencil_model_operand(model, update, body, operand);
        note_array(model, update, stage, array, &body->uses[operand]);
        if (!update->settled)
            widen(stage_reach, body->uses[operand].reach);
        stencil_set_add_if(&update->reads, model->arrays[array].past ? model->arrays[array].past : array,
                           body->uses[operand].recalled);
    }
    for (int outer = 0; outer < model->grid->ndim; outer++) {
        if (body->coordinates >> outer & 1)
            note_array(model, update, stage, model->coordinates[outer], &centre);
        if (body->indices >> outer & 1)
            note_array(model, update, stage, model->indices[outer], &centre);
    }
    model->reach.star &= !body->diagonal;
    model->variable_bytes = stencil_max(model->variable_bytes, body->bytes);
}

/* The user's last stage also counts as writing the fields that take sources after it, and those whose two buffers must
 * change places for one to hold the past. */
static void extend_last_stage(stencil_model *model) {
    for (stencil_array_spec *spec = model->arrays; spec < model->arrays + model->array_count; spec++) {
        bool written = spec->sourced || spec->usage.remembered;
        stencil_set_add_if(&spec->usage.writers, model->stage_count - 1, written);
        stencil_set_add_if(&spec->usage.users, model->stage_count - 1, written);
    }
}

static void settle_array(stencil_model *model, int array) {
    stencil_array_spec *spec = &model->arrays[array];
    stencil_usage *usage = &spec->usage;
    stencil_set_add_if(&usage->users, 0, spec->recorded);
    for (int stage = 0; stage < model->stage_count + 2; stage++)
        usage->in_place &= !(stencil_set_has(&usage->writers, stage) && stencil_set_has(&usage->spreaders, stage));
    usage->in_place = spec->role != STENCIL_VARIABLE || (usage->in_place && !usage->remembered);
    usage->central = stencil_set_count(&usage->spreaders, model->stage_count + 2) == 0;
    for (stencil_update *update = model->updates; update < model->updates + model->update_count; update++)
        if (!update->file && !update->region && !spec->region && !usage->in_place)
            stencil_set_add_if(&update->outputs, array, stencil_model_writes(model, update->stage, array));
    /* A mirror past the edge cell makes that cell depend on one more. */
    for (int i = 0; i < 6; i++) {
        bool past = spec->field && spec->field->sides[i / 2][i % 2].inset == STENCIL_PAST_EDGE;
        model->reach.margin[i / 2] = (int)stencil_max(model->reach.margin[i / 2], usage->reach[i / 2][i % 2] + past);
    }
}

stencil_status stencil_model_derive(stencil_model *model) {
    stencil_texts texts;
    int(*stages)[3][2] = model->reach.stages;
    STENCIL_TRY(stencil_model_read(model, false, &texts));
    model->reach = (stencil_reach){.star = true};
    for (int array = 0; array < model->array_count; array++)
        model->arrays[array].usage = (stencil_usage){.in_place = true};
    /* The sources' updates come last, since where they run follows from the others. */
    for (int sources = 0; sources < 2; sources++) {
        for (int u = 0; u < model->update_count; u++) {
            stencil_update *update = &model->updates[u];
            if ((update->stage == STENCIL_STAGE_SOURCES) == sources)
                note_update(model, update, texts.bodies[u],
                            stages[stencil_stage_number(model, stencil_model_stage_of(model, update))]);
        }
        if (stencil_model_is_users(model))
            extend_last_stage(model);
    }
    stencil_unit_release(texts.unit);
    for (int axis = 0; axis < 3; axis++)
        model->reach.margin[axis] = stencil_grid_has_axis(model->grid, axis);
    for (int array = 0; array < model->array_count; array++)
        settle_array(model, array);
    for (int axis = 0; axis < 3; axis++)
        model->reach.radius = (int)stencil_max(model->reach.radius, model->reach.margin[axis]);
    for (int array = 0; array < model->array_count; array++)
        note_surfaces(model->arrays[array].field, stages[0]);
    add_up(stages, model->stage_count, model->reach.step);
    return STENCIL_OK;
}
