/* Surfaces, and the sides whose heat flows by a small difference between a ghost cell and the edge.
 * kernels/update/heat_side.cl has the reason for those. A side gets its update when it first needs one, so an insulated
 * one costs nothing. */
#include <math.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/hash.h"
#include "base/host.h"
#include "kernel_files.h"
#include "physics/heat/heat.h"

stencil_update stencil_heat_body_update(const stencil_model *model, int variant, int axis) {
    return (stencil_update){&stencil_file_body, .axis = variant < STENCIL_BODY ? axis : 0, .variant = variant,
                            .number = model->arrays[HEAT_KNOTS].components / STENCIL_COLUMNS,
                            .bindings = {{"u", HEAT_U},
                                         {"resistivity", stencil_heat_resistivity(model, axis)},
                                         {"rate", HEAT_RATE},
                                         {"held", HEAT_MASK},
                                         {"hollow", HEAT_HOLLOW},
                                         {"latent", HEAT_LATENT},
                                         {"knots", HEAT_KNOTS}}};
}

static bool leaks(const stencil_field *field, const stencil_face *face) {
    const stencil_grid *grid = field->grid;
    const int64_t last[3] = {grid->whole[0] - 1, grid->whole[1] - 1, grid->whole[2] - 1};
    if (face->terms || field->store.dtype == STENCIL_F64)
        return face->terms;
    if (face->kind != STENCIL_NEUMANN)
        return face->kind == STENCIL_ROBIN;
    for (const double *pair = face->pairs; pair <= stencil_face_pair(face, last); pair += 2)
        if (pair[1] != 0)
            return true;
    return false;
}

/* The array of a side's terms, or 0. */
static int find_terms(const stencil_model *model, int axis, int side) {
    for (const stencil_update *update = model->updates; update < model->updates + model->update_count; update++)
        if (update->region && update->axis == axis && update->variant % 2 == side &&
            (update->rounds || update->file == &stencil_file_body))
            return update->bindings[model->surfaces ? STENCIL_MAX_BINDINGS - 1 : 0].array;
    return 0;
}

static int add_side(stencil_model *model, int axis, int side) {
    stencil_region edge = {.box = stencil_model_whole_box(model, HEAT_U, 0), .axis = axis};
    edge.box.begin[axis] = side ? edge.box.end[axis] - 1 : 0;
    edge.box.end[axis] = edge.box.begin[axis] + 1;
    bool surface = model->arrays[HEAT_U].field->sides[axis][side].terms;
    int terms = stencil_model_add_array(model, (stencil_array_spec){.role = STENCIL_COEFFICIENT,
                                                                    .name = "a side's gain and loss",
                                                                    .components = surface ? STENCIL_TERMS : 2,
                                                                    .absent = true});
    stencil_update update = {&stencil_file_heat_side, .axis = axis, .variant = side,
                             .bindings = {{"side", terms},
                                          {"u", HEAT_U},
                                          {"resistivity", HEAT_RESISTIVITY},
                                          {"rate", HEAT_RATE},
                                          {"held", HEAT_MASK}}};
    if (model->surfaces) {
        update = stencil_heat_body_update(model, (surface ? STENCIL_SURFACE_SIDE : STENCIL_LEAKY_SIDE) + side, axis);
        update.bindings[STENCIL_MAX_BINDINGS - 1] = (stencil_binding){"side", terms};
    }
    update.region = stencil_model_add_region(model, edge);
    update.rounds = !surface;
    stencil_model_add_update(model, update);
    return terms;
}

