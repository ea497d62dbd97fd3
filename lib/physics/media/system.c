#include "physics/media/system.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/host.h"
#include "field/named.h"
#include "physics/layers/stretched.h"
#include "physics/media/sampling.h"

/* A wave's phase may err by this share of itself, from the grid and as much again from the steps. */
static const double good_lag = 5e-4;

/* ---- The fields ---- */

static stencil_status read_sides(const stencil_grid *grid, const stencil_system *system,
                                 const stencil_system_options *shared, stencil_field_options *options,
                                 stencil_boundary_kind kinds[6]) {
    static const stencil_boundary absorbing = {sizeof absorbing, .kind = STENCIL_ABSORBING};
    STENCIL_TRY(stencil_sides_check(shared->boundary, shared->sides, grid->ndim));
    for (int i = 0; i < 2 * grid->ndim; i++) {
        const stencil_boundary *side = shared->sides[i / 2][i % 2];
        stencil_phrase where = stencil_face_name(grid, stencil_axis_inner(grid->ndim, i / 2), i % 2);
        stencil_boundary given;
        side = options->sides[i / 2][i % 2] = side ? side : shared->boundary ? shared->boundary : &absorbing;
        STENCIL_TRY(stencil_boundary_read(grid, side, where.text, &given));
        kinds[i] = (stencil_boundary_kind)given.kind;
        if (kinds[i] != STENCIL_ABSORBING && kinds[i] != STENCIL_PERIODIC && kinds[i] != system->stiff &&
            kinds[i] != system->other)
            return stencil_fail(STENCIL_INVALID, "%s is %s, but this equation takes Absorbing, Periodic, %s or %s",
                                where.text, stencil_face_kind_name(kinds[i]), stencil_face_kind_name(system->stiff),
                                stencil_face_kind_name(system->other));
    }
    return STENCIL_OK;
}

static stencil_status make_fields(stencil_grid *grid, stencil_system *system, const stencil_system_options *shared) {
    stencil_field_options options = {sizeof options, .dtype = shared->dtype};
    stencil_boundary_kind kinds[6] = {0};
    if (shared->dtype && shared->dtype != STENCIL_F32 && shared->dtype != STENCIL_F64)
        return stencil_fail(STENCIL_INVALID, "this equation's fields are float32 or float64, and no other type");
    STENCIL_TRY(stencil_order_check(shared->order));
    STENCIL_TRY(read_sides(grid, system, shared, &options, kinds));
    for (int f = 0; f < system->count; f++) {
        const stencil_component *component = &system->components[f];
        unsigned odd = 0;
        for (int i = 0; i < 2 * grid->ndim; i++) {
            bool staggered = component->stagger >> i / 2 & 1;
            bool flips = kinds[i] == STENCIL_FREE_SURFACE ? component->tractions >> i / 2 & 1
                                                          : staggered == (kinds[i] == system->stiff);
            odd |= (unsigned)flips << (2 * stencil_axis_inner(grid->ndim, i / 2) + i % 2);
            options.stagger[i / 2] = 0.5 * staggered;
        }
        STENCIL_TRY(stencil_field_create_component(grid, &options, odd, &system->fields[f]));
    }
    return STENCIL_OK;
}

stencil_status stencil_system_create(stencil_grid *grid, stencil_system *system, const stencil_system_options *shared,
                                     stencil_call call, stencil_solver **solver) {
    stencil_status status = make_fields(grid, system, shared);
    call.handle = grid;
    call.more = system;
    if (status == STENCIL_OK)
        status = stencil_solver_create_parts(grid, call, solver);
    for (int f = 0; f < system->count; f++)
        stencil_field_release(system->fields[f]);
    return status;
}

