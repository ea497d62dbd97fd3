/* The adjoint of a model, stage by stage from the last. Each becomes two: one within the cells, and one that gathers.
 *
 * Receivers become sources, and what sources add becomes an array that receivers hear. Points come only after a stage,
 * so those of the forward step's last stage end the adjoint's step before. The model's start has updates of its own in
 * the same stages, behind another gate. */
#include "adjoint/rewrite.h"

static int add_array(stencil_reversal *reversal, stencil_array_spec spec) {
    return stencil_rewrite_add_array(&reversal->rewrite, reversal->back, spec);
}

/* A layer's derivatives reach beyond its cells, and the adjoint gathers there. */
static void widen_layers(stencil_model *model) {
    int count = model->region_count;
    for (int r = 1; r < count && model->code; r++) {
        const stencil_region own = model->regions[r];
        model->region_count = r;
        if (own.live[0] || own.live[1])
            stencil_model_add_ends(model, own.axis, own.live, model->reach.margin[own.axis]);
    }
    model->region_count = count;
}

static void begin_array(stencil_reversal *reversal, int array) {
    const stencil_array_spec *own = &reversal->rewrite.model->arrays[array];
    stencil_array_spec spec = {STENCIL_COEFFICIENT,   .components = own->components,
                               .region = own->region, .dtype = own->dtype,
                               .axes = own->axes,     .owner = array};
    bool varies = stencil_rewrite_varies(&reversal->rewrite, array);
    if (array == 0 || (varies && !own->recording))
        spec = (stencil_array_spec){STENCIL_VARIABLE,        array ? NULL : own->field,
                                    .owner = array,          .like = own->field,
                                    .region = own->region,   .dtype = stencil_model_real(reversal->back),
                                    .axes = STENCIL_ALL_AXES};
    reversal->back->arrays[array] = spec;
    if (varies && own->usage.remembered)
        reversal->companions[array].past = add_array(reversal, (stencil_array_spec){.role = STENCIL_VARIABLE});
    for (int part = 0; varies && own->recording && part < own->components; part++) {
        int seeds = add_array(reversal, (stencil_array_spec){STENCIL_COEFFICIENT, .axes = STENCIL_ALL_AXES});
        reversal->companions[array].seeds = part ? reversal->companions[array].seeds : seeds;
    }
}

static void begin(stencil_reversal *reversal) {
    stencil_rewrite *rewrite = &reversal->rewrite;
    const stencil_model *model = rewrite->model;
    stencil_model *back = reversal->back = stencil_unit_allocate(rewrite->graph->unit, sizeof *back);
    stencil_rewrite_begin_forward(rewrite, 0);
    rewrite->forward->own.count = STENCIL_START_COLUMN;
    widen_layers(rewrite->forward);
    *back = (stencil_model){"adjoint",
                            .order = model->order,
                            .grid = model->grid,
                            .dtype = stencil_model_real(model),
                            .array_count = model->array_count,
                            .region_count = model->region_count,
                            .number_count = model->number_count,
                            .source_scale = model->source_scale,
                            .interpolation = model->interpolation,
                            .own.count = STENCIL_COLUMNS + stencil_model_row_length(model)};
    memcpy(back->regions, rewrite->forward->regions, sizeof back->regions);
    memcpy(back->halo, model->halo, sizeof back->halo);
    memcpy(back->layers, model->layers, sizeof back->layers);
    for (int array = 0; array < model->array_count; array++)
        begin_array(reversal, array);
}

/* ---- Points ---- */

static void emit_points(stencil_reversal *reversal, const stencil_results *results, int carrier) {
    reversal->back->arrays[carrier].sourced = true;
    stencil_reversal_emit(
        reversal, results,
        (stencil_update){.stage = STENCIL_STAGE_SOURCES, .bindings = {{NULL, carrier}}, .settled = true});
}

static int add_heard(stencil_reversal *reversal, int field) {
    return add_array(reversal,
                     (stencil_array_spec){STENCIL_VARIABLE, .like = reversal->rewrite.model->arrays[field].field,
                                          .accumulator = true, .recorded = true});
}

/* The amount is how many points hold the cell. */
static void undo_holding(stencil_reversal *reversal, int array, bool last) {
    stencil_graph *graph = reversal->rewrite.graph;
    int heard = reversal->companions[array].held[last] = add_heard(reversal, array);
    stencil_term own = stencil_reversal_own(reversal, array);
    stencil_term count = stencil_term_given(graph, STENCIL_AMOUNT_TERM, 0);
    stencil_result results[] = {
        {heard,
         .value = stencil_term_choice(graph, count, stencil_term_join(graph, own, STENCIL_OVER, count), STENCIL_ZERO)},
        {array, .value = stencil_term_choice(graph, count, STENCIL_ZERO, own)}};
    emit_points(reversal, &(stencil_results){results, .count = 2}, heard);
}

static void undo_sources(stencil_reversal *reversal, int stage) {
    const stencil_model *model = reversal->rewrite.model;
    bool last = stage == model->stage_count - 1;
    for (int u = model->update_count - 1; u >= 0; u--) {
        const stencil_update *update = &model->updates[u];
        int array = update->bindings[0].array;
        int field = model->arrays[array].owner;
        if (update->stage != STENCIL_STAGE_SOURCES || stencil_model_stage_of(model, update) != stage)
            continue;
        if (model->arrays[array].held)
            undo_holding(reversal, array, last);
        int heard = reversal->companions[field].heard[last] = add_heard(reversal, field);
        stencil_results results = stencil_reversal_pull(reversal, u, heard);
        emit_points(reversal, &results, heard);
    }
    reversal->touched = (stencil_set){0};
}

