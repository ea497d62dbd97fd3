/* A fluid's sides: from the caller's velocities and pressures to what each adds to the links that cross it. */
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "base/hash.h"
#include "base/host.h"
#include "base/options.h"
#include "physics/fluid/fluid.h"

enum { MOST_CROSSING = 5 };

static int64_t count_values(const stencil_view *view) { return view->stride[2] ? view->shape[0] * view->shape[2] : 1; }

static bool is_zero(const stencil_view *view) {
    for (int64_t i = 0; i < count_values(view); i++)
        if (((const double *)view->data)[i] != 0)
            return false;
    return true;
}

static stencil_status measure(const stencil_grid *grid, stencil_fluid_side *side, stencil_side_regime *found) {
    stencil_extremes speeds;
    const stencil_view *views = side->values;
    uint64_t hash = (uint64_t)side->kind;
    for (int v = 0; v <= grid->ndim; v++) {
        hash = stencil_hash_reals(hash, (const double *)views[v].data, (size_t)count_values(&side->values[v]));
    }
    STENCIL_TRY(stencil_team_compare(grid->team, hash, "their boundaries, which must be those of the whole grid"));
    *found = (stencil_side_regime){.kind = side->kind};
    if (side->kind == STENCIL_OUTFLOW) {
        side->acts = true;
        return stencil_fluid_measure(grid, &views[grid->ndim], 1, NULL, &found->pressures);
    }
    for (int outer = 0; outer < grid->ndim; outer++)
        STENCIL_TRY(stencil_fluid_measure(grid, &views[outer], 1, NULL,
                                          &found->velocities[stencil_axis_inner(grid->ndim, outer)]));
    STENCIL_TRY(stencil_fluid_measure(grid, views, grid->ndim, NULL, &speeds));
    found->speed = speeds.highest;
    side->acts = found->speed > 0;
    return STENCIL_OK;
}

static stencil_status read_side(const stencil_grid *grid, int number, const stencil_boundary *options,
                                stencil_fluid_side *side) {
    int axis = number / 2;
    stencil_phrase where = stencil_face_name(grid, axis, number % 2);
    stencil_boundary given;
    STENCIL_TRY(stencil_boundary_read(grid, options, where.text, &given));
    if (!stencil_kind_is_fluids(given.kind) && given.kind != STENCIL_PERIODIC)
        return stencil_fail(STENCIL_INVALID,
                            "%s is %s, which is for %s: a fluid takes Wall, Slip, Inflow, Outflow or Periodic",
                            where.text, stencil_face_kind_name((stencil_boundary_kind)given.kind),
                            given.kind < STENCIL_WALL ? "fields" : "waves");
    side->kind = (stencil_boundary_kind)given.kind;
    for (int outer = 0; outer < grid->ndim; outer++) {
        stencil_phrase name = stencil_phrase_format("the velocity along axis %d on %s", outer, where.text);
        STENCIL_TRY(stencil_face_copy(grid, axis, given.velocity_arrays[outer], given.velocity[outer], name.text,
                                      &side->values[outer]));
        if (side->kind == STENCIL_WALL && stencil_axis_inner(grid->ndim, outer) == axis &&
            !is_zero(&side->values[outer]))
            return stencil_fail(
                STENCIL_INVALID,
                "the Wall on %s has a velocity along that axis, and can only slide: use Inflow to let fluid through",
                where.text);
    }
    return stencil_face_copy(grid, axis, given.value_array, given.value,
                             stencil_phrase_format("the pressure on %s", where.text).text, &side->values[grid->ndim]);
}

stencil_status stencil_fluid_sides_read(const stencil_grid *grid, const stencil_boundary *const *given,
                                        stencil_regime *regime, stencil_fluid_side sides[6]) {
    uint64_t which = 0;
    for (int i = 0; i < 2 * grid->ndim; i++)
        which = 2 * which + (given[i] != NULL);
    STENCIL_TRY(stencil_team_compare(grid->team, which, "which sides they give"));
    for (int i = 0; i < 2 * grid->ndim; i++) {
        int number = 2 * stencil_axis_inner(grid->ndim, i / 2) + i % 2;
        STENCIL_TRY(given[i] ? read_side(grid, number, given[i], &sides[number]) : STENCIL_OK);
        STENCIL_TRY(given[i] ? measure(grid, &sides[number], &regime->sides[number]) : STENCIL_OK);
    }
    return STENCIL_OK;
}

void stencil_fluid_sides_free(stencil_fluid_side sides[6]) {
    for (int i = 0; i < 6 * 4; i++)
        free(sides[i / 4].values[i % 4].data);
}

