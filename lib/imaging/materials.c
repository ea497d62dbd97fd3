/* A job's velocity and perturbation, or its materials by name. */
#include <inttypes.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/options.h"
#include "imaging/media.h"
#include "imaging/survey.h"
#include "physics/wave/wave.h"

static stencil_status read_velocity(stencil_task *task) {
    const stencil_survey *survey = task->survey;
    const stencil_job *job = &task->job;
    double dt = survey->dt;
    if (survey->physics.kind != STENCIL_WAVE_EQUATION)
        return task->kind & STENCIL_TRACES_RAYS
                   ? stencil_fail(STENCIL_INVALID, "Kirchhoff's method needs a survey of the wave equation")
                   : stencil_physics_check_materials(&survey->physics, 0);
    STENCIL_TRY(stencil_medium_copy(survey->part, job->velocity, "velocity", task->box, STENCIL_FINITE, survey->dtype,
                                    &task->velocity));
    STENCIL_TRY(stencil_view_check(&task->velocity, "velocity", STENCIL_POSITIVE, survey->dtype, &task->fastest));
    if (!(task->kind & STENCIL_TRACES_RAYS))
        STENCIL_TRY(stencil_wave_settle_dt(survey->grid, task->fastest, survey->order, &dt));
    if (survey->max_velocity != 0 && task->fastest > 2 * survey->max_velocity)
        return stencil_fail(STENCIL_INVALID,
                            "the velocity reaches %g, which is over twice max_velocity, %g: the layers would reflect",
                            task->fastest, survey->max_velocity);
    if (!job->perturbation)
        return STENCIL_OK;
    return stencil_medium_copy(survey->part, job->perturbation, "the perturbation", task->box, STENCIL_FINITE,
                               STENCIL_F64, &task->perturbation);
}

/* The equation judges the values, some of which may be infinite. */
static stencil_status read_material(stencil_task *task, const stencil_material *material, unsigned *named) {
    const stencil_survey *survey = task->survey;
    stencil_material given;
    stencil_stuff found = {0};
    STENCIL_TRY(stencil_options_read(material, &given, sizeof given, "stencil_material"));
    if (!given.name || !given.values)
        return stencil_fail(STENCIL_INVALID, "material %d needs a name and values", task->material_count);
    STENCIL_TRY(stencil_physics_find_material(&survey->physics, given.name, &found));
    if (*named >> found.number & 1)
        return stencil_fail(STENCIL_INVALID, "the materials have %s twice", found.name);
    if (given.perturbation && !(task->kind & STENCIL_PERTURBS))
        return stencil_fail(STENCIL_INVALID, "%s has a perturbation, which only born takes", found.name);
    *named |= 1U << found.number;
    found.fixed = given.fixed;
    stencil_stuff *stuff = &task->materials[task->material_count++];
    *stuff = found;
    STENCIL_TRY(stencil_medium_copy(survey->part, given.values, found.name, task->box, STENCIL_ANY, STENCIL_F64,
                                    &stuff->values));
    if (!given.perturbation)
        return STENCIL_OK;
    return stencil_medium_copy(survey->part, given.perturbation,
                               stencil_phrase_format("the perturbation of %s", found.name).text, task->box,
                               STENCIL_FINITE, STENCIL_F64, &stuff->perturbation);
}

stencil_status stencil_task_read_materials(stencil_task *task) {
    const stencil_job *job = &task->job;
    unsigned named = 0;
    bool perturbed = false;
    if (!(task->kind & STENCIL_NAMES))
        return read_velocity(task);
    if (job->material_count < 0 || !job->materials)
        return stencil_fail(STENCIL_INVALID, "the job's material_count is %" PRId64 "%s", job->material_count,
                            job->materials ? "" : ", but its materials are NULL");
    if (task->survey->every > 1)
        return stencil_fail(STENCIL_INVALID, "materials by name need every step: leave out store_every");
    for (int64_t m = 0; m < job->material_count; m++) {
        STENCIL_TRY(read_material(task, job->materials[m], &named));
        perturbed |= task->materials[m].perturbation.data != NULL;
    }
    STENCIL_TRY(stencil_physics_check_materials(&task->survey->physics, named));
    if (task->kind & STENCIL_PERTURBS && !perturbed)
        return stencil_fail(STENCIL_INVALID, "born needs a perturbation of at least one material");
    return STENCIL_OK;
}

void stencil_task_release_materials(stencil_task *task) {
    free(task->velocity.data);
    free(task->perturbation.data);
    for (int m = 0; m < task->material_count; m++) {
        free(task->materials[m].values.data);
        free(task->materials[m].perturbation.data);
    }
}