/* A field that lives halfway is heard before each of the first two stages, but in the first step only once. */
static void undo_receivers(stencil_reversal *reversal, int stage) {
    stencil_graph *graph = reversal->rewrite.graph;
    const stencil_model *model = reversal->rewrite.model;
    for (int array = 0; array < model->array_count && stage < 2; array++) {
        const stencil_array_spec *spec = &model->arrays[array];
        if (!spec->recorded || !stencil_rewrite_varies(&reversal->rewrite, array) || (stage && !spec->halfway))
            continue;
        stencil_term share =
            spec->halfway ? stencil_term_choice(graph, stencil_term_given(graph, STENCIL_STEP_TERM, 0),
                                                stencil_term_real(graph, 0.5), stage ? STENCIL_ZERO : STENCIL_ONE)
                          : STENCIL_ONE;
        share = stencil_term_join(graph, share, STENCIL_TIMES, stencil_term_given(graph, STENCIL_AMOUNT_TERM, 0));
        share = stencil_term_choice(graph, stencil_reversal_is_edge(reversal, array), STENCIL_ZERO, share);
        stencil_result result = {
            array, .value = stencil_term_join(graph, stencil_reversal_own(reversal, array), STENCIL_PLUS, share)};
        emit_points(reversal, &(stencil_results){&result, .count = 1}, array);
    }
}

/* ---- Stages ---- */

/* What the one that gathers is to add up, for a stage of the steps or of the start. */
typedef struct {
    stencil_tap *taps;
    int count;
    stencil_set touched;
} pending;

static pending undo_updates(stencil_reversal *reversal, int stage, int gate) {
    const stencil_model *model = reversal->rewrite.model;
    reversal->gate = gate;
    reversal->taken = reversal->touched = (stencil_set){0};
    reversal->taps = NULL;
    reversal->tap_count = reversal->tap_capacity = 0;
    for (int u = model->update_count - 1; u >= 0; u--) {
        if (model->updates[u].stage != stage || !reversal->rewrite.traces[u].count)
            continue;
        stencil_results results = stencil_reversal_pull(reversal, u, 0);
        stencil_reversal_keep(reversal, u, &results);
        stencil_reversal_emit(
            reversal, &results,
            (stencil_update){.region = stencil_reversal_region(reversal, &model->updates[u]), .settled = true});
    }
    return (pending){reversal->taps, reversal->tap_count, reversal->touched};
}

static void gather(stencil_reversal *reversal, pending taps, int gate) {
    reversal->gate = gate;
    reversal->taps = taps.taps;
    reversal->tap_count = taps.count;
    reversal->touched = taps.touched;
    stencil_reversal_gather(reversal);
}

/* Points need a stage to follow. */
static void fill_stage(stencil_reversal *reversal) {
    stencil_update update = {.stage = reversal->stage};
    stencil_result same = {0, .value = stencil_reversal_own(reversal, 0)};
    if (reversal->stage < reversal->back->stage_count)
        return;
    stencil_graph_write(reversal->rewrite.graph, &(stencil_results){&same, .count = 1},
                        &(stencil_spelling){.model = reversal->back}, &update);
    stencil_rewrite_add_update(&reversal->rewrite, reversal->back, update);
}

static void undo_stage(stencil_reversal *reversal, int stage) {
    const stencil_model *model = reversal->rewrite.model;
    /* Only a model with a stage that the start needs first has a second one for it. */
    int start = stage == model->stage_count - 1 ? STENCIL_STAGE_START
                : stage == 0                    ? STENCIL_STAGE_RESUME
                                                : STENCIL_MAX_STAGES;
    stencil_reversal_next_stage(reversal);
    pending stepping = undo_updates(reversal, stage, STENCIL_GATE_COLUMN);
    pending starting = undo_updates(reversal, start, STENCIL_START_COLUMN);
    fill_stage(reversal);
    stencil_reversal_next_stage(reversal);
    gather(reversal, stepping, STENCIL_GATE_COLUMN);
    gather(reversal, starting, STENCIL_START_COLUMN);
    undo_receivers(reversal, stage);
    undo_sources(reversal, stage ? stage - 1 : model->stage_count - 1);
}

static void end(stencil_reversal *reversal) {
    stencil_model *back = reversal->back;
    for (int array = 0; array < reversal->rewrite.model->array_count; array++) {
        bool named = back->arrays[array].role != STENCIL_COEFFICIENT;
        for (const stencil_update *update = back->updates; update < back->updates + back->update_count; update++)
            named |= stencil_set_has(&update->numbered, array);
        back->arrays[array].absent = !named;
    }
    stencil_rewrite_end_forward(&reversal->rewrite);
    for (int s = 0; s < reversal->sum_count; s++)
        stencil_terms_add(reversal->rewrite.graph, &reversal->fixed, reversal->sums[s].term);
    reversal->fixed = stencil_graph_list(reversal->rewrite.graph, reversal->fixed.at, reversal->fixed.count);
}

static void build(void *context) {
    stencil_reversal *reversal = context;
    const stencil_model *model = reversal->rewrite.model;
    for (bool uniform = stencil_model_mixes_boundaries(model);; uniform = true) {
        stencil_rewrite rewrite = reversal->rewrite;
        memset(reversal, 0, sizeof *reversal);
        reversal->rewrite = rewrite;
        reversal->uniform = uniform;
        begin(reversal);
        for (int stage = model->stage_count - 1; stage >= 0; stage--)
            undo_stage(reversal, stage);
        if (uniform || !reversal->too_far)
            break;
    }
    end(reversal);
}

stencil_status stencil_reversal_build(stencil_reversal *reversal, const stencil_model *model,
                                      const stencil_wishes *wishes) {
    return stencil_rewrite_run(&reversal->rewrite, model, wishes, build, reversal);
}
