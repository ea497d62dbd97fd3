/* What an equation hands the engine: arrays, regions and stages of updates. Schedules see nothing else. */
#ifndef STENCIL_MODEL_MODEL_H
#define STENCIL_MODEL_MODEL_H

#include "base/set.h"
#include "field/field.h"
#include "lang/code.h"
#include "model/hooks.h"
#include "model/series.h"

enum {
    STENCIL_MAX_RECALLED = 32, /* Fields whose past a user's code reads. Each can take two more arrays and updates. */
    STENCIL_MAX_RECORDERS = 8,
    STENCIL_MAX_FREQUENCIES = 32,
    STENCIL_MAX_UPDATES = STENCIL_MAX_STAGES + 2 * STENCIL_MAX_RECALLED + STENCIL_MAX_FIELDS + STENCIL_MAX_RECORDERS,
    STENCIL_MAX_BINDINGS = 16,
    STENCIL_MAX_OFFERED = 6,
    STENCIL_MAX_SERIES = 5,
    STENCIL_MAX_NUMBERS = STENCIL_NUMBER_PARAMETERS + STENCIL_MAX_PARAMETERS + STENCIL_MAX_RECALLED
};

/* A user's stencil has the most arrays: its operands, two for each past, a coord and an index for each axis, and
 * the recorders'. */
_Static_assert(STENCIL_MAX_FIELDS + 2 * STENCIL_MAX_RECALLED + 6 + STENCIL_MAX_RECORDERS <= STENCIL_MAX_ARRAYS,
               "the geometry has too few places");

typedef enum {
    STENCIL_COEFFICIENT, /* Only read. Unless it is a field, it continues the edge or wraps beyond the grid. */
    STENCIL_VARIABLE,    /* Unless it is in place, a stage that writes it must write all of its region. */
    STENCIL_HISTORY      /* In place, in the slot that the first series names. A reset leaves it alone. */
} stencil_role;

/* The axes along which a coefficient varies, one bit each. With none it is a number. */
enum { STENCIL_ALL_AXES = 7 };

/* What the updates do with an array. The sets hold stages, by stencil_stage_number. */
typedef struct {
    stencil_set users, writers, spreaders; /* The last are those that read it at neighbours. */
    int reach[3][2];                       /* Towards the low and the high side of each axis. */
    bool central;                          /* Whether it is read at the centre only. */
    bool remembered;                       /* Whether its previous level is read. */
    bool in_place;                         /* Whether no stage needs a value that the same stage overwrites. */
} stencil_usage;

typedef struct {
    stencil_role role;
    stencil_field *field;      /* Optional: the current level and the boundary of a variable or a coefficient. Other
                                * variables start at zero, and read zero beyond their region. */
    const char *name;          /* For the caller. */
    int owner;                 /* The field that it is or belongs to. In float16 they share a scale. */
    const stencil_field *like; /* Optional, in an adjoint: the field through whose sides its points are spread. */
    bool derivative;           /* Whether it holds a field's change, so that its sides add nothing. */
    int components;            /* 0 for a scalar. Otherwise reads take the component first, and `_next` is an array. */
    int64_t slots;             /* Of a history. */
    bool accumulator;          /* Whether it only gathers results, so that a saved state leaves it out. */
    bool scarce;               /* Whether only scarce cells use it. As a variable it stays zero in the others. */
    bool shallow;              /* Whether the updates make no use of any but its first ghost cells. */
    /* Whether one stage writes it, from other arrays, for the next to read. It is then no part of the run's state, and
     * callers do not see it. Any field of it is a scratch copy of its owner's, whose boundary it follows. */
    bool transient;
    bool constant;          /* Whether it is a variable only for the sake of its storage or its past. */
    bool sourced, recorded; /* Whether kernels add sources to this field, and record it. */
    bool held;              /* Whether they also hold some of its cells to given values. */
    /* Whether the first stage writes it, and it lives half a step behind the fields that the second writes. */
    bool halfway;
    unsigned driven;     /* A bit for the low and the high side of each axis that follows a series. */
    bool recording;      /* Whether it is an accumulator for one of the caller's recorders. */
    bool unsaved;        /* While a checkpoint is loaded: whether that lacks it, so that it is to be zero. */
    int past;            /* Not zero: the array in which the user's code finds its previous level. */
    int region;          /* Where it takes memory. Fields are on region 0, and so is any coefficient but a profile. */
    stencil_dtype dtype; /* Default: its field's, or the type that the model computes in. */
    /* Coefficients only: */
    stencil_field *continued; /* Optional, of a coefficient with no field: the caller's that it is a copy of. */
    unsigned axes;
    bool absent; /* Its names are then undefined, which updates test with #ifdef. */

    stencil_usage usage; /* Derived. */
} stencil_array_spec;

