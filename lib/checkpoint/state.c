/* What a checkpoint says of a solver: how it was set up, in words, and the numbers of its run. Old files are compared
 * with this text, so a change to it, to the names in it or to its hashes needs a new version of the format. */
#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "base/error.h"
#include "base/hash.h"
#include "checkpoint/checkpoint.h"

/* Steps can still be added to this many. */
static const int64_t most_steps = INT64_MAX / 2;
enum { LARGEST_EXPONENT = 126 };

stencil_status stencil_checkpoint_begin(stencil_solver *solver, const char *path, const char *call) {
    STENCIL_TRY(stencil_solver_check_idle(solver, call));
    if (!path)
        return stencil_fail(STENCIL_INVALID, "path is NULL in %s", call);
    STENCIL_TRY(stencil_context_finish(solver->grid->context));
    STENCIL_TRY(stencil_team_compare(solver->grid->team, stencil_hash_text(STENCIL_HASH_START, path),
                                     "the checkpoint's path, which is one file for the whole grid"));
    STENCIL_TRY(stencil_receivers_vote(&solver->points));
    stencil_receivers_drop_released(&solver->points);
    STENCIL_TRY(stencil_arrays_widen_fields(&solver->arrays));
    STENCIL_TRY(stencil_solver_catch_up(solver));
    return stencil_solver_notice_changes(solver);
}

static void add_reals(const stencil_grid *grid, const char *name, const double inner[3], stencil_text *text) {
    stencil_text_add(text, "%s", name);
    for (int outer = 0; outer < grid->ndim; outer++)
        stencil_text_add(text, " %.17g", inner[stencil_axis_inner(grid->ndim, outer)] + 0.0);
    stencil_text_add(text, "\n");
}

static void add_sides(const stencil_array_spec *array, stencil_text *text) {
    int ndim = array->field->grid->ndim;
    stencil_text_add(text, "sides of %s:", array->name);
    for (int i = 0; i < 2 * ndim; i++) {
        const stencil_face *side = &array->field->sides[stencil_axis_inner(ndim, i / 2)][i % 2];
        stencil_text_add(text, " %s", side->terms ? "Surface" : stencil_face_kind_name(side->kind));
        if (side->cells)
            stencil_text_add(text, "(%" PRId64 ")", side->cells);
        if (side->drive)
            stencil_text_add(text, "(series)");
    }
    if (array->field->stagger)
        stencil_text_add(text, " staggered %u", stencil_field_outer_stagger(array->field));
    stencil_text_add(text, "\n");
}

static void add_blocks(const stencil_model *model, int array, int ndim, stencil_text *text) {
    const stencil_array_spec *spec = &model->arrays[array];
    int64_t parts = stencil_model_parts(model, array);
    for (int64_t i = 0; i < 2 * parts * stencil_model_saved_levels(model, array); i++) {
        stencil_cells box = stencil_model_whole_box(model, array, (int)(i % 2));
        int64_t shape[3];
        stencil_cells_measure(box, shape);
        if (stencil_cells_count(box))
            stencil_text_add(text, "array of %s %s at %s: %s%s\n", stencil_dtype_name(spec->dtype),
                             stencil_phrase_axes(ndim, shape).text, stencil_phrase_axes(ndim, box.begin).text,
                             spec->name, i < 2 * parts ? "" : "_prev");
    }
}

static void add_points(const stencil_solver *solver, const char *noun, stencil_positions positions, int array,
                       stencil_text *text) {
    int reading = solver->model.readings && positions.count ? positions.at->row : 0;
    stencil_text_add(text, "%s on %s: %" PRId64 " at positions %016" PRIx64 "\n", noun,
                     solver->model.arrays[array].name, positions.count,
                     stencil_positions_hash(positions) + (uint64_t)reading);
}

