/* What callers and other solvers do to a solver's fields between its steps. */
#include "base/error.h"
#include "field/halo.h"
#include "solver/solver.h"

stencil_status stencil_solver_notice_changes(stencil_solver *solver) {
    stencil_arrays *arrays = &solver->arrays;
    for (int array = 0; array < solver->model.array_count; array++) {
        stencil_field *field = solver->model.arrays[array].transient ? NULL : solver->model.arrays[array].field;
        if (!field)
            continue;
        STENCIL_TRY(stencil_field_level_scale(field));
        solver->rewritten |= arrays->of[array].values_version != field->values_version;
        solver->disturbed |= arrays->of[array].faces_version != field->faces_version;
        arrays->halos.lost |= field->widened;
    }
    double changes[] = {solver->rewritten, solver->disturbed, arrays->halos.lost};
    STENCIL_TRY(stencil_team_maximum(solver->grid->team, changes, 3));
    solver->rewritten = changes[0] != 0;
    solver->disturbed = changes[1] != 0;
    arrays->halos.lost = changes[2] != 0;
    return STENCIL_OK;
}

stencil_status stencil_solver_adopt_fields(stencil_solver *solver) {
    stencil_arrays *arrays = &solver->arrays;
    STENCIL_TRY(stencil_arrays_house_fields(arrays));
    STENCIL_TRY(stencil_solver_notice_changes(solver));
    STENCIL_TRY(stencil_solver_review_scale(solver));
    /* This also zeroes free surfaces, which a neighbour's halo may reach. */
    STENCIL_TRY(stencil_arrays_refresh_fields(arrays, false));
    if (solver->grid->team && (solver->rewritten || arrays->halos.lost || !solver->started)) {
        STENCIL_TRY(stencil_halos_exchange(arrays, true));
        STENCIL_TRY(stencil_arrays_refresh_fields(arrays, true));
    }
    arrays->halos.lost = false;
    return STENCIL_OK;
}

stencil_status stencil_solver_write_past(stencil_solver *solver, int array, const stencil_array *values,
                                         const char *name) {
    const stencil_field *field = solver->model.arrays[solver->model.arrays[array].owner].field;
    int level = solver->model.arrays[array].field ? STENCIL_PREVIOUS : STENCIL_NOW;
    stencil_store store = stencil_arrays_level(&solver->arrays, array, level);
    STENCIL_TRY(stencil_field_write_store(field, &store, values, name));
    solver->arrays.of[array].exponents[level] = store.exponent;
    solver->rewritten = true;
    for (int i = 0; i < 6; i++) {
        stencil_cells edge = field->interior;
        edge.begin[i / 2] = i % 2 ? edge.end[i / 2] - 1 : edge.begin[i / 2];
        edge.end[i / 2] = edge.begin[i / 2] + 1;
        if (field->faces[i / 2][i % 2].kind == STENCIL_FREE_SURFACE && stencil_face_pins(&field->faces[i / 2][i % 2]))
            STENCIL_TRY(stencil_store_zero(&store, edge));
    }
    return STENCIL_OK;
}
