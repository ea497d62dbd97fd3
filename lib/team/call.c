/* Makes one call on every part. */
#include <string.h>

#include "base/error.h"
#include "team/member.h"

/* `members` has room for the process's parts. */
static stencil_status run(const stencil_team *team, const stencil_call *call, stencil_member *members) {
    if (!team) {
        members->call = *call;
        return call->work(&members->call);
    }
    int count = team->ranks ? 1 : (int)team->count;
    for (int local = 0; local < count; local++) {
        members[local] = (stencil_member){team->transport, local, team->ranks, *call, STENCIL_OK};
        members[local].call.handle = stencil_sibling(call->handle, local);
    }
    if (team->ranks)
        stencil_member_work(members);
    else
        STENCIL_TRY(stencil_threads_run(members, count));
    return members->status;
}

stencil_status stencil_team_run(const stencil_team *team, stencil_call call) {
    stencil_member members[STENCIL_MAX_DEVICES];
    return run(team, &call, members);
}

stencil_status stencil_team_make(const stencil_team *team, stencil_call call, void (*release)(void *), void *made) {
    stencil_member members[STENCIL_MAX_DEVICES];
    stencil_status status = run(team, &call, members);
    stencil_siblings *first = members->call.made;
    for (int local = 0; local < (!team || team->ranks ? 1 : team->count); local++)
        if (status != STENCIL_OK)
            release(members[local].call.made);
        else if (local)
            first->of[local] = members[local].call.made;
    if (status == STENCIL_OK)
        memcpy(made, &members->call.made, sizeof members->call.made);
    return status;
}
