/* The user's own stencils: their code, described to the engine like any other model. */
#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/hash.h"
#include "base/host.h"
#include "base/integers.h"
#include "base/options.h"
#include "field/input.h"
#include "field/named.h"
#include "kernel_files.h"
#include "physics/rule/twin.h"
#include "solver/solver.h"

/* Each can take two more arrays and updates. */
enum { MOST_RECALLED = 12 };

typedef struct {
    stencil_rule_options options;
    stencil_named named;
    stencil_code *code;
    stencil_model model;
    int arrays[STENCIL_MAX_FIELDS], pasts[STENCIL_MAX_FIELDS], positions[3];
    const stencil_array *previous[STENCIL_MAX_INPUTS]; /* By input. */
} rule;

/* ---- Changes between steps ---- */

/* The start update for an input that is a previous level. Its last binding holds that level, and its number says
 * whether the caller has given it. */
static const stencil_update *find_start(const stencil_model *model, int input) {
    const stencil_update *update = model->updates;
    while (update->stage != STENCIL_STAGE_START || update->number != STENCIL_NUMBER_PARAMETERS + input)
        update++;
    return update;
}

static stencil_status read_parameter(const stencil_solver *solver, const stencil_array *array, const char *name,
                                     double *value) {
    stencil_array given;
    STENCIL_TRY(stencil_options_read(array, &given, sizeof given, name));
    if (given.data || given.field)
        return stencil_fail(STENCIL_INVALID, "the parameter %s is one number: what varies by cell must be a field",
                            name);
    *value = given.value;
    return stencil_parameter_check(name, given.value, solver->dtype);
}

static stencil_status set(stencil_solver *solver, const stencil_array *const *values) {
    const stencil_model *model = &solver->model;
    double numbers[STENCIL_MAX_INPUTS] = {0};
    for (int input = 0; input < model->input_count; input++) {
        numbers[input] = 1;
        if (values[input] && input < model->code->parameter_count)
            STENCIL_TRY(read_parameter(solver, values[input], model->inputs[input], &numbers[input]));
        else if (values[input])
            STENCIL_TRY(stencil_field_check_values(model->arrays[0].field, values[input], model->inputs[input]));
    }
    STENCIL_TRY(stencil_team_compare(
        solver->grid->team, stencil_hash_reals(STENCIL_HASH_START, numbers, STENCIL_MAX_INPUTS), "the parameters"));
    for (int input = 0; input < model->input_count; input++) {
        if (!values[input])
            continue;
        if (input >= model->code->parameter_count) {
            const stencil_binding *names = find_start(model, input)->bindings;
            STENCIL_TRY(stencil_solver_write_past(solver, names[names[1].name != NULL].array, values[input],
                                                  model->inputs[input]));
        }
        stencil_solver_set_number(solver, STENCIL_NUMBER_PARAMETERS + input, numbers[input]);
    }
    return STENCIL_OK;
}

static void reset(stencil_solver *solver) {
    for (int input = solver->model.code->parameter_count; input < solver->model.input_count; input++)
        stencil_solver_set_number(solver, STENCIL_NUMBER_PARAMETERS + input, 0);
}

/* Up to this many steps, float32 holds a time to half a step. */
static stencil_status check_times(stencil_solver *solver, int64_t steps) {
    const int64_t most = INT64_C(1) << (FLT_MANT_DIG - 1);
    if (solver->dtype != STENCIL_F64 && steps > most - solver->steps)
        return stencil_fail(STENCIL_INVALID,
                            "cannot take %" PRId64 " steps from step %" PRId64
                            ": the code reads t, which float32 holds to half a step only until step %" PRId64
                            ". Use float64",
                            steps, solver->steps, most);
    return stencil_parameter_check("t", ((double)solver->steps + (double)steps) * solver->dt, solver->dtype);
}

/* ---- The description ---- */

static bool has(uint32_t fields, int field) { return fields >> field & 1; }

/* A field that is only read needs one level, unless it is to be in an image. */
static bool has_two_levels(const rule *r, int f) {
    return has(r->code->usage.written | r->code->usage.recalled, f) || r->named.fields[f]->asked > STENCIL_BUFFER;
}

