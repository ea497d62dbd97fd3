/* A caller's reduction over a solver's fields, their previous values and its numbers. */
#include <string.h>

#include "base/error.h"
#include "solver/until.h"

/* Whether the reduction uses a name that the caller has not given a meaning. */
static bool is_wanted(const stencil_criterion *c, const char *name) {
    for (int f = 0; f < c->field_count; f++)
        if (strcmp(c->fields[f].name, name) == 0)
            return false;
    for (int p = 0; p < c->parameter_count; p++)
        if (strcmp(c->parameters[p].name, name) == 0)
            return false;
    return stencil_code_mentions(c->options.expression, name) || stencil_code_mentions(c->options.preamble, name) ||
           stencil_code_mentions(c->options.combine, name);
}

static void add_field(stencil_criterion *c, stencil_named_field field) {
    if (c->field_count <= STENCIL_MAX_FIELDS)
        c->fields[c->field_count++] = field;
}

static void add_parameter(stencil_criterion *c, stencil_parameter parameter) {
    if (c->parameter_count <= STENCIL_MAX_PARAMETERS)
        c->parameters[c->parameter_count++] = parameter;
}

/* Adds the solver's field of this name, and its past, if the reduction reads them, or the field `always`. */
static stencil_status add_own(stencil_criterion *c, int place, const char *name, bool always) {
    stencil_field *field = NULL;
    c->names[place] = stencil_phrase_format("%s_prev", name);
    bool recalled = is_wanted(c, c->names[place].text);
    bool read = always || is_wanted(c, name);
    if (!recalled && !read)
        return STENCIL_OK;
    STENCIL_TRY(stencil_solver_get_field(c->solver, name, &field));
    /* The solver keeps it. */
    stencil_field_release(field);
    if (read)
        add_field(c, (stencil_named_field){name, field});
    if (!recalled)
        return STENCIL_OK;
    STENCIL_TRY(stencil_field_create(field->grid, STENCIL_FIELD(.dtype = stencil_dtype_shown(field->store.dtype)),
                                     &c->pasts[place]));
    add_field(c, (stencil_named_field){c->names[place].text, c->pasts[place]});
    return stencil_map_create(
        c->pasts[place], STENCIL_FORMULA(.expression = "u", .fields = STENCIL_FIELDS({"u", field})), &c->copies[place]);
}

stencil_status stencil_criterion_open(stencil_criterion *c, stencil_solver *solver,
                                      const stencil_formula_options *options) {
    c->solver = solver;
    c->options = *options;
    const stencil_model *model = &c->solver->model;
    stencil_formula_options *reduction = &c->options;
    for (const stencil_named_field *field = reduction->fields; field && field->name; field++)
        add_field(c, *field);
    for (const stencil_parameter *parameter = reduction->parameters; parameter && parameter->name; parameter++)
        add_parameter(c, *parameter);
    for (int d = 0; d < model->derived_count; d++)
        STENCIL_TRY(add_own(c, d, model->derived[d], false));
    for (int array = 0; array < model->array_count; array++)
        if (stencil_array_shown(&model->arrays[array]))
            STENCIL_TRY(add_own(c, model->derived_count + array, model->arrays[array].name, false));
    for (int p = 0; stencil_model_is_users(model) && p < model->code->parameter_count; p++) {
        const char *name = model->code->parameters[p];
        if (is_wanted(c, name) && p >= model->code->number_count)
            return stencil_fail(
                STENCIL_INVALID,
                "the stencil's parameter %s is an array, which a reduction cannot read: give it a field of that name",
                name);
        if (is_wanted(c, name))
            add_parameter(c, (stencil_parameter){name, c->solver->numbers[STENCIL_NUMBER_PARAMETERS + p]});
    }
    if (is_wanted(c, "dt"))
        add_parameter(c, (stencil_parameter){"dt", c->solver->dt});
    c->timed = is_wanted(c, "t");
    if (c->timed)
        add_parameter(c, (stencil_parameter){"t", 0});
    if (c->field_count == 0)
        STENCIL_TRY(add_own(c, 0, model->derived ? model->derived[0] : model->arrays[0].name, true));
    reduction->combine = reduction->combine ? reduction->combine : "x > y ? x : y";
    reduction->size = sizeof *reduction;
    reduction->fields = c->fields;
    reduction->parameters = c->parameters;
    return stencil_reduction_create(reduction, &c->formula);
}

stencil_status stencil_criterion_remember(const stencil_criterion *c) {
    for (int array = 0; array < STENCIL_MAX_ARRAYS; array++)
        if (c->copies[array])
            STENCIL_TRY(stencil_formula_run(c->copies[array], NULL));
    return STENCIL_OK;
}

stencil_status stencil_criterion_measure(const stencil_criterion *c, double *value) {
    if (c->timed)
        STENCIL_TRY(stencil_formula_set(c->formula,
                                        STENCIL_PARAMETERS({"t", stencil_solver_time(c->solver, c->solver->steps)})));
    return stencil_formula_run(c->formula, value);
}

void stencil_criterion_close(stencil_criterion *c) {
    stencil_formula_release(c->formula);
    for (int array = 0; array < STENCIL_MAX_ARRAYS; array++) {
        stencil_formula_release(c->copies[array]);
        stencil_field_release(c->pasts[array]);
    }
}
