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

/* A derivative may lie a cell from the one that holds its memory, and laplace reaches a radius further. So does the
 * filter, which may keep there what it has taken. */
static int add_region(stencil_model *model, int axis) {
    int lively = 1 + (stencil_code_is_passive(model->code) ? STENCIL_FILTER_RADIUS : 0);
    return stencil_layer_add_region(model, axis, lively, model->code->laplace ? model->order / 2 : 0);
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

/* These fill a cell's components, which lie `count` apart. */
static void make_matched(const stencil_solver *solver, int axis, double speed, double cell, double *profile,
                         int64_t count) {
    for (int64_t place = 0; place < 4; place++) {
        stencil_damping own = stencil_layer_damping(solver, axis, speed, cell + 0.5 * (double)(place - 1));
        profile[(STENCIL_PROFILE_RATES + 2 * place) * count] = own.a;
        profile[(STENCIL_PROFILE_RATES + 2 * place + 1) * count] = own.b;
    }
    for (int64_t half = 0; half < 2; half++)
        stencil_layer_weigh(solver, axis, speed, cell + 0.5 * (double)half,
                            profile + (STENCIL_PROFILE_WEIGHTS + half * solver->model.order) * count, count);
}

static void make_passive(const stencil_solver *solver, int axis, double speed, double cell, double *profile,
                         int64_t count) {
    for (int64_t place = 0; place < 4; place++)
        profile[(STENCIL_PROFILE_SHRINKS + place) * count] =
            stencil_layer_shrink(solver->model.arrays[0].field, axis, cell + 0.5 * (double)(place - 1)) - 1;
    for (int64_t half = 0; half < 2; half++)
        profile[(STENCIL_PROFILE_VISCOSITIES + half) * count] =
            stencil_layer_viscosity(solver, axis, speed, cell + 0.5 * (double)half);
}

static stencil_status load_profile(stencil_change *change, const stencil_solver *solver, int array, int axis,
                                   double speed) {
    const stencil_array_spec *spec = &solver->model.arrays[array];
    int64_t shape[3] = {1, 1, 1};
    int64_t count = shape[axis] = solver->model.regions[0].box.end[axis];
    double *profile = stencil_host_allocate(spec->components * count, sizeof *profile, spec->name);
    if (!profile)
        return STENCIL_NO_MEMORY;
    for (int64_t i = 0; i < count; i++)
        (stencil_code_is_passive(solver->model.code) ? make_passive : make_matched)(
            solver, axis, speed, (double)(i + stencil_field_offset(solver->model.arrays[0].field, axis)), profile + i,
            count);
    stencil_view views[MOST_COMPONENTS];
    for (int c = 0; c < spec->components; c++)
        views[c] = stencil_view_dense(profile + c * count, STENCIL_F64, solver->grid->ndim, shape);
    stencil_status status = stencil_change_add(change, solver, array,
                                               (stencil_coefficient){views, 1, 1, spec->name, .profile = 1U << axis});
    free(profile);
    return status;
}

stencil_status stencil_code_load_layers(stencil_change *change, const stencil_solver *solver, double speed) {
    const stencil_draft *all = stencil_code_all_operands(solver->model.code);
    for (int n = 0; n < all->operand_count; n++)
        if (all->operands[n].role == STENCIL_PROFILE_OPERAND)
            STENCIL_TRY(load_profile(change, solver, solver->model.field_arrays[n],
                                     stencil_axis_inner(solver->grid->ndim, all->operands[n].axis), speed));
    return STENCIL_OK;
}

/* ---- Other widths ---- */

static void choose_widths(stencil_field *const *fields, int count, stencil_widths least, int64_t layers[3][2]) {
    for (int i = 0; i < 6; i++) {
        bool automatic = true;
        for (int f = 0; f < count; f++)
            automatic &= fields[f]->sides[i / 2][i % 2].automatic;
        int64_t suited = stencil_max(stencil_layer_default(fields[0]->grid, i / 2), least.of[i / 2]);
        layers[i / 2][i % 2] = automatic ? suited : fields[0]->sides[i / 2][i % 2].cells;
    }
}

stencil_status stencil_fields_suit_layers(stencil_field *const *fields, int count, stencil_widths least) {
    int64_t layers[3][2];
    choose_widths(fields, count, least, layers);
    for (int f = 0; f < count; f++)
        STENCIL_TRY(stencil_field_set_layers(fields[f], (const int64_t(*)[2])layers));
    return STENCIL_OK;
}

bool stencil_layers_suit(const stencil_solver *solver, stencil_widths least) {
    int64_t layers[3][2];
    for (int array = 0; array < solver->model.array_count; array++)
        if (solver->model.arrays[array].field && solver->model.arrays[array].field->recording)
            return true;
    choose_widths(&solver->model.arrays[0].field, 1, least, layers);
    return memcmp(layers, solver->model.layers, sizeof layers) == 0;
}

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

/* An unloaded solver for the model `like`, on zeroed fields of its own. */
static stencil_status make_other(const stencil_solver *solver, const stencil_model *like,
                                 const stencil_settings *settings, stencil_solver **other) {
    stencil_status status = STENCIL_OK;
    stencil_model *model = stencil_host_copy(like, 1, sizeof *model, "the solver");
    if (!model)
        return STENCIL_NO_MEMORY;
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
        place_regions(model, like, first->store.layout.size);
        status = stencil_solver_make(model, solver->dt, &solver->asked, other);
    }
    for (int array = 0; array < model->array_count; array++)
        stencil_field_release(model->arrays[array].field);
    free(model);
    return status;
}

