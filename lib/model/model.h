/* What a model hands the engine: arrays, regions and stages of updates. Schedules see nothing else. */
#ifndef STENCIL_ENGINE_MODEL_H
#define STENCIL_ENGINE_MODEL_H

#include "field/field.h"
#include "lang/code.h"

enum { STENCIL_MAX_UPDATES = 72, STENCIL_MAX_BINDINGS = 48, STENCIL_MAX_SERIES = 5, STENCIL_MAX_NUMBERS = 96 };

typedef enum {
    STENCIL_COEFFICIENT,     /* Only read. Unless it is a field, it continues the edge or wraps beyond the grid. */
    STENCIL_DOUBLE_BUFFERED, /* Read at neighbours. A stage that writes it must write all of its region. */
    STENCIL_IN_PLACE,        /* Read at the centre only. */
    STENCIL_HISTORY          /* In place, in the slot that the first series names. A reset leaves it alone. */
} stencil_role;

/* The axes along which a coefficient varies, one bit each. With none it is a number. */
enum { STENCIL_ALL_AXES = 7 };

typedef struct {
    stencil_role role;
    stencil_field *field; /* Optional: the current level and the boundary of a double-buffered array or a coefficient.
                           * Other arrays that are written start at zero, and read zero beyond their region. */
    const char *name;     /* For the caller. */
    bool central;         /* Whether a field or a coefficient is read at the centre only. */
    int owner;            /* The field that it is or belongs to. In float16 they share a scale. */
    int components;       /* 0 for a scalar. Otherwise accessors take the component first, and `_next` is an array. */
    int64_t slots;        /* Of a history. */
    bool accumulator;     /* Whether it only gathers results, so that a saved state leaves it out. */
    /* Whether one stage writes it, from other arrays, for the next to read. It is then no part of the run's state, and
     * callers do not see it. Its field is a scratch copy of its owner's, whose boundary it follows. */
    bool transient;
    int region;          /* Where it takes memory. Fields are on region 0, and so is any coefficient but a profile. */
    bool remembered;     /* Whether updates read the previous level of this double-buffered scalar. */
    stencil_dtype dtype; /* Default: its field's, or the type that the fields compute in. */
    /* Coefficients only: */
    unsigned axes;
    bool absent; /* Its names are then undefined, which updates test with #ifdef. */
} stencil_array_spec;

/* A box of the domain, less a gap along one axis. It must span every periodic axis. Region 0 is the whole domain. */
typedef struct {
    stencil_cells box;
    int axis;
    int64_t gap_begin, gap_end;
    bool central; /* Whether all its arrays are read at the centre only, which saves their margins. */
    /* Unless both are 0, its arrays stay zero but for so many cells at each end of `axis`, in the whole grid's domain.
     */
    int64_t live[2];
} stencil_region;

/* Gives an update the accessor `name(di, dj, dk)`, the constant `name_varies`, and `name_stored(value)`, which rounds
 * as storing would. A remembered array also has `name_prev`, and an output has `name_next`. That starts as name(0, 0,
 * 0), or as the stage's earlier updates left it. */
typedef struct {
    const char *name;
    int array;
    bool output;
} stencil_binding;

enum {
    /* Runs once before the first step. What it writes becomes the previous time level. */
    STENCIL_STAGE_START = -1,
    /* Runs on each cell that sources touch, with `amount`. Its first binding is their field or an array that belongs to
     * it, and it follows the last stage that writes that. */
    STENCIL_STAGE_SOURCES = -2,
    /* Runs before the start, and before the next step when the caller has written a time level. It writes only arrays
     * that are in place or transient. */
    STENCIL_STAGE_RESUME = -3
};

/* What one cell becomes. The updates of a stage run in order, and all read what the stages before it left. */
typedef struct {
    const stencil_file *file;
    int stage;
    int region; /* Its arrays are on this region, or on region 0. */
    int axis;   /* The text sees this as `axis`. */
    int number; /* The text sees this one of the model's numbers as `own_number`. */
    bool user;  /* Whether the text is the user's own, which sees neither of those, nor `amount`. */
    stencil_binding bindings[STENCIL_MAX_BINDINGS];
    /* Not zero: it runs only in steps at which the series of this number is not zero. It must then write in place. */
    int gate;
    /* Not zero: a coefficient of bytes that is zero in the cells that need no special care. The text must give those
     * the same result whether or not `stencil_guarded` holds, which lets whole vectors of them skip what it guards. */
    int guard;
    int variant; /* The text sees this as STENCIL_VARIANT. */
} stencil_update;

