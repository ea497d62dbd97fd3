/* Reads a checkpoint: once to check all of it, and then again into the solver. */
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/error.h"
#include "base/host.h"
#include "base/os.h"
#include "checkpoint/checkpoint.h"

enum { QUOTED_BYTES = 150 };

typedef struct {
    stencil_solver *solver;
    stencil_settings settings; /* That it is to have. */
    stencil_solver *aside;     /* What the solver was, if its layers or order have followed the file. */
    stencil_stream stream;
    stencil_preamble preamble;
    int64_t *header; /* The text, the words and their checksum. */
    int64_t *words, *samples;
    int64_t body;
    stencil_text own;
    stencil_chunk *chunks; /* For the receivers that have samples, in their order. */
} loading;

static stencil_status refuse_damage(const loading *l, const char *where) {
    return stencil_fail(STENCIL_INVALID, "%s is damaged in %s", l->stream.path, where);
}

static stencil_status read_preamble(loading *l) {
    const char *path = l->stream.path;
    stencil_preamble *preamble = &l->preamble;
    stencil_file_facts file;
    if ((l->stream.descriptor = stencil_os_open(path, false)) < 0 ||
        !stencil_os_examine_open(l->stream.descriptor, &file))
        return stencil_fail(STENCIL_FILE_FAILED, "%s cannot be read: %s", path, strerror(errno));
    if (!file.regular)
        return stencil_fail(STENCIL_FILE_FAILED, "%s is not a regular file", path);
    int64_t size = file.bytes;
    STENCIL_TRY(stencil_stream_pass(&l->stream, preamble, stencil_min(size, sizeof *preamble), 1, 0));
    if (memcmp(preamble->magic, STENCIL_CHECKPOINT_MAGIC, sizeof preamble->magic) != 0)
        return stencil_fail(STENCIL_INVALID, "%s is %s", path, size ? "not a checkpoint of libstencil" : "empty");
    if (size < (int64_t)sizeof *preamble)
        return stencil_fail(STENCIL_INVALID, "%s is cut short: it has only %" PRId64 " bytes", path, size);
    if (stencil_checksum(preamble, sizeof *preamble / STENCIL_WORD_BYTES - 1, STENCIL_WORD_BYTES, 0) !=
            preamble->checksum ||
        preamble->version < 1)
        return refuse_damage(l, "its first bytes");
    if (preamble->version > STENCIL_CHECKPOINT_VERSION)
        return stencil_fail(STENCIL_UNSUPPORTED,
                            "%s has format version %" PRId64 ", and libstencil %s reads up to %d: use a newer one",
                            path, preamble->version, stencil_version(), STENCIL_CHECKPOINT_VERSION);
    l->stream.version = (int)preamble->version;
    if (preamble->file_bytes != size)
        return stencil_fail(STENCIL_INVALID, "%s is %s: it has %" PRId64 " bytes, and was saved with %" PRId64, path,
                            size < preamble->file_bytes ? "cut short" : "too long", size, preamble->file_bytes);
    bool fits =
        preamble->text_bytes >= 0 && preamble->text_bytes % STENCIL_WORD_BYTES == 0 && preamble->word_count >= 0 &&
        sizeof *preamble + ((long double)preamble->word_count + 2) * STENCIL_WORD_BYTES + preamble->text_bytes <= size;
    return fits ? STENCIL_OK : refuse_damage(l, "its first bytes");
}

/* The line at `start`, fit to be shown. */
static stencil_phrase quote(const char *text, size_t length, size_t start) {
    stencil_phrase line = {"\""};
    size_t n = 0;
    for (; n < QUOTED_BYTES && start + n < length && text[start + n] != '\n'; n++)
        line.text[1 + n] = (char)(text[start + n] >= ' ' && text[start + n] <= '~' ? text[start + n] : '?');
    line.text[1 + n] = '"';
    return n ? line : (stencil_phrase){"no more sources or receivers"};
}

/* Other layers, or another order in time, need other arrays. The solver takes those now, and gives them back if the
 * file is refused. */
static stencil_status follow_defaults(loading *l) {
    const stencil_model *model = &l->solver->model;
    stencil_solver *other = NULL;
    STENCIL_TRY(stencil_fields_follow(l->solver, &l->preamble, (const char *)l->header));
    stencil_settings_follow(l->solver, &l->preamble, (const char *)l->header, &l->settings);
    if (l->settings.time_order == model->time_order && l->settings.broadband == model->broadband &&
        memcmp(l->settings.layers, model->layers, sizeof model->layers) == 0)
        return STENCIL_OK;
    STENCIL_TRY(model->hooks.reshape(l->solver, &l->settings, &other));
    stencil_solver_exchange_plans(l->solver, other);
    l->aside = other;
    return STENCIL_OK;
}

