/* What a caller has left to a default follows the checkpoint. A line that makes no sense here is left to the comparison
 * of the set-ups, which quotes it. */
#include <locale.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "checkpoint/checkpoint.h"

typedef struct {
    char text[256];
} line;

/* What follows `start` on the first line that has it, or nothing. */
static line find_line(const char *set_up, size_t length, const char *start) {
    line rest = {""};
    const char *found = memmem(set_up, length, start, strlen(start));
    size_t at = found ? (size_t)(found - set_up) + strlen(start) : length;
    for (size_t n = 0; n + 1 < sizeof rest.text && at + n < length && set_up[at + n] != '\n'; n++)
        rest.text[n] = set_up[at + n];
    return rest;
}

static stencil_status follow_dt(line saved, double *dt) {
    locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    if (!plain)
        return stencil_fail(STENCIL_NO_MEMORY, "the host has no memory left");
    double value = strtod_l(saved.text, NULL, plain);
    freelocale(plain);
    *dt = value > 0 && isfinite(value) ? value : *dt;
    return STENCIL_OK;
}

stencil_status stencil_settings_follow(const stencil_solver *solver, const char *set_up, size_t length,
                                       stencil_settings *settings) {
    const stencil_model *model = &solver->model;
    *settings = stencil_solver_settings(solver);
    if (model->interpolation_default)
        settings->interpolation = strcmp(find_line(set_up, length, "\ninterpolation ").text, "sinc") == 0
                                      ? STENCIL_SINC
                                      : STENCIL_MULTILINEAR;
    return model->retime ? follow_dt(find_line(set_up, length, "\ndt "), &settings->dt) : STENCIL_OK;
}