struct stencil_sources;
struct stencil_settling;

/* What a caller may leave to a default, which then follows a checkpoint. */
typedef struct {
    double dt;
    stencil_interpolation interpolation;
    int time_order;       /* A wave's. */
    int64_t layers[3][2]; /* The cells of each side's absorbing layer. */
    bool broadband;       /* Whether the layers' frequency shift suits the grid's size, as it does by default. */
} stencil_settings;

typedef struct {
    const char *name;
    stencil_code *code; /* Optional: the user's own. Each solver holds a reference. */
    int order;          /* Of the differences. */
    int time_order;     /* A wave's. */
    bool broadband;     /* As in stencil_settings. */
    int radius;         /* It bounds every read in every stage, and is at least 1. */
    bool star;          /* Whether every read is along one axis, which lets a march take several steps at once. */
    /* Not zero: array 0 streams. These have a bit for each of its components that moves a cell towards the low or the
     * high side of an axis. Component 0 rests, and each odd one moves to a higher address and is followed by its
     * opposite. The one update reads each from the cell that it leaves, and so has no loads to share. It may also read
     * its own cell's component that goes to an idle cell or beyond a wall. An idle cell has a guard of 2 or more, and
     * sends each component back as it came. */
    unsigned towards[3][2];
    const stencil_file *head; /* Optional: what the updates' text needs before it. */
    int stage_count, array_count, region_count, update_count;
    stencil_array_spec arrays[STENCIL_MAX_ARRAYS]; /* Array 0 is a written field. All fields have its domain. */
    stencil_region regions[STENCIL_MAX_REGIONS];
    stencil_update updates[STENCIL_MAX_UPDATES];
    const char *series[STENCIL_MAX_SERIES]; /* Names for numbers that change with the step. They start as 1. */
    int number_count;        /* Numbers that the caller can change. Updates read them through STENCIL_NUMBER. */
    int state_numbers;       /* How many of the last ones belong to the run, and so to a checkpoint. */
    int state_numbers_since; /* The first version of its format that has them, unless all do. */
    int64_t halo[3][2], layers[3][2]; /* The cells of all its fields' halos and absorbing layers. */
    /* A bit for each field that kernels add sources to, and for each that they record. */
    uint64_t sourced, recorded;
    double source_scale; /* A source's amount is its wavelet over the cell's volume, times this. */
    stencil_interpolation interpolation;
    bool interpolation_default,
        time_order_default; /* Whether the caller left it out, so that it follows a checkpoint. */
    /* For the scale of float16, each a coefficient or 0: a step adds up to `gain` times the sources' amounts, and
     * `gain` times `forcing` times the first series. */
    int gain, forcing;
    /* Not zero: the values of array 0 stay below this. That fixes the scale of float16, and a run that passes it has
     * diverged. `remedy` then says what to try. */
    double limit;
    const char *remedy;
    /* If array 0 has components, callers see these fields in its place. Each is made when it is first asked for, and
     * `derive` enqueues the filling of those that are there. It may read a radius beyond the part's own cells. */
    const char *const *derived;
    int derived_count;
    stencil_status (*derive)(stencil_solver *solver);
    /* Both optional, for a run to the steady state: what engine/settling.h describes, and a copy of the solver as it
     * stands, in float64 and without sources. The first is called on each part, and the second from outside them. */
    stencil_status (*settling)(const stencil_solver *solver, struct stencil_settling *settling);
    stencil_status (*make_twin)(const stencil_solver *solver, stencil_solver **twin);
    /* The names that stencil_solver_set takes, and what applies them. `values` has an entry, or NULL, for each name. */
    const char *const *inputs;
    int input_count;
    stencil_status (*set)(stencil_solver *solver, const stencil_array *const *values);
    unsigned followed; /* A bit for each of those inputs that is set again when a field that gave it is written. */
    /* Optional: these refuse a group of sources before it is added, and steps before they are taken. */
    stencil_status (*check_sources)(stencil_solver *solver, const struct stencil_sources *sources);
    stencil_status (*check_steps)(stencil_solver *solver, int64_t steps);
    /* Optional: takes the values of array 0's sides, at first and before a step for which they have changed. */
    stencil_status (*take_sides)(stencil_solver *solver);
    void (*reset)(stencil_solver *solver); /* Optional. */
    /* Optional: fails if the run has left the range in which the method works. It is called on every part, with the
     * queue finished, as often as keeps one more pass over the arrays to a small share of the time. */
    stencil_status (*check)(stencil_solver *solver);
    /* Optional: lines for a checkpoint's set-up, in place of the fields' sides, as that version of its format has them.
     * They must not depend on dt. */
    void (*add_set_up)(const stencil_solver *solver, stencil_text *text, int version);
    /* Set when dt was left to its default: gives the solver a checkpoint's, or fails and changes nothing. The file's
     * values come after it. */
    stencil_status (*retime)(stencil_solver *solver, double dt);
    /* Optional: makes the same solver with other layers or another order in time, on a zeroed field of its own. */
    stencil_status (*reshape)(const stencil_solver *solver, const stencil_settings *settings, stencil_solver **other);
    /* Optional: derives what follows from a file's values once they are in, and completes those of an older format. */
    stencil_status (*migrate)(stencil_solver *solver, int version);
} stencil_model;

