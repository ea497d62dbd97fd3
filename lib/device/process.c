/* Keeps a forked process from the drivers of its parent. */
#include <unistd.h>

#include "base/error.h"
#include "device/common.h"

static atomic_int owner;

bool stencil_process_forked(void) {
    int first = atomic_load(&owner);
    return first != 0 && first != getpid();
}

stencil_status stencil_process_claim(void) {
    int nobody = 0;
    if (atomic_load(&owner) == 0)
        atomic_compare_exchange_strong(&owner, &nobody, getpid());
    if (stencil_process_forked())
        return stencil_fail(STENCIL_FORKED,
                            "OpenCL cannot be used after fork() from a process that has used it: start workers with "
                            "spawn, as in multiprocessing.get_context(\"spawn\"), or fork before the first call");
    return STENCIL_OK;
}