static stencil_status compare_set_up(loading *l) {
    const char *saved = (const char *)l->header;
    size_t length = (size_t)l->preamble.text_bytes;
    size_t start = 0;
    STENCIL_TRY(follow_defaults(l));
    STENCIL_TRY(stencil_set_up_describe(l->solver, &l->settings, l->stream.version, &l->own));
    if (length == l->own.length && memcmp(saved, l->own.data, length) == 0)
        return STENCIL_OK;
    for (size_t i = 0; i < length && i < l->own.length && saved[i] == l->own.data[i]; i++)
        start = saved[i] == '\n' ? i + 1 : start;
    return stencil_fail(
        STENCIL_INVALID, "%s is from a solver that was set up differently: it has %s where this one has %s",
        l->stream.path, quote(saved, length, start).text, quote(l->own.data, l->own.length, start).text);
}

static stencil_status read_header(loading *l) {
    const stencil_preamble *preamble = &l->preamble;
    int64_t count = preamble->text_bytes / STENCIL_WORD_BYTES + preamble->word_count;
    if (!(l->header = stencil_host_allocate(count + 1, STENCIL_WORD_BYTES, "a checkpoint's header")))
        return STENCIL_NO_MEMORY;
    STENCIL_TRY(stencil_stream_pass(&l->stream, l->header, count + 1, STENCIL_WORD_BYTES, sizeof *preamble));
    if (stencil_checksum(l->header, count, STENCIL_WORD_BYTES, sizeof *preamble) != (uint64_t)l->header[count])
        return refuse_damage(l, "its header");
    STENCIL_TRY(stencil_team_compare(l->solver->grid->team, (uint64_t)l->header[count],
                                     "the file that they find at that path"));
    STENCIL_TRY(compare_set_up(l));
    l->words = l->header + count - preamble->word_count;
    l->body = (int64_t)sizeof *preamble + (count + 1) * STENCIL_WORD_BYTES;
    if (stencil_words_pass(l->solver, l->stream.version, l->settings.legs, STENCIL_COUNT_WORDS, NULL) !=
            preamble->word_count ||
        stencil_words_pass(l->solver, l->stream.version, l->settings.legs, STENCIL_CHECK_WORDS, l->words) < 0)
        return refuse_damage(l, "the numbers of its run");
    l->samples = l->header + count - stencil_receiver_groups(&l->solver->points);
    return stencil_body_end(l->solver, l->samples, l->body) + STENCIL_WORD_BYTES == preamble->file_bytes
               ? STENCIL_OK
               : refuse_damage(l, "the length of its traces");
}

static stencil_status make_chunks(loading *l) {
    const int64_t *samples = l->samples;
    stencil_chunk **link = &l->chunks;
    for (const stencil_receivers *group = l->solver->points.receivers; group; group = group->next, samples++) {
        size_t bytes = (size_t)(*samples * group->positions.count) * stencil_dtype_bytes(group->dtype);
        if (!(*link = stencil_host_allocate(1, sizeof **link + bytes, "the traces")))
            return STENCIL_NO_MEMORY;
        (*link)->samples = (*link)->capacity = *samples;
        link = &(*link)->earlier;
    }
    return STENCIL_OK;
}

static stencil_status pass_body(loading *l, stencil_errand errand, bool *whole) {
    uint64_t saved = 0;
    l->stream.errand = errand;
    STENCIL_TRY(stencil_stream_pass(&l->stream, &saved, 1, sizeof saved, l->preamble.file_bytes - STENCIL_WORD_BYTES));
    STENCIL_TRY(stencil_stream_pass_body(&l->stream, l->solver, l->samples, l->body));
    *whole = saved == l->stream.checksum;
    return STENCIL_OK;
}

