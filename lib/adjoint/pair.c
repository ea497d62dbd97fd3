/* An adjoint solver and the forward one that feeds it. They lay out their arrays alike, and share the histories. */
#include <stdlib.h>

#include "adjoint/tape.h"
#include "base/error.h"
#include "base/host.h"

static int64_t bytes_of(const stencil_solver *solver, int array) {
    return solver->arrays.of[array].layout.length * stencil_model_cell_bytes(&solver->model, array);
}

static stencil_status lay_out(stencil_pair *pair) {
    stencil_solver *both[] = {pair->forward, pair->back};
    int64_t margin[3] = {0};
    for (int n = 0; n < 6; n++)
        if (stencil_grid_has_axis(both[0]->grid, n % 3))
            margin[n % 3] = stencil_max(margin[n % 3], both[n / 3]->plan.halo[n % 3] + both[n / 3]->model.reach.radius);
    for (int s = 0; s < 2; s++) {
        stencil_solver *own = both[s];
        memcpy(own->model.least_margin, margin, sizeof margin);
        STENCIL_TRY(stencil_arrays_check_budget(&own->arrays));
        for (int array = 0; array < own->model.array_count; array++) {
            const stencil_array_spec *spec = &own->model.arrays[array];
            bool slotted = s && spec->role == STENCIL_HISTORY;
            pair->bytes += spec->absent || spec->role == STENCIL_HISTORY
                               ? 0
                               : bytes_of(own, array) * stencil_plan_levels(&own->plan, spec);
            pair->slot_bytes += slotted ? bytes_of(own, array) : 0;
            pair->widest_slot = stencil_max(pair->widest_slot, slotted ? bytes_of(own, array) : 0);
        }
    }
    return STENCIL_OK;
}

stencil_status stencil_pair_plan(const stencil_solver *solver, const stencil_wishes *wishes, stencil_pair **pair) {
    const stencil_team *team = solver->grid->team;
    stencil_pair *own = *pair = stencil_host_allocate(1, sizeof *own, "the adjoint");
    if (!own)
        return STENCIL_NO_MEMORY;
    STENCIL_TRY(stencil_reversal_build(&own->reversal, &solver->model, wishes));
    STENCIL_TRY(stencil_replica_plan(solver, own->reversal.rewrite.forward, &own->forward));
    STENCIL_TRY(stencil_replica_plan(solver, own->reversal.back, &own->back));
    if (team && stencil_halos_steps(&own->back->model) < 1)
        return stencil_fail(STENCIL_UNSUPPORTED,
                            "a step of the adjoint reaches farther than the parts' halos: give the "
                            "solver a tiling of two steps, or the grid thicker parts");
    STENCIL_TRY(lay_out(own));
    /* The parts must all make the same plan. */
    double sizes[] = {(double)own->bytes, (double)own->slot_bytes, (double)own->widest_slot};
    STENCIL_TRY(stencil_team_maximum(team, sizes, 3));
    own->bytes = (int64_t)sizes[0];
    own->slot_bytes = (int64_t)sizes[1];
    own->widest_slot = (int64_t)sizes[2];
    return STENCIL_OK;
}

/* One side of a field. */
typedef struct {
    const stencil_field *field;
    int axis, side;
} wall;

static void compute_depths(void *context, const int64_t cell[3], int64_t count, double *values) {
    const wall *own = context;
    for (int64_t i = 0; i < count; i++) {
        int64_t depth = cell[own->axis] + (own->axis == 2 ? i : 0) + stencil_field_offset(own->field, own->axis);
        values[i] = (double)(own->side ? stencil_field_length(own->field, own->axis) - 1 - depth : depth);
    }
}

static void compute_factors(void *context, const int64_t cell[3], int64_t count, double *values) {
    const wall *own = context;
    int64_t column[3] = {stencil_field_column(own->field, 0, cell[0]), stencil_field_column(own->field, 1, cell[1])};
    for (int64_t i = 0; i < count; i++) {
        column[2] = stencil_field_column(own->field, 2, cell[2] + i);
        values[i] = stencil_face_pair(&own->field->sides[own->axis][own->side], column)[0];
    }
}

static stencil_status load_walls(const stencil_pair *pair, const stencil_model *model) {
    const stencil_reversal *reversal = &pair->reversal;
    stencil_change change = {0};
    stencil_status status = STENCIL_OK;
    /* The depths come first. */
    for (int n = -6; n < 6 * model->array_count && status == STENCIL_OK; n++) {
        int i = (n + 6) % 6;
        int array = n < 0 ? reversal->depths[i / 2][i % 2] : reversal->companions[n / 6].factor[i];
        stencil_coefficient values = {NULL,
                                      1,
                                      1,
                                      "a side",
                                      pair->back->model.arrays[array].axes,
                                      .compute = n < 0 ? compute_depths : compute_factors,
                                      .context = &(wall){model->arrays[n < 0 ? 0 : n / 6].field, i / 2, i % 2}};
        status = array ? stencil_change_add(&change, pair->back, array, values) : STENCIL_OK;
    }
    return stencil_change_end(&change, pair->back, status);
}

static stencil_status make_history(const stencil_pair *pair, stencil_solver *solver, int array, int64_t slots) {
    return stencil_spares_take(pair->spares, solver->grid->context, (size_t)(slots * bytes_of(solver, array)), true,
                               "the tape", &solver->arrays.of[array].levels[STENCIL_NOW]);
}

stencil_status stencil_pair_fill(stencil_pair *pair, const stencil_solver *solver, int64_t slots) {
    const stencil_reversal *reversal = &pair->reversal;
    stencil_solver *back = pair->back;
    for (const stencil_kept *kept = reversal->kept; kept < reversal->kept + reversal->kept_count; kept++) {
        STENCIL_TRY(make_history(pair, pair->forward, kept->stored, kept->once ? 1 : slots));
        stencil_arrays_lend(&back->arrays, kept->read, pair->forward->arrays.of[kept->stored].levels[STENCIL_NOW]);
    }
    STENCIL_TRY(reversal->by_series ? make_history(pair, back, reversal->by_series, slots) : STENCIL_OK);
    STENCIL_TRY(stencil_replica_fill(pair->forward, solver));
    /* A field that is only read gets its ghost cells there. */
    STENCIL_TRY(stencil_solver_adopt_fields(pair->forward));
    STENCIL_TRY(stencil_arrays_allocate(&back->arrays));
    memcpy(back->numbers, solver->numbers, sizeof back->numbers);
    for (int array = 0; array < solver->model.array_count; array++)
        if (back->model.arrays[array].role == STENCIL_COEFFICIENT && !back->model.arrays[array].absent)
            STENCIL_TRY(stencil_solver_copy_coefficient(back, pair->forward, array));
    STENCIL_TRY(load_walls(pair, &solver->model));
    return stencil_pair_complete_coefficients(pair);
}

void stencil_pair_release(stencil_pair *pair) {
    if (!pair)
        return;
    for (int array = 0; pair->spares && array < pair->back->model.array_count; array++)
        if (pair->back->model.arrays[array].role == STENCIL_HISTORY)
            stencil_spares_offer(pair->spares, pair->back->arrays.of[array].levels[STENCIL_NOW]);
    stencil_solver_release(pair->forward);
    stencil_solver_release(pair->back);
    stencil_rewrite_release(&pair->reversal.rewrite);
    free(pair);
}
