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
#include "imaging/survey.h"

static const double seconds_between_reports = 0.05;

static stencil_status check_members(const stencil_job *job, const stencil_method *method, const void *output) {
    bool names = method->kind & STENCIL_NAMES;
    const struct {
        const char *name;
        bool given, taken;
    } members[] = {{"materials", job->material_count || job->materials, names},
                   {"velocity", job->velocity, !names},
                   {"perturbation", job->perturbation, method->kind & STENCIL_PERTURBS && !names},
                   {"offsets", job->offsets, method->kind & STENCIL_BINS},
                   {"lags", job->lags || job->lag_axis, method->kind & STENCIL_LAGS},
                   {"data", job->data || job->read, method->kind & STENCIL_READS},
                   {"write", job->write, !(method->kind & STENCIL_READS)},
                   {"misfit", job->misfit, method->kind & STENCIL_FITS},
                   {"illumination", job->illumination || job->illumination_bytes, method->kind & STENCIL_LIGHTS},
                   {"aperture", job->aperture != 0, method->kind & STENCIL_TRACES_RAYS},
                   {"trace_spacing", job->trace_spacing != 0, method->kind & STENCIL_TRACES_RAYS}};
    for (size_t i = 0; i < sizeof members / sizeof *members; i++)
        if (members[i].given && !members[i].taken)
            return stencil_fail(STENCIL_INVALID, "%s%s takes no %s", method->name,
                                names ? " with materials by name" : "", members[i].name);
    if (!names && (!job->velocity || (method->kind & STENCIL_PERTURBS && !job->perturbation)))
        return stencil_fail(STENCIL_INVALID, "%s needs a %s", method->name,
                            job->velocity ? "perturbation" : "velocity");
    if (method->kind & STENCIL_READS && !!job->data + !!job->read + !!job->misfit != 1)
        return stencil_fail(STENCIL_INVALID, "%s needs either data or a callback in its place", method->name);
    if (job->write && output)
        return stencil_fail(STENCIL_INVALID, "%s has both an output and a callback in its place", method->name);
    return STENCIL_OK;
}

