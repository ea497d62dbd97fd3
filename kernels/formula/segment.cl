/* What every formula knows: its arguments, and a segment of a row in each of its fields.
 *
 * The table holds the grid's shape over three axes, and then for each field the element of its first cell and its
 * pitches along the first two axes, and then where the part starts in the whole grid. Reals follow: each field's
 * float16 factor, and the numbers.
 *
 * Work-groups take the segments in equal shares. On a CPU a group is one work-item with STENCIL_LANES vector lanes, and
 * on a GPU it is many work-items with one lane each. */

#define STENCIL_FIELD_MEMBERS(field, type) \
    STENCIL_GLOBAL type *cells_##field; \
    real factor_##field;

typedef struct {
    STENCIL_EACH_FIELD(STENCIL_FIELD_MEMBERS)
    real number[STENCIL_NUMBERS];
    STENCIL_GLOBAL const stencil_long *table;
    STENCIL_GLOBAL const real *positions;
    STENCIL_GLOBAL int *faults;
    stencil_long i, j, k;       /* Of the segment's first cell. */
    stencil_long second, third; /* Where the positions of those axes start. */
    int count;
} stencil_segment;

#if STENCIL_POOLED
#define STENCIL_FIELD_ARGUMENTS STENCIL_GLOBAL char *pool, STENCIL_GLOBAL const ulong *restrict offsets,
#define STENCIL_FIELD_VALUES(field, type) (STENCIL_GLOBAL type *)(pool + offsets[field]), stencil_reals[field],
#else
#define STENCIL_FIELD_ARGUMENT(field, type) STENCIL_GLOBAL type *cells_##field,
#define STENCIL_FIELD_ARGUMENTS STENCIL_EACH_FIELD(STENCIL_FIELD_ARGUMENT)
#define STENCIL_FIELD_VALUES(field, type) cells_##field, stencil_reals[field],
#endif

/* An export has its tables in its text, and takes the parameters one by one. */
#ifndef STENCIL_FORMULA_ARGUMENTS
#define STENCIL_TABLE_ARGUMENT STENCIL_GLOBAL const stencil_long *restrict table,
#define STENCIL_FORMULA_ARGUMENTS \
    STENCIL_FIELD_ARGUMENTS STENCIL_TABLE_ARGUMENT STENCIL_GLOBAL const real *restrict positions, \
        STENCIL_GLOBAL int *restrict faults
#define stencil_reals ((STENCIL_GLOBAL const real *)(table + 6 + 3 * STENCIL_FIELDS))
#define STENCIL_NUMBER_VALUES(number) stencil_reals[STENCIL_FIELDS + (number)],
#endif

#define STENCIL_LAUNCHED_SEGMENT \
    { \
        STENCIL_EACH_FIELD(STENCIL_FIELD_VALUES){STENCIL_EACH_NUMBER(STENCIL_NUMBER_VALUES)}, table, positions, \
            faults, 0, 0, 0, table[0], table[0] + table[1], 0 \
    }

typedef struct {
    stencil_long first, end;
} stencil_share;

/* The segments of `length` cells that fall to number `taker` of `takers`. */
STENCIL_INLINE stencil_share stencil_share_of(STENCIL_GLOBAL const stencil_long *table, int length, stencil_long taker,
                                              stencil_long takers) {
    stencil_long segments = table[0] * table[1] * ((table[2] + length - 1) / length);
    stencil_long each = (segments + takers - 1) / takers;
    stencil_share share = {taker * each, stencil_min(segments, (taker + 1) * each)};
    return share;
}

/* The first cell of a segment. Only a share's first is found by dividing. */
STENCIL_INLINE stencil_cell stencil_segment_start(STENCIL_GLOBAL const stencil_long *table, int length,
                                                  stencil_long number) {
    stencil_long per_row = (table[2] + length - 1) / length, row = number / per_row;
    stencil_cell cell = {row / table[1], row % table[1], number % per_row * length, 0};
    return cell;
}

STENCIL_INLINE stencil_cell stencil_segment_after(STENCIL_GLOBAL const stencil_long *table, int length,
                                                  stencil_cell cell) {
    cell.k = cell.k + length < table[2] ? cell.k + length : 0;
    cell.j = cell.k > 0 ? cell.j : cell.j + 1 < table[1] ? cell.j + 1 : 0;
    cell.i += cell.k == 0 && cell.j == 0;
    return cell;
}

#define STENCIL_MOVE(field, type) \
    segment.cells_##field += \
        table[3 + 3 * (field)] + cell.i * table[4 + 3 * (field)] + cell.j * table[5 + 3 * (field)] + cell.k;

STENCIL_INLINE stencil_segment stencil_segment_at(const stencil_segment *launched, int length, stencil_cell cell) {
    STENCIL_GLOBAL const stencil_long *table = launched->table;
    stencil_segment segment = *launched;
    STENCIL_EACH_FIELD(STENCIL_MOVE)
    segment.i = cell.i;
    segment.j = cell.j;
    segment.k = cell.k;
    segment.count = stencil_min(length, table[2] - cell.k);
    return segment;
}

/* Runs the statement after it for each segment of a share, with `cell` and `number` in scope. */
#define STENCIL_EACH_SEGMENT(share, length) \
    stencil_cell cell = stencil_segment_start(table, length, (share).first); \
    STENCIL_PLAIN \
    for (stencil_long number = (share).first; number < (share).end; \
         number++, cell = stencil_segment_after(table, length, cell))

/* A processor's own prefetcher stops at the end of each page. This asks for one vector's cells, a page ahead. */
#define STENCIL_FETCH(field, type) \
    STENCIL_UNROLLED \
    for (int line = 0; line < STENCIL_LANES * (int)sizeof(type); line += 64) \
        STENCIL_PREFETCH((STENCIL_GLOBAL const char *)(segment->cells_##field + n) + 4096 + line);
STENCIL_INLINE void stencil_fetch(const stencil_segment *segment, int n) { STENCIL_EACH_FIELD(STENCIL_FETCH) }

/* What the user's text reads, at cell `stencil_n` of the segment `stencil_s`. */
#define stencil_load_float(field, at) ((real)stencil_s->cells_##field[at])
#define stencil_load_double stencil_load_float
#define stencil_load_int(field, at) stencil_s->cells_##field[at]
#define stencil_load_stencil_byte stencil_load_int
#define stencil_load_stencil_half(field, at) \
    (stencil_half_load(STENCIL_GLOBAL, stencil_s->cells_##field + (at)) * stencil_s->factor_##field)
#define stencil_get(field, type, i, j, k) \
    stencil_load_##type(field, \
                        stencil_n + (i)*stencil_s->table[4 + 3 * field] + (j)*stencil_s->table[5 + 3 * field] + (k))
#define stencil_number(n) stencil_s->number[n]

#define stencil_coord(axis) \
    stencil_s->positions[(axis) == STENCIL_NDIM - 1 ? stencil_s->third + stencil_s->k + stencil_n \
                         : (axis) == 0              ? stencil_s->i \
                                                    : stencil_s->second + stencil_s->j]
#define stencil_start(axis) stencil_s->table[3 + 3 * STENCIL_FIELDS + (axis)]
#define stencil_index(axis) \
    ((int)((axis) == STENCIL_NDIM - 1 ? stencil_start(2) + stencil_s->k + stencil_n \
           : (axis) == 0              ? stencil_start(0) + stencil_s->i \
                                      : stencil_start(1) + stencil_s->j))
