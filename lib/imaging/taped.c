/* Calls on materials by name. One solver of the equation takes every shot, and its tapes give the derivatives. */
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/host.h"
#include "imaging/survey.h"
#include "physics/media/system.h"
#include "physics/wave/wave.h"

/* One shot on its way. */
typedef struct {
    stencil_task *task;
    stencil_solver *solver;
    int64_t fields, each; /* That are recorded, and the receivers of each. */
    stencil_receivers *receivers[STENCIL_MOST_HEARD];
    stencil_tape *tape;
    double *rows;           /* The traces at the steps. */
    double *image;          /* A grid over the window for each material. */
    int64_t counted;        /* The steps of the tape's present pass that the task has been told of. */
    stencil_status relayed; /* What it said last. */
} run;

static stencil_status prepare(stencil_task *task) {
    int64_t passes = task->job.shot_count * (task->kind & STENCIL_PERTURBS ? 2 : 1);
    task->total = (passes + (task->grids ? stencil_task_count_bins(task) : 0)) * task->survey->steps;
    STENCIL_TRY(stencil_task_check_audible(task));
    return stencil_task_load_materials(task);
}

static stencil_array list_of(const double *values, int64_t count) {
    return (stencil_array){sizeof(stencil_array), values, (uint64_t)count * sizeof *values, .dtype = STENCIL_F64};
}

/* Adds sources if there are `wavelets`, and otherwise receivers. */
static stencil_status add_points(const run *r, const char *name, stencil_positions points, const double *wavelets,
                                 stencil_receivers **receivers) {
    const stencil_survey *survey = r->task->survey;
    const stencil_grid *frame = survey->frame;
    bool pressure = strcmp(name, "pressure") == 0;
    stencil_field *field = NULL;
    double *places = stencil_host_allocate(points.count * frame->ndim, sizeof *places, "the positions");
    for (int64_t n = 0; places && n < points.count * frame->ndim; n++) {
        int axis = stencil_axis_inner(frame->ndim, (int)(n % frame->ndim));
        places[n] = frame->origin[axis] + points.at[n / frame->ndim].cell[axis] * frame->spacing[axis];
    }
    stencil_array positions = list_of(places, points.count * frame->ndim);
    stencil_array signals = list_of(wavelets, points.count * survey->steps);
    stencil_status status = !places    ? STENCIL_NO_MEMORY
                            : pressure ? STENCIL_OK
                                       : stencil_solver_get_field(r->solver, name, &field);
    stencil_source_options sending = {sizeof sending, points.count, &positions,          survey->steps,
                                      &signals,       field,        .pressure = pressure};
    stencil_receiver_options hearing = {sizeof hearing, points.count, &positions, field, .pressure = pressure};
    if (status == STENCIL_OK)
        status = wavelets ? stencil_solver_add_sources(r->solver, &sending)
                          : stencil_solver_add_receivers(r->solver, &hearing, receivers);
    stencil_field_release(field);
    free(places);
    return status;
}

/* A solver judges each wavelet against its slowest waves. Other shots, and the small changes of an inversion, would
 * only repeat that. */
static stencil_status add_sources(const run *r, const double *wavelets) {
    stencil_survey *survey = r->task->survey;
    stencil_hooks *hooks = &r->solver->model.hooks;
    const stencil_hooks own = *hooks;
    const double *slowest =
        &r->solver->numbers[survey->physics.kind ? (int)STENCIL_SYSTEM_SLOWEST : STENCIL_WAVE_SLOWEST];
    bool judges = survey->sampled_velocity == 0 || (*slowest > 0 && *slowest < 0.98 * survey->sampled_velocity);
    hooks->check_sources = judges ? own.check_sources : NULL;
    stencil_status status = add_points(r, survey->physics.source, r->task->sources, wavelets, NULL);
    hooks->check_sources = own.check_sources;
    if (status == STENCIL_OK && judges)
        survey->sampled_velocity = *slowest;
    return status;
}

/* Leaves the solver at rest in the shot's window, with its points. */
static stencil_status set_up(run *r) {
    static const stencil_saved silence;
    const stencil_task *task = r->task;
    const stencil_physics *physics = &task->survey->physics;
    STENCIL_TRY(stencil_solver_clear_sources(r->solver));
    STENCIL_TRY(stencil_solver_restore_state(r->solver, &silence));
    STENCIL_TRY(stencil_solver_reset(r->solver));
    if (stencil_cells_count(task->window) < stencil_cells_count(task->box))
        STENCIL_TRY(stencil_task_load_materials(task));
    double *wavelets = stencil_task_make_wavelets(task);
    stencil_status status = wavelets ? add_sources(r, wavelets) : STENCIL_NO_MEMORY;
    free(wavelets);
    for (int64_t f = 0; f < r->fields && status == STENCIL_OK; f++)
        status = add_points(r, physics->heard[f], (stencil_positions){r->each, .at = task->receivers.at}, NULL,
                            &r->receivers[f]);
    return status;
}