/* Gives the solver all but the body's values. Its ghost cells and halos are made anew at the next step. */
static stencil_status take_over(loading *l) {
    stencil_solver *solver = l->solver;
    /* In version 1, every series counts from step 0. Without legs, none lies between its samples. */
    stencil_solver_rewind(solver);
    stencil_solver_count_drives(solver, 0);
    solver->clock.stride = 0;
    stencil_words_pass(solver, l->stream.version, l->settings.legs, STENCIL_SET_WORDS, l->words);
    solver->arrays.halos.lost = true;
    stencil_solver_forget_quiet(solver);
    solver->changes++;
    solver->checks = (stencil_checks){solver->checks.every, solver->checks.last_regular, .last = solver->steps};
    solver->dt = l->settings.dt;
    solver->clock.count = l->settings.legs;
    solver->clock.retimed = l->settings.retimed;
    stencil_clock_apply(solver);
    solver->points.current &= solver->model.interpolation == l->settings.interpolation;
    solver->model.interpolation = l->settings.interpolation;
    for (stencil_receivers *group = solver->points.receivers; group && l->chunks; group = group->next) {
        stencil_receivers_forget(group);
        free(group->chunk);
        group->chunk = l->chunks;
        l->chunks = group->chunk->earlier;
        group->chunk->earlier = NULL;
        group->samples = group->chunk->samples;
    }
    for (int array = 0; array < solver->model.array_count; array++) {
        const stencil_array_spec *spec = &solver->model.arrays[array];
        stencil_array_state *state = &solver->arrays.of[array];
        bool live = stencil_model_live_levels(&solver->model, array);
        state->walled = false;
        state->values_version = spec->field ? spec->field->values_version += live : 0;
        state->faces_version = spec->field ? spec->field->faces_version : 0;
        if (spec->transient && spec->field)
            spec->field->store.exponent = solver->model.arrays[spec->owner].field->store.exponent;
        /* The file has only the cells of a region that can be other than zero, and none that stream in from a wall. */
        bool partial =
            live && (spec->region || spec->unsaved || stencil_plan_pairs(&solver->plan, &solver->model, array));
        for (int level = 0; level < STENCIL_LEVELS && partial; level++) {
            stencil_memory *memory = stencil_arrays_level(&solver->arrays, array, level).memory;
            STENCIL_TRY(memory ? stencil_memory_clear(memory) : STENCIL_OK);
        }
    }
    return STENCIL_OK;
}

static stencil_status retime(stencil_solver *solver, double dt) {
    if (!solver->model.takes_dt)
        return solver->model.hooks.retime(solver, dt);
    solver->inputs.dt = dt;
    stencil_status status = solver->model.hooks.set(solver, (const stencil_array *[STENCIL_MAX_INPUTS]){0});
    solver->inputs.dt = 0;
    return status;
}

static stencil_status load(loading *l) {
    const stencil_team *team = l->solver->grid->team;
    bool whole = false;
    STENCIL_TRY(read_preamble(l));
    STENCIL_TRY(read_header(l));
    STENCIL_TRY(pass_body(l, STENCIL_CHECKING, &whole));
    if (!whole)
        return refuse_damage(l, "its arrays or traces");
    STENCIL_TRY(stencil_team_leads() ? make_chunks(l) : STENCIL_OK);
    STENCIL_TRY(stencil_team_agree(team, stencil_arrays_house_fields(&l->solver->arrays)));
    STENCIL_TRY(stencil_team_agree(team, stencil_clock_reserve(&l->solver->clock, l->settings.legs)));
    STENCIL_TRY(l->settings.dt != l->solver->dt ? retime(l->solver, l->settings.dt) : STENCIL_OK);
    STENCIL_TRY(stencil_team_agree(team, stencil_sources_retime(&l->solver->points, l->settings.dt)));
    stencil_solver_release(l->aside);
    l->aside = NULL;
    STENCIL_TRY(take_over(l));
    stencil_status status = pass_body(l, STENCIL_LOADING, &whole);
    if (status == STENCIL_FILE_FAILED || (status == STENCIL_OK && !whole))
        return stencil_fail(STENCIL_FILE_FAILED,
                            "%s changed or failed while it was loaded, so the solver's values are lost: load it again",
                            l->stream.path);
    STENCIL_TRY(status);
    if (l->solver->model.hooks.migrate)
        STENCIL_TRY(l->solver->model.hooks.migrate(l->solver, l->stream.version));
    return stencil_solver_derive(l->solver, true);
}

static stencil_status load_part(stencil_call *call) { return stencil_solver_load(call->handle, call->options); }

stencil_status stencil_solver_load(stencil_solver *solver, const char *path) {
    STENCIL_ENTER();
    STENCIL_REQUIRE(solver);
    STENCIL_ON_EACH_PART(solver, load_part, path);
    STENCIL_TRY(stencil_checkpoint_begin(solver, path, __func__));
    loading l = {solver, .stream = {path, -1, .errand = STENCIL_CHECKING}};
    stencil_status status = load(&l);
    if (l.aside)
        stencil_solver_exchange_plans(solver, l.aside);
    for (int array = 0; array < solver->model.array_count; array++)
        solver->model.arrays[array].unsaved = false;
    stencil_solver_release(l.aside);
    if (l.stream.descriptor >= 0)
        close(l.stream.descriptor);
    stencil_chunks_free(l.chunks);
    free(l.header);
    free(l.own.data);
    return status;
}
