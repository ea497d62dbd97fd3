/* The equations that a survey can take by their materials' names, and their solvers. */
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "base/error.h"
#include "imaging/survey.h"

typedef struct {
    const char *title;
    const char *materials[STENCIL_MOST_MATERIALS + 1];
    int needed;             /* So many of the first. */
    const char *fields[11]; /* The first is the default. */
} equation;

static const equation equations[] = {
    {"a wave", {"velocity", "density", "quality"}, 1, {"pressure", "u"}},
    {"an elastic solid",
     {"vp", "vs", "density", "quality"},
     3,
     {"pressure", "v0", "v1", "s00", "s01", "s11", "v2", "s02", "s12", "s22"}},
    {"Maxwell's equations", {"permittivity", "permeability", "conductivity"}, 0, {"e2", "h0", "h1", "e0", "e1", "h2"}}};

/* On two axes, a solid has only so many of its fields. Maxwell's are then two sets, of which this is the first. */
enum { PLANE_FIELDS = 6, MAXWELL_SET = 3 };

static stencil_phrase list_names(const char *const *names, int most) {
    stencil_phrase list = {""};
    for (int n = 0; n < most && names[n]; n++)
        list = stencil_phrase_format("%s%s%s", list.text, n ? ", " : "", names[n]);
    return list;
}

static stencil_status find_field(const stencil_grid *grid, const equation *own, const char *name, const char *what,
                                 int *field) {
    int most = grid->ndim == 3 ? (int)(sizeof own->fields / sizeof *own->fields) : PLANE_FIELDS;
    for (*field = 0; *field < most && own->fields[*field]; ++*field)
        if (!name || strcmp(name, own->fields[*field]) == 0)
            return STENCIL_OK;
    return stencil_fail(STENCIL_INVALID, "the %s' field is \"%.80s\", but those of %s here are %s", what, name,
                        own->title, list_names(own->fields, most).text);
}

static stencil_status read_fields(const stencil_grid *grid, const stencil_survey_options *options,
                                  stencil_physics *physics) {
    const equation *own = &equations[physics->kind];
    int64_t count = options->receiver_field_count;
    int source = 0;
    int heard = 0;
    if (count < 0 || count > (physics->kind ? STENCIL_MOST_HEARD : 1) || (count > 0) != !!options->receiver_fields)
        return stencil_fail(STENCIL_INVALID, "the receivers have %" PRId64 " fields: name up to %d for %s", count,
                            physics->kind ? STENCIL_MOST_HEARD : 1, own->title);
    STENCIL_TRY(find_field(grid, own, options->source_field, "sources", &source));
    physics->source = physics->kind ? own->fields[source] : "u";
    physics->heard_count = stencil_max(count, 1);
    for (int64_t f = 0; f < physics->heard_count; f++) {
        STENCIL_TRY(find_field(grid, own, count ? options->receiver_fields[f] : NULL, "receivers", &heard));
        physics->heard[f] = physics->kind ? own->fields[heard] : "u";
        physics->halfway[f] = !strchr("uve", physics->heard[f][0]);
        if (physics->kind == STENCIL_MAXWELL_EQUATION && grid->ndim < 3 && heard / MAXWELL_SET != source / MAXWELL_SET)
            return stencil_fail(STENCIL_INVALID,
                                "on fewer than three axes, sources on %s never reach receivers on %s: take both from "
                                "e2, h0 and h1, or from e0, e1 and h2",
                                physics->source, physics->heard[f]);
    }
    return STENCIL_OK;
}

static stencil_status read_sides(const stencil_grid *grid, const stencil_survey_options *options,
                                 stencil_physics *physics) {
    STENCIL_TRY(stencil_sides_check(options->boundary, options->sides, grid->ndim));
    for (int i = 0; i < 2 * grid->ndim; i++) {
        const stencil_boundary *side = options->sides[i / 2][i % 2] ? options->sides[i / 2][i % 2] : options->boundary;
        stencil_phrase where = stencil_face_name(grid, stencil_axis_inner(grid->ndim, i / 2), i % 2);
        stencil_boundary given = {.kind = STENCIL_ABSORBING};
        STENCIL_TRY(side ? stencil_boundary_read(grid, side, where.text, &given) : STENCIL_OK);
        physics->sides[i / 2][i % 2] = (stencil_boundary){sizeof given, given.kind, .cells = given.cells};
    }
    return STENCIL_OK;
}