static stencil_status load_side(stencil_change *change, const stencil_solver *solver, int axis, int side, int array) {
    const stencil_field *field = solver->model.arrays[HEAT_U].field;
    const stencil_face *face = &field->sides[axis][side];
    unsigned axes = 0;
    int64_t shape[3];
    for (int other = 0; other < 3; other++) {
        axes |= (unsigned)(face->pitch[other] != 0) << other;
        shape[other] = face->pitch[other] ? solver->model.regions[0].box.end[other] : 1;
    }
    int64_t count = shape[0] * shape[1] * shape[2];
    double *terms = stencil_host_allocate(count, STENCIL_TERMS * sizeof *terms, "boundary values");
    if (!terms)
        return STENCIL_NO_MEMORY;
    for (int64_t n = 0; n < count; n++) {
        int64_t cell[3] = {n / shape[2] / shape[1], n / shape[2] % shape[1], n % shape[2]};
        for (int other = 0; other < 3; other++)
            cell[other] = stencil_field_column(field, other, cell[other]);
        terms[n] = stencil_face_pair(face, cell)[1];
        terms[count + n] = 1 - stencil_face_pair(face, cell)[0];
        for (int c = 0; c < STENCIL_TERMS && face->terms; c++)
            terms[c * count + n] = stencil_face_terms(face, cell)[c];
    }
    stencil_view views[STENCIL_TERMS];
    for (int c = 0; c < STENCIL_TERMS; c++) {
        views[c] = stencil_view_dense(axes ? terms + c * count : NULL, STENCIL_F64, solver->grid->ndim, shape);
        views[c].number = terms[c * count];
    }
    stencil_status status =
        stencil_change_add(change, solver, array, (stencil_coefficient){views, 1, 1, "a side", .profile = axes});
    free(terms);
    return status;
}

stencil_status stencil_heat_take_sides(stencil_solver *solver) {
    stencil_model *model = &solver->model;
    const int counts[] = {model->array_count, model->region_count, model->update_count};
    stencil_change change = {0};
    stencil_status status = STENCIL_OK;
    for (int i = 0; i < 6 && status == STENCIL_OK; i++) {
        int terms = find_terms(model, i / 2, i % 2);
        if (!terms && leaks(model->arrays[HEAT_U].field, &model->arrays[HEAT_U].field->sides[i / 2][i % 2]))
            terms = add_side(model, i / 2, i % 2);
        status = terms ? load_side(&change, solver, i / 2, i % 2, terms) : STENCIL_OK;
    }
    if (status == STENCIL_OK && model->update_count > counts[2])
        status = stencil_model_derive(model);
    status = stencil_change_end(&change, solver, status);
    if (status != STENCIL_OK) {
        model->array_count = counts[0];
        model->region_count = counts[1];
        model->update_count = counts[2];
    }
    return status;
}

/* ---- The surface of voids ---- */

stencil_status stencil_heat_read_surface(const stencil_field *field, const stencil_boundary *given,
                                         stencil_surface *surface, double *numbers) {
    const stencil_boundary insulated = {sizeof insulated, .kind = STENCIL_FLUX};
    stencil_siding siding = {stencil_dtype_real(field->store.dtype), .axis = -1};
    STENCIL_TRY(stencil_surface_read(field->grid, siding, given ? given : &insulated, "the voids' surface", surface));
    numbers[HEAT_MOST_TRANSFER] = numbers[HEAT_VOIDS_RADIATE] = 0;
    for (const double *terms = surface->terms; terms < surface->terms + STENCIL_TERMS * surface->count;
         terms += STENCIL_TERMS) {
        numbers[HEAT_MOST_TRANSFER] = fmax(numbers[HEAT_MOST_TRANSFER], terms[STENCIL_LINEAR_TERM]);
        numbers[HEAT_VOIDS_RADIATE] = numbers[HEAT_VOIDS_RADIATE] != 0 || terms[STENCIL_QUARTIC_TERM] > 0;
    }
    uint64_t hash = stencil_hash_reals(STENCIL_HASH_START, surface->terms, STENCIL_TERMS * (size_t)surface->count);
    hash = surface->drive ? stencil_hash_reals(hash, surface->drive->values, (size_t)surface->drive->count) : hash;
    return stencil_team_compare(field->grid->team, hash, "the voids' surface, which is that of the whole grid");
}