/* Array 0 takes sources and receivers without a new compilation, so it is a field that the last stage writes. */
static int first_field(const stencil_code *code) {
    int f = 0;
    while (!has(code->parts[code->part_count - 1].usage.written, f))
        f++;
    return f;
}

static void describe_fields(rule *r) {
    const stencil_code *code = r->code;
    int first = first_field(code);
    stencil_model_begin(&r->model, "stencil", r->named.fields[first], r->named.writing.order);
    for (int f = 0; f < code->field_count; f++) {
        stencil_role role = has_two_levels(r, f) ? STENCIL_DOUBLE_BUFFERED : STENCIL_COEFFICIENT;
        if (f != first)
            r->arrays[f] = stencil_model_add_array(&r->model, (stencil_array_spec){role, .field = r->named.fields[f]});
        stencil_array_spec *spec = &r->model.arrays[r->arrays[f]];
        spec->name = code->fields[f].name;
        spec->central = !has(code->usage.spread, f);
        spec->remembered = has(code->usage.recalled & ~code->kept, f);
        spec->owner = r->arrays[f];
    }
    for (int outer = 0; outer < code->ndim && code->usage.coordinates; outer++)
        r->positions[outer] = stencil_model_add_array(
            &r->model, (stencil_array_spec){STENCIL_COEFFICIENT, .name = "coord",
                                            .axes = 1U << stencil_axis_inner(code->ndim, outer)});
}

static void describe_past(rule *r, int f, int input) {
    stencil_model *model = &r->model;
    bool kept = has(r->code->kept, f);
    stencil_update start = {&stencil_file_rule_start, STENCIL_STAGE_START, .number = STENCIL_NUMBER_PARAMETERS + input,
                            .bindings = {{"u", r->arrays[f], !kept}}};
    if (kept) {
        stencil_array_spec aside = {STENCIL_IN_PLACE, .name = "a past level", .owner = r->arrays[f],
                                    .dtype = model->arrays[0].dtype};
        r->pasts[f] = stencil_model_add_array(model, aside);
        aside.name = r->code->fields[f].previous;
        start.bindings[1] = (stencil_binding){"kept", stencil_model_add_array(model, aside), true};
        stencil_model_add_update(
            model, (stencil_update){&stencil_file_rule_keep,
                                    .bindings = {start.bindings[0], start.bindings[1], {"past", r->pasts[f], true}}});
    }
    stencil_model_add_update(model, start);
}

static void describe_stage(rule *r, int stage) {
    static const char *const positions[] = {"stencil_position_0", "stencil_position_1", "stencil_position_2"};
    const stencil_code *code = r->code;
    const stencil_usage *usage = &code->parts[stage].usage;
    stencil_update update = {&code->parts[stage].file, stage, .user = true};
    stencil_binding *binding = update.bindings;
    for (int f = 0; f < code->field_count; f++) {
        if (has(usage->read, f))
            *binding++ = (stencil_binding){code->fields[f].accessor, r->arrays[f], has(usage->written, f)};
        if (has(usage->recalled & code->kept, f))
            *binding++ = (stencil_binding){code->fields[f].past, r->pasts[f], false};
    }
    for (int outer = 0; outer < code->ndim && outer < STENCIL_MAX_AXES && usage->coordinates; outer++)
        *binding++ = (stencil_binding){positions[outer], r->positions[outer], false};
    stencil_model_add_update(&r->model, update);
}

static void describe(rule *r) {
    stencil_code *code = r->code;
    stencil_model *model = &r->model;
    describe_fields(r);
    for (int f = 0, input = code->parameter_count; f < code->field_count; f++)
        if (has(code->usage.recalled, f))
            describe_past(r, f, input++);
    for (int stage = 0; stage < code->part_count; stage++)
        describe_stage(r, stage);
    model->code = code;
    model->radius = (int)stencil_max(code->radius, 1);
    model->star = !code->usage.diagonal && !code->kept;
    model->series[0] = code->usage.time ? "stencil_time" : NULL;
    model->number_count = STENCIL_NUMBER_PARAMETERS + code->input_count;
    model->state_numbers = code->input_count - code->parameter_count;
    model->source_scale = 1;
    /* A sinc's negative weights would give a compact stencil, such as diffusion, new extremes. */
    bool compact = model->order == 2;
    model->interpolation_default = r->options.interpolation == 0;
    model->interpolation = r->options.interpolation == STENCIL_MULTILINEAR || (model->interpolation_default && compact)
                               ? STENCIL_MULTILINEAR
                               : STENCIL_SINC;
    model->inputs = code->inputs;
    model->input_count = code->input_count;
    model->set = set;
    model->reset = reset;
    model->check_steps = code->usage.time ? check_times : NULL;
    model->make_twin = stencil_rule_make_twin;
    stencil_model_add_sourced(model, 0);
}

