#include "physics/layers/stretched.h"

#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/host.h"

enum { MOST_COMPONENTS = STENCIL_PROFILE_WEIGHTS + 4 * STENCIL_MAX_RADIUS };

unsigned stencil_field_layered_axes(const stencil_field *field) {
    unsigned axes = 0;
    for (int i = 0; i < 2 * field->grid->ndim; i++)
        axes |= (unsigned)(field->sides[stencil_axis_inner(field->grid->ndim, i / 2)][i % 2].cells != 0) << i / 2;
    return axes;
}

/* A derivative may lie a cell from the one that holds its memory, and laplace reaches a radius further. */
static int add_region(stencil_model *model, int axis) {
    return stencil_layer_add_region(model, axis, 1, model->code->laplace ? model->order / 2 : 0);
}

static int need_region(stencil_model *model, int axis) {
    for (int r = 1; r < model->region_count; r++)
        if (model->regions[r].axis == axis && (model->regions[r].live[0] || model->regions[r].live[1]))
            return r;
    return add_region(model, axis);
}

static int add_operand(stencil_model *model, const stencil_operand *operand, int old) {
    int axis = stencil_axis_inner(model->grid->ndim, operand->axis);
    int array = stencil_model_find_array(model, operand->title);
    if (array >= 0 && array < old)
        return array;
    if (operand->role == STENCIL_PROFILE_OPERAND)
        return stencil_model_add_array(model,
                                       (stencil_array_spec){STENCIL_COEFFICIENT, .name = operand->title,
                                                            .components = operand->components, .axes = 1U << axis});
    return stencil_model_add_array(model,
                                   (stencil_array_spec){STENCIL_VARIABLE, .name = operand->title,
                                                        .region = operand->everywhere ? 0 : need_region(model, axis)});
}

void stencil_code_describe(stencil_model *model, int old) {
    const stencil_code *code = model->code;
    const stencil_draft *all = stencil_code_all_operands(code);
    for (int n = code->operand_count; n < all->operand_count; n++) {
        int array = model->field_arrays[n] = add_operand(model, &all->operands[n], old);
        /* An older one's name belongs to older code. */
        model->arrays[array].name = all->operands[n].title;
    }
    for (int stage = 0; stage < code->part_count; stage++) {
        stencil_model_add_update(model, (stencil_update){.stage = stage});
        for (int outer = 0; outer < model->grid->ndim; outer++) {
            int axis = stencil_axis_inner(model->grid->ndim, outer);
            if (code->bodies[stage]->corrections[outer])
                stencil_model_add_update(
                    model, (stencil_update){.stage = stage, .region = need_region(model, axis), .axis = axis});
        }
    }
    for (int i = 0; i < 6; i++)
        model->broadband |= model->arrays[0].field->sides[i / 2][i % 2].automatic;
}

/* Fills a cell's components, which lie `count` apart. */
static void make_profile(const stencil_solver *solver, int axis, const stencil_absorbed *waves, double cell,
                         double *profile, int64_t count) {
    for (int64_t place = 0; place < 4; place++) {
        stencil_damping own = stencil_layer_damping(solver, axis, waves, cell + 0.5 * (double)(place - 1));
        profile[(STENCIL_PROFILE_RATES + 2 * place) * count] = own.a;
        profile[(STENCIL_PROFILE_RATES + 2 * place + 1) * count] = own.b;
    }
    for (int64_t half = 0; half < 2; half++) {
        double place = cell + 0.5 * (double)half;
        profile[(STENCIL_PROFILE_KEPT + half) * count] = stencil_layer_damping(solver, axis, waves, place).kept;
        stencil_layer_weigh(solver, axis, waves, place,
                            profile + (STENCIL_PROFILE_WEIGHTS + half * solver->model.order) * count, count);
    }
}