/* A box of the domain, less a gap along one axis. Unless it is a recorder's, it must span every periodic axis. Region 0
 * is the whole domain. */
typedef struct {
    stencil_cells box;
    int axis;
    int64_t gap_begin, gap_end;
    /* Unless both are 0, its arrays stay zero but for so many cells at each end of `axis`, in the whole grid's domain.
     */
    int64_t live[2];
} stencil_region;

/* Gives an update's text an array by a name. kernels/update/library.cl says what comes with that. */
typedef struct {
    const char *name;
    int array;
} stencil_binding;

enum {
    /* Runs once before the first step. What it writes becomes the previous time level. */
    STENCIL_STAGE_START = -1,
    /* Runs on each cell that sources touch, with `amount`. Its first binding is their field or an array that belongs to
     * it, and it follows the last stage that writes that. */
    STENCIL_STAGE_SOURCES = -2,
    /* Runs before the start, and before the next step when the caller has written a time level. It writes only arrays
     * that are in place. */
    STENCIL_STAGE_RESUME = -3,
    /* Runs on each cell that receivers touch, before a step. It writes nothing, and notes the model's `readings`. */
    STENCIL_STAGE_RECEIVERS = -4
};

/* What one cell becomes. The updates of a stage run in order, and all read what the stages before it left. */
typedef struct stencil_update {
    const stencil_file *file; /* NULL for the stage of the user's code, or on a region what a layer adds to that. */
    int stage;
    int region; /* Its arrays are on this region, or on region 0. */
    int axis;   /* The text sees this as `axis`. */
    int number; /* The text sees this as STENCIL_NUMBER, and that one of the model's numbers as `own_number`. */
    stencil_binding bindings[STENCIL_MAX_BINDINGS];
    const stencil_file *head; /* Optional: what its text needs before it, after the model's head. */
    /* Not zero: it runs only in steps at which the series of this number is not zero. It must then write in place. */
    int gate;
    /* Not zero: a coefficient of bytes that is zero in the cells that need no special care. The text must give those
     * the same result whether or not `guarded` holds, which lets whole vectors of them skip what it guards. */
    int guard;
    /* A cell is rare if its neighbour beyond one of these sides, a bit each, has this guard. Only those need what the
     * text does under `stencil_rare`. */
    unsigned rare_sides;
    int rare_guard;
    /* Not zero, in the first update: a cell with this guard is scarce. Only those need what the text does if `scarce`
     * holds. */
    int scarce_guard;
    int variant; /* The text sees this as STENCIL_VARIANT. */
    bool rounds; /* Whether it only makes up for rounding, and so has no derivative. */

    /* Of one that a rewrite has made: */
    bool settled;         /* Whether what it reads at neighbours is good beyond a halo's end. */
    int follows;          /* Not zero, for a source: one more than the stage that it follows. */
    stencil_set numbered; /* The arrays that its text calls a0, a1 and so on. A source's first binding has no name. */

    stencil_set reads, spreads, outputs; /* Derived: arrays that it reads at all, reads at neighbours, and stores. */
} stencil_update;

/* What a caller's recorder gathers. */
typedef struct {
    int64_t kind;      /* A stencil_recording. */
    int field, array;  /* What it reads, and what it adds to. */
    stencil_cells box; /* In the whole grid's domain. */
    int64_t start;     /* The first step that the caller asked for. */
    int64_t added;     /* The step at which it was added, or 0 after a reset. */
    int count;         /* Of the frequencies. */
    double frequencies[STENCIL_MAX_FREQUENCIES];
} stencil_recorded;

