/* What every call on a survey does with its inputs, its shots and its outputs. */
#include <inttypes.h>
#include <math.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/hash.h"
#include "base/host.h"
#include "base/integers.h"
#include "base/options.h"
#include "field/input.h"
#include "imaging/media.h"
#include "imaging/survey.h"
#include "physics/wave/wave.h"

static const double seconds_between_reports = 0.05;

static stencil_status check_members(const stencil_job *job, const stencil_method *method, const void *output) {
    const struct {
        const char *name;
        bool given, taken;
    } members[] = {{"perturbation", job->perturbation, method->kind & STENCIL_PERTURBS},
                   {"data", job->data || job->read, method->kind & STENCIL_READS},
                   {"write", job->write, !(method->kind & STENCIL_READS)},
                   {"misfit", job->misfit, method->kind & STENCIL_FITS},
                   {"illumination", job->illumination || job->illumination_bytes, method->kind & STENCIL_LIGHTS},
                   {"aperture", job->aperture != 0, method->kind & STENCIL_TRACES_RAYS},
                   {"trace_spacing", job->trace_spacing != 0, method->kind & STENCIL_TRACES_RAYS}};
    for (size_t i = 0; i < sizeof members / sizeof *members; i++)
        if (members[i].given && !members[i].taken)
            return stencil_fail(STENCIL_INVALID, "%s takes no %s", method->name, members[i].name);
    if (!job->velocity || (method->kind & STENCIL_PERTURBS && !job->perturbation))
        return stencil_fail(STENCIL_INVALID, "%s needs a %s", method->name,
                            job->velocity ? "perturbation" : "velocity");
    if (method->kind & STENCIL_READS && !!job->data + !!job->read + !!job->misfit != 1)
        return stencil_fail(STENCIL_INVALID, "%s needs either data or a callback in its place", method->name);
    if (job->write && output)
        return stencil_fail(STENCIL_INVALID, "%s has both an output and a callback in its place", method->name);
    return STENCIL_OK;
}

int64_t stencil_task_shot_number(const stencil_task *task, int64_t place) {
    return task->job.shots ? task->job.shots[place] : place;
}

static stencil_status count_traces(stencil_task *task, int64_t *traces) {
    int64_t shots = task->survey->geometry.shots;
    if (task->job.shot_count < 0 || (task->job.shot_count > 0 && !task->job.shots))
        return stencil_fail(STENCIL_INVALID, "the job's shot_count is %" PRId64 "%s", task->job.shot_count,
                            task->job.shots ? "" : ", but its shots are NULL");
    task->job.shot_count = task->job.shots ? task->job.shot_count : shots;
    for (int64_t place = 0; place < task->job.shot_count; place++) {
        int64_t shot = stencil_task_shot_number(task, place);
        if (shot < 0 || shot >= shots)
            return stencil_fail(STENCIL_INVALID, "there is no shot %" PRId64 ": they are numbered from 0 to %" PRId64,
                                shot, shots - 1);
        *traces += stencil_shot_receivers(task->survey, shot).count;
    }
    return STENCIL_OK;
}

static void turn_to(stencil_task *task, int64_t place) {
    task->first_trace = place ? task->first_trace + task->shot.receivers : 0;
    task->shot.place = place;
    task->shot.number = stencil_task_shot_number(task, place);
    task->shot.receivers = stencil_shot_receivers(task->survey, task->shot.number).count;
}

/* The present shot's rows of all the job's traces. */
static stencil_view rows_of(const stencil_task *task, stencil_view all) {
    all.shape[0] = task->shot.receivers;
    all.data = all.data ? all.data + task->first_trace * all.stride[0] : NULL;
    return all;
}

static stencil_view own_traces(const stencil_task *task) {
    return stencil_view_dense(task->shot.traces, STENCIL_F64, 2,
                              (int64_t[]){task->shot.receivers, 1, task->shot.samples});
}

static stencil_status check_traces(const stencil_task *task, stencil_view traces, const char *noun) {
    if (traces.shape[0] == 0)
        return STENCIL_OK;
    return stencil_view_check(&traces, stencil_phrase_format("the %s of shot %" PRId64, noun, task->shot.number).text,
                              STENCIL_FINITE, STENCIL_F64, NULL);
}