static stencil_status load_profile(stencil_change *change, const stencil_solver *solver, int array, int axis,
                                   const stencil_absorbed *waves) {
    const stencil_array_spec *spec = &solver->model.arrays[array];
    int64_t shape[3] = {1, 1, 1};
    int64_t count = shape[axis] = solver->model.regions[0].box.end[axis];
    double *profile = stencil_host_allocate(spec->components * count, sizeof *profile, spec->name);
    if (!profile)
        return STENCIL_NO_MEMORY;
    for (int64_t i = 0; i < count; i++)
        make_profile(solver, axis, waves, (double)(i + stencil_field_offset(solver->model.arrays[0].field, axis)),
                     profile + i, count);
    stencil_view views[MOST_COMPONENTS];
    for (int c = 0; c < spec->components; c++)
        views[c] = stencil_view_dense(profile + c * count, STENCIL_F64, solver->grid->ndim, shape);
    stencil_status status = stencil_change_add(change, solver, array,
                                               (stencil_coefficient){views, 1, 1, spec->name, .profile = 1U << axis});
    free(profile);
    return status;
}

stencil_status stencil_code_load_layers(stencil_change *change, const stencil_solver *solver,
                                        const stencil_absorbed *waves) {
    const stencil_draft *all = stencil_code_all_operands(solver->model.code);
    for (int n = 0; n < all->operand_count; n++)
        if (all->operands[n].role == STENCIL_PROFILE_OPERAND)
            STENCIL_TRY(load_profile(change, solver, solver->model.field_arrays[n],
                                     stencil_axis_inner(solver->grid->ndim, all->operands[n].axis), waves));
    return STENCIL_OK;
}

/* ---- Other widths ---- */

/* The model's fields have the new layers already. Its regions keep their numbers. */
static void place_regions(stencil_model *model, const stencil_model *old, const int64_t size[3]) {
    model->regions[0] = (stencil_region){.box.end = {size[0], size[1], size[2]}};
    model->region_count = 1;
    for (int r = 1, recorder = 0; r < old->region_count; r++) {
        if (recorder == old->recorder_count || old->arrays[old->recorders[recorder].array].region != r) {
            add_region(model, old->regions[r].axis);
            continue;
        }
        model->recorders[recorder] = stencil_recorded_moved(old->recorders[recorder], old->layers, model->layers);
        stencil_model_add_region(model, (stencil_region){.box = model->recorders[recorder++].box});
    }
}

static stencil_status make_other(const stencil_solver *solver, const stencil_settings *settings, stencil_model *model,
                                 stencil_solver **other) {
    stencil_status status = STENCIL_OK;
    memcpy(model->layers, settings->layers, sizeof model->layers);
    model->broadband = settings->broadband;
    for (int array = 0; array < model->array_count; array++) {
        stencil_field *field = model->arrays[array].field;
        model->arrays[array].field = NULL;
        if (field && status == STENCIL_OK)
            status = stencil_field_make_layered(field, settings->layers, &model->arrays[array].field);
    }
    const stencil_field *first = status == STENCIL_OK ? model->arrays[0].field : NULL;
    if (first) {
        place_regions(model, &solver->model, first->store.layout.size);
        status = stencil_solver_make(model, solver->dt, &solver->asked, other);
    }
    for (int array = 0; array < model->array_count; array++)
        stencil_field_release(model->arrays[array].field);
    return status;
}

stencil_status stencil_code_reshape(const stencil_solver *solver, const stencil_settings *settings,
                                    stencil_status (*load)(stencil_solver *to, const stencil_solver *from),
                                    stencil_solver **other) {
    stencil_solver *created = NULL;
    stencil_model *model = stencil_host_copy(&solver->model, 1, sizeof *model, "the solver");
    stencil_status status = model ? make_other(solver, settings, model, &created) : STENCIL_NO_MEMORY;
    free(model);
    if (status == STENCIL_OK)
        status = load(created, solver);
    status = stencil_team_agree(solver->grid->team,
                                status == STENCIL_OK ? stencil_arrays_allocate(&created->arrays) : status);
    if (status == STENCIL_OK)
        *other = created;
    else
        stencil_solver_release(created);
    return status;
}
