/* Buffers that are filled only when something uses them. */
#include "device/common.h"

void stencil_memory_owe(stencil_memory *memory, stencil_debt *debt) {
    memory->debt = debt;
    if (debt)
        debt->due = true;
}

/* One lock serves all debts, since paying only enqueues. The thread that pays uses those same buffers. */
stencil_status stencil_memory_claim(const stencil_memory *memory) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static _Thread_local bool paying;
    if (!memory || !memory->debt || paying)
        return STENCIL_OK;
    STENCIL_TRY(stencil_process_claim());
    pthread_mutex_lock(&lock);
    paying = true;
    stencil_debt *debt = memory->debt;
    stencil_status status = debt && debt->due ? debt->pay(debt->debtor) : STENCIL_OK;
    if (debt && status == STENCIL_OK) {
        debt->due = false;
        ((stencil_memory *)memory)->debt = NULL;
    }
    paying = false;
    pthread_mutex_unlock(&lock);
    return status;
}
