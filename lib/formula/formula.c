/* A formula's life: creation, changes of its parameters, and release. */
#include "formula/formula.h"

#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/host.h"
#include "base/options.h"

static stencil_status create_positions(stencil_formula *formula) {
    const stencil_grid *grid = formula->grid;
    int64_t count = grid->shape[0] + grid->shape[1] + grid->shape[2];
    size_t element = stencil_dtype_bytes(formula->dtype);
    void *all = stencil_host_allocate(count, element, "the cells' coordinates");
    stencil_view view = stencil_view_dense(all, formula->dtype, 1, (int64_t[]){1, 1, count});
    stencil_status status = all ? STENCIL_OK : STENCIL_NO_MEMORY;
    int64_t at[3] = {0};
    for (int axis = 0; axis < 3 && status == STENCIL_OK; at[2] += grid->shape[axis++]) {
        double *positions = stencil_grid_list_positions(grid, axis, 0, grid->shape[axis], false, false);
        if (positions)
            stencil_view_store(&view, at, grid->shape[axis], positions);
        status = positions ? STENCIL_OK : STENCIL_NO_MEMORY;
        free(positions);
    }
    if (status == STENCIL_OK)
        status = stencil_memory_create(grid->context, (size_t)count * element, all, "the cells' coordinates",
                                       &formula->positions);
    free(all);
    return status;
}

static stencil_status compile(stencil_formula *formula) {
    static const char *const names[] = {"stencil_map", "stencil_fold", "stencil_mark"};
    stencil_context *context = formula->grid->context;
    stencil_text source = {0};
    stencil_formula_compose(formula, stencil_context_traits(context), stencil_context_traits(context)->language, "",
                            &source);
    stencil_status status = stencil_kernel_create(context, &source, 0, names[formula->kind], &formula->kernel);
    if (status == STENCIL_OK && formula->kind == STENCIL_WHERE)
        status = stencil_kernel_create(context, &source, 0, "stencil_gather", &formula->gather);
    free(source.data);
    return status;
}

static stencil_status prepare_neighbours(stencil_formula *formula) {
    for (int f = 0; f < formula->field_count && !formula->padded; f++)
        if (stencil_formula_spreads(formula, f) &&
            !(formula->padded = stencil_host_allocate(formula->field_count, sizeof *formula->padded, "a formula")))
            return STENCIL_NO_MEMORY;
    return STENCIL_OK;
}

/* Float32 would round an int32. */
static void widen_for_integers(stencil_named *named) {
    for (int f = 0; f < named->writing.field_count; f++)
        named->writing.setting.float64 |=
            named->fields[f]->store.dtype == STENCIL_I32 && stencil_context_traits(named->grid->context)->float64;
}

static stencil_status set_up(stencil_formula *formula, stencil_named *named, const stencil_formula_options *options) {
    stencil_context *context = named->grid->context;
    stencil_writing *writing = &named->writing;
    writing->setting.order = 2;
    writing->setting.radius = -1;
    writing->preamble = options->preamble;
    writing->part_count = formula->kind == STENCIL_REDUCTION ? 2 : 1;
    writing->parts[0] = options->expression;
    writing->parts[1] = options->combine ? options->combine : "x + y";
    writing->kinds[0] = STENCIL_EXPRESSION;
    writing->kinds[1] = STENCIL_COMBINATION;
    STENCIL_TRY(stencil_code_create(writing, &formula->code));
    STENCIL_TRY(stencil_team_compare(named->grid->team, formula->code->digest, "the expression"));
    STENCIL_TRY(stencil_named_check_grid(named, formula->code));
    for (int f = 0; f < formula->field_count; f++)
        stencil_set_add_if(&formula->used, f, f == formula->code->field_count || formula->code->fields[f].use.read);
    STENCIL_TRY(prepare_neighbours(formula));
    if (stencil_unit_needs(formula->code->unit)->checks.count)
        STENCIL_TRY(
            stencil_memory_create(context, STENCIL_FAULT_SLOTS * sizeof(int32_t), NULL, "a formula", &formula->faults));
    stencil_formula_plan(formula, stencil_context_traits(context));
    STENCIL_TRY(compile(formula));
    if (formula->code->coordinates)
        STENCIL_TRY(create_positions(formula));
    if (formula->kind == STENCIL_WHERE)
        STENCIL_TRY(stencil_memory_create(context, (size_t)stencil_where_words(formula->grid) * sizeof(uint32_t), NULL,
                                          "a search's marks", &formula->marks));
    int64_t partials = 1 + formula->groups * (formula->kind == STENCIL_WHERE ? formula->group : 1);
    /* A reduction also combines the parts' values there. */
    partials += formula->grid->team ? formula->grid->team->count : 0;
    return stencil_memory_create(context, (size_t)partials * sizeof(double), NULL, "a formula", &formula->partials);
}