/* The same for a domain with other layers. */
static inline stencil_recorded stencil_recorded_moved(stencil_recorded recorded, const int64_t from[3][2],
                                                      const int64_t to[3][2]) {
    recorded.box = stencil_cells_move(recorded.box, (int64_t[]){from[0][0], from[1][0], from[2][0]},
                                      (int64_t[]){to[0][0], to[1][0], to[2][0]});
    return recorded;
}

/* How far a model's reads reach, in cells along each axis. All are at least 1 on the grid's axes. */
typedef struct {
    int margin[3]; /* The farthest of any stage. */
    int radius;    /* The largest of those. */
    int step[3];   /* Of all a step's stages together, towards the side on which that is more. */
    int stages[STENCIL_MAX_STAGES + 2][3][2]; /* By their numbers, towards each side. These may be 0. */
    bool star; /* Whether every read is along one axis, which lets a march take several steps at once. */
} stencil_reach;

typedef struct stencil_model {
    const char *name;
    stencil_code *code; /* Optional: the user's own. Each solver holds a reference. */
    int order;          /* Of the differences. */
    int time_order;     /* A wave's. */
    const stencil_grid *grid;
    stencil_dtype dtype; /* Of the fields of reals that it writes. */
    /* Not zero: array 0 streams. These have a bit for each of its components that moves a cell towards the low or the
     * high side of an axis. Component 0 rests, and each odd one moves to a higher address and is followed by its
     * opposite. The first update reads each from the cell that it leaves, and so has no loads to share. It may also
     * read its own cell's component that goes to an idle cell, and any that goes beyond a wall. An idle cell has a
     * guard of 4 or more, and sends each component back as it came. */
    unsigned towards[3][2];
    const stencil_file *head, *laws; /* Optional: what the updates' text needs before it. */
    int stage_count, array_count, region_count, update_count;
    stencil_array_spec arrays[STENCIL_MAX_ARRAYS]; /* Array 0 is a written field. All fields have its domain. */
    stencil_region regions[STENCIL_MAX_REGIONS];
    stencil_update updates[STENCIL_MAX_UPDATES];
    const char *series[STENCIL_MAX_SERIES]; /* Names for numbers that change with the step. They start as 1. */
    stencil_recorded recorders[STENCIL_MAX_RECORDERS];
    int recorder_count;
    /* Optional: fields that join the model when the caller first asks for them, and their names. */
    stencil_field *offered[STENCIL_MAX_OFFERED];
    const char *offered_names[STENCIL_MAX_OFFERED];
    double speed; /* Of the fastest wave, for the layers of the user's code. */
    /* For the user's code: the array of each operand, and of coord and index along each of the caller's axes. */
    int field_arrays[STENCIL_MAX_FIELDS], coordinates[3], indices[3];
    int number_count;        /* Numbers that the caller can change. Updates read them through stencil_number. */
    int state_numbers;       /* How many of the last ones belong to the run, and so to a checkpoint. */
    int state_numbers_since; /* The first version of its format that has them, unless all do. */
    int64_t halo[3][2], layers[3][2]; /* The cells of all its fields' halos and absorbing layers. */
    double source_scale;              /* A source's amount is its wavelet over the cell's volume, times this. */
    stencil_interpolation interpolation;
    bool dt_default, interpolation_default,
        time_order_default; /* Whether the caller left it out, so that it follows a checkpoint. */
    /* For the scale of float16, each a coefficient or 0: a step adds up to `gain` times the sources' amounts, and
     * `gain` times `forcing` times the first series. */
    int gain, forcing;
    /* Whether the updates are linear in the variables, which array 0 all owns. In float16 they then compute in its
     * stored units, which saves a product for each read. Their text multiplies any other term by `unit`. */
    bool linear;
    bool broadband; /* As in stencil_settings. */
    bool takes_dt;  /* Whether its `set` takes a new dt, from the solver's inputs. */
    bool surfaces;  /* Whether it takes the heat through sides that have terms. */
    /* Not zero: the values of array 0 stay below this. That fixes the scale of float16, and a run that passes it has
     * diverged. `remedy` then says what to try. */
    double limit;
    const char *remedy;
    const char *no_tape; /* Optional: why it has no derivatives. */
    /* If array 0 has components, callers see these fields in its place. Each is made when it is first asked for. */
    const char *const *derived;
    int derived_count;
    int derived_near; /* Those from this one on read two cells away. */
    int readings;     /* How many values receivers take from each cell in its place, once they have an update. */
    const char *const *inputs; /* The names that stencil_solver_set takes. */
    int input_count;
    unsigned followed; /* A bit for each of those inputs that is set again when a field that gave it is written. */
    stencil_hooks hooks;

    /* Of one that a rewrite has made or reads: */
    bool exact;              /* Whether the updates leave out what they do against rounding. */
    int64_t least_margin[3]; /* Models that share arrays must lay them out alike. */
    stencil_columns own;     /* The first names the slot of its histories, in place of the first series. */

    /* Derived: */
    stencil_reach reach;
    int64_t variable_bytes; /* Of the arrays and structs that an update keeps for a cell. */
} stencil_model;

