/* What a march works out about a column along axis 0 before it walks, so that most planes need no table. */

typedef enum {
    STENCIL_SAME,      /* It is inside, or repeats a column that is. */
    STENCIL_REFLECTED, /* One reflection serves all its planes. */
    STENCIL_OTHERWISE  /* It is in a corner, or its wall's values vary along it. */
} stencil_column_rule;

typedef struct {
    stencil_coordinate j, k; /* The column inside from which it follows. */
    stencil_column_rule rule;
    stencil_reflection reflection;
} stencil_column;

STENCIL_INLINE stencil_column stencil_find_column(STENCIL_GLOBAL const stencil_walls *walls, stencil_coordinate j,
                                                  stencil_coordinate k) {
    stencil_cell inner = {0, STENCIL_NDIM == 3 ? stencil_inner(walls, 1, j) : 0, stencil_inner(walls, 2, k), 0};
    stencil_column column = {inner.j, inner.k, STENCIL_SAME, {0, 0, false}};
    bool beyond_j = STENCIL_NDIM == 3 && stencil_is_beyond(walls, 1, j), beyond_k = stencil_is_beyond(walls, 2, k);
    if (!beyond_j && !beyond_k)
        return column;
    stencil_wall wall = walls->wall[beyond_j ? 1 : 2][(beyond_j ? j : k) >= 0];
    bool corner = beyond_j && (beyond_k || inner.k < walls->live.begin[2] || inner.k >= walls->live.end[2]);
    column.rule = corner || wall.pitch[0] ? STENCIL_OTHERWISE : STENCIL_REFLECTED;
    column.reflection = stencil_reflection_at(walls, wall, inner, beyond_j ? inner.j - j : inner.k - k);
    return column;
}

typedef struct {
    stencil_coordinate begin, end;
} stencil_planes;

STENCIL_INLINE bool stencil_crosses(STENCIL_GLOBAL const stencil_cells *box, stencil_cell column) {
    column.i = box->begin[0];
    return stencil_cells_hold(box, column);
}

/* The longer of the parts of `planes` that lie before and after `box`, if the column crosses it. */
STENCIL_INLINE stencil_planes stencil_avoid(stencil_planes planes, STENCIL_GLOBAL const stencil_cells *box,
                                            stencil_cell column) {
    stencil_planes before = {planes.begin, stencil_min(planes.end, box->begin[0])};
    stencil_planes after = {stencil_max(planes.begin, box->end[0]), planes.end};
    if (!stencil_crosses(box, column))
        return planes;
    return before.end - before.begin > after.end - after.begin ? before : after;
}

#define STENCIL_KEEP_LIVE(array, parts, lane, region, field) \
    planes.begin = stencil_max(planes.begin, state->walls_##array->live.begin[0]); \
    planes.end = stencil_crosses(&state->walls_##array->live, column) \
                     ? stencil_min(planes.end, state->walls_##array->live.end[0]) \
                     : planes.begin;

/* Some of `planes` in which the column's cells are calm. */
STENCIL_INLINE stencil_planes stencil_find_calm(const stencil_state *state, stencil_cell column,
                                                stencil_planes planes) {
    STENCIL_EACH_FIELD(STENCIL_KEEP_LIVE)
    STENCIL_PLAIN
    for (int piece = 2; piece < 2 * STENCIL_REGIONS; piece++)
        planes = stencil_avoid(planes, &state->geometry->piece[piece / 2][piece % 2], column);
    return stencil_avoid(stencil_avoid(planes, &state->sources->bounds, column), &state->receivers->bounds, column);
}