static void turn_to(stencil_task *task, int64_t place) {
    task->first_trace = place ? task->first_trace + task->shot.receivers : 0;
    task->shot.place = place;
    task->shot.number = stencil_job_shot(&task->job, place);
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
        STENCIL_TRY(stencil_task_call(task, task->job.read, "data"));
    else
        stencil_view_copy(&to, &from);
    if (!(task->kind & (STENCIL_FITS | STENCIL_ESTIMATES)))
        stencil_processing_apply(&task->processing, task->survey, task->shot.number, true, task->shot.traces);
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
    stencil_processing_apply(&task->processing, task->survey, task->shot.number, false, task->shot.traces);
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

/* Traces, wavelets or images. The output's view is over the first of several images. */
static stencil_status open_output(stencil_task *task, stencil_dtype dtype, void *output, uint64_t bytes,
                                  const int64_t traces[3]) {
    const stencil_grid *grid = task->survey->grid;
    const stencil_shots *geometry = &task->survey->geometry;
    if (!(task->kind & STENCIL_READS))
        return task->job.write ? STENCIL_OK
                               : stencil_view_of_output(output, dtype, bytes, NULL, 2, traces, &task->output);
    if (task->kind & STENCIL_ESTIMATES) {
        int64_t each = stencil_max(geometry->wavelet_count / geometry->shots, 1);
        int64_t count = task->estimate.each ? each * task->job.shot_count : geometry->wavelet_count;
        return stencil_view_of_output(output, dtype, bytes, NULL, 2, (int64_t[]){count, 1, geometry->wavelet_samples},
                                      &task->output);
    }
    STENCIL_TRY(stencil_task_read_gathers(task));
    if (bytes % (uint64_t)task->grids == 0 &&
        stencil_view_of_output(output, dtype, bytes / (uint64_t)task->grids, NULL, grid->ndim, grid->shape,
                               &task->output) == STENCIL_OK) {
        task->sum_count = task->grids * stencil_cells_count(task->box);
        task->image = stencil_host_allocate(task->sum_count, sizeof(double), "the image");
        return task->image ? STENCIL_OK : STENCIL_NO_MEMORY;
    }
    /* This says why the output will not do. */
    const int64_t all[] = {task->grids, 1, stencil_cells_count(stencil_grid_all(grid))};
    return task->grids > 1 ? stencil_view_of_output(output, dtype, bytes, NULL, 2, all, &task->output)
                           : STENCIL_INVALID;
}

/* Everything that can be refused is, before the first shot. */
static stencil_status open_task(stencil_task *task, stencil_dtype dtype, void *output, uint64_t bytes,
                                stencil_view *light) {
    const stencil_grid *grid = task->survey->grid;
    const stencil_job *job = &task->job;
    int64_t shape[3] = {0, 1, task->shot.samples};
    STENCIL_TRY(stencil_job_count(task->survey, &task->job, &shape[0]));
    STENCIL_TRY(stencil_task_enclose(task));
    STENCIL_TRY(stencil_task_read_materials(task));
    STENCIL_TRY(open_output(task, dtype, output, bytes, shape));
    if (job->illumination || job->illumination_bytes)
        STENCIL_TRY(stencil_view_of_output(job->illumination, dtype, job->illumination_bytes, NULL, grid->ndim,
                                           grid->shape, light));
    STENCIL_TRY(stencil_processing_make(task->survey, job, &task->processing));
    if (job->data)
        STENCIL_TRY(stencil_input_open(job->data, 0, "the data", 2, shape, &task->data));
    for (int64_t place = 0; job->data && place < job->shot_count; place++) {
        turn_to(task, place);
        STENCIL_TRY(check_traces(task, rows_of(task, task->data.view), "data"));
    }
    task->shot.traces = stencil_host_allocate(task->survey->geometry.most_receivers, (size_t)shape[2] * sizeof(double),
                                              "a shot's traces");
    if (light->data)
        task->light = stencil_host_allocate(stencil_cells_count(task->box), sizeof(double), "the illumination");
    return task->shot.traces && (task->light || !light->data) ? STENCIL_OK : STENCIL_NO_MEMORY;
}

/* Gives the caller some grids of sums, with zeros outside the task's box. */
static stencil_status store_sums(stencil_task *task, const double *sums, int64_t grids, const char *name,
                                 stencil_view output) {
    size_t bytes =
        (size_t)stencil_cells_count(stencil_grid_all(task->survey->grid)) * stencil_dtype_bytes(output.dtype);
    task->window = task->box;
    for (int64_t grid = 0; grid < grids; grid++) {
        stencil_view from = stencil_task_sums(task, sums, grid);
        STENCIL_TRY(stencil_view_check(&from, name, STENCIL_FINITE, output.dtype, NULL));
    }
    for (int64_t grid = 0; grid < grids && task->leads && output.data; grid++, output.data += bytes) {
        stencil_view from = stencil_task_sums(task, sums, grid);
        stencil_view to = stencil_view_part(output, (int64_t[3]){0}, task->box);
        memset(output.data, 0, bytes);
        stencil_view_copy(&to, &from);
    }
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
    STENCIL_TRY(stencil_team_sum(team, task->image, task->sum_count));
    STENCIL_TRY(stencil_team_sum(team, task->light, task->light ? stencil_cells_count(task->box) : 0));
    return stencil_team_sum(team, &task->misfit, 1);
}

static stencil_status work(stencil_task *task, const stencil_method *method, const stencil_view *light) {
    const stencil_team *team = task->survey->part->team;
    const stencil_job *job = &task->job;
    uint64_t hash = stencil_hash_words(STENCIL_HASH_START,
                                       (int64_t[]){job->shot_count, !job->write, !task->light, task->sum_count}, 4);
    hash = stencil_hash_reals(hash, job->band, 4);
    hash = stencil_hash_words(hash, job->shots, job->shots ? (size_t)job->shot_count : 0);
    STENCIL_TRY(task->kind & (STENCIL_TRACES_RAYS | STENCIL_NAMES) ? STENCIL_OK : stencil_task_check_sampling(task));
    STENCIL_TRY(stencil_team_compare(team, hash, "the shots that they take, or the results that they want"));
    STENCIL_TRY(stencil_survey_make_room(task->survey, task->kind));
    STENCIL_TRY(stencil_team_agree(team, work_alone(task, method->prepare, false)));
    for (int64_t place = 0; place < job->shot_count; place++) {
        turn_to(task, place);
        if (place % task->parts == task->part) {
            stencil_task_frame(task, task->shot.number);
            STENCIL_TRY(work_alone(task, method->take_shot, !(task->kind & STENCIL_READS)));
        }
        if ((place + 1) % task->parts == 0)
            STENCIL_TRY(stencil_team_agree(team, STENCIL_OK));
    }
    STENCIL_TRY(share_data(task));
    STENCIL_TRY(add_up(task));
    STENCIL_TRY(method->finish ? method->finish(task) : STENCIL_OK);
    if (!isfinite(task->misfit))
        return stencil_fail(STENCIL_INVALID, "the misfit is %g: use other units", task->misfit);
    STENCIL_TRY(store_sums(task, task->image, task->grids, "the result", task->output));
    return store_sums(task, task->light, task->light != NULL, "the illumination", *light);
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
    STENCIL_TRY(stencil_options_read(asked->method->estimate, &task.estimate, sizeof task.estimate,
                                     "stencil_estimate_options"));
    STENCIL_TRY(check_members(&task.job, asked->method, asked->output));
    STENCIL_TRY(stencil_context_finish(survey->grid->context));
    stencil_status status = open_task(&task, asked->dtype, asked->output, asked->bytes, &light);
    status = stencil_window_close(&task.data, status == STENCIL_OK ? work(&task, asked->method, &light) : status);
    if (task.leads) {
        asked->misfit = task.misfit;
        asked->total = task.total;
    }
    stencil_task_release_materials(&task);
    stencil_processing_release(&task.processing);
    void *owned[] = {task.image, task.light, task.shot.traces, task.edges, task.sources.at, task.receivers.at};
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
    if (method->by_name && (asked.job.materials || asked.job.material_count))
        asked.method = method->by_name;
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
