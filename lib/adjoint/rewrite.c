/* What both derivatives do with a model: trace its updates, and add to it. */
#include "adjoint/rewrite.h"

#include <stdlib.h>

#include "base/error.h"
#include "base/host.h"

typedef struct {
    stencil_rewrite *rewrite;
    stencil_texts texts;
    void (*work)(void *context);
    void *context;
} job;

static bool is_left_out(const stencil_model *model, unsigned recorders, int array) {
    for (int r = 0; r < model->recorder_count; r++)
        if (model->recorders[r].array == array)
            return !(recorders >> r & 1);
    return false;
}

bool stencil_rewrite_varies(const stencil_rewrite *rewrite, int array) {
    const stencil_array_spec *spec = &rewrite->model->arrays[array];
    return spec->role == STENCIL_VARIABLE && !stencil_dtype_is_integer(spec->dtype) &&
           !is_left_out(rewrite->model, rewrite->wishes.recorders, array);
}

static void trace_all(stencil_unit *unit, void *context) {
    const job *j = context;
    stencil_rewrite *rewrite = j->rewrite;
    const stencil_model *read = rewrite->read;
    stencil_graph *graph = rewrite->graph = stencil_graph_create(unit, read, &rewrite->wishes.unknowns);
    rewrite->traces = stencil_unit_allocate(unit, (size_t)read->update_count * sizeof *rewrite->traces);
    rewrite->before = stencil_unit_allocate(unit, (size_t)read->update_count * sizeof *rewrite->before);
    rewrite->forward = stencil_unit_allocate(unit, sizeof *rewrite->forward);
    for (int u = 0; u < read->update_count; u++) {
        const stencil_update *update = &read->updates[u];
        bool starts = update->stage == STENCIL_STAGE_START || update->stage == STENCIL_STAGE_RESUME;
        if (!update->rounds && !is_left_out(read, rewrite->wishes.recorders, update->bindings[0].array) &&
            (!starts || rewrite->wishes.starts))
            rewrite->traces[u] = stencil_graph_trace(graph, update, j->texts.bodies[u]);
    }
    j->work(j->context);
}

stencil_status stencil_rewrite_run(stencil_rewrite *rewrite, const stencil_model *model, const stencil_wishes *wishes,
                                   void (*work)(void *context), void *context) {
    const stencil_setting setting = {.float64 = model->dtype == STENCIL_F64};
    job j = {rewrite, .work = work, .context = context};
    rewrite->model = model;
    rewrite->wishes = *wishes;
    if (!(rewrite->read = stencil_host_copy(model, 1, sizeof *model, "the solver")))
        return STENCIL_NO_MEMORY;
    rewrite->read->exact = true;
    for (int array = 0; array < model->array_count; array++)
        rewrite->read->arrays[array].axes |= stencil_set_has(&wishes->by_cell, array) ? STENCIL_ALL_AXES : 0;
    STENCIL_TRY(stencil_model_read(rewrite->read, true, &j.texts));
    stencil_status status = stencil_unit_create(&setting, trace_all, &j, &rewrite->unit);
    stencil_unit_release(j.texts.unit);
    return status;
}

void stencil_rewrite_release(stencil_rewrite *rewrite) {
    stencil_unit_release(rewrite->unit);
    free(rewrite->read);
}

static void check_room(const stencil_rewrite *rewrite, int count, int most, const char *noun) {
    if (count == most)
        stencil_refuse(rewrite->graph->unit, NULL,
                       "the derivative would need over %d %s: ask for fewer inputs at a time, or simplify the code",
                       most, noun);
}

int stencil_rewrite_add_array(const stencil_rewrite *rewrite, stencil_model *model, stencil_array_spec array) {
    check_room(rewrite, model->array_count, STENCIL_MAX_ARRAYS, "arrays");
    array.owner = array.owner ? array.owner : model->array_count;
    return stencil_model_add_array(model, array);
}

void stencil_rewrite_add_update(const stencil_rewrite *rewrite, stencil_model *model, stencil_update update) {
    check_room(rewrite, model->update_count, STENCIL_MAX_UPDATES, "updates");
    check_room(rewrite, update.stage, STENCIL_MAX_STAGES, "stages");
    stencil_model_add_update(model, update);
}

void stencil_rewrite_begin_forward(stencil_rewrite *rewrite, unsigned recorders) {
    stencil_model *forward = rewrite->forward;
    *forward = *rewrite->model;
    forward->hooks = (stencil_hooks){0};
    forward->followed = 0;
    memset((void *)forward->offered, 0, sizeof forward->offered);
    memset(rewrite->before, 0, (size_t)forward->update_count * sizeof *rewrite->before);
    for (int array = 0; array < forward->array_count; array++) {
        forward->arrays[array].continued = NULL;
        if (is_left_out(forward, recorders, array))
            forward->arrays[array] = (stencil_array_spec){STENCIL_COEFFICIENT, .dtype = STENCIL_F32, .absent = true};
    }
}

void stencil_rewrite_end_forward(const stencil_rewrite *rewrite) {
    rewrite->forward->update_count = 0;
    for (int u = 0; u < rewrite->model->update_count; u++) {
        if (rewrite->before[u].file)
            stencil_rewrite_add_update(rewrite, rewrite->forward, rewrite->before[u]);
        const stencil_update *own = &rewrite->model->updates[u];
        int first = own->bindings[0].array;
        if (!rewrite->model->arrays[first].recording || rewrite->forward->arrays[first].recording)
            stencil_rewrite_add_update(rewrite, rewrite->forward, *own);
    }
}