/* Each pass of a tape counts as a shot's steps. */
static int relay(void *user, int64_t done, int64_t total) {
    STENCIL_ENTER();
    run *r = user;
    int64_t steps = (int64_t)((double)r->task->survey->steps * ((double)done / (double)stencil_max(total, 1)));
    if (r->relayed == STENCIL_OK)
        r->relayed = stencil_task_advance(r->task, steps - r->counted);
    r->counted = steps;
    return r->relayed == STENCIL_OK;
}

/* A tape takes no notice of a request to cancel that comes with its last step. */
static stencil_status end_pass(run *r, stencil_status status) {
    r->counted = 0;
    if (r->relayed != STENCIL_OK)
        return stencil_fail(r->relayed, "cancelled at shot %lld", (long long)r->task->shot.number);
    return status;
}

static stencil_status record(run *r) {
    const stencil_survey *survey = r->task->survey;
    /* A tape's own default is half of what is free, but it knows of no other parts on its device. */
    int64_t memory = survey->memory || survey->sharers == 1 ? survey->memory : stencil_survey_budget(survey, 0);
    stencil_tape_options options = {sizeof options, survey->steps, (uint64_t)memory, .progress = relay, .user = r};
    return end_pass(r, stencil_tape_record(r->solver, &options, &r->tape));
}

static stencil_status make_rows(run *r) {
    r->rows = stencil_host_allocate(r->task->shot.receivers, (size_t)r->task->survey->steps * sizeof(double),
                                    "a shot's traces");
    return r->rows ? STENCIL_OK : STENCIL_NO_MEMORY;
}

static stencil_status listen(run *r) {
    int64_t count = r->each * r->task->survey->steps;
    STENCIL_TRY(make_rows(r));
    for (int64_t f = 0; f < r->fields; f++)
        STENCIL_TRY(stencil_receivers_read(r->receivers[f], STENCIL_F64, r->rows + f * count,
                                           (uint64_t)count * sizeof(double)));
    stencil_task_take_rows(r->task, r->rows, 0, 1);
    return STENCIL_OK;
}

static stencil_status model(run *r) {
    for (int64_t steps = r->task->survey->steps, before = steps; steps > 0; before = steps) {
        STENCIL_TRY(stencil_solver_advance(r->solver, &steps));
        STENCIL_TRY(stencil_task_advance(r->task, before - steps));
    }
    return listen(r);
}

/* The quantities of a derivative: the materials that take part, and the receivers of each field. */
typedef struct {
    stencil_quantity at[STENCIL_MOST_HEARD];
    const stencil_quantity *listed[STENCIL_MOST_HEARD];
    stencil_array arrays[STENCIL_MOST_HEARD];
    int64_t count;
} quantities;

/* It is given if it has an `array`, and otherwise wanted in `room` for `count` values. */
static void add_quantity(quantities *list, stencil_quantity quantity, const stencil_array *array, double *room,
                         int64_t count) {
    quantity.size = sizeof quantity;
    if (array) {
        list->arrays[list->count] = *array;
        quantity.values = &list->arrays[list->count];
    } else {
        quantity.dtype = STENCIL_F64;
        quantity.data = room;
        quantity.bytes = (uint64_t)count * sizeof *room;
    }
    list->at[list->count] = quantity;
    list->listed[list->count] = &list->at[list->count];
    list->count++;
}

static stencil_status derive(run *r, bool backwards, const quantities *materials) {
    int64_t count = r->each * r->task->survey->steps;
    quantities traces = {0};
    for (int64_t f = 0; f < r->fields; f++) {
        stencil_array rows = list_of(r->rows + f * count, count);
        add_quantity(&traces, (stencil_quantity){.receivers = r->receivers[f]}, backwards ? &rows : NULL,
                     r->rows + f * count, count);
    }
    const quantities *given = backwards ? &traces : materials;
    const quantities *wanted = backwards ? materials : &traces;
    stencil_derivative_options options = {
        sizeof options, given->count, given->listed, wanted->count, wanted->listed, relay, r};
    return end_pass(r, (backwards ? stencil_tape_gradient : stencil_tape_tangent)(r->tape, &options));
}