static stencil_status refuse_turn(stencil_task *task, bool stopped) {
    task->overtaken = stopped;
    return stencil_fail(STENCIL_CANCELLED, "cancelled at shot %" PRId64, task->shot.number);
}

stencil_status stencil_task_call(stencil_task *task, stencil_shot_callback callback, const char *noun) {
    stencil_shot lent = task->shot;
    int64_t place = task->job.misfit || stencil_grid_has_ranks(task->survey->part) ? -1 : task->shot.place;
    bool stopped = !stencil_turn_begin(task->turns, place);
    bool goes_on = !stopped && STENCIL_CALL_BACK(callback(task->job.user, &lent));
    stencil_turn_end(task->turns, place, !goes_on);
    if (!goes_on)
        return refuse_turn(task, stopped);
    task->shot.misfit = lent.misfit;
    return noun ? check_traces(task, own_traces(task), noun) : STENCIL_OK;
}

stencil_status stencil_task_read(stencil_task *task) {
    stencil_view to = own_traces(task);
    stencil_view from = rows_of(task, task->data.view);
    if (task->job.read)
        return stencil_task_call(task, task->job.read, "data");
    stencil_view_copy(&to, &from);
    return STENCIL_OK;
}

/* Extreme units can take a result out of its type's range. */
static stencil_status check_result(const stencil_task *task, const stencil_view *result, const char *name) {
    return stencil_view_check(result, name, STENCIL_FINITE, task->job.write ? task->survey->dtype : task->output.dtype,
                              NULL);
}

static stencil_status deliver(stencil_task *task) {
    stencil_view to = rows_of(task, task->output);
    stencil_view from = own_traces(task);
    STENCIL_TRY(
        check_result(task, &from, stencil_phrase_format("the result for shot %" PRId64, task->shot.number).text));
    if (task->job.write)
        return stencil_task_call(task, task->job.write, NULL);
    stencil_view_copy(&to, &from);
    return STENCIL_OK;
}

stencil_status stencil_task_advance(stencil_task *task, int64_t work) {
    task->done += work;
    if (task->done * task->parts >= task->total || stencil_host_seconds() - task->reported < seconds_between_reports)
        return STENCIL_OK;
    bool stopped = !stencil_turn_begin(task->turns, -1);
    bool goes_on =
        !stopped && (!task->job.progress || !task->leads ||
                     STENCIL_CALL_BACK(task->job.progress(task->job.user, task->done * task->parts, task->total)));
    stencil_turn_end(task->turns, -1, !goes_on);
    task->reported = stencil_host_seconds();
    return goes_on ? STENCIL_OK : refuse_turn(task, stopped);
}

double stencil_scale_to_one(const double *values, int64_t count, double factor) {
    double largest = 0;
    for (int64_t i = 0; i < count; i++)
        largest = fabs(values[i]) > largest ? fabs(values[i]) : largest;
    return isnormal(largest * factor) ? ldexp(1, -ilogb(largest * factor)) : 1;
}

static stencil_status open_models(stencil_task *task) {
    const stencil_survey *survey = task->survey;
    const stencil_grid *grid = survey->grid;
    double dt = survey->dt;
    STENCIL_TRY(stencil_medium_copy(survey->part, task->job.velocity, "velocity", survey->dtype, &task->velocity));
    STENCIL_TRY(stencil_view_check(&task->velocity, "velocity", STENCIL_POSITIVE, survey->dtype, &task->fastest));
    if (!(task->kind & STENCIL_TRACES_RAYS))
        STENCIL_TRY(stencil_wave_settle_dt(grid, task->fastest, survey->order, &dt));
    if (survey->max_velocity != 0 && task->fastest > 2 * survey->max_velocity)
        return stencil_fail(STENCIL_INVALID,
                            "the velocity reaches %g, which is over twice max_velocity, %g: the layers would reflect",
                            task->fastest, survey->max_velocity);
    if (!task->job.perturbation)
        return STENCIL_OK;
    return stencil_medium_copy(survey->part, task->job.perturbation, "the perturbation", STENCIL_F64,
                               &task->perturbation);
}