/* ---- Creation ---- */

static stencil_status read_options(const stencil_rule_options *options, stencil_writing *writing) {
    if (!options->code == !options->stages || (options->stages && !options->stages[0]))
        return stencil_fail(STENCIL_INVALID, "give a stencil either its code or a list of at least one stage");
    if (options->radius < STENCIL_CENTER_ONLY || options->radius > STENCIL_MAX_RADIUS)
        return stencil_fail(STENCIL_INVALID, "the radius is %" PRId64 ": it can be up to %d", options->radius,
                            STENCIL_MAX_RADIUS);
    STENCIL_TRY(stencil_order_check(options->order));
    if (!isfinite(options->dt))
        return stencil_fail(STENCIL_INVALID, "dt is %g: it must be finite", options->dt);
    if (options->interpolation < 0 || options->interpolation > STENCIL_ALWAYS_SINC)
        return stencil_fail(STENCIL_INVALID, "%" PRId64 " is no stencil_interpolation", options->interpolation);
    for (const char *const *stage = options->code ? (const char *[]){options->code, NULL} : options->stages; *stage;
         stage++) {
        if (writing->part_count == STENCIL_MAX_STAGES)
            return stencil_fail(STENCIL_INVALID, "there are more than %d stages", STENCIL_MAX_STAGES);
        writing->parts[writing->part_count++] = *stage;
    }
    writing->preamble = options->preamble;
    writing->order = options->order ? (int)options->order : 2;
    writing->radius = options->radius ? (int)stencil_max(options->radius, 0) : -1;
    return STENCIL_OK;
}

static stencil_status check_field(const rule *r, int f) {
    const stencil_field *field = r->named.fields[f];
    const char *name = r->code->fields[f].name;
    int first = first_field(r->code);
    stencil_dtype dtype = r->named.fields[first]->store.dtype;
    for (int other = 0; other < f; other++)
        if (r->named.fields[other] == field)
            return stencil_fail(STENCIL_INVALID, "%s and %s are the same field: give it one name",
                                r->code->fields[other].name, name);
    for (int i = 0; i < 6; i++)
        if (field->faces[i / 2][i % 2].kind == STENCIL_ABSORBING)
            return stencil_fail(STENCIL_INVALID,
                                "%s of %s is Absorbing, which only the built-in wave takes: damp the field near its "
                                "edges instead, as the sponge in examples/acoustics.py does",
                                stencil_face_name(field->grid, i / 2, i % 2).text, name);
    if (has_two_levels(r, f) ? field->store.dtype != dtype
                             : stencil_dtype_real(field->store.dtype) != stencil_dtype_real(dtype))
        return stencil_fail(STENCIL_INVALID, "%s is %s but %s is %s: give a stencil's fields one type", name,
                            stencil_dtype_name(field->store.dtype), r->code->fields[first].name,
                            stencil_dtype_name(dtype));
    return STENCIL_OK;
}

/* A previous level that the code never reads is checked, and not kept. */
static stencil_status read_previous(rule *r, const stencil_named_array *previous) {
    const stencil_code *code = r->code;
    int f = 0;
    while (f < code->field_count && strcmp(code->fields[f].name, previous->name) != 0)
        f++;
    if (f == code->field_count || !previous->values)
        return stencil_fail(STENCIL_INVALID, "previous names %.80s, which %s", previous->name,
                            previous->values ? "is not one of the fields" : "has no values");
    if (has(code->usage.recalled, f))
        r->previous[code->parameter_count + stencil_bits_below(code->usage.recalled, f)] = previous->values;
    return stencil_field_check_values(r->named.fields[f], previous->values, code->fields[f].previous);
}

