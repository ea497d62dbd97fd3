/* What every schedule knows: the arguments of its kernel, and which memory each array uses at each stage.
 * The host lists the direct arrays by role, in the STENCIL_EACH_ macros. The others are carried (carry.cl). */

#define STENCIL_CONSTANT_MEMBERS(array) STENCIL_GLOBAL const STENCIL_TYPE_##array *now_##array;
#define STENCIL_VARIABLE_MEMBERS(array, detail) STENCIL_GLOBAL STENCIL_TYPE_##array *now_##array, *next_##array;
#define STENCIL_WALLS_MEMBERS(array, stages) STENCIL_GLOBAL const stencil_walls *walls_##array;
#define STENCIL_UNIFORM_MEMBERS(array) real uniform_##array;
#define STENCIL_NUMBER_MEMBERS(number) real number_##number;
#define STENCIL_SCALE_MEMBERS(array) real scale_##array, unscale_##array;

typedef struct {
    STENCIL_EACH_COEFFICIENT(STENCIL_CONSTANT_MEMBERS)
    STENCIL_EACH_SINGLE(STENCIL_VARIABLE_MEMBERS)
    STENCIL_EACH_DOUBLE(STENCIL_VARIABLE_MEMBERS)
    STENCIL_EACH_FIELD(STENCIL_WALLS_MEMBERS)
    STENCIL_EACH_UNIFORM(STENCIL_UNIFORM_MEMBERS)
    STENCIL_EACH_NUMBER(STENCIL_NUMBER_MEMBERS)
    STENCIL_EACH_HALF(STENCIL_SCALE_MEMBERS)
    STENCIL_GLOBAL const stencil_geometry *geometry;
    STENCIL_GLOBAL const real *aspect; /* For each axis, the square of the least spacing over its own. */
    STENCIL_GLOBAL const real *series; /* This step's row. */
    stencil_long step;                 /* Since the solver's start. */
    stencil_long row;                  /* Since the batch's start. */
    real amount;                       /* What the sources give this cell, while they are added. */
    bool usual;                        /* Whether the wavefront has found no rare cell among these. */
#if STENCIL_CARRIED
    real *made;                      /* This cell's next value in each lane. */
    const real *past;                /* Its previous value. */
    const real *column;              /* In a march: its value now, amid its neighbours along axis 0. */
    STENCIL_LOCAL const real *plane; /* And amid those along the other axes. */
    bool calm; /* Whether the cell is known to be in no region but the first, on no surface and near no point. */
#endif
} stencil_state;

#if STENCIL_CARRIED
#define stencil_is_calm(state) ((state)->calm)
#else
#define stencil_is_calm(state) false
#endif

#define STENCIL_CONSTANT_ARGUMENTS(array) STENCIL_GLOBAL const STENCIL_TYPE_##array *restrict now_##array,
#define STENCIL_SINGLE_ARGUMENTS(array, history) STENCIL_GLOBAL STENCIL_TYPE_##array *now_##array,
#define STENCIL_DOUBLE_ARGUMENTS(array, stages) \
    STENCIL_GLOBAL STENCIL_TYPE_##array *now_##array, STENCIL_GLOBAL STENCIL_TYPE_##array *next_##array,

/* The time levels of the carried arrays. An image cannot be in a struct, so every function takes them beside the state.
 * Both lists start with a comma. */
