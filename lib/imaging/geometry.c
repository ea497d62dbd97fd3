/* A survey's sources, receivers and wavelets. */
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/host.h"
#include "base/integers.h"
#include "field/input.h"
#include "imaging/survey.h"

/* Far beyond any memory, and products of two such counts still fit. */
static const int64_t most = INT32_MAX;

static stencil_status check_count(const char *name, int64_t count, int64_t least) {
    if (count < least || count > most)
        return stencil_fail(STENCIL_INVALID, "the count of %s is %" PRId64 ": it must be from %" PRId64 " to %" PRId64,
                            name, count, least, most);
    return STENCIL_OK;
}

static stencil_status count_receivers(const stencil_survey_options *options, stencil_shots *geometry) {
    geometry->receivers.count = geometry->most_receivers = options->receiver_count;
    if (!options->receiver_counts)
        return check_count("receivers", options->receiver_count, 1);
    if (options->receiver_count)
        return stencil_fail(STENCIL_INVALID, "give receiver_count or receiver_counts, not both");
    geometry->first_receiver = stencil_host_allocate(geometry->shots + 1, sizeof(int64_t), "the shots");
    if (!geometry->first_receiver)
        return STENCIL_NO_MEMORY;
    for (int64_t shot = 0; shot < geometry->shots; shot++) {
        STENCIL_TRY(check_count("a shot's receivers", options->receiver_counts[shot], 0));
        geometry->most_receivers = stencil_max(geometry->most_receivers, options->receiver_counts[shot]);
        geometry->first_receiver[shot + 1] = geometry->receivers.count += options->receiver_counts[shot];
    }
    return check_count("receivers", geometry->receivers.count, 1);
}

/* The points fall into groups, which start at `firsts`, or else have `each`. Messages name the shot if there are
 * several.
 */
static stencil_status place(const stencil_grid *grid, const stencil_array *values, const char *noun,
                            const int64_t *firsts, int64_t each, stencil_positions *points) {
    stencil_window window;
    if (!values)
        return stencil_fail(STENCIL_INVALID, "the %ss are NULL", noun);
    STENCIL_TRY(stencil_input_open(values, 0, stencil_phrase_format("the array of %ss", noun).text, 2,
                                   (int64_t[]){points->count, 1, grid->ndim}, &window));
    points->at = stencil_host_allocate(points->count, sizeof *points->at, "the positions");
    stencil_status status = points->at ? STENCIL_OK : STENCIL_NO_MEMORY;
    for (int64_t shot = 0, first = 0; first < points->count && status == STENCIL_OK; shot++) {
        stencil_view part = window.view;
        part.shape[0] = firsts ? firsts[shot + 1] - first : each;
        part.data = part.data ? part.data + first * part.stride[0] : NULL;
        stencil_phrase whose = stencil_phrase_format("shot %" PRId64 "'s %s", shot, noun);
        status = stencil_positions_place(grid, &part, part.shape[0] < points->count ? whose.text : noun, 0,
                                         points->at + first);
        first += part.shape[0];
    }
    return stencil_window_close(&window, status);
}

/* Repeats each shot's receivers. */
static stencil_status repeat_receivers(stencil_shots *geometry, int64_t times) {
    int64_t *first = geometry->first_receiver;
    int64_t all = geometry->receivers.count;
    STENCIL_TRY(check_count("traces", times * all, 1));
    stencil_position *at = stencil_host_allocate(times * all, sizeof *at, "the positions");
    if (!at)
        return STENCIL_NO_MEMORY;
    for (int64_t shot = 0, begin = 0; shot < (first ? geometry->shots : 1); shot++) {
        int64_t count = (first ? first[shot + 1] : all) - begin;
        for (int64_t n = 0; n < times * count; n++)
            at[times * begin + n] = geometry->receivers.at[begin + n % count];
        begin += count;
        if (first)
            first[shot + 1] *= times;
    }
    free(geometry->receivers.at);
    geometry->receivers = (stencil_positions){times * all, .at = at};
    geometry->most_receivers *= times;
    return STENCIL_OK;
}