stencil_status stencil_system_take_part(const stencil_call *call, const stencil_system_options *shared, bool may_filter,
                                        stencil_system *system) {
    int reach[3];
    *system = *(const stencil_system *)call->more;
    for (int f = 0; f < system->count; f++)
        system->fields[f] = stencil_team_own(system->fields[f]);
    for (int axis = 0; axis < 3; axis++) {
        const stencil_face *sides = system->fields[0]->sides[axis];
        bool filters = may_filter && (sides[0].cells || sides[1].cells);
        reach[axis] = (int)stencil_max(shared->order, filters ? 2 * STENCIL_FILTER_RADIUS : 0);
    }
    return stencil_fields_surround(system->fields, system->count, NULL, reach, shared->tiling);
}

/* ---- The model ---- */

static stencil_status write_names(const stencil_system *system, int order, stencil_named *named) {
    stencil_named_field fields[STENCIL_MAX_COMPONENTS + 1] = {{0}};
    stencil_writing *writing = &named->writing;
    for (int f = 0; f < system->count; f++)
        fields[f] = (stencil_named_field){system->components[f].name, system->fields[f]};
    STENCIL_TRY(stencil_named_read(fields, NULL, NULL, named));
    for (const char *const *name = system->hidden; name && *name; name++)
        writing->fields[writing->field_count++] = *name;
    for (const char *const *name = system->parameters; *name; name++)
        writing->parameters[writing->parameter_count++] = *name;
    for (const char *const *name = system->coefficients; *name; name++, writing->array_count++)
        writing->parameters[writing->parameter_count++] = *name;
    writing->built_in = true;
    writing->setting.order = order;
    writing->setting.radius = -1;
    writing->setting.layered = stencil_field_layered_axes(system->fields[0]);
    writing->setting.passive = system->passive && writing->setting.layered;
    for (int f = 0; f < system->count && writing->setting.passive; f++)
        if (system->components[f].halfway == system->filters_halfway)
            writing->filters[f] =
                (stencil_filter){.gauged = 1 + system->filters_halfway, .applied = 2 - system->filters_halfway};
    return STENCIL_OK;
}

static stencil_status read_code(const stencil_system *system, int order, stencil_code **code) {
    stencil_named named;
    stencil_text text = {0};
    STENCIL_TRY(write_names(system, order, &named));
    stencil_text_add(&text, "#define NDIM %d\n%s%s", named.grid->ndim, system->macros, system->file->text);
    stencil_status status = stencil_text_check(&text);
    named.writing.preamble = text.data;
    for (char *stage = text.data; status == STENCIL_OK && (stage = strstr(stage, "\n/* Stage"));) {
        *stage++ = 0;
        named.writing.parts[named.writing.part_count++] = stage;
    }
    if (status == STENCIL_OK)
        status = stencil_code_create(&named.writing, code);
    free(text.data);
    return status == STENCIL_OK ? stencil_named_check_grid(&named, *code) : status;
}

static stencil_status check_sources(stencil_solver *solver, const stencil_sources *sources) {
    return stencil_wave_doubt_sampling(solver->grid, solver->model.order, solver->numbers[STENCIL_SYSTEM_SLOWEST],
                                       solver->dt, sources->wavelets, sources->positions.count, sources->samples);
}

void stencil_system_begin(const stencil_system *system, int order, stencil_model *model) {
    stencil_model_begin(model, system->name, system->fields[0], order);
    model->arrays[0].name = system->components[0].name;
    model->arrays[0].sourced = model->arrays[0].recorded = false;
    model->number_count = STENCIL_NUMBER_PARAMETERS + STENCIL_SYSTEM_PARAMETERS;
    model->source_scale = 1;
    model->interpolation = STENCIL_SINC;
    model->hooks.check_sources = check_sources;
}

static int need_array(stencil_model *model, stencil_array_spec spec) {
    int array = stencil_model_find_array(model, spec.name);
    spec.owner = spec.field ? model->array_count : 0;
    return array >= 0 ? array : stencil_model_add_array(model, spec);
}

