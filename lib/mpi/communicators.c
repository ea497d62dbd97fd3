#include "mpi/communicators.h"

#include <pthread.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/host.h"

enum { FREED_AT_A_TIME = 64 };

/* A thread takes those that it is about to free out of the list. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static stencil_communicator *listed;

stencil_status stencil_communicator_check(int code, const char *what) {
    char text[MPI_MAX_ERROR_STRING] = "";
    int length = 0;
    if (code == MPI_SUCCESS)
        return STENCIL_OK;
    MPI_Error_string(code, text, &length);
    return stencil_fail(STENCIL_TRANSPORT_FAILED, "MPI could not %s: %s", what, text);
}

static void put(stencil_communicator *own) {
    pthread_mutex_lock(&lock);
    own->next = listed;
    listed = own;
    pthread_mutex_unlock(&lock);
}

static bool have_same_ranks(MPI_Comm a, MPI_Comm b) {
    int likeness = MPI_UNEQUAL;
    return MPI_Comm_compare(a, b, &likeness) == MPI_SUCCESS && likeness == MPI_CONGRUENT;
}

/* A released one on the ranks of `comm`, with this number unless that is 0. */
static stencil_communicator *take(MPI_Comm comm, int64_t number) {
    pthread_mutex_lock(&lock);
    stencil_communicator **link = &listed;
    while (*link &&
           !((*link)->released && (!number || (*link)->number == number) && have_same_ranks((*link)->comm, comm)))
        link = &(*link)->next;
    stencil_communicator *found = *link;
    if (found)
        *link = found->next;
    pthread_mutex_unlock(&lock);
    return found;
}

/* The first rank numbers `own`, and names the old ones that it has released. */
static stencil_status free_released(stencil_communicator *own) {
    static _Atomic int64_t made;
    stencil_communicator *old[FREED_AT_A_TIME] = {0};
    int64_t numbers[FREED_AT_A_TIME + 1] = {[FREED_AT_A_TIME] = ++made};
    int released[FREED_AT_A_TIME];
    int rank = 0;
    MPI_Comm_rank(own->comm, &rank);
    for (int n = 0; rank == 0 && n < FREED_AT_A_TIME && (old[n] = take(own->comm, 0)); n++)
        numbers[n] = old[n]->number;
    int code = MPI_Bcast(numbers, FREED_AT_A_TIME + 1, MPI_INT64_T, 0, own->comm);
    own->number = numbers[FREED_AT_A_TIME];
    for (int n = 0; n < FREED_AT_A_TIME; n++) {
        if (rank != 0 && numbers[n])
            old[n] = take(own->comm, numbers[n]);
        released[n] = old[n] != NULL;
    }
    if (code == MPI_SUCCESS)
        code = MPI_Allreduce(MPI_IN_PLACE, released, FREED_AT_A_TIME, MPI_INT, MPI_MIN, own->comm);
    for (int n = 0; n < FREED_AT_A_TIME; n++)
        if (old[n] && code == MPI_SUCCESS && released[n]) {
            MPI_Comm_free(&old[n]->comm);
            free(old[n]);
        } else if (old[n]) {
            put(old[n]);
        }
    return stencil_communicator_check(code, "free the communicators of earlier grids");
}

stencil_status stencil_communicator_create(MPI_Comm comm, stencil_communicator **own) {
    stencil_communicator *created = stencil_host_allocate(1, sizeof *created, "a communicator");
    if (!created)
        return STENCIL_NO_MEMORY;
    stencil_status status =
        stencil_communicator_check(MPI_Comm_dup(comm, &created->comm), "duplicate the communicator");
    if (status != STENCIL_OK) {
        free(created);
        return status;
    }
    status = stencil_communicator_check(MPI_Comm_set_errhandler(created->comm, MPI_ERRORS_RETURN), "return its errors");
    if (status == STENCIL_OK)
        status = free_released(created);
    put(created);
    if (status == STENCIL_OK)
        *own = created;
    return status;
}

void stencil_communicator_release(void *own) { ((stencil_communicator *)own)->released = true; }