stencil_status stencil_shots_read_wavelets(int64_t count, int64_t samples, const stencil_array *wavelets,
                                           stencil_shots *geometry) {
    stencil_view copy;
    count = geometry->wavelet_count = count ? count : 1;
    if (count != 1 && count != geometry->shots && count != geometry->sources.count)
        return stencil_fail(STENCIL_INVALID,
                            "there are %" PRId64 " wavelets: give one, or one for each of the %" PRId64
                            " shots or %" PRId64 " sources",
                            count, geometry->shots, geometry->sources.count);
    STENCIL_TRY(check_count("the wavelet's samples", geometry->wavelet_samples = samples, 1));
    if (!wavelets)
        return stencil_fail(STENCIL_INVALID, "the wavelets are NULL");
    STENCIL_TRY(
        stencil_input_copy(wavelets, 0, "the wavelet", 2, (int64_t[]){count, 1, samples}, STENCIL_F64, false, &copy));
    geometry->wavelets = (double *)copy.data;
    return STENCIL_OK;
}

stencil_status stencil_shots_read(const stencil_grid *grid, const stencil_survey_options *options, int64_t fields,
                                  stencil_shots *geometry) {
    geometry->per_shot = options->sources_per_shot ? options->sources_per_shot : 1;
    STENCIL_TRY(check_count("shots", geometry->shots = options->shots, 1));
    STENCIL_TRY(check_count("a shot's sources", geometry->per_shot, 1));
    STENCIL_TRY(check_count("sources", geometry->sources.count = geometry->shots * geometry->per_shot, 1));
    STENCIL_TRY(place(grid, options->sources, "source", NULL, geometry->per_shot, &geometry->sources));
    STENCIL_TRY(count_receivers(options, geometry));
    STENCIL_TRY(place(grid, options->receivers, "receiver", geometry->first_receiver, geometry->receivers.count,
                      &geometry->receivers));
    STENCIL_TRY(fields > 1 ? repeat_receivers(geometry, fields) : STENCIL_OK);
    return stencil_shots_read_wavelets(options->wavelet_count, options->wavelet_samples, options->wavelets, geometry);
}

void stencil_shots_release(stencil_shots *geometry) {
    free(geometry->sources.at);
    free(geometry->receivers.at);
    free(geometry->first_receiver);
    free(geometry->wavelets);
}

stencil_positions stencil_shot_sources(const stencil_survey *survey, int64_t shot) {
    return (stencil_positions){survey->geometry.per_shot,
                               .at = survey->geometry.sources.at + shot * survey->geometry.per_shot};
}

stencil_positions stencil_shot_receivers(const stencil_survey *survey, int64_t shot) {
    const int64_t *first = survey->geometry.first_receiver;
    stencil_positions all = survey->geometry.receivers;
    return first ? (stencil_positions){first[shot + 1] - first[shot], .at = all.at + first[shot]} : all;
}

const double *stencil_shot_wavelet(const stencil_survey *survey, int64_t shot, int64_t source) {
    const stencil_shots *geometry = &survey->geometry;
    int64_t wavelet = (shot * geometry->per_shot + source) * geometry->wavelet_count / geometry->sources.count;
    return geometry->wavelets + wavelet * geometry->wavelet_samples;
}

double stencil_shot_distance(const stencil_survey *survey, int64_t shot, const stencil_position *point, bool level) {
    stencil_positions sources = stencil_shot_sources(survey, shot);
    double square = 0;
    for (int axis = 0; axis < (level && survey->grid->ndim > 1 ? 2 : 3); axis++) {
        double sum = 0;
        for (int64_t source = 0; source < sources.count; source++)
            sum += sources.at[source].cell[axis] - point->cell[axis];
        square += pow(sum / (double)sources.count * survey->grid->spacing[axis], 2);
    }
    return sqrt(square);
}

stencil_status stencil_job_count(const stencil_survey *survey, stencil_job *job, int64_t *traces) {
    int64_t shots = survey->geometry.shots;
    if (job->shot_count < 0 || (job->shot_count > 0 && !job->shots))
        return stencil_fail(STENCIL_INVALID, "the job's shot_count is %" PRId64 "%s", job->shot_count,
                            job->shots ? "" : ", but its shots are NULL");
    job->shot_count = job->shots ? job->shot_count : shots;
    *traces = 0;
    for (int64_t place = 0; place < job->shot_count; place++) {
        int64_t shot = stencil_job_shot(job, place);
        if (shot < 0 || shot >= shots)
            return stencil_fail(STENCIL_INVALID, "there is no shot %" PRId64 ": they are numbered from 0 to %" PRId64,
                                shot, shots - 1);
        *traces += stencil_shot_receivers(survey, shot).count;
    }
    return STENCIL_OK;
}