/* These return the new entry's index. */
int stencil_model_add_array(stencil_model *model, stencil_array_spec array);
/* The region is given in the domain that the fields would have on one device, and is cut down to this part's. */
int stencil_model_add_region(stencil_model *model, stencil_region region);
int stencil_model_add_update(stencil_model *model, stencil_update update);

/* Starts a model on `field`, with array 0 and region 0. */
void stencil_model_begin(stencil_model *model, const char *name, stencil_field *field, int order);

/* Finds one of the model's fields. NULL will do if it has no other. `what` completes "name the field for". */
stencil_status stencil_model_find_field(const stencil_model *model, const stencil_field *field, const char *what,
                                        int *array);
/* Lets sources add their amounts to a field that some stage writes. */
void stencil_model_add_sourced(stencil_model *model, int array);

static inline bool stencil_array_is_written_field(const stencil_array_spec *array) {
    return array->field && array->role != STENCIL_COEFFICIENT;
}

static inline bool stencil_array_is_callers(const stencil_array_spec *array) {
    return array->field && !array->transient;
}

static inline bool stencil_model_streams(const stencil_model *model) { return model->towards[2][1] != 0; }

/* A bit for each axis on which any field is periodic. */
unsigned stencil_model_periodic_axes(const stencil_model *model);
/* Whether another field has walls there that matter. No halo can then be computed, since it would lie on their ghosts.
 */
bool stencil_model_mixes_boundaries(const stencil_model *model);
/* A bit for each axis along which an array's margins repeat its cells. */
unsigned stencil_model_wrapped_axes(const stencil_model *model, int array);

int stencil_model_fields_before(const stencil_model *model, int array);
bool stencil_model_writes(const stencil_model *model, int stage, int array);
/* A bit for each stage of a step that writes the array. */
unsigned stencil_model_writers(const stencil_model *model, int array);
int stencil_model_last_writer(const stencil_model *model, int array);
/* A bit for each stage that sources follow. */
unsigned stencil_model_source_stages(const stencil_model *model);
bool stencil_model_has_stage(const stencil_model *model, int stage);
/* How many of an array's time levels the steps change and later ones read. */
int stencil_model_live_levels(const stencil_model *model, int array);
/* One of the two boxes that hold an array's values, in the whole grid's domain or in this part's. Either may be empty.
 */
stencil_cells stencil_model_whole_box(const stencil_model *model, int array, int piece);
stencil_cells stencil_model_live_box(const stencil_model *model, int array, int piece);
/* An array's components times its slots. They follow each other in one buffer. */
int64_t stencil_model_parts(const stencil_model *model, int array);
/* The bytes of one of an array's cells, with all its parts. */
int64_t stencil_model_cell_bytes(const stencil_model *model, int array);
/* Roughly what a stage costs for each cell, counted in reads of a neighbour. */
int64_t stencil_model_reads(const stencil_model *model);
int stencil_model_series_count(const stencil_model *model);

/* Refuses an order of differences that is neither 0, for the default, nor one that kernels have. */
stencil_status stencil_order_check(int64_t order);
/* The centred Taylor weight of the cell at `k`, for the first or second derivative. */
double stencil_taylor_weight(int derivative, int radius, int k);

#endif
