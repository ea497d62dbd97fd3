/* A model's arrays under a plan: where they lie, which memory holds which time level, and the cells around each. */
#ifndef STENCIL_ARRAYS_ARRAYS_H
#define STENCIL_ARRAYS_ARRAYS_H

#include "arrays/plan.h"
#include "field/ghosts.h"
#include "field/packer.h"

/* An array's buffers or images. With two, the next level overwrites the previous one, and with three it goes to a
 * spare.
 */
enum { STENCIL_NOW, STENCIL_PREVIOUS, STENCIL_SPARE, STENCIL_LEVELS };

typedef struct {
    stencil_layout layout;
    /* A field owns its current level. The first entry is then NULL, or else the field's place in a read-write array. */
    stencil_memory *levels[STENCIL_LEVELS];
    int exponents[2]; /* Of the first two levels, in float16. */
    /* Fields only: */
    bool walled;                            /* False when its walls and all its ghost cells must be made anew. */
    uint64_t values_version, faces_version; /* As this solver last saw them. */
} stencil_array_state;

/* On a split grid. */
typedef struct {
    int64_t fresh_steps; /* That they will last. */
    bool due;            /* Whether the schedule is to exchange them during its next launch. */
    bool lost;           /* Whether a field has lost them to another solver. */
    stencil_packer parcels;
} stencil_halos;

typedef struct {
    const stencil_model *model;
    const stencil_plan *plan;
    stencil_array_state of[STENCIL_MAX_ARRAYS];
    stencil_wall_tables walls; /* One for each field. */
    stencil_ghosts ghosts;
    bool rows_wrapped; /* Whether the last pass left the margins of a periodic last axis filled. */
    stencil_halos halos;
} stencil_arrays;

/* ---- arrays.c ---- */

/* Lays out every array, and refuses them all before any is allocated. */
stencil_status stencil_arrays_check_budget(stencil_arrays *arrays);
/* All the levels that are missing, but for those of coefficients. */
stencil_status stencil_arrays_allocate(stencil_arrays *arrays);
void stencil_arrays_release(stencil_arrays *arrays);
stencil_status stencil_arrays_lay_out(const stencil_arrays *arrays, int array, unsigned axes, stencil_layout *layout);
/* The plan's cuts, over the whole domain. */
stencil_cuts stencil_arrays_cut(const stencil_arrays *arrays);
void stencil_arrays_locate(const stencil_arrays *arrays, stencil_geometry *geometry);
/* Moves each field into this storage and layout, unless it is there. The first gives it just its halos. */
stencil_status stencil_arrays_widen_fields(stencil_arrays *arrays);
stencil_status stencil_arrays_house_fields(stencil_arrays *arrays);
/* Where a box of the domain, which lies in one piece of the array's region, is in its store. */
stencil_cells stencil_arrays_stored_box(const stencil_arrays *arrays, int array, stencil_cells box);

/* ---- levels.c ---- */

/* Its memory is NULL if the array has no such level. */
stencil_store stencil_arrays_level(const stencil_arrays *arrays, int array, int level);
/* One of a level's components or slots. Only the first of a streaming array's is sure to be in the level's memory. */
stencil_store stencil_arrays_component(const stencil_arrays *arrays, int array, int level, int64_t part);
/* Lends the host an array's cells that the field covers, which its region holds. `part` counts components, then slots.
 */
stencil_status stencil_arrays_open(const stencil_arrays *arrays, int array, int64_t part, stencil_window *window);
/* Gives a history other memory, with at least as many slots. Several solvers may share it. */
void stencil_arrays_lend(stencil_arrays *arrays, int array, stencil_memory *memory);
/* Makes what `stage` has written the current level, or after the start stage the previous one. */
void stencil_arrays_rotate(stencil_arrays *arrays, int stage);

/* ---- margins.c: these only enqueue ---- */

stencil_walled stencil_arrays_walled(const stencil_model *model, int array);
/* The ghost cells of one of a field's levels, as stencil_ghosts_refresh does. */
stencil_status stencil_arrays_refresh(stencil_arrays *arrays, int array, int level, bool constants, int64_t steps_on);
/* The walls and ghost cells of the fields that others have changed, or of all if halos have been `exchanged`. */
stencil_status stencil_arrays_refresh_fields(stencil_arrays *arrays, bool exchanged);
/* One level's margins along `axes`, which have a bit each. */
stencil_status stencil_arrays_wrap_level(stencil_arrays *arrays, int array, int level, unsigned axes);
/* The periodic margins that the stages from `first` to `end` read, by their numbers. */
stencil_status stencil_arrays_wrap(stencil_arrays *arrays, int first, int end);

/* ---- halos.c ---- */

/* Gives a model's fields their halos, before it is described. `spread` says of each whether it is read at neighbours,
 * or is NULL if all are. `reach` is what stencil_reach's `step` will be. */
stencil_status stencil_fields_surround(stencil_field *const *fields, int count, const bool *spread, const int reach[3],
                                       const stencil_tiling *tiling);
/* The steps that one exchange is good for. */
int64_t stencil_halos_steps(const stencil_model *model);

/* What goes to one neighbour, or comes from it. */
typedef struct {
    int axis, side;
    bool inputs;           /* Whether the fields that are only read go too. */
    bool received;         /* Otherwise it is sent. */
    int64_t offset, bytes; /* In the room on the device. */
} stencil_parcel;

/* The two halves of an exchange along one axis. Between them, work that reads no halo may be enqueued. */
stencil_status stencil_halos_pack(stencil_arrays *arrays, int axis, bool inputs, stencil_parcel parcels[4]);
stencil_status stencil_halos_deliver(const stencil_arrays *arrays, int axis, stencil_parcel parcels[4]);
/* All of it, along every axis. Ghost cells are then stale. */
stencil_status stencil_halos_exchange(stencil_arrays *arrays, bool inputs);
/* After an exchange of the fields that the steps change. */
stencil_status stencil_halos_refresh_ghosts(stencil_arrays *arrays);
/* Makes sure that the halos will last `steps`, which are about to be taken. */
stencil_status stencil_halos_spend(stencil_arrays *arrays, int64_t steps);

#endif
