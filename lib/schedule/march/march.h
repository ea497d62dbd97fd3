/* What the march's files share. kernels/schedule/march.cl has the method. */
#ifndef STENCIL_SCHEDULE_MARCH_MARCH_H
#define STENCIL_SCHEDULE_MARCH_MARCH_H

#include "schedule/scheduler.h"

/* The plan's own numbers. The last says which of the two walks there are, a bit for each. */
enum { MARCH_LANES, MARCH_ROWS, MARCH_LOCAL_BYTES, MARCH_WALKS };

enum { MARCH_FIRST_PLANE = STENCIL_FREE_SCALAR, MARCH_END_PLANE };

/* The kinds of kernel. */
typedef enum { MARCH_INSIDE, MARCH_EDGES, MARCH_COLUMN, MARCH_REGION } stencil_march_kind;

/* ---- plan.c ---- */

/* The plan has a tile for each work-group. Its block is the planes that a group walks, and then the patch's cells. */
stencil_status stencil_march_plan(const stencil_problem *problem, stencil_plan *plan);

/* ---- walk.c ---- */

/* An array on the chip, as kernels/schedule/march_array.cl describes. */
typedef struct {
    int array;
    bool past; /* Whether it is the previous level. */
    int low, high, shown_low, shown_high;
    int ring;      /* 0 if it is not shown. */
    int rim[2][2]; /* The rows up and down, and the strips left and right. */
    int queue_at, ring_at;
} stencil_held;

enum { STENCIL_MOST_HELD = 64 };

/* What a walk keeps where. */
typedef struct {
    stencil_held held[STENCIL_MOST_HELD];
    int count;
    int queued, shown; /* Its reals in registers, and its strips in local memory. */
    int lead;
    int registers;                     /* An estimate of those that its arrays take. */
    bool lacks_registers, lacks_local; /* Whether that has left an array in memory. */
} stencil_walk;

/* The update that a stage walks, which is its first if that is for every cell and step, or else NULL. */
const stencil_update *stencil_walked_update(const stencil_model *model, const stencil_plan *plan, int stage);
/* Whether an array has rows of reals, which can be moved as strips. */
bool stencil_has_strips(const stencil_array_spec *spec);
/* Whether all of an update's outputs have. */
bool stencil_saves_strips(const stencil_model *model, const stencil_update *update);
/* Holds what the plan's registers and local memory allow. */
void stencil_walk_fit(const stencil_model *model, const stencil_plan *plan, const stencil_update *update,
                      const stencil_body *body, stencil_walk *walk);

/* ---- kernels.c ---- */

typedef struct {
    stencil_phrase name;
    stencil_march_kind kind;
    int stage;
    int first, end; /* A region's kernel runs the stage's updates among these. */
} stencil_march_kernel;

/* Moves on to the next kernel in the order of their launches, and says whether there is one. Start from zeros. */
bool stencil_march_next(const stencil_model *model, const stencil_plan *plan, stencil_march_kernel *kernel);

/* Whether a step is one update, and nothing else but its sources. */
bool stencil_march_is_alone(const stencil_model *model);

/* ---- print.c ---- */

void stencil_march_print_head(const stencil_page *page);
void stencil_march_print_readers(const stencil_page *page, const stencil_update *update, const stencil_body *body,
                                 stencil_readers *readers);
void stencil_march_print_walk(const stencil_page *page, const stencil_update *update);
void stencil_march_print_kernels(const stencil_page *page);

#endif