stencil_status stencil_physics_read(const stencil_grid *grid, const stencil_survey_options *options,
                                    stencil_physics *physics) {
    double frequency = physics->reference_frequency = options->reference_frequency;
    if (options->equation < STENCIL_WAVE_EQUATION || options->equation > STENCIL_MAXWELL_EQUATION)
        return stencil_fail(STENCIL_INVALID, "the equation is %" PRId64 ", which is no stencil_equation",
                            options->equation);
    physics->kind = (stencil_equation)options->equation;
    if (!(isfinite(frequency) && frequency >= 0))
        return stencil_fail(STENCIL_INVALID, "reference_frequency is %g: it must be finite and positive", frequency);
    if (frequency != 0 && physics->kind == STENCIL_MAXWELL_EQUATION)
        return stencil_fail(STENCIL_INVALID, "Maxwell's equations take no reference_frequency");
    if (physics->kind == STENCIL_ELASTIC_EQUATION && grid->ndim == 1)
        return stencil_fail(STENCIL_INVALID, "an elastic solid needs two or three axes");
    STENCIL_TRY(read_fields(grid, options, physics));
    return read_sides(grid, options, physics);
}

stencil_status stencil_physics_find_material(const stencil_physics *physics, const char *name, stencil_stuff *stuff) {
    const equation *own = &equations[physics->kind];
    for (stuff->number = 0; (stuff->name = own->materials[stuff->number]); stuff->number++)
        if (strcmp(stuff->name, name) == 0)
            return STENCIL_OK;
    return stencil_fail(STENCIL_INVALID, "there is no material \"%.80s\" in a survey of %s: it has %s", name,
                        own->title, list_names(own->materials, STENCIL_MOST_MATERIALS).text);
}

stencil_status stencil_physics_check_materials(const stencil_physics *physics, unsigned materials) {
    const equation *own = &equations[physics->kind];
    if (!materials)
        return stencil_fail(STENCIL_INVALID, "a survey of %s takes its materials by name: it has %s", own->title,
                            list_names(own->materials, STENCIL_MOST_MATERIALS).text);
    for (int m = 0; m < own->needed; m++)
        if (!(materials >> m & 1))
            return stencil_fail(STENCIL_INVALID, "the materials have no %s: %s needs %s", own->materials[m], own->title,
                                list_names(own->materials, own->needed).text);
    return STENCIL_OK;
}

/* ---- Solvers ----
 * `of` has the materials by their numbers, or NULL. */

static stencil_status create_wave(const stencil_survey *survey, const stencil_array *const *of,
                                  stencil_solver **solver) {
    stencil_wave_options options = {sizeof options,
                                    .velocity_array = of[0],
                                    .order = survey->order,
                                    .dt = survey->dt,
                                    .schedule = survey->schedule,
                                    .tiling = survey->tiling.size ? &survey->tiling : NULL,
                                    .density = of[1],
                                    .quality = of[2],
                                    .reference_frequency = of[2] ? survey->physics.reference_frequency : 0};
    stencil_field *field = NULL;
    stencil_status status = stencil_field_make_scratch(survey->field, &field);
    if (status == STENCIL_OK)
        status = stencil_wave_create(field, &options, solver);
    stencil_field_release(field);
    return status;
}