stencil_status stencil_set_up_describe(const stencil_solver *solver, const stencil_settings *settings, int version,
                                       stencil_text *text) {
    const stencil_model *model = &solver->model;
    const stencil_grid *grid = solver->grid;
    stencil_text_add(text, "model %s\norder %d\n", model->name, model->order);
    if (stencil_model_is_users(model))
        stencil_text_add(text, "code %016" PRIx64 "\ninterpolation %s\n", model->code->digest,
                         settings->interpolation == STENCIL_SINC ? "sinc" : "multilinear");
    stencil_text_add(text, "shape %s\n", stencil_phrase_axes(grid->ndim, grid->whole).text);
    add_reals(grid, "spacing", grid->spacing, text);
    add_reals(grid, "origin", grid->origin, text);
    stencil_text_add(text, "dt %.17g\n", settings->dt);
    if (settings->retimed)
        stencil_text_add(text, "the caller has set dt\n");
    if (settings->legs)
        stencil_text_add(text, "clock of %" PRId64 " legs\n", settings->legs);
    if (settings->broadband)
        stencil_text_add(text, "layers broadband\n");
    if (settings->time_order == 4)
        stencil_text_add(text, "order in time 4\n");
    if (model->hooks.add_set_up)
        model->hooks.add_set_up(solver, text, version);
    for (int array = 0; array < model->array_count; array++)
        if (stencil_array_is_callers(&model->arrays[array]) && !model->arrays[array].unsaved)
            add_sides(&model->arrays[array], text);
    for (int array = 0; array < model->array_count; array++)
        add_blocks(model, array, grid->ndim, text);
    for (const stencil_recorded *r = model->recorders; r < model->recorders + model->recorder_count; r++)
        stencil_text_add(text, "recorder on %s: from step %" PRId64 " at frequencies %016" PRIx64 "\n",
                         model->arrays[r->field].name, r->start,
                         stencil_hash_reals(STENCIL_HASH_START, r->frequencies, (size_t)r->count));
    for (const stencil_sources *group = solver->points.sources; group; group = group->next)
        add_points(solver, "sources", group->positions, group->array, text);
    for (const stencil_receivers *group = solver->points.receivers; group; group = group->next)
        add_points(solver, "receivers", group->positions, group->array, text);
    stencil_text_add(text, "%.*s", (int)(-text->length % STENCIL_WORD_BYTES), "\n\n\n\n\n\n\n");
    return stencil_text_check(text);
}

typedef struct {
    stencil_word_errand errand;
    int64_t *words;
    int64_t count;
    bool wrong;
} cursor;

/* These return what the solver is to have. */
static int64_t pass_integer(cursor *at, int64_t own, int64_t least, int64_t most) {
    int64_t index = at->count++;
    if (at->errand == STENCIL_GET_WORDS)
        at->words[index] = own;
    at->wrong |= at->errand == STENCIL_CHECK_WORDS && (at->words[index] < least || at->words[index] > most);
    return at->errand == STENCIL_SET_WORDS ? at->words[index] : own;
}

/* Doubles from zero to infinity have the order of their bits, and the negative ones come before them. */
static double pass_real(cursor *at, double own, bool any_sign) {
    union {
        double real;
        int64_t bits;
    } value = {own}, infinity = {INFINITY};
    value.bits = pass_integer(at, value.bits, any_sign ? INT64_MIN : 0, infinity.bits);
    return value.real;
}

static int pass_exponent(cursor *at, int own) {
    return (int)pass_integer(at, own, -LARGEST_EXPONENT, LARGEST_EXPONENT);
}

static void pass_scales(cursor *at, stencil_solver *solver, int array) {
    const stencil_array_spec *spec = &solver->model.arrays[array];
    stencil_scale *scale = &solver->scales[array];
    int levels = spec->dtype == STENCIL_F16 ? stencil_model_live_levels(&solver->model, array) : 0;
    for (int level = 0; level < levels; level++) {
        int *exponent = spec->field && level == STENCIL_NOW ? &spec->field->store.exponent
                                                            : &solver->arrays.of[array].exponents[level];
        *exponent = pass_exponent(at, *exponent);
    }
    if (levels && spec->owner == array) {
        scale->exponent = pass_exponent(at, scale->exponent);
        scale->bound = pass_real(at, scale->bound, false);
        scale->magnitude = pass_real(at, scale->magnitude, false);
    }
}