#define STENCIL_LEVEL_PARAMETER(level, array, access) \
    STENCIL_JOIN(STENCIL_LEVEL_, STENCIL_HOME_##array)(level, array, access)
#define STENCIL_LEVEL_NAME(level, array, access) , stencil_##level##_##array
#define STENCIL_WHOLE_NAME(array) , stencil_whole_##array
#define STENCIL_LEVEL_PARAMETERS STENCIL_EACH_WHOLE(STENCIL_LEVEL_whole) STENCIL_EACH_LEVEL(STENCIL_LEVEL_PARAMETER)
#define STENCIL_LEVELS STENCIL_EACH_WHOLE(STENCIL_WHOLE_NAME) STENCIL_EACH_LEVEL(STENCIL_LEVEL_NAME)

/* The host passes these in pass_state, in lib/schedule/launch.c. `numbers` holds the aspects, the model's own, and in
 * float16 each array's scale and its inverse. Only 1024 bytes of arguments are sure to be allowed, which leaves an
 * array no more than its levels. */
#define STENCIL_STATE_ARGUMENTS \
    STENCIL_EACH_COEFFICIENT(STENCIL_CONSTANT_ARGUMENTS) \
    STENCIL_EACH_SINGLE(STENCIL_SINGLE_ARGUMENTS) \
    STENCIL_EACH_DOUBLE(STENCIL_DOUBLE_ARGUMENTS) \
    STENCIL_GLOBAL const stencil_walls *restrict walls, STENCIL_GLOBAL const stencil_geometry *restrict geometry, \
        STENCIL_GLOBAL const real *restrict numbers, STENCIL_GLOBAL const real *restrict series, stencil_long step, \
        stencil_long row STENCIL_LEVEL_PARAMETERS

#define STENCIL_CONSTANT_VALUES(array) now_##array,
#define STENCIL_SINGLE_VALUES(array, history) now_##array, now_##array,
#define STENCIL_DOUBLE_VALUES(array, stages) now_##array, next_##array,
#define STENCIL_UNIFORM_VALUES(array) now_##array[geometry->origin[array][0]],
#define STENCIL_NUMBER_VALUES(number) numbers[3 + (number)],
#if STENCIL_EXPORT
#define STENCIL_WALLS_VALUES(array, stages) walls_##array,
#define STENCIL_SCALE_VALUES(array) 1, 1,
#else
#define STENCIL_WALLS_VALUES(array, stages) walls + STENCIL_WALLS_##array,
#define STENCIL_SCALE_VALUES(array) \
    numbers[3 + STENCIL_NUMBERS + 2 * (array)], numbers[4 + STENCIL_NUMBERS + 2 * (array)],
#endif

/* The state as launched, which stencil_state_at turns into one that updates can use. */
#define STENCIL_LAUNCHED_STATE \
    { \
        STENCIL_EACH_COEFFICIENT(STENCIL_CONSTANT_VALUES) \
        STENCIL_EACH_SINGLE(STENCIL_SINGLE_VALUES) \
        STENCIL_EACH_DOUBLE(STENCIL_DOUBLE_VALUES) \
        STENCIL_EACH_FIELD(STENCIL_WALLS_VALUES) \
        STENCIL_EACH_UNIFORM(STENCIL_UNIFORM_VALUES) \
        STENCIL_EACH_NUMBER(STENCIL_NUMBER_VALUES) \
        STENCIL_EACH_HALF(STENCIL_SCALE_VALUES) geometry, numbers, series, step, row, 0 \
    }

/* The two buffers change places after each stage that writes them. `stages` has a bit for each of those. */
#define STENCIL_FLIP(array, stages) \
    if ((steps * stencil_popcount(stages) + stencil_popcount((stages) & ((1 << stage) - 1))) & 1) { \
        state.now_##array = launched->next_##array; \
        state.next_##array = launched->now_##array; \
    }

#define STENCIL_PICK_SLOT(array, history) \
    if (history) \
        state.now_##array += \
            (stencil_long)state.series[0] * STENCIL_COMPONENTS_##array * state.geometry->layout[array].length; \
    state.next_##array = state.now_##array;

/* The state `steps` whole steps and then `stage` stages after the launch. */
STENCIL_INLINE stencil_state stencil_state_at(const stencil_state *launched, stencil_long steps, int stage) {
    stencil_state state = *launched;
    state.step += steps;
    state.row += steps;
    state.series += state.row * STENCIL_SERIES;
    STENCIL_EACH_DOUBLE(STENCIL_FLIP)
    STENCIL_EACH_SINGLE(STENCIL_PICK_SLOT)
    return state;
}

/* What accessors become. `level` is now, prev, next, or `before` for the cell itself ahead of a stage's updates. The
 * host says whether the array is direct, carried, or a number that is read once. */
#define STENCIL_NUMBER(number) (stencil_s->number_##number)
#if !STENCIL_EXPORT
#define STENCIL_SERIES_AT(number) (stencil_s->series[number])
#endif
#define stencil_uniform_now(array, component, di, dj, dk) (stencil_s->uniform_##array)
#define stencil_load(level, array, component, di, dj, dk) \
    STENCIL_JOIN(STENCIL_ACCESS_##array, _##level)(array, component, di, dj, dk)
#define stencil_store(array, component, value) STENCIL_JOIN(STENCIL_ACCESS_##array, _store)(array, component, value)

/* In the wavefront this is known when compiling, so that neither kind of vector has a branch. */
#define stencil_guard_at(array) stencil_s->now_##array[stencil_index(array, 0, 0, 0, 0)]
#define stencil_guard_of(array) stencil_guard_at(array)
#define stencil_guarded (STENCIL_WAVEFRONT ? !stencil_c.plain : stencil_guard_of(STENCIL_GUARD) != 0)

/* Whether updates run as vectors, which load what only some lanes need, and store what idle ones leave as it was. */
#ifdef STENCIL_HINTS
#define STENCIL_SPECULATES STENCIL_WAVEFRONT
#else
#define STENCIL_SPECULATES 0
#endif

/* The head of the function that holds an update's text. Its outputs are in `stencil_out`. */
#define STENCIL_COMPUTE \
    STENCIL_INLINE void STENCIL_OWN(stencil_compute)(const stencil_state *stencil_s, stencil_cell stencil_c, \
                                                     real *stencil_out STENCIL_LEVEL_PARAMETERS)
#define STENCIL_BEGIN_OUTPUT(slot, array, component, level) \
    stencil_out[slot] = stencil_load(level, array, component, 0, 0, 0);
#define STENCIL_END_OUTPUT(slot, array, component, level) stencil_store(array, component, stencil_out[slot]);

/* Region 0 is the whole domain. Any other has two pieces, of which one may be empty. */
#define STENCIL_PIECES (STENCIL_REGION ? 2 : 1)

STENCIL_INLINE bool stencil_cells_hold(STENCIL_GLOBAL const stencil_cells *box, stencil_cell cell) {
    return (STENCIL_NDIM < 2 || (cell.i >= box->begin[0]) & (cell.i < box->end[0])) &&
           (STENCIL_NDIM < 3 || (cell.j >= box->begin[1]) & (cell.j < box->end[1])) &&
           (cell.k >= box->begin[2]) & (cell.k < box->end[2]);
}

/* Whether a cell of the domain lies in a region. It then gets its piece. */
STENCIL_INLINE bool stencil_locate(const stencil_state *state, int region, stencil_cell *cell) {
    cell->piece = region != 0 && stencil_cells_hold(&state->geometry->piece[region][1], *cell);
    return region == 0 || cell->piece || stencil_cells_hold(&state->geometry->piece[region][0], *cell);
}
