/* The part that this thread works for. */
#include "team/member.h"

static _Thread_local stencil_member *here;

stencil_member *stencil_member_here(void) { return here; }

void *stencil_team_leave(void) {
    stencil_member *member = here;
    here = NULL;
    return member;
}

void stencil_team_return(void *member) { here = member; }

bool stencil_team_awaits(const stencil_team *team) { return team && !here; }

int64_t stencil_team_number(void) { return here->transport.rank; }

bool stencil_team_leads(void) { return !here || here->local == 0; }

void *stencil_team_own(const void *handle) {
    void *own = handle && here ? stencil_sibling(handle, here->local) : NULL;
    return own ? own : (void *)handle;
}