static void pass_drives(cursor *at, const stencil_array_spec *spec) {
    for (int i = 0; i < 6 && stencil_array_is_callers(spec); i++) {
        stencil_drive *drive = spec->field->sides[i / 2][i % 2].drive;
        if (drive)
            drive->step = stencil_min(pass_integer(at, drive->step, 0, most_steps), drive->count);
    }
}

/* A word that is being checked, or else the solver's own value. */
static double peek(const cursor *at, double own) {
    if (at->errand == STENCIL_CHECK_WORDS)
        memcpy(&own, &at->words[at->count], sizeof own);
    return own;
}

static double pass_within(cursor *at, double own, double bound) {
    at->wrong |= at->errand == STENCIL_CHECK_WORDS && !(fabs(peek(at, own)) <= bound);
    return pass_real(at, own, true);
}

/* Only setting writes the legs, for which the clock has room. */
static void pass_clock(cursor *at, stencil_solver *solver, int64_t legs, int64_t steps) {
    stencil_clock *clock = &solver->clock;
    bool own = at->errand == STENCIL_GET_WORDS;
    for (int64_t n = 0; n < legs; n++) {
        stencil_leg leg = own ? clock->legs[n] : (stencil_leg){0};
        leg.step = pass_integer(at, leg.step, 0, steps);
        leg.time = pass_within(at, leg.time, DBL_MAX);
        leg.dt = pass_within(at, leg.dt, DBL_MAX);
        if (at->errand == STENCIL_SET_WORDS)
            clock->legs[n] = leg;
    }
    clock->stride = pass_real(at, clock->stride, false);
    for (int s = 0; s < stencil_model_series_count(&solver->model); s++)
        solver->series[s].phase = pass_within(at, solver->series[s].phase, 0.5);
    for (int i = 0; i < 6; i++) {
        stencil_drive *drive = solver->model.arrays[0].field->sides[i / 2][i % 2].drive;
        if (drive)
            drive->phase = pass_within(at, drive->phase, 0.5);
    }
    for (stencil_sources *group = solver->points.sources; group; group = group->next)
        group->phase = pass_within(at, group->phase, 0.5);
}

int64_t stencil_words_pass(stencil_solver *solver, int version, int64_t legs, stencil_word_errand errand,
                           int64_t *words) {
    const stencil_model *model = &solver->model;
    cursor at = {errand, .words = NULL};
    at.words = words;
    solver->steps = pass_integer(&at, solver->steps, 0, most_steps);
    int64_t steps = errand == STENCIL_CHECK_WORDS ? words[0] : solver->steps;
    /* Implicit steps use up many samples each. */
    int64_t earliest = legs ? -most_steps / 2 : 0;
    solver->checks.last_regular = pass_integer(&at, solver->checks.last_regular, 0, steps);
    solver->started = pass_integer(&at, solver->started, 0, 1);
    solver->rewritten = pass_integer(&at, solver->rewritten, 0, 1);
    solver->disturbed = pass_integer(&at, solver->disturbed, 0, 1);
    for (int array = 0; array < model->array_count; array++)
        pass_scales(&at, solver, array);
    int numbers = model->state_numbers_since > version ? 0 : model->state_numbers;
    for (int number = model->number_count - numbers; number < model->number_count; number++)
        stencil_solver_set_number(solver, number, pass_real(&at, solver->numbers[number], true));
    for (int s = 0; s < stencil_model_series_count(model) && version > 1; s++)
        solver->series[s].first_step = pass_integer(&at, solver->series[s].first_step, earliest, steps);
    for (int array = 0; array < model->array_count; array++)
        pass_drives(&at, &model->arrays[array]);
    for (int r = 0; r < model->recorder_count; r++)
        solver->model.recorders[r].added = pass_integer(&at, model->recorders[r].added, 0, steps);
    for (stencil_sources *group = solver->points.sources; group; group = group->next)
        group->first_step = pass_integer(&at, group->first_step, earliest, steps);
    if (legs)
        pass_clock(&at, solver, legs, steps);
    for (const stencil_receivers *group = solver->points.receivers; group; group = group->next)
        pass_integer(&at, group->samples, 0, steps);
    return at.wrong ? -1 : at.count;
}
