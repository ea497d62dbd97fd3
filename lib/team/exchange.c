/* What the parts tell each other. */
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/hash.h"
#include "base/host.h"
#include "base/integers.h"
#include "team/member.h"

/* An agreement is one maximum of a fixed length, so any two match. */
enum { FIRST_FAILED, ANY_WELL, KIND, MINUS_KIND, HASH, MINUS_HASH, VALUES, LENGTH = VALUES + STENCIL_TEAM_VALUES };
enum { SUMMED_AT_A_TIME = 1 << 18 };

static double shorten(uint64_t hash) { return (double)(hash >> 12); }

/* A transport may be the caller's code. */
#define CARRY(transport, function, ...) STENCIL_CALL_BACK((transport)->function((transport)->user, __VA_ARGS__))

static stencil_status share_failure(const stencil_member *member, stencil_status status, int64_t first, bool all) {
    struct {
        stencil_status status;
        char message[STENCIL_MESSAGE_BYTES];
    } failure = {status, ""};
    (void)snprintf(failure.message, sizeof failure.message, "%s", stencil_last_error());
    STENCIL_TRY(CARRY(&member->transport, broadcast, &failure, sizeof failure, first));
    if (member->ranks && !all)
        return stencil_fail(failure.status, "on rank %" PRId64 ": %s", first, failure.message);
    return stencil_fail(failure.status, "%s", failure.message);
}

static stencil_status judge(const stencil_member *member, stencil_status status, double *words, const char *what) {
    const stencil_transport *transport = &member->transport;
    STENCIL_TRY(CARRY(transport, maximum, words, LENGTH));
    if (words[FIRST_FAILED] != 0)
        return share_failure(member, status, transport->ranks - (int64_t)words[FIRST_FAILED], words[ANY_WELL] == 0);
    if (words[KIND] != -words[MINUS_KIND])
        return stencil_fail(STENCIL_INVALID, "the ranks are out of step: all must make the same collective calls, in "
                                             "one order and with the same arguments");
    if (words[HASH] != -words[MINUS_HASH])
        return stencil_fail(STENCIL_INVALID, "the ranks differ in %s: give them all the same", what);
    return STENCIL_OK;
}

/* `what` names the kind of exchange, and `hash` is what the parts must have in common. */
static stencil_status agree(stencil_status status, const char *what, uint64_t hash, double *values, int count) {
    stencil_member *member = stencil_member_here();
    if (member->status != STENCIL_OK)
        return member->status;
    double kind = shorten(stencil_hash_text(stencil_hash_text(STENCIL_HASH_START, member->call.name), what));
    double mixed = shorten(stencil_hash_word(stencil_hash_word(STENCIL_HASH_START, hash), hash >> 32) << 12);
    double order = (double)(member->transport.ranks - member->transport.rank);
    double words[LENGTH] = {status == STENCIL_OK ? 0 : order, status == STENCIL_OK, kind, -kind, mixed, -mixed};
    for (int i = 0; i < count; i++)
        words[VALUES + i] = values[i];
    member->status = judge(member, status, words, what);
    for (int i = 0; i < count; i++)
        values[i] = words[VALUES + i];
    return member->status;
}

/* After a transport has failed, no other exchange is tried. */
static stencil_status note(stencil_status status) { return stencil_member_here()->status = status; }

void stencil_member_work(stencil_member *member) {
    stencil_team_return(member);
    agree(member->call.work(&member->call), "the end", 0, NULL, 0);
    stencil_team_leave();
}

stencil_status stencil_team_agree(const stencil_team *team, stencil_status status) {
    return team ? agree(status, "a status", 0, NULL, 0) : status;
}

stencil_status stencil_team_report(const stencil_team *team, stencil_progress progress, void *user, int64_t done,
                                   int64_t total) {
    bool goes_on = true;
    if (progress && stencil_team_leads()) {
        void *member = stencil_team_leave();
        goes_on = STENCIL_CALL_BACK(progress(user, done, total)) || done == total;
        stencil_team_return(member);
    }
    return stencil_team_agree(
        team, goes_on
                  ? STENCIL_OK
                  : stencil_fail(STENCIL_CANCELLED, "cancelled after %" PRId64 " of %" PRId64 " steps", done, total));
}

stencil_status stencil_team_compare(const stencil_team *team, uint64_t hash, const char *what) {
    return team ? agree(STENCIL_OK, what, hash, NULL, 0) : STENCIL_OK;
}

stencil_status stencil_team_maximum(const stencil_team *team, double *values, int count) {
    for (int done = 0; team && done < count; done += STENCIL_TEAM_VALUES)
        STENCIL_TRY(
            agree(STENCIL_OK, "a maximum", 0, values + done, (int)stencil_min(count - done, STENCIL_TEAM_VALUES)));
    return STENCIL_OK;
}

stencil_status stencil_team_magnitude(const stencil_team *team, double *value) {
    double pair[2] = {isnan(*value) ? 0 : *value, isnan(*value) != 0};
    STENCIL_TRY(stencil_team_maximum(team, pair, 2));
    *value = pair[1] != 0 ? NAN : pair[0];
    return STENCIL_OK;
}

stencil_status stencil_team_broadcast(const stencil_team *team, void *data, int64_t bytes, int64_t root) {
    if (!team)
        return STENCIL_OK;
    const stencil_transport *transport = &stencil_member_here()->transport;
    STENCIL_TRY(agree(STENCIL_OK, "the type or the size of a result", (uint64_t)bytes, NULL, 0));
    return note(CARRY(transport, broadcast, data, (uint64_t)bytes, root));
}

stencil_status stencil_team_shift(const stencil_team *team, const void *sent, int64_t sent_bytes, int64_t to,
                                  void *received, int64_t received_bytes, int64_t from) {
    if (!team)
        return STENCIL_OK;
    const stencil_transport *transport = &stencil_member_here()->transport;
    STENCIL_TRY(agree(STENCIL_OK, "a halo", 0, NULL, 0));
    return note(CARRY(transport, shift, sent, (uint64_t)sent_bytes, to, received, (uint64_t)received_bytes, from));
}

/* Neighbours are added first, then pairs of those, and so on. MPI's own sum promises no order. */
static stencil_status sum_piece(const stencil_team *team, double *values, int64_t count, double *others) {
    const stencil_transport *transport = &stencil_member_here()->transport;
    uint64_t bytes = (uint64_t)count * sizeof *values;
    for (int64_t gap = 1; gap < team->count; gap *= 2) {
        int64_t place = team->part % (2 * gap);
        int64_t from = place == 0 && team->part + gap < team->count ? team->part + gap : -1;
        STENCIL_TRY(
            note(CARRY(transport, shift, values, bytes, place == gap ? team->part - gap : -1, others, bytes, from)));
        for (int64_t i = 0; from >= 0 && i < count; i++)
            values[i] += others[i];
    }
    return note(CARRY(transport, broadcast, values, bytes, 0));
}

stencil_status stencil_team_sum(const stencil_team *team, double *values, int64_t count) {
    if (!team)
        return STENCIL_OK;
    double *others = stencil_host_allocate(stencil_min(count, SUMMED_AT_A_TIME), sizeof *others, "a sum");
    if (!others)
        return STENCIL_NO_MEMORY;
    stencil_status status = agree(STENCIL_OK, "the size of a result", (uint64_t)count, NULL, 0);
    for (int64_t done = 0; done < count && status == STENCIL_OK; done += SUMMED_AT_A_TIME)
        status = sum_piece(team, values + done, stencil_min(count - done, SUMMED_AT_A_TIME), others);
    free(others);
    return status;
}
