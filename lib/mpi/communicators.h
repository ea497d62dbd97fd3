/* The duplicates of callers' communicators that grids work on.
 *
 * Freeing one is collective, but ranks may release a grid at different times, as a garbage collector does. So a release
 * only marks it. The next grid on the same ranks frees those that all have marked, and MPI_Finalize ends the rest. */
#ifndef STENCIL_MPI_COMMUNICATORS_H
#define STENCIL_MPI_COMMUNICATORS_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stencil/mpi.h>

typedef struct stencil_communicator {
    MPI_Comm comm;
    int64_t number; /* The one that its first rank gave it. */
    atomic_bool released;
    struct stencil_communicator *next;
} stencil_communicator;

/* Turns MPI's code into a status. `what` completes "MPI could not". */
stencil_status stencil_communicator_check(int code, const char *what);

/* Collective over `comm`. Errors on the duplicate are returned. */
stencil_status stencil_communicator_create(MPI_Comm comm, stencil_communicator **own);
/* It makes no call of MPI, so any thread may do it at any time. */
void stencil_communicator_release(void *own);

#endif
