/* One part's place in a call, as the files of this folder see it. */
#ifndef STENCIL_TEAM_MEMBER_H
#define STENCIL_TEAM_MEMBER_H

#include "team/team.h"

typedef struct {
    stencil_transport transport;
    int local; /* Its number in this process. */
    bool ranks;
    stencil_call call;
    stencil_status status; /* A failure that all the parts know of ends the call's exchanges. */
} stencil_member;

/* NULL outside a call. */
stencil_member *stencil_member_here(void);
/* Does the member's work on this thread, and agrees on the outcome. */
void stencil_member_work(stencil_member *member);

/* Gives each of `count` members a thread and a transport, and waits for their work. */
stencil_status stencil_threads_run(stencil_member *members, int count);

#endif