/* Everything that can be refused is, before the first shot. */
static stencil_status open_task(stencil_task *task, stencil_dtype dtype, void *output, uint64_t bytes,
                                stencil_view *light) {
    const stencil_grid *grid = task->survey->grid;
    const stencil_job *job = &task->job;
    bool images = task->kind & STENCIL_READS;
    int64_t cells = grid->shape[0] * grid->shape[1] * grid->shape[2];
    int64_t shape[3] = {0, 1, task->shot.samples};
    STENCIL_TRY(count_traces(task, &shape[0]));
    if (!job->write)
        STENCIL_TRY(stencil_view_of_output(output, dtype, bytes, NULL, images ? grid->ndim : 2,
                                           images ? grid->shape : shape, &task->output));
    if (job->illumination || job->illumination_bytes)
        STENCIL_TRY(stencil_view_of_output(job->illumination, dtype, job->illumination_bytes, NULL, grid->ndim,
                                           grid->shape, light));
    STENCIL_TRY(open_models(task));
    if (job->data)
        STENCIL_TRY(stencil_input_open(job->data, 0, "the data", 2, shape, &task->data));
    for (int64_t place = 0; job->data && place < job->shot_count; place++) {
        turn_to(task, place);
        STENCIL_TRY(check_traces(task, rows_of(task, task->data.view), "data"));
    }
    task->shot.traces = stencil_host_allocate(task->survey->geometry.most_receivers, (size_t)shape[2] * sizeof(double),
                                              "a shot's traces");
    task->image = stencil_host_allocate(images ? cells : 0, sizeof(double), "the image");
    task->light = light->data ? stencil_host_allocate(cells, sizeof(double), "the illumination") : NULL;
    return task->shot.traces && task->image && (task->light || !light->data) ? STENCIL_OK : STENCIL_NO_MEMORY;
}

static stencil_status store_sum(const stencil_task *task, const double *sum, const char *name,
                                const stencil_view *output) {
    stencil_view from = stencil_view_dense(sum, STENCIL_F64, output->ndim, output->shape);
    STENCIL_TRY(stencil_view_check(&from, name, STENCIL_FINITE, output->dtype, NULL));
    if (task->leads)
        stencil_view_copy(output, &from);
    return STENCIL_OK;
}

/* Work on this part alone, which may call back. A failure stops the others of this process, and they leave it the word.
 */
static stencil_status work_alone(stencil_task *task, stencil_status (*work)(stencil_task *task), bool delivers) {
    void *member = stencil_team_leave();
    stencil_status status = work(task);
    if (status == STENCIL_OK && delivers)
        status = deliver(task);
    stencil_team_return(member);
    stencil_turn_begin(task->turns, -1);
    stencil_turn_end(task->turns, -1, status != STENCIL_OK);
    return task->overtaken ? STENCIL_OK : status;
}

/* Ranks pass on the data that they have made, unless a callback has taken it. */
static stencil_status share_data(stencil_task *task) {
    if (task->kind & STENCIL_READS || task->job.write || !stencil_grid_has_ranks(task->survey->part))
        return STENCIL_OK;
    for (int64_t place = 0; place < task->job.shot_count; place++) {
        turn_to(task, place);
        stencil_view rows = rows_of(task, task->output);
        STENCIL_TRY(stencil_team_broadcast(task->survey->part->team, rows.data, rows.shape[0] * rows.stride[0],
                                           place % task->parts));
    }
    return STENCIL_OK;
}

static stencil_status add_up(stencil_task *task) {
    const stencil_team *team = task->survey->part->team;
    int64_t cells = stencil_cells_count(stencil_grid_all(task->survey->grid));
    STENCIL_TRY(stencil_team_sum(team, task->image, task->kind & STENCIL_READS ? cells : 0));
    STENCIL_TRY(stencil_team_sum(team, task->light, task->light ? cells : 0));
    return stencil_team_sum(team, &task->misfit, 1);
}