stencil_status stencil_code_reshape(const stencil_solver *solver, const stencil_settings *settings,
                                    stencil_status (*load)(stencil_solver *to, const stencil_solver *from),
                                    stencil_solver **other) {
    stencil_solver *created = NULL;
    stencil_status status = make_other(solver, &solver->model, settings, &created);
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

/* ---- Other layers for new materials ---- */

void stencil_model_strip_layers(stencil_model *model) {
    int count = 0;
    model->array_count = model->code->operand_count;
    model->region_count = 1;
    model->recorder_count = 0;
    for (int u = 0; u < model->update_count; u++)
        if (!model->updates[u].region)
            model->updates[count++] = model->updates[u];
    model->update_count = count;
}

static stencil_status copy_recorder(const stencil_solver *to, const stencil_solver *from, int recorder) {
    const stencil_solver *both[] = {to, from};
    stencil_cells boxes[2];
    int arrays[2];
    for (int n = 0; n < 2; n++) {
        const stencil_recorded *recorded = &both[n]->model.recorders[recorder];
        const stencil_field *field = both[n]->model.arrays[0].field;
        int64_t offset[3];
        for (int axis = 0; axis < 3; axis++)
            offset[axis] = stencil_field_offset(field, axis);
        stencil_cells own = stencil_cells_move(recorded->box, offset, (int64_t[3]){0});
        arrays[n] = recorded->array;
        boxes[n] = stencil_arrays_stored_box(&both[n]->arrays, arrays[n], stencil_cells_common(own, field->interior));
    }
    for (int64_t part = 0; part < stencil_model_parts(&to->model, arrays[0]) && stencil_cells_count(boxes[1]); part++) {
        stencil_store target = stencil_arrays_component(&to->arrays, arrays[0], STENCIL_NOW, part);
        stencil_store source = stencil_arrays_component(&from->arrays, arrays[1], STENCIL_NOW, part);
        STENCIL_TRY(stencil_store_copy(&target, boxes[0].begin, &source, boxes[1]));
    }
    return STENCIL_OK;
}

static stencil_status copy_values(stencil_solver *to, const stencil_solver *from) {
    STENCIL_TRY(stencil_arrays_allocate(&to->arrays));
    for (int recorder = 0; recorder < from->model.recorder_count; recorder++)
        STENCIL_TRY(copy_recorder(to, from, recorder));
    for (int array = 0; array < to->model.array_count; array++)
        if (to->model.arrays[array].field)
            STENCIL_TRY(
                stencil_field_copy_within_layers(to->model.arrays[array].field, from->model.arrays[array].field));
    return stencil_context_finish(to->grid->context);
}

stencil_status stencil_code_replace(stencil_solver *solver, const stencil_model *model, stencil_widths least,
                                    stencil_status (*load)(stencil_solver *to, void *context), void *context) {
    stencil_solver *other = NULL;
    stencil_settings settings = stencil_solver_settings(solver);
    STENCIL_TRY(stencil_solver_check_idle(solver, "stencil_solver_set"));
    choose_widths(&model->arrays[0].field, 1, least, settings.layers);
    stencil_status status = make_other(solver, model, &settings, &other);
    if (other) {
        memcpy(other->numbers, solver->numbers, sizeof other->numbers);
        other->damped_speed = solver->damped_speed;
        status = load(other, context);
        status = status == STENCIL_OK ? copy_values(other, solver) : status;
    }
    status = stencil_team_agree(solver->grid->team, status);
    if (status == STENCIL_OK && other) {
        stencil_solver_exchange_plans(solver, other);
        memcpy(solver->numbers, other->numbers, sizeof solver->numbers);
        solver->arrays.halos.lost = true;
    }
    stencil_solver_release(other);
    return status;
}
