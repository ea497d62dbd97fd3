/* The parts of a split grid all run the same code: ranks as processes, and a process's devices as threads.
 *
 * Every exchange starts by agreeing on a status, and so does the end of a call. A part that fails just returns: its
 * last agreement meets whichever one the others come to next, and they return that failure too. So nobody is left
 * waiting.
 *
 * Each function takes a NULL team for a grid in one part, and then has nothing to do. */
#ifndef STENCIL_TEAM_TEAM_H
#define STENCIL_TEAM_TEAM_H

#include <stdbool.h>
#include <stencil/stencil.h>

#include "base/siblings.h"

typedef struct {
    int64_t part, count;
    bool ranks; /* Otherwise all the parts are in this process. */
    stencil_transport transport;
} stencil_team;

/* A public call's arguments, for each part to make the same call on its own handle. */
typedef struct stencil_call {
    const char *name;
    stencil_status (*work)(struct stencil_call *call);
    void *handle;
    const void *options;
    int64_t number;
    void *more;
    void *made; /* What a constructor's part has made. */
} stencil_call;

/* Whether a call comes from outside, and so must go through stencil_team_run. */
bool stencil_team_awaits(const stencil_team *team);
/* Each part gets a copy of `call`, with its own handle. The first part runs on the caller's thread. */
stencil_status stencil_team_run(const stencil_team *team, stencil_call call);
/* The same for a constructor. It links what the parts made into `made`, a pointer to a handle, or releases it all. */
stencil_status stencil_team_make(const stencil_team *team, stencil_call call, void (*release)(void *), void *made);

/* This thread's own sibling of a handle. */
void *stencil_team_own(const void *handle);
/* The number of this thread's part. */
int64_t stencil_team_number(void);
/* Whether this thread is the one to write what the caller gets back. */
bool stencil_team_leads(void);
/* Runs a caller's callback, or work on other grids, as if outside the team. Give the second what the first returned. */
void *stencil_team_leave(void);
void stencil_team_return(void *member);

/* ---- Exchanges, for every part to make at once ---- */

enum { STENCIL_TEAM_VALUES = 4 };

/* Gives the first part's failure to all. */
stencil_status stencil_team_agree(const stencil_team *team, stencil_status status);
/* Refuses parts that differ in `hash`. `what` completes "the ranks differ in". */
stencil_status stencil_team_compare(const stencil_team *team, uint64_t hash, const char *what);
/* Replaces each value by the parts' largest. */
stencil_status stencil_team_maximum(const stencil_team *team, double *values, int count);
/* The same for one value, such as a magnitude, that may be NaN. That counts as the largest. */
stencil_status stencil_team_magnitude(const stencil_team *team, double *value);
/* Replaces each value by the parts' sum, added in a fixed order. */
stencil_status stencil_team_sum(const stencil_team *team, double *values, int64_t count);
stencil_status stencil_team_broadcast(const stencil_team *team, void *data, int64_t bytes, int64_t root);
/* Has the leading thread tell a caller's `progress`, which may be NULL, how far a call is. Fails if that cancels before
 * the end. */
stencil_status stencil_team_report(const stencil_team *team, stencil_progress progress, void *user, int64_t done,
                                   int64_t total);
/* As in stencil_transport. */
stencil_status stencil_team_shift(const stencil_team *team, const void *sent, int64_t sent_bytes, int64_t to,
                                  void *received, int64_t received_bytes, int64_t from);

#endif