static stencil_status work(stencil_task *task, const stencil_method *method, const stencil_view *light) {
    const stencil_team *team = task->survey->part->team;
    const stencil_job *job = &task->job;
    uint64_t hash = stencil_hash_words(STENCIL_HASH_START, (int64_t[]){job->shot_count, !job->write, !task->light}, 3);
    hash = stencil_hash_words(hash, job->shots, job->shots ? (size_t)job->shot_count : 0);
    STENCIL_TRY(task->kind & STENCIL_TRACES_RAYS ? STENCIL_OK : stencil_task_check_sampling(task));
    STENCIL_TRY(stencil_team_compare(team, hash, "the shots that they take, or the results that they want"));
    if (task->kind & (STENCIL_READS | STENCIL_TRACES_RAYS))
        STENCIL_TRY(stencil_survey_make_room(task->survey, task->kind & STENCIL_TRACES_RAYS));
    STENCIL_TRY(stencil_team_agree(team, work_alone(task, method->prepare, false)));
    for (int64_t place = 0; place < job->shot_count; place++) {
        turn_to(task, place);
        if (place % task->parts == task->part)
            STENCIL_TRY(work_alone(task, method->take_shot, !(task->kind & STENCIL_READS)));
        if ((place + 1) % task->parts == 0)
            STENCIL_TRY(stencil_team_agree(team, STENCIL_OK));
    }
    STENCIL_TRY(share_data(task));
    STENCIL_TRY(add_up(task));
    if (method->finish)
        method->finish(task);
    if (!isfinite(task->misfit))
        return stencil_fail(STENCIL_INVALID, "the misfit is %g: use other units", task->misfit);
    STENCIL_TRY(task->kind & STENCIL_READS ? store_sum(task, task->image, "the result", &task->output) : STENCIL_OK);
    return task->light ? store_sum(task, task->light, "the illumination", light) : STENCIL_OK;
}

typedef struct {
    const stencil_method *method;
    stencil_job job;
    stencil_dtype dtype;
    void *output;
    uint64_t bytes;
    stencil_turns turns;
    double misfit;
    int64_t total;
} request;

static stencil_status run_part(stencil_call *call) {
    stencil_survey *survey = call->handle;
    const stencil_team *team = survey->part->team;
    request *asked = call->more;
    stencil_view light = {0};
    stencil_task task = {survey,
                         asked->job,
                         asked->method->kind,
                         .reported = stencil_host_seconds(),
                         .shot = {sizeof task.shot, .samples = survey->resampler.samples},
                         .part = team ? team->part : 0,
                         .parts = team ? team->count : 1,
                         .leads = stencil_team_leads(),
                         .turns = &asked->turns};
    STENCIL_TRY(check_members(&task.job, asked->method, asked->output));
    STENCIL_TRY(stencil_context_finish(survey->grid->context));
    stencil_status status = open_task(&task, asked->dtype, asked->output, asked->bytes, &light);
    status = stencil_window_close(&task.data, status == STENCIL_OK ? work(&task, asked->method, &light) : status);
    if (task.leads) {
        asked->misfit = task.misfit;
        asked->total = task.total;
    }
    void *owned[] = {task.velocity.data, task.perturbation.data, task.image, task.light, task.shot.traces};
    for (size_t i = 0; i < sizeof owned / sizeof *owned; i++)
        free(owned[i]);
    return status;
}

stencil_status stencil_survey_run(stencil_survey *survey, const stencil_method *method, const stencil_job *job,
                                  stencil_dtype dtype, void *output, uint64_t bytes, double *misfit) {
    request asked = {method, .dtype = dtype, .output = output, .bytes = bytes, .turns = STENCIL_TURNS};
    if (!survey)
        return stencil_fail(STENCIL_INVALID, "survey is NULL in stencil_survey_%s", method->name);
    stencil_status status = stencil_options_read(job, &asked.job, sizeof asked.job, "stencil_job");
    if (status != STENCIL_OK)
        return stencil_grid_agree(survey->part, status);
    if (atomic_exchange(&survey->busy, true))
        return stencil_fail(STENCIL_INVALID, "the survey is in another call: make one for each thread or callback");
    status =
        stencil_team_run(survey->part->team, (stencil_call){method->name, run_part, .handle = survey, .more = &asked});
    if (status == STENCIL_OK && asked.job.progress)
        STENCIL_CALL_BACK(asked.job.progress(asked.job.user, asked.total, asked.total));
    if (status == STENCIL_OK && misfit)
        *misfit = asked.misfit;
    atomic_store(&survey->busy, false);
    return status;
}