static stencil_status create(stencil_formula_kind kind, stencil_field *out, const stencil_formula_options *options,
                             stencil_formula **formula) {
    stencil_named named;
    if (!options->expression)
        return stencil_fail(STENCIL_INVALID, "the expression is NULL");
    if (kind != STENCIL_REDUCTION && (options->combine || options->identity != 0))
        return stencil_fail(STENCIL_INVALID, "only a reduction takes combine and identity");
    STENCIL_TRY(stencil_named_read(options->fields, options->parameters, out, &named));
    widen_for_integers(&named);
    stencil_formula *created = stencil_host_allocate(1, sizeof *created, "a formula");
    if (!created)
        return STENCIL_NO_MEMORY;
    *created = (stencil_formula){.kind = kind,
                                 .grid = named.grid,
                                 .dtype = named.writing.setting.float64 ? STENCIL_F64 : STENCIL_F32,
                                 .sums = !options->combine,
                                 .found = -1};
    memcpy(created->numbers, named.numbers, sizeof named.numbers);
    for (int f = 0; f < named.writing.field_count; f++)
        created->fields[created->field_count++] = stencil_field_retain(named.fields[f]);
    if (kind == STENCIL_MAP)
        created->fields[created->field_count++] = stencil_field_retain(out);
    stencil_status status = set_up(created, &named, options);
    if (status == STENCIL_OK)
        *formula = created;
    else
        stencil_formula_release(created);
    return status;
}

static stencil_status create_part(stencil_call *call) {
    stencil_formula_kind kind = (stencil_formula_kind)call->number;
    stencil_field *out = stencil_team_own(call->more);
    stencil_formula_options given = *(const stencil_formula_options *)call->options;
    stencil_formula *created = NULL;
    STENCIL_TRY(create(kind, out, &given, &created));
    call->made = created;
    /* The larger magnitude. */
    given.combine = "(x < 0 ? -x : x) > (y < 0 ? -y : y) ? x : y";
    bool probed = kind == STENCIL_MAP && (out->store.dtype == STENCIL_F16 || created->faults);
    return probed ? create(STENCIL_REDUCTION, out, &given, &created->probe) : STENCIL_OK;
}

static void release_part(void *formula) { stencil_formula_release(formula); }

static stencil_status create_parts(stencil_formula_kind kind, stencil_field *out,
                                   const stencil_formula_options *options, stencil_formula **formula) {
    stencil_formula_options given;
    STENCIL_TRY(stencil_options_read(options, &given, sizeof given, "stencil_formula_options"));
    const stencil_grid *grid = out ? out->grid : stencil_named_grid(given.fields);
    return stencil_team_make(grid ? grid->team : NULL,
                             (stencil_call){"formula", create_part, .handle = (void *)grid, &given, kind, out},
                             release_part, formula);
}

stencil_status stencil_map_create(stencil_field *out, const stencil_formula_options *options,
                                  stencil_formula **formula) {
    STENCIL_ENTER();
    STENCIL_REQUIRE(out);
    STENCIL_REQUIRE(formula);
    return create_parts(STENCIL_MAP, out, options, formula);
}