/* These return the new entry's index. */
int stencil_model_add_array(stencil_model *model, stencil_array_spec array);
/* The region is given in the domain that the fields would have on one device, and is cut down to this part's. */
int stencil_model_add_region(stencil_model *model, stencil_region region);
/* The `live` cells at each end of an axis, and `reach` more. */
int stencil_model_add_ends(stencil_model *model, int axis, const int64_t live[2], int reach);
int stencil_model_add_update(stencil_model *model, stencil_update update);

/* For each owner of a model: these hold its fields and its code, and let go of them. */
void stencil_model_retain(const stencil_model *model);
void stencil_model_release(const stencil_model *model);

/* The array of that name, or -1. */
int stencil_model_find_array(const stencil_model *model, const char *name);

/* Starts a model on `field`, with array 0 and region 0. */
void stencil_model_begin(stencil_model *model, const char *name, stencil_field *field, int order);

/* Finds one of the model's fields. NULL will do if it has no other. `what` completes "name the field for". */
stencil_status stencil_model_find_field(const stencil_model *model, const stencil_field *field, const char *what,
                                        int *array);
/* Lets sources add their amounts to a field. Derive the model again. */
void stencil_model_add_sourced(stencil_model *model, int array);

/* derive.c: reads the updates' text, and fills in all that is marked as derived. */
stencil_status stencil_model_derive(stencil_model *model);
/* What stencil_reach's `step` will be for this code on these fields. */
void stencil_code_step_reach(const stencil_code *code, stencil_field *const *fields, int reach[3]);

/* texts.c */
/* What the front end has made of a model's updates. */
typedef struct {
    stencil_unit *unit; /* Of those that are the library's. Release it when done. */
    const stencil_body *bodies[STENCIL_MAX_UPDATES];
} stencil_texts;

/* Unless `as_loaded`, every coefficient counts as present and varying, so the bodies do all that they ever could. */
stencil_status stencil_model_read(const stencil_model *model, bool as_loaded, stencil_texts *texts);
/* The array of one of the operands of an update's body. */
int stencil_model_operand(const stencil_model *model, const stencil_update *update, const stencil_body *body,
                          int operand);

static inline bool stencil_update_is_on_points(const stencil_update *update) {
    return update->stage == STENCIL_STAGE_SOURCES || update->stage == STENCIL_STAGE_RECEIVERS;
}

/* The start and resume stages are numbered after those of a step. */
static inline int stencil_stage_number(const stencil_model *model, int stage) {
    return stage >= 0 ? stage : model->stage_count + (stage == STENCIL_STAGE_RESUME);
}

static inline stencil_dtype stencil_model_real(const stencil_model *model) { return stencil_dtype_real(model->dtype); }

static inline bool stencil_array_is_written_field(const stencil_array_spec *array) {
    return array->field && array->role != STENCIL_COEFFICIENT;
}

static inline bool stencil_array_holds_state(const stencil_array_spec *array) {
    return array->field && !array->transient;
}