/* One side of a solver's domain, while its terms are worked out. */
typedef struct {
    const stencil_solver *solver;
    const stencil_fluid_side *side;
    const stencil_side_regime *regime;
    int axis, high;
    stencil_window kinds; /* Of the cells along it, with their rim. */
    int64_t corner[3];    /* Of that window, in the domain. */
} face;

/* One of the side's values beside a cell of the domain, or beside the nearest one if that lies beyond a corner. */
static double value_at(const face *f, int which, const int64_t cell[3]) {
    const stencil_field *field = f->solver->model.arrays[FLUID_LINKS].field;
    const stencil_view *values = &f->side->values[which];
    int64_t index = 0;
    for (int axis = 0; axis < 3 && values->stride[2]; axis++) {
        int64_t whole = field->grid->whole[axis];
        int64_t at = stencil_field_offset(field, axis) + cell[axis];
        if (axis != f->axis)
            index = index * whole + (field->sides[axis][0].kind == STENCIL_PERIODIC ? stencil_wrap(at, whole)
                                                                                    : stencil_clamp(at, 0, whole - 1));
    }
    return ((const double *)values->data)[index];
}

/* Whether the side acts on a link that crosses it, and passes the cell of kind `beside` along the axis `other`. Each
 * link has one owner. A sliding wall rests where it meets a wall or an obstacle, so that its terms cancel in pairs and
 * make no mass. An inflow owns its corners, so that all of its flux comes in. */
static bool owns(const face *f, int other, int beside) {
    if (f->side->kind == STENCIL_WALL)
        return beside < STENCIL_CELL_SOLID || beside == STENCIL_CELL_OUTFLOW;
    int own = f->side->kind == STENCIL_INFLOW ? STENCIL_CELL_INFLOW : STENCIL_CELL_OUTFLOW;
    return beside < own || (beside == own && other < f->axis);
}

/* In units of the side's largest speed, or of the range of its pressures, so that it holds for any dt and level. */
static double find_term(const face *f, int link, const int64_t cell[3]) {
    int ndim = f->solver->grid->ndim;
    int64_t beside[3];
    int64_t seen[3];
    int other = f->axis;
    for (int axis = 0; axis < 3; axis++) {
        beside[axis] = cell[axis] + (axis == f->axis ? 0 : stencil_link_along(link, axis));
        seen[axis] = axis == f->axis ? 0 : beside[axis] - f->corner[axis];
        other = beside[axis] != cell[axis] ? axis : other;
    }
    if (!f->side->acts || !owns(f, other, (int)stencil_view_get(&f->kinds.view, seen)))
        return 0;
    /* The link meets the wall half way between the two cells. */
    double speed = f->regime->speed;
    stencil_extremes range = f->regime->pressures;
    bool open = f->side->kind == STENCIL_OUTFLOW;
    double sum = open && range.highest > range.lowest
                     ? ((value_at(f, ndim, cell) - range.lowest) + (value_at(f, ndim, beside) - range.lowest)) /
                           (range.highest - range.lowest)
                     : 0;
    for (int outer = 0; outer < ndim && !open; outer++)
        sum -= 3 * stencil_link_along(link, stencil_axis_inner(ndim, outer)) *
               (value_at(f, outer, cell) + value_at(f, outer, beside)) / speed;
    return sum * stencil_link_share(ndim, link) / 36;
}

/* `terms` has room for the links that cross the side, at each of its cells. */
static stencil_status load_terms(stencil_change *change, const face *f, const int64_t shape[3], double *terms) {
    stencil_view views[MOST_CROSSING];
    int count = 0;
    for (int link = 1; link < stencil_links(f->solver->grid->ndim); link++) {
        if (!stencil_link_leads(link, f->axis, f->high))
            continue;
        views[count++] = stencil_view_dense(terms, STENCIL_F64, f->solver->grid->ndim, shape);
        for (int64_t n = 0; n < shape[0] * shape[1] * shape[2]; n++)
            *terms++ = find_term(f, link, (int64_t[]){n / shape[2] / shape[1], n / shape[2] % shape[1], n % shape[2]});
    }
    stencil_coefficient values = {views, 1, 1, "a side", STENCIL_ALL_AXES & ~(1U << f->axis), .rimmed = false};
    return stencil_change_add(change, f->solver, FLUID_SIDES + 2 * f->axis + f->high, values);
}

