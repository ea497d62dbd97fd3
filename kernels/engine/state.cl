/* What every schedule knows: the arguments of its kernel, and which memory each array uses at each stage.
 *
 * The host has printed the arrays' share of these, and will print functions for each array, such as u_0:
 *
 *   stencil_index_u_0                where a cell lies in a level's buffer
 *   stencil_now_u_0                  a direct array's value at some offsets, ghost cells included
 *   stencil_next_u_0, _store_u_0     the cell's value as the stage's updates have left it, and its replacement
 *   stencil_round_u_0                what storing would make of a value
 *   stencil_writes_u_0               whether a stage writes it
 *   stencil_drives_u_0               a field's `drives` for mirror.cl, after a stage
 *
 * A field without ghost cells also has those of boundary.cl, and one that is written back those of write_back.cl. The
 * lists STENCIL_EACH_FIELD and so on call X(array, components, lane, region). */

struct stencil_walk;

typedef struct {
    STENCIL_ARRAY_MEMBERS
    real number[STENCIL_NUMBERS + 1];
    STENCIL_GLOBAL const stencil_geometry *geometry;
    STENCIL_GLOBAL const real *aspect; /* For each axis, the square of the least spacing over its own. */
    STENCIL_GLOBAL const real *series; /* This step's row. */
    STENCIL_GLOBAL const stencil_runs *sources, *receivers;
    STENCIL_GLOBAL real *amounts, *records;
    STENCIL_GLOBAL int *faults;
    stencil_long step;      /* Since the solver's start. */
    stencil_long row;       /* Since the batch's start. */
    stencil_long corner[3]; /* The cell to which the pointers have been moved. */
    real unit, per_unit;    /* What the updates see of a value of 1, and its inverse. */
    real amount;            /* What the sources give this cell, while they are added. */
    bool usual;             /* Whether the schedule has found no rare cell among these. */
    bool repeated;          /* Whether another work-item answers for this cell, so that its values may be spoilt. */
    bool inside;            /* Whether the cell is known to read nothing outside the domain. */
#ifdef STENCIL_SCARCE_GUARD
    bool scarce; /* Whether the schedule has found a scarce cell among these. */
#endif
#if STENCIL_WRITTEN_BACK
    real *made, *past; /* This cell's next and previous value in each lane. */
#endif
    const struct stencil_walk *walk; /* What the schedule holds on the chip. */
} stencil_state;

/* Declares the state as `launched`, which stencil_state_at turns into one that updates can use. An image cannot be in
 * a struct, so functions take STENCIL_IMAGE_PARAMETERS beside it. */
#define STENCIL_LAUNCH \
    stencil_state launched = {0}; \
    STENCIL_TAKE_ARRAYS \
    launched.geometry = geometry, launched.aspect = numbers, launched.series = series, launched.faults = faults; \
    launched.sources = sources, launched.amounts = (STENCIL_GLOBAL real *)amounts; \
    launched.receivers = receivers, launched.records = records, launched.step = step, launched.row = row

/* The state `steps` whole steps and then `stage` stages after the launch. */
STENCIL_INLINE stencil_state stencil_state_at(const stencil_state *launched, stencil_long steps, int stage) {
    stencil_state state = *launched;
    state.step += steps;
    state.row += steps;
    state.series += state.row * STENCIL_SERIES;
    STENCIL_TURN_LEVELS
    return state;
}

/* What updates may name. A schedule can define the last four anew. */
#define stencil_number(n) stencil_s->number[n]
#define stencil_aspect(axis) (STENCIL_EQUAL_SPACING ? (real)1 : stencil_s->aspect[axis])
#ifndef stencil_series
#define stencil_series(n) stencil_s->series[n]
#endif
#define stencil_is_guarded (*stencil_guard(stencil_s, stencil_c, 0, 0, 0) != 0)
#define stencil_is_scarce (*stencil_guard(stencil_s, stencil_c, 0, 0, 0) == STENCIL_SCARCE_GUARD)
#define stencil_rare(own) (own)
/* Whether updates run as vectors, which load what only some lanes need, and store what idle ones leave as it was. */
#define STENCIL_SPECULATES 0

/* Whole numbers pass through lanes and lists of reals, as their bits if float32 would round them. */
#if STENCIL_INTEGERS
typedef union {
    real lane;
    int whole;
} stencil_encoding;

STENCIL_INLINE real stencil_encode(int whole) {
    stencil_encoding both;
    both.whole = whole;
    return STENCIL_REAL_BITS == 64 ? (real)whole : both.lane;
}

STENCIL_INLINE int stencil_decode(real lane) {
    stencil_encoding both = {lane};
    return STENCIL_REAL_BITS == 64 ? (int)lane : both.whole;
}
#endif

#define stencil_spans(box, axis, at) \
    (((at) >= (stencil_coordinate)(box)->begin[axis]) & ((at) < (stencil_coordinate)(box)->end[axis]))

STENCIL_INLINE bool stencil_cells_hold(STENCIL_GLOBAL const stencil_cells *box, stencil_cell cell) {
    return (STENCIL_NDIM < 2 || stencil_spans(box, 0, cell.i)) && (STENCIL_NDIM < 3 || stencil_spans(box, 1, cell.j)) &&
           stencil_spans(box, 2, cell.k);
}

/* Whether a cell of the domain lies in a region. It then gets its piece. Region 0 is the whole domain. */
STENCIL_INLINE bool stencil_locate(const stencil_state *state, int region, stencil_cell *cell) {
    cell->piece = region != 0 && stencil_cells_hold(&state->geometry->piece[region][1], *cell);
    return region == 0 || cell->piece || stencil_cells_hold(&state->geometry->piece[region][0], *cell);
}

#if STENCIL_CHECKS
/* Notes a check of the user's code that failed. Halos do not count, since their outer cells are spoilt. */
STENCIL_INLINE void stencil_report(const stencil_state *s, const stencil_cell *c, int check) {
    const stencil_cell cell = {s->corner[0] + c->i, s->corner[1] + c->j, s->corner[2] + c->k, 0};
    if (check && !s->repeated && stencil_cells_hold(&s->geometry->owned, cell))
        s->faults[cell.k & (STENCIL_FAULT_SLOTS - 1)] = check;
}
#endif
