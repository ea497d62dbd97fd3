/* Grids that are split over MPI ranks. This is the library libstencil-mpi. stencil/split.h has the rules. */
#ifndef STENCIL_MPI_H
#define STENCIL_MPI_H

#include <mpi.h>
#include <stencil/stencil.h>

#ifdef __cplusplus
extern "C" {
#endif

/* As stencil_grid_create, and collective over `comm`, which it duplicates. The caller initialises and finalises MPI.
 * Below MPI_THREAD_SERIALIZED, a collective call from another thread than MPI's main one is refused.
 * `context` and `split` may be NULL. Without a context, the ranks of a node take turns at its best kind of device. */
STENCIL_API stencil_status stencil_mpi_grid_create(MPI_Comm comm, stencil_context *context,
                                                   const stencil_grid_options *options, const stencil_split *split,
                                                   stencil_grid **grid);

/* The same for Fortran's integer handle, which is `comm%MPI_VAL` in mpi_f08. */
STENCIL_API stencil_status stencil_mpi_grid_create_fortran(int64_t comm, stencil_context *context,
                                                           const stencil_grid_options *options,
                                                           const stencil_split *split, stencil_grid **grid);

#ifdef __cplusplus
}
#endif

#endif