static stencil_status load_positions(const rule *r, stencil_change *change, const stencil_solver *solver, int outer) {
    int axis = stencil_axis_inner(solver->grid->ndim, outer);
    int64_t shape[3] = {1, 1, 1};
    shape[axis] = solver->model.regions[0].box.end[axis];
    double *positions = stencil_grid_list_positions(solver->grid, axis, solver->model.halo[axis][0], shape[axis]);
    stencil_view view = stencil_view_dense(positions, STENCIL_F64, solver->grid->ndim, shape);
    stencil_coefficient values = {.view = &view, .scale = 1, .power = 1, .profile = 1U << axis, .name = "coord"};
    stencil_status status =
        positions ? stencil_change_add(change, solver, r->positions[outer], values) : STENCIL_NO_MEMORY;
    free(positions);
    return status;
}

static stencil_status load(const rule *r, stencil_solver *solver) {
    stencil_change change = {0};
    stencil_status status = STENCIL_OK;
    memcpy(solver->numbers, r->named.numbers, sizeof r->named.numbers);
    solver->numbers[STENCIL_NUMBER_DT] = solver->series[0].slope = solver->dt;
    for (int outer = 0; outer < r->code->ndim && r->code->usage.coordinates && status == STENCIL_OK; outer++)
        status = load_positions(r, &change, solver, outer);
    return stencil_change_end(&change, solver, status);
}

static stencil_status create(rule *r, stencil_solver **solver) {
    const stencil_rule_options *options = &r->options;
    stencil_solver *created = NULL;
    STENCIL_TRY(stencil_named_read(options->fields, options->parameters, NULL, &r->named));
    STENCIL_TRY(read_options(options, &r->named.writing));
    STENCIL_TRY(stencil_code_create(&r->named.writing, &r->code));
    if (r->code->input_count - r->code->parameter_count > MOST_RECALLED)
        return stencil_fail(STENCIL_INVALID, "the code reads the past of more than %d fields", MOST_RECALLED);
    STENCIL_TRY(stencil_named_check_grid(&r->named, &r->code->usage));
    if (r->code->usage.dt || r->code->usage.time)
        STENCIL_TRY(stencil_parameter_check("dt", options->dt, r->named.writing.float64 ? STENCIL_F64 : STENCIL_F32));
    for (int f = 0; f < r->code->field_count; f++)
        STENCIL_TRY(check_field(r, f));
    for (const stencil_named_array *previous = options->previous; previous && previous->name; previous++)
        STENCIL_TRY(read_previous(r, previous));
    STENCIL_TRY(stencil_fields_surround(r->named.fields, r->code->field_count, r->code->usage.spread,
                                        r->code->part_count * stencil_max(r->code->radius, 1), options->tiling));
    describe(r);
    STENCIL_TRY(stencil_solver_create(&r->model, options->dt != 0 ? options->dt : 1, options->schedule, options->tiling,
                                      &created));
    STENCIL_TRY(stencil_solver_finish(created, load(r, created), &created));
    stencil_status status = set(created, r->previous);
    if (status == STENCIL_OK)
        *solver = created;
    else
        stencil_solver_release(created);
    return status;
}

static stencil_status create_part(stencil_call *call) {
    stencil_solver *solver = NULL;
    stencil_status status = stencil_rule_create(call->options, &solver);
    call->made = solver;
    return status;
}

stencil_status stencil_rule_create(const stencil_rule_options *options, stencil_solver **solver) {
    STENCIL_ENTER();
    rule r = {0};
    STENCIL_REQUIRE(options);
    STENCIL_REQUIRE(solver);
    STENCIL_TRY(stencil_options_read(options, &r.options, sizeof r.options, "stencil_rule_options"));
    const stencil_grid *grid = stencil_named_grid(r.options.fields);
    if (stencil_solver_awaited(grid))
        return stencil_solver_create_parts(grid, (stencil_call){__func__, create_part, .handle = (void *)grid, options},
                                           solver);
    stencil_status status = create(&r, solver);
    stencil_code_release(r.code);
    return status;
}