static inline bool stencil_array_is_callers(const stencil_array_spec *array) {
    return stencil_array_holds_state(array) && !array->components;
}

/* The field whose sides and stagger an array's points follow. */
static inline const stencil_field *stencil_array_siding(const stencil_array_spec *array) {
    return array->like ? array->like : array->field;
}

/* The field under which the caller knows an array, or NULL. */
static inline stencil_field *stencil_array_shown(const stencil_array_spec *array) {
    return stencil_array_is_callers(array) ? array->field : array->continued;
}

/* Whether the code is the user's, of which nothing is known but its text. */
static inline bool stencil_model_is_users(const stencil_model *model) { return model->code && !model->code->built_in; }

static inline bool stencil_model_has_unit(const stencil_model *model) {
    return model->linear && model->dtype == STENCIL_F16;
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
/* An array's first row among those of the sources, or else the receivers. With the arrays' count, how many those are.
 * One that is held has two more: for its values, and for how many points hold each cell. */
int stencil_model_points_before(const stencil_model *model, int array, bool sourced);
bool stencil_model_writes(const stencil_model *model, int stage, int array);
/* Whether any stage of a step does. */
bool stencil_model_steps(const stencil_model *model, int array);
/* The stage in which an update runs. One of the sources follows the last that writes its array. */
int stencil_model_stage_of(const stencil_model *model, const stencil_update *update);
/* Whether an earlier update has already given the array its new value. */
bool stencil_model_has_begun(const stencil_model *model, const stencil_update *update, int array);
bool stencil_model_injects(const stencil_model *model, int stage);
/* Whether receivers read anything before a stage. */
bool stencil_model_records(const stencil_model *model, int stage);
bool stencil_model_has_stage(const stencil_model *model, int stage);
/* How many of an array's time levels the steps change and later ones read. */
int stencil_model_live_levels(const stencil_model *model, int array);
/* Those, or the one of a recorder's array, which a checkpoint holds too. */
int stencil_model_saved_levels(const stencil_model *model, int array);
/* One of the two boxes that hold an array's values, in the whole grid's domain or in this part's. Either may be empty.
 */
stencil_cells stencil_model_whole_box(const stencil_model *model, int array, int piece);
stencil_cells stencil_model_live_box(const stencil_model *model, int array, int piece);
/* An array's components times its slots. They follow each other in one buffer. */
int64_t stencil_model_parts(const stencil_model *model, int array);
/* The bytes of one of an array's cells, with all its parts. */
int64_t stencil_model_cell_bytes(const stencil_model *model, int array);
/* How far along an axis the last `count` stages of a run of whole steps reach together. */
int64_t stencil_model_late_reach(const stencil_model *model, int axis, int64_t count);
/* Roughly what a stage costs for each cell, counted in reads of a neighbour. */
int64_t stencil_model_reads(const stencil_model *model);

/* series.c: each step has a row of numbers. It holds the series, the recorders' weights, its own columns, and then for
 * each driven side its sample for that step and the next. */
int stencil_model_series_count(const stencil_model *model);
/* Where a recorder's weights start, or with their count the model's own columns. */
int stencil_model_recorder_column(const stencil_model *model, int recorder);
/* `side` counts the low and the high one of each axis. With the arrays' count, the length of a row. */
int stencil_model_drive_column(const stencil_model *model, int array, int side);
/* How many sides are driven. */
int stencil_model_drives(const stencil_model *model);
static inline int stencil_model_row_length(const stencil_model *model) {
    return stencil_model_drive_column(model, model->array_count, 0);
}
/* Whether the ghost cells that follow a stage are for the next step. */
bool stencil_model_mirrors_ahead(const stencil_model *model, int stage, int array);
/* Fills the row of the step that comes `steps_on` after `next`, which is the solver's next. */
void stencil_model_fill_row(const stencil_model *model, const stencil_series *series, double dt, int64_t next,
                            int64_t steps_on, double *row);

/* Refuses an order of differences that is neither 0, for the default, nor one that kernels have. */
stencil_status stencil_order_check(int64_t order);

#endif