static stencil_status born(run *r) {
    const stencil_task *task = r->task;
    int64_t lists[STENCIL_MOST_MATERIALS][2][STENCIL_MAX_AXES];
    quantities changes = {0};
    for (int m = 0; m < task->material_count; m++) {
        if (!task->materials[m].perturbation.data)
            continue;
        stencil_array change = stencil_task_lend(task, task->materials[m].perturbation, lists[m]);
        add_quantity(&changes, (stencil_quantity){.name = task->materials[m].name}, &change, NULL, 0);
    }
    STENCIL_TRY(record(r));
    STENCIL_TRY(make_rows(r));
    STENCIL_TRY(derive(r, false, &changes));
    stencil_task_take_rows(r->task, r->rows, 0, 1);
    return STENCIL_OK;
}

static stencil_status note_replay(const run *r) {
    stencil_tape_info info = {.size = sizeof info};
    STENCIL_TRY(stencil_tape_get_info(r->tape, &info));
    r->task->survey->physics.replay = (stencil_survey_info){.memory = info.memory,
                                                            .stored_steps = info.stored_steps,
                                                            .checkpoints = info.checkpoints,
                                                            .forward_steps = info.steps + info.forward_steps};
    return STENCIL_OK;
}

/* Takes the shot's traces back through the tape, a bin at a time. */
static stencil_status go_back(run *r) {
    const stencil_task *task = r->task;
    int64_t cells = stencil_cells_count(task->window);
    quantities unknowns = {0};
    if (!(r->image = stencil_host_allocate(task->grids / task->bins * cells, sizeof(double), "the image")))
        return STENCIL_NO_MEMORY;
    for (const stencil_stuff *stuff = task->materials; stuff < task->materials + task->material_count; stuff++)
        if (!stuff->fixed)
            add_quantity(&unknowns, (stencil_quantity){.name = stuff->name}, NULL, r->image + unknowns.count * cells,
                         cells);
    for (int64_t bin = -1; (bin = stencil_task_next_bin(task, task->shot.number, bin)) >= 0;) {
        free(r->rows);
        if (!(r->rows = stencil_task_make_rows(task, bin, task->survey->steps, 1)))
            return STENCIL_NO_MEMORY;
        STENCIL_TRY(derive(r, true, &unknowns));
        for (int64_t m = 0; m < unknowns.count; m++)
            stencil_task_add_image(task, m * task->bins + bin, 1, r->image + m * cells);
    }
    return note_replay(r);
}

static stencil_status migrate(run *r) {
    STENCIL_TRY(stencil_task_read(r->task));
    STENCIL_TRY(record(r));
    return go_back(r);
}

static stencil_status gradient(run *r) {
    STENCIL_TRY(record(r));
    STENCIL_TRY(listen(r));
    STENCIL_TRY(stencil_task_fit(r->task));
    return go_back(r);
}

/* A shot without receivers needs no steps, but its callbacks keep their turn. */
static stencil_status pass_over(stencil_task *task) {
    if (task->kind & STENCIL_FITS)
        return stencil_task_fit(task);
    return task->grids ? stencil_task_read(task) : STENCIL_OK;
}

static stencil_status take_shot(stencil_task *task) {
    const stencil_physics *physics = &task->survey->physics;
    run r = {task, physics->solver, physics->heard_count, .each = task->shot.receivers / physics->heard_count};
    if (!r.each)
        return pass_over(task);
    stencil_status status = set_up(&r);
    if (status == STENCIL_OK)
        status = task->kind & STENCIL_FITS       ? gradient(&r)
                 : task->kind & STENCIL_PERTURBS ? born(&r)
                 : task->grids                   ? migrate(&r)
                                                 : model(&r);
    stencil_tape_release(r.tape);
    for (int64_t f = 0; f < r.fields; f++)
        stencil_receivers_release(r.receivers[f]);
    free(r.rows);
    free(r.image);
    return status;
}

const stencil_method stencil_taped_model = {"model", STENCIL_NAMES, prepare, .take_shot = take_shot};
const stencil_method stencil_taped_born = {"born", STENCIL_NAMES | STENCIL_PERTURBS, prepare, .take_shot = take_shot};
const stencil_method stencil_taped_migrate = {"migrate", STENCIL_NAMES | STENCIL_READS | STENCIL_BINS, prepare,
                                              .take_shot = take_shot};
const stencil_method stencil_taped_gradient = {"gradient", STENCIL_NAMES | STENCIL_READS | STENCIL_FITS, prepare,
                                               .take_shot = take_shot};
