/* What a model hands the engine: arrays, regions and stages of updates. Schedules see nothing else. */
#ifndef STENCIL_ENGINE_MODEL_H
#define STENCIL_ENGINE_MODEL_H

#include "field/field.h"

enum { STENCIL_MAX_UPDATES = 16, STENCIL_MAX_BINDINGS = 8, STENCIL_MAX_SIGNALS = 4, STENCIL_MAX_RADIUS = 8 };

typedef enum {
    STENCIL_COEFFICIENT,     /* Only read. Beyond the grid it continues the edge, or wraps. */
    STENCIL_DOUBLE_BUFFERED, /* Read at neighbours. A stage that writes it must write all of its region. */
    STENCIL_IN_PLACE,        /* Read at the centre only. */
    STENCIL_HISTORY          /* In place, in slot (step mod slots). */
} stencil_role;

/* The axes along which a coefficient varies, one bit each. With none it is a number. */
enum { STENCIL_ALL_AXES = 7 };

typedef struct {
    stencil_role role;
    stencil_field *field; /* Optional: a double-buffered array's current level and its boundary. Other arrays start at
                           * zero, and read zero beyond their region. */
    int components;       /* 0 for a scalar. Otherwise accessors take the component first, and `_next` is an array. */
    int64_t slots;        /* Of a history. */
    int region;           /* Where it takes memory. Fields and coefficients are on region 0. */
    bool remembered;      /* Whether updates read the previous level of this double-buffered scalar. */
    stencil_dtype dtype;  /* Default: the type that the fields compute in. Float16 is for scalars beside such fields. */
    /* Coefficients only: */
    unsigned axes;
    bool absent; /* Its names are then undefined, which updates test with #ifdef. */
} stencil_array_spec;

/* A box of the domain, less a gap along one axis. It must span every periodic axis. Region 0 is the whole domain. */
typedef struct {
    stencil_cells box;
    int axis;
    int64_t gap_begin, gap_end;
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
    /* Runs after the last stage on each cell that sources touch, with `amount`. That stage must write the array. */
    STENCIL_STAGE_SOURCES = -2,
    /* Runs before the next step when the caller has written a time level. It writes only arrays that are in place. */
    STENCIL_STAGE_RESUME = -3
};

/* What one cell becomes. The updates of a stage run in order, and all read what the stages before it left. */
typedef struct {
    const stencil_file *file;
    int stage;
    int region; /* Its arrays are on this region, or on region 0. */
    int axis;   /* The text sees this as `axis`. */
    stencil_binding bindings[STENCIL_MAX_BINDINGS];
} stencil_update;

typedef enum { STENCIL_MULTILINEAR, STENCIL_SINC } stencil_interpolation;

typedef struct {
    const char *name;
    int order; /* Of the differences. Half of it is the radius, which bounds every read in every stage. */
    bool star; /* Whether every read is along one axis, which lets a march take several steps at once. */
    int stage_count, array_count, region_count, update_count;
    stencil_array_spec arrays[STENCIL_MAX_ARRAYS]; /* Array 0 is a field. All fields have its grid and domain. */
    stencil_region regions[STENCIL_MAX_REGIONS];
    stencil_update updates[STENCIL_MAX_UPDATES];
    const char *signals[STENCIL_MAX_SIGNALS]; /* Names for numbers that change with the step. They start as 1. */
    /* Sources and receivers act on array 0. A source's amount is its wavelet over the cell's volume, times this. */
    double source_scale;
    stencil_interpolation interpolation;
    /* For the scale of float16, each a coefficient or 0: a step adds up to `gain` times the sources' amounts, and
     * `gain` times `forcing` times the first signal. */
    int gain, forcing;
    /* The names that stencil_solver_set takes, and what applies them. `values` has an entry, or NULL, for each name. */
    const char *const *inputs;
    int input_count;
    stencil_status (*set)(stencil_solver *solver, const stencil_array *const *values);
} stencil_model;

/* These return the new entry's index. */
int stencil_model_add_array(stencil_model *model, stencil_array_spec array);
int stencil_model_add_region(stencil_model *model, stencil_region region);
int stencil_model_add_update(stencil_model *model, stencil_update update);

/* Starts a model on `field`, with array 0 and region 0. */
void stencil_model_begin(stencil_model *model, const char *name, stencil_field *field, int order);

static inline int stencil_model_radius(const stencil_model *model) { return model->order / 2; }

bool stencil_model_writes(const stencil_model *model, int stage, int array);
/* A bit for each stage of a step that writes the array. */
unsigned stencil_model_writers(const stencil_model *model, int array);
bool stencil_model_has_stage(const stencil_model *model, int stage);
/* An array's components times its slots. They follow each other in one buffer. */
int64_t stencil_model_parts(const stencil_model *model, int array);
/* The bytes of one of an array's cells, with all its parts. */
int64_t stencil_model_cell_bytes(const stencil_model *model, int array);
int stencil_model_signal_count(const stencil_model *model);

/* The centred Taylor weight of the cell at `k`, for the first or second derivative. */
double stencil_taylor_weight(int derivative, int radius, int k);

#endif