stencil_status stencil_reduction_create(const stencil_formula_options *options, stencil_formula **formula) {
    STENCIL_ENTER();
    STENCIL_REQUIRE(formula);
    return create_parts(STENCIL_REDUCTION, NULL, options, formula);
}

stencil_status stencil_where_create(const stencil_formula_options *options, stencil_formula **formula) {
    STENCIL_ENTER();
    STENCIL_REQUIRE(formula);
    return create_parts(STENCIL_WHERE, NULL, options, formula);
}

void stencil_formula_release(stencil_formula *formula) {
    STENCIL_ENTER();
    while (formula) {
        stencil_formula *probe = formula->probe;
        stencil_siblings_release(&formula->siblings, release_part);
        stencil_memory *memories[] = {formula->table, formula->positions, formula->partials, formula->marks,
                                      formula->faults};
        for (size_t i = 0; i < sizeof memories / sizeof(stencil_memory *); i++)
            stencil_memory_release(memories[i]);
        stencil_kernel_release(formula->kernel);
        stencil_kernel_release(formula->gather);
        for (int f = 0; f < formula->field_count; f++)
            stencil_field_release(formula->fields[f]);
        for (int f = 0; f < formula->field_count && formula->padded; f++)
            stencil_padded_release(&formula->padded[f]);
        free(formula->padded);
        stencil_code_release(formula->code);
        free(formula);
        formula = probe;
    }
}

static stencil_status set_part(stencil_call *call) { return stencil_formula_set(call->handle, call->options); }

stencil_status stencil_formula_set(stencil_formula *formula, const stencil_parameter *parameters) {
    STENCIL_ENTER();
    STENCIL_ON_EACH_PART(formula, set_part, parameters);
    STENCIL_REQUIRE(formula);
    const stencil_code *code = formula->code;
    double numbers[STENCIL_NUMBER_PARAMETERS + STENCIL_MAX_PARAMETERS];
    memcpy(numbers, formula->numbers, sizeof numbers);
    for (const stencil_parameter *parameter = parameters; parameter && parameter->name; parameter++) {
        int p = 0;
        while (p < code->parameter_count && strcmp(code->parameters[p], parameter->name) != 0)
            p++;
        if (p == code->parameter_count)
            return stencil_fail(STENCIL_INVALID, "%.80s is not one of the formula's parameters", parameter->name);
        STENCIL_TRY(stencil_parameter_check(parameter->name, parameter->value, formula->dtype));
        numbers[STENCIL_NUMBER_PARAMETERS + p] = parameter->value;
    }
    STENCIL_TRY(stencil_team_agree(formula->grid->team, STENCIL_OK));
    for (; formula; formula = formula->probe)
        memcpy(formula->numbers, numbers, sizeof numbers);
    return STENCIL_OK;
}

stencil_status stencil_formula_get_build(stencil_formula *formula, stencil_build **build) {
    STENCIL_ENTER();
    STENCIL_REQUIRE(formula);
    STENCIL_REQUIRE(build);
    const int64_t groups[2][3] = {{formula->group}, {formula->group}};
    return stencil_build_create(formula->gather ? 2 : 1, (stencil_kernel *[]){formula->kernel, formula->gather}, groups,
                                build);
}

static stencil_status run_once(stencil_formula *formula, double *result) {
    stencil_status status = stencil_formula_run(formula, result);
    stencil_formula_release(formula);
    return status;
}

stencil_status stencil_field_map(stencil_field *out, const stencil_formula_options *options) {
    STENCIL_ENTER();
    stencil_formula *formula = NULL;
    STENCIL_TRY(stencil_map_create(out, options, &formula));
    return run_once(formula, NULL);
}

stencil_status stencil_formula_reduce(const stencil_formula_options *options, double *result) {
    STENCIL_ENTER();
    stencil_formula *formula = NULL;
    STENCIL_REQUIRE(result);
    STENCIL_TRY(stencil_reduction_create(options, &formula));
    return run_once(formula, result);
}