static stencil_status load_side(stencil_change *change, face *f) {
    const stencil_array_state *changed = &change->arrays[FLUID_KINDS];
    stencil_store kinds = changed->levels[STENCIL_NOW]
                              ? (stencil_store){changed->levels[STENCIL_NOW], changed->layout, STENCIL_U8, 0}
                              : stencil_arrays_level(&f->solver->arrays, FLUID_KINDS, STENCIL_NOW);
    stencil_cells edge = stencil_layout_extent(&kinds.layout);
    int64_t shape[3];
    stencil_cells_measure(f->solver->model.regions[0].box, shape);
    edge.begin[f->axis] = f->high ? shape[f->axis] - 1 : 0;
    edge.end[f->axis] = edge.begin[f->axis] + 1;
    shape[f->axis] = 1;
    for (int axis = 0; axis < 3; axis++)
        f->corner[axis] = edge.begin[axis];
    STENCIL_TRY(stencil_window_open(&kinds, 3, edge, STENCIL_READ, &f->kinds));
    double *terms = stencil_host_allocate(MOST_CROSSING * shape[0] * shape[1] * shape[2], sizeof *terms, "a side");
    stencil_status status = terms ? load_terms(change, f, shape, terms) : STENCIL_NO_MEMORY;
    free(terms);
    return stencil_window_close(&f->kinds, status);
}

stencil_status stencil_fluid_add_sides(stencil_change *change, const stencil_solver *solver,
                                       const stencil_fluid_side sides[6], const stencil_regime *regime) {
    stencil_view zeros[MOST_CROSSING] = {0};
    for (int i = 0; i < 6; i++) {
        const stencil_array_spec *spec = &solver->model.arrays[FLUID_SIDES + i];
        /* A wall that comes to rest keeps its array, which saves a compilation. */
        if (sides[i].acts || (sides[i].kind && spec->axes))
            STENCIL_TRY(load_side(change, &(face){solver, &sides[i], &regime->sides[i], i / 2, .high = i % 2}));
        else if (!solver->arrays.of[FLUID_SIDES + i].levels[STENCIL_NOW])
            STENCIL_TRY(stencil_change_add(change, solver, FLUID_SIDES + i,
                                           (stencil_coefficient){zeros, 1, 1, .name = "a side"}));
    }
    return STENCIL_OK;
}

/* `sides` gets the ones that they replace. */
static stencil_status replace(stencil_solver *solver, const stencil_boundary *const *given,
                              stencil_fluid_side sides[6]) {
    stencil_regime regime = stencil_regime_kept(solver);
    STENCIL_TRY(stencil_fluid_sides_read(solver->grid, given, &regime, sides));
    for (int i = 0; i < 6; i++) {
        stencil_boundary_kind kind = stencil_regime_kept(solver).sides[i].kind;
        if (sides[i].kind && sides[i].kind != kind)
            return stencil_fail(STENCIL_INVALID,
                                "%s is %s, and only its values can change: make a new fluid for another kind",
                                stencil_face_name(solver->grid, i / 2, i % 2).text, stencil_face_kind_name(kind));
    }
    STENCIL_TRY(stencil_regime_check(solver, &regime, &(stencil_start){0}));
    double level = stencil_fluid_level(solver);
    stencil_change change = {0};
    STENCIL_TRY(stencil_change_end(&change, solver, stencil_fluid_add_sides(&change, solver, sides, &regime)));
    for (int i = 0; i < 6; i++)
        if (sides[i].kind) {
            stencil_fluid_side old = stencil_fluid_own(solver)->sides[i];
            stencil_fluid_own(solver)->sides[i] = sides[i];
            sides[i] = old;
        }
    stencil_regime_note_change(solver, &regime);
    stencil_regime_keep(solver, &regime);
    /* Receivers add the level to their pressures. */
    solver->points.current &= stencil_fluid_level(solver) == level;
    /* In a fluid that cannot be compressed, all pressures move with the outflows' at once. */
    return stencil_fluid_level(solver) == level ? STENCIL_OK : stencil_solver_derive(solver, true);
}

static stencil_status set_part(stencil_call *call) {
    return stencil_fluid_set_boundaries(call->handle, call->options, call->number);
}

stencil_status stencil_fluid_set_boundaries(stencil_solver *solver, const stencil_boundary *const *sides,
                                            int64_t count) {
    STENCIL_ENTER();
    stencil_fluid_side read[6] = {0};
    STENCIL_ON_EACH_PART(solver, set_part, sides, count);
    STENCIL_TRY(stencil_fluid_check(solver, __func__));
    STENCIL_REQUIRE(sides);
    if (count != (int64_t)2 * solver->grid->ndim)
        return stencil_fail(STENCIL_INVALID, "the fluid has %d sides, not %" PRId64, 2 * solver->grid->ndim, count);
    stencil_status status = replace(solver, sides, read);
    stencil_fluid_sides_free(read);
    return status;
}