stencil_status stencil_system_describe(const stencil_system *system, stencil_model *model) {
    int old = model->array_count;
    int operand = 0;
    int others = 0;
    model->code = NULL;
    STENCIL_TRY(read_code(system, model->order, &model->code));
    for (int f = 0; f < system->count; f++)
        model->field_arrays[operand++] = need_array(
            model, (stencil_array_spec){STENCIL_VARIABLE, system->fields[f], .name = system->components[f].name,
                                        .halfway = system->components[f].halfway});
    for (const char *const *name = system->hidden; name && *name; name++)
        model->field_arrays[operand++] = need_array(model, (stencil_array_spec){STENCIL_VARIABLE, .name = *name});
    for (const char *const *name = system->coefficients; *name; name++)
        model->field_arrays[operand++] = need_array(model, (stencil_array_spec){STENCIL_COEFFICIENT, .name = *name});
    /* The sources' and the recorders' updates stay, and follow the code's. */
    stencil_update kept[STENCIL_MAX_COMPONENTS + STENCIL_MAX_RECORDERS];
    for (int u = 0; u < model->update_count; u++)
        if (model->updates[u].file)
            kept[others++] = model->updates[u];
    model->update_count = 0;
    stencil_code_describe(model, old);
    for (int u = 0; u < others; u++)
        stencil_model_add_update(model, kept[u]);
    return STENCIL_OK;
}

/* ---- The step in time ---- */

double stencil_system_limit(const stencil_grid *grid, int order, double speed) {
    double weights = 0;
    double axes = 0;
    for (int k = 1; k <= order / 2; k++)
        weights += fabs(stencil_staggered_weight(order / 2, k));
    for (int axis = 0; axis < 3; axis++)
        axes += stencil_grid_aspect(grid, axis);
    return grid->least_spacing / speed / weights / sqrt(axes);
}

/* The phase of a cell in the shortest wave that the grid carries well. */
static double find_good_phase(int order) {
    double phase = 0;
    for (int halvings = 0; halvings < 32; halvings++) {
        double tried = phase + ldexp(M_PI / 2, -halvings);
        double seen = 0;
        for (int k = 1; k <= order / 2; k++)
            seen += 2 * stencil_staggered_weight(order / 2, k) * sin((k - 0.5) * tried);
        phase = seen >= (1 - good_lag) * tried ? tried : phase;
    }
    return phase;
}

stencil_status stencil_system_settle_dt(const stencil_grid *grid, int order, double fastest, double slowest,
                                        double sure, double *dt) {
    double limit = stencil_system_limit(grid, order, fastest);
    double spacing = grid->least_spacing;
    for (int axis = 0; axis < 3; axis++)
        spacing = grid->whole[axis] > 1 ? fmax(spacing, grid->spacing[axis]) : spacing;
    /* Leapfrog's phase errs by (omega dt)^2 / 24 of itself. */
    if (*dt == 0)
        *dt = fmin(0.9 * fmin(limit, sure), sqrt(24 * good_lag) * spacing / slowest / find_good_phase(order));
    stencil_phrase cause = stencil_phrase_format("speed %g, spacing %g and order %d%s", fastest, grid->least_spacing,
                                                 order, sure < limit ? ", with these contrasts" : "");
    return stencil_solver_settle_dt(fmin(limit, sure), cause.text, dt);
}

void stencil_system_take_numbers(stencil_solver *solver, double slowest) {
    solver->numbers[STENCIL_SYSTEM_SLOWEST] = slowest;
    stencil_solver_set_number(solver, STENCIL_NUMBER_DT, solver->dt);
    for (int outer = 0; outer < solver->grid->ndim; outer++)
        solver->numbers[STENCIL_NUMBER_PER_SPACING + outer] =
            1 / solver->grid->spacing[stencil_axis_inner(solver->grid->ndim, outer)];
}

stencil_status stencil_system_compute(stencil_change *change, const stencil_solver *solver,
                                      stencil_coefficient coefficient) {
    return stencil_change_add(change, solver, stencil_model_find_array(&solver->model, coefficient.name), coefficient);
}

stencil_status stencil_system_finish(stencil_solver *created, stencil_status status, stencil_solver **solver) {
    if (status == STENCIL_OK)
        status = stencil_arrays_allocate(&created->arrays);
    return stencil_solver_hand_over(
        created, status == STENCIL_OK ? stencil_context_finish(created->grid->context) : status, solver);
}