static stencil_status create(const stencil_survey *survey, const stencil_array *const *of, stencil_solver **solver) {
    const stencil_physics *physics = &survey->physics;
    const stencil_tiling *tiling = survey->tiling.size ? &survey->tiling : NULL;
    stencil_elastic_options solid = {sizeof solid,
                                     .vp = of[0],
                                     .vs = of[1],
                                     .density = of[2],
                                     .quality = of[3],
                                     .reference_frequency = of[3] ? physics->reference_frequency : 0,
                                     .order = survey->order,
                                     .dt = survey->dt,
                                     .dtype = survey->dtype,
                                     .schedule = survey->schedule,
                                     .tiling = tiling};
    stencil_maxwell_options light = {sizeof light,           .permittivity = of[0],        .permeability = of[1],
                                     .conductivity = of[2],  .order = survey->order,       .dt = survey->dt,
                                     .dtype = survey->dtype, .schedule = survey->schedule, .tiling = tiling};
    for (int i = 0; i < 2 * survey->grid->ndim; i++)
        solid.sides[i / 2][i % 2] = light.sides[i / 2][i % 2] = &physics->sides[i / 2][i % 2];
    return physics->kind == STENCIL_ELASTIC_EQUATION   ? stencil_elastic_create(survey->frame, &solid, solver)
           : physics->kind == STENCIL_MAXWELL_EQUATION ? stencil_maxwell_create(survey->frame, &light, solver)
                                                       : create_wave(survey, of, solver);
}

/* Maxwell's solver plans anew when it is first asked for its other set of fields, so that comes first. */
static stencil_status renew(stencil_survey *survey, const stencil_array *const *of) {
    stencil_physics *physics = &survey->physics;
    stencil_solver *created = NULL;
    stencil_field *field = NULL;
    stencil_solver_release(physics->solver);
    physics->solver = NULL;
    physics->materials = 0;
    STENCIL_TRY(create(survey, of, &created));
    physics->solver = created;
    created->damped_speed = survey->max_velocity;
    if (physics->kind == STENCIL_MAXWELL_EQUATION)
        STENCIL_TRY(stencil_solver_get_field(physics->solver, physics->source, &field));
    stencil_field_release(field);
    return STENCIL_OK;
}

stencil_array stencil_task_lend(const stencil_task *task, stencil_view view, int64_t lists[2][STENCIL_MAX_AXES]) {
    view = stencil_task_crop(task, view);
    for (int outer = 0; outer < view.ndim; outer++) {
        lists[0][outer] = view.shape[stencil_axis_inner(view.ndim, outer)];
        lists[1][outer] = view.stride[stencil_axis_inner(view.ndim, outer)];
    }
    return (stencil_array){sizeof(stencil_array), view.data, .dtype = STENCIL_F64, view.ndim, lists[0],
                           .strides = lists[1]};
}

static stencil_status load(const stencil_task *task) {
    stencil_physics *physics = &task->survey->physics;
    int64_t lists[STENCIL_MOST_MATERIALS][2][STENCIL_MAX_AXES];
    stencil_array arrays[STENCIL_MOST_MATERIALS];
    const stencil_array *listed[STENCIL_MOST_MATERIALS];
    const stencil_array *numbered[STENCIL_MOST_MATERIALS] = {0};
    const char *names[STENCIL_MOST_MATERIALS];
    unsigned named = 0;
    for (int m = 0; m < task->material_count; m++) {
        const stencil_stuff *stuff = &task->materials[m];
        arrays[m] = stencil_task_lend(task, stuff->values, lists[m]);
        listed[m] = numbered[stuff->number] = &arrays[m];
        names[m] = stuff->name;
        named |= 1U << stuff->number;
    }
    if (named != physics->materials) {
        STENCIL_TRY(renew(task->survey, numbered));
        physics->materials = named;
    }
    /* Only at step 0 do the layers' default widths follow the materials. */
    STENCIL_TRY(physics->solver->steps ? stencil_solver_reset(physics->solver) : STENCIL_OK);
    return stencil_solver_set_many(physics->solver, task->material_count, names, listed);
}

stencil_status stencil_task_load_materials(const stencil_task *task) {
    const stencil_survey *survey = task->survey;
    stencil_status status = load(task);
    if (status != STENCIL_INVALID || survey->frame == survey->grid)
        return status;
    char reason[STENCIL_MESSAGE_BYTES];
    memcpy(reason, stencil_last_error(), strlen(stencil_last_error()) + 1);
    return stencil_fail(status, "in the window whose cells count from %s: %s",
                        stencil_phrase_axes(survey->grid->ndim, task->window.begin).text, reason);
}
