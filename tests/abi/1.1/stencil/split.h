/* Grids that are cut into parts, on several devices or ranks. Include stencil.h, which has the conventions.
 *
 * A grid on a context of several devices is split over them. stencil/mpi.h splits one over ranks. Fields come out the
 * same, bit for bit. On ranks:
 *
 * Calls     Those that make, change, step, reduce, save or read a whole field, solver, formula or survey are
 *           collective: every rank makes them, in one order, with the same arguments. A failure on one rank is then the
 *           same failure on all, unless it is a NULL for a handle. Reading or writing a box, reading or draining traces
 *           and asking for info are local. So is every release, which waits for no other rank.
 * Arrays    A field's or a solver's input over the grid has the shape of the whole grid or of this rank's part. Arrays
 *           over a face, sources, receivers and a survey's models are always the whole grid's.
 * Threads   A grid and all that is on it take one thread at a time.
 */
#ifndef STENCIL_SPLIT_H
#define STENCIL_SPLIT_H

#include <stencil/field.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Where to cut. By default devices get equal slabs, and ranks get the boxes with the least surface. */
typedef struct stencil_split {
    uint64_t size;
    int64_t parts[STENCIL_MAX_AXES]; /* How many along each axis. They are numbered in C order. */
    int64_t share_count;
    const double *shares;   /* For slabs of unequal thickness: each device's or rank's, in any unit. */
    const stencil_box *box; /* In place of both: this rank's own. Each cut must run through the whole grid. */
} stencil_split;

#define STENCIL_SPLIT(...) STENCIL_OPTIONS(stencil_split, __VA_ARGS__)

/* How ranks reach each other. It is for add-on libraries, as libstencil-mpi is. Every rank makes each call at once, and
 * a failure leaves its message through stencil_set_last_error. */
typedef struct stencil_transport {
    uint64_t size;
    int64_t rank, ranks;
    int64_t node_rank; /* Its number among the ranks that see the same devices. */
    void *user;
    /* Replaces each value by the largest that any rank has there. None is NaN. */
    stencil_status (*maximum)(void *user, double *values, int64_t count);
    stencil_status (*broadcast)(void *user, void *data, uint64_t bytes, int64_t root);
    /* Sends to one rank and receives from another. Either may be -1, for none. */
    stencil_status (*shift)(void *user, const void *sent, uint64_t sent_bytes, int64_t to, void *received,
                            uint64_t received_bytes, int64_t from);
    void (*release)(void *user); /* Optional. It comes with the grid's release, or a failure to make the grid. */
} stencil_transport;

/* As stencil_grid_create. `split` and `transport` may be NULL. With a transport and no context, the ranks of a node
 * take turns at its best kind of device. */
STENCIL_API stencil_status stencil_grid_create_split(stencil_context *context, const stencil_grid_options *options,
                                                     const stencil_split *split, const stencil_transport *transport,
                                                     stencil_grid **grid);

typedef struct stencil_split_info {
    uint64_t size; /* Set by the caller. */
    int64_t rank, ranks;
    int64_t parts[STENCIL_MAX_AXES];
    /* The box that this process holds. Without ranks it is the whole grid. */
    int64_t start[STENCIL_MAX_AXES];
    int64_t shape[STENCIL_MAX_AXES];
} stencil_split_info;

STENCIL_API stencil_status stencil_grid_get_split(const stencil_grid *grid, stencil_split_info *info);

/* Collective: gives every rank the first failure among their `status`, with the message that its rank last left. A rank
 * with a failure of its own may call this in place of any collective call, which then fails on the others. */
STENCIL_API stencil_status stencil_grid_agree(const stencil_grid *grid, stencil_status status);

#ifdef __cplusplus
}
#endif

#endif