/* One term in the cells that the field covers. Those beyond a periodic cut come from the grid's other end. */
static void cover(const stencil_field *field, const stencil_surface *surface, int term, const stencil_view *view) {
    const int64_t *whole = field->grid->whole;
    double *value = (double *)view->data;
    for (int64_t i = 0; i < view->shape[0]; i++)
        for (int64_t j = 0; j < view->shape[1]; j++) {
            int64_t row = stencil_field_column(field, 0, i) * whole[1] + stencil_field_column(field, 1, j);
            for (int64_t k = 0; k < view->shape[2]; k++)
                *value++ = surface->terms[(row * whole[2] + stencil_field_column(field, 2, k)) * STENCIL_TERMS + term];
        }
}

static stencil_status add_surface(stencil_change *change, const stencil_solver *solver,
                                  const stencil_surface *surface) {
    const stencil_field *field = solver->model.arrays[HEAT_U].field;
    stencil_cells covered = stencil_field_covered(field);
    int64_t count = surface->count > 1 ? stencil_cells_count(covered) : 0;
    double *terms = stencil_host_allocate(count, STENCIL_TERMS * sizeof *terms, "the voids' surface");
    if (!terms)
        return STENCIL_NO_MEMORY;
    stencil_view views[STENCIL_TERMS];
    for (int term = 0; term < STENCIL_TERMS; term++) {
        views[term] =
            stencil_view_dense(count ? terms + term * count : NULL, STENCIL_F64, field->grid->ndim, covered.end);
        views[term].number = surface->terms[term];
        if (count)
            cover(field, surface, term, &views[term]);
    }
    stencil_status status = stencil_change_add(change, solver, HEAT_SURFACE,
                                               (stencil_coefficient){views, 1, 1, .name = "the voids' surface"});
    free(terms);
    return status;
}

stencil_status stencil_heat_load_surface(stencil_solver *solver, const stencil_surface *surface,
                                         const double *numbers) {
    const stencil_drive *drive = surface->drive;
    stencil_change change = {0};
    double *values = drive ? stencil_host_copy(drive->values, drive->count, sizeof *values, "a series") : NULL;
    stencil_status status = stencil_change_end(
        &change, solver, drive && !values ? STENCIL_NO_MEMORY : add_surface(&change, solver, surface));
    free(status == STENCIL_OK ? solver->series[1].values : values);
    STENCIL_TRY(status);
    int variant = numbers[HEAT_VOIDS_RADIATE] != 0 ? STENCIL_RADIATING_BODY : STENCIL_BODY;
    solver->series[1] = (stencil_series){values, drive ? drive->count : 0, .first_step = solver->steps, .holds = true};
    solver->numbers[HEAT_MOST_TRANSFER] = numbers[HEAT_MOST_TRANSFER];
    solver->numbers[HEAT_VOIDS_RADIATE] = numbers[HEAT_VOIDS_RADIATE];
    solver->program.current &= solver->model.updates[0].variant == variant;
    solver->model.updates[0].variant = variant;
    solver->disturbed = true;
    return STENCIL_OK;
}

static stencil_status set_surface_part(stencil_call *call) {
    stencil_solver *solver = call->handle;
    stencil_surface surface = {0};
    double numbers[STENCIL_MAX_NUMBERS];
    STENCIL_TRY(stencil_heat_begin(solver, call->name));
    if (!stencil_heat_has(&solver->model, HEAT_HOLLOW))
        return stencil_fail(STENCIL_INVALID, "heat can only set a surface if it was made with voids");
    stencil_status status =
        stencil_heat_read_surface(solver->model.arrays[HEAT_U].field, call->options, &surface, numbers);
    if (status == STENCIL_OK)
        status = stencil_heat_load_surface(solver, &surface, numbers);
    free(surface.terms);
    free(surface.drive);
    return status;
}

stencil_status stencil_heat_set_surface(stencil_solver *solver, const stencil_boundary *surface) {
    STENCIL_ENTER();
    STENCIL_REQUIRE(solver);
    return stencil_team_run(solver->grid->team, (stencil_call){__func__, set_surface_part, .handle = solver, surface});
}
