/* What a vacuum, a density and losses add to a wave. kernels/update/wave.cl and wave_density.cl have the schemes. */
#include <math.h>
#include <string.h>

#include "base/error.h"
#include "base/host.h"
#include "kernel_files.h"
#include "physics/wave/layer.h"
#include "physics/wave/wave.h"

enum {
    VELOCITY = STENCIL_WAVE_VELOCITY,
    DENSITY = STENCIL_WAVE_DENSITY,
    QUALITY = STENCIL_WAVE_QUALITY,
    ATTENUATION = STENCIL_WAVE_ATTENUATION
};
enum { FOR_SPEED = 1 << VELOCITY | 1 << QUALITY | 1 << ATTENUATION, FOR_MASS = 1 << VELOCITY | 1 << DENSITY };
/* The coefficients: one root for each axis, and one loss for each relaxation. */
enum { COURANT, MASS, ROOT, LOSS = ROOT + 3, COEFFICIENTS = LOSS + STENCIL_RELAXATIONS };

static const char *const names[] = {"(c dt / h)^2", "density", "root_0", "root_1",
                                    "root_2",       "loss_0",  "loss_1", "loss_2"};

static stencil_update *find_leapfrog(const stencil_model *model) {
    const stencil_update *update = model->updates;
    while (update->file != &stencil_file_wave)
        update++;
    return (stencil_update *)update;
}

void stencil_wave_note_vacuum(stencil_solver *solver, bool vacuum) {
    solver->program.current &= stencil_wave_has_vacuum(solver) == vacuum;
    find_leapfrog(&solver->model)->variant = vacuum;
}

bool stencil_wave_has_vacuum(const stencil_solver *solver) { return find_leapfrog(&solver->model)->variant; }

stencil_acoustic stencil_acoustic_of(const stencil_solver *solver) {
    return (stencil_acoustic){stencil_medium_of(solver), .frequency = solver->numbers[STENCIL_WAVE_FREQUENCY],
                              .power = solver->numbers[STENCIL_WAVE_POWER], .dense = solver->model.head != NULL};
}

/* ---- A cell's values ---- */

static double find_loss(const stencil_acoustic *acoustic, const stencil_materials *row, int64_t i) {
    if (acoustic->frequency == 0 || row->of[VELOCITY][i] == 0)
        return 0;
    return stencil_medium_has(&acoustic->medium, QUALITY)
               ? stencil_loss_of_quality(row->of[QUALITY][i])
               : row->of[ATTENUATION][i] * row->of[VELOCITY][i] / (2 * M_PI * acoustic->frequency);
}

static stencil_relaxed relax(const stencil_acoustic *acoustic, const stencil_materials *row, int64_t i) {
    return acoustic->frequency == 0 ? (stencil_relaxed){.speedup = 1}
                                    : stencil_relaxation_at(&acoustic->relaxation, find_loss(acoustic, row, i));
}

/* One over the density between each cell and the one `by` cells on along an axis. A vacuum's does not count. */
static void find_buoyancies(const stencil_medium *medium, const int64_t cell[3], int64_t count, int axis, int by,
                            double *values) {
    stencil_materials rows[2];
    int64_t other[3] = {cell[0], cell[1], cell[2]};
    other[axis] += by;
    stencil_medium_load(medium, FOR_MASS, cell, count, &rows[0]);
    stencil_medium_load(medium, FOR_MASS, other, count, &rows[1]);
    for (int64_t i = 0; i < count; i++) {
        bool filled[] = {rows[0].of[VELOCITY][i] > 0, rows[1].of[VELOCITY][i] > 0};
        values[i] =
            filled[0] || filled[1]
                ? (filled[0] + filled[1]) / (filled[0] * rows[0].of[DENSITY][i] + filled[1] * rows[1].of[DENSITY][i])
                : 0;
    }
}

static stencil_status check_cell(const stencil_acoustic *acoustic, const stencil_materials *row, const int64_t cell[3],
                                 int64_t i) {
    const stencil_medium *medium = &acoustic->medium;
    if (stencil_medium_has(medium, DENSITY) && row->of[DENSITY][i] == 0)
        return stencil_fail(STENCIL_INVALID,
                            "density is 0 at %s: it must be positive, but for a vacuum, whose velocity is 0",
                            stencil_medium_name_cell(medium, cell, i).text);
    if (stencil_medium_has(medium, QUALITY) && !(row->of[QUALITY][i] >= STENCIL_LEAST_QUALITY))
        return stencil_fail(STENCIL_INVALID, "quality is %g at %s: it must be from %d to infinity", row->of[QUALITY][i],
                            stencil_medium_name_cell(medium, cell, i).text, STENCIL_LEAST_QUALITY);
    double most = stencil_loss_of_quality(STENCIL_LEAST_QUALITY);
    if (stencil_medium_has(medium, ATTENUATION) && find_loss(acoustic, row, i) > most)
        return stencil_fail(STENCIL_INVALID,
                            "attenuation is %g at %s, where it can be up to %g, which is a Q of %d: it is in nepers "
                            "for each unit of length",
                            row->of[ATTENUATION][i], stencil_medium_name_cell(medium, cell, i).text,
                            row->of[ATTENUATION][i] * most / find_loss(acoustic, row, i), STENCIL_LEAST_QUALITY);
    return STENCIL_OK;
}

/* How much stiffer each cell is for its neighbours' densities, by the sum of its row in the scheme of order 2. */
static void find_contrasts(const stencil_medium *medium, const int64_t cell[3], int64_t count,
                           const stencil_materials *row, double *contrasts) {
    const stencil_grid *grid = medium->field->grid;
    double aspects = stencil_grid_aspect(grid, 0) + stencil_grid_aspect(grid, 1) + stencil_grid_aspect(grid, 2);
    double buoyancies[STENCIL_PIECE];
    memset(contrasts, 0, (size_t)count * sizeof *contrasts);
    for (int side = 0; side < 6 && medium->of[DENSITY].data; side++) {
        double share = stencil_grid_aspect(grid, side / 2) / aspects / 2;
        find_buoyancies(medium, cell, count, side / 2, side % 2 ? 1 : -1, buoyancies);
        for (int64_t i = 0; i < count; i++)
            contrasts[i] += share * row->of[DENSITY][i] * buoyancies[i];
    }
}

static stencil_status measure(stencil_acoustic *acoustic) {
    const stencil_medium *medium = &acoustic->medium;
    stencil_materials row;
    double contrasts[STENCIL_PIECE];
    enum { FASTEST, STIFFEST, SLOWEST, VACUUM };
    double found[] = {[SLOWEST] = -INFINITY, [VACUUM] = 0};
    for (int64_t cell[3] = {0}, n = 0; (n = stencil_medium_next(medium, cell, n));) {
        stencil_medium_load(medium, FOR_SPEED | FOR_MASS, cell, n, &row);
        find_contrasts(medium, cell, n, &row, contrasts);
        for (int64_t i = 0; i < n; i++) {
            found[VACUUM] += row.of[VELOCITY][i] == 0;
            if (row.of[VELOCITY][i] == 0)
                continue;
            STENCIL_TRY(check_cell(acoustic, &row, cell, i));
            double speed = row.of[VELOCITY][i] * relax(acoustic, &row, i).speedup;
            found[FASTEST] = fmax(found[FASTEST], speed);
            found[STIFFEST] = fmax(found[STIFFEST], contrasts[i] > 1 + 1e-9 ? speed * sqrt(contrasts[i]) : speed);
            found[SLOWEST] = fmax(found[SLOWEST], -row.of[VELOCITY][i]);
        }
    }
    STENCIL_TRY(stencil_team_maximum(medium->field->grid->team, found, 4));
    acoustic->fastest = found[FASTEST];
    acoustic->stiffest = found[STIFFEST];
    acoustic->slowest = -found[SLOWEST];
    acoustic->vacuum = found[VACUUM] > 0;
    return found[FASTEST] > 0
               ? STENCIL_OK
               : stencil_fail(STENCIL_INVALID, "velocity is 0 in every cell: it must be positive outside a vacuum");
}

stencil_status stencil_acoustic_read(stencil_acoustic *acoustic, const stencil_array *const *values) {
    static const char *const inputs[] = {
        [VELOCITY] = "velocity", [DENSITY] = "density", [QUALITY] = "quality", [ATTENUATION] = "attenuation"};
    for (int input = 0; input < STENCIL_WAVE_INPUTS; input++)
        if (values[input] && inputs[input])
            STENCIL_TRY(stencil_medium_read(&acoustic->medium, input, values[input], 0, inputs[input],
                                            input == QUALITY ? STENCIL_ANY : STENCIL_NOT_NEGATIVE));
    if (acoustic->frequency != 0)
        stencil_relaxation_plan(acoustic->frequency, acoustic->power, false, &acoustic->relaxation);
    return measure(acoustic);
}

/* ---- The model ---- */

static unsigned axes_of(const stencil_acoustic *acoustic, int coefficient) {
    const stencil_medium *medium = &acoustic->medium;
    unsigned vacuum = acoustic->vacuum ? 1U << VELOCITY : 0;
    if (coefficient >= LOSS)
        return stencil_medium_axes(medium, stencil_medium_has(medium, QUALITY) ? 1U << QUALITY | vacuum : FOR_SPEED, 0);
    return stencil_medium_axes(
        medium, coefficient == COURANT ? FOR_SPEED : 1U << DENSITY | (coefficient >= ROOT ? vacuum : 0), 0);
}

static void bind(stencil_update *update, const char *name, int array) {
    stencil_binding *binding = update->bindings;
    while (binding->name)
        binding++;
    *binding = (stencil_binding){name, array};
}

void stencil_acoustic_describe(const stencil_acoustic *acoustic, stencil_model *model) {
    static const char *const memories[] = {"memory_0", "memory_1", "memory_2"};
    bool dense = acoustic->dense;
    model->arrays[STENCIL_WAVE_COURANT].axes = axes_of(acoustic, COURANT);
    model->head = dense ? &stencil_file_wave_density : NULL;
    for (int c = MASS; c < COEFFICIENTS; c++) {
        if (c >= LOSS ? acoustic->frequency == 0
                      : !dense || (c >= ROOT && !stencil_grid_has_axis(model->grid, c - ROOT)))
            continue;
        int array = stencil_model_add_array(
            model, (stencil_array_spec){STENCIL_COEFFICIENT, .name = names[c], .axes = axes_of(acoustic, c)});
        for (stencil_update *update = model->updates; update < model->updates + model->update_count; update++)
            if (update->file == &stencil_file_wave ||
                (c < LOSS && (update->file == &stencil_file_wave_rest || update->file == &stencil_file_wave_ahead)))
                bind(update, names[c], array);
    }
    for (int l = 0; l < STENCIL_RELAXATIONS && acoustic->frequency != 0; l++) {
        bind(find_leapfrog(model), memories[l],
             stencil_model_add_array(model, (stencil_array_spec){STENCIL_VARIABLE, .name = "a relaxation's memory"}));
        model->number_count++;
    }
}

typedef struct {
    const stencil_acoustic *acoustic;
    int coefficient;
    double gains[STENCIL_RELAXATIONS]; /* What a relaxation takes at once of a change. */
} recipe;

/* The relaxations' shares of the next change are taken to its own side of the equation, which divides all the others.
 */
static void compute_lossy(const recipe *own, const stencil_materials *row, int64_t count, double *values) {
    for (int64_t i = 0; i < count; i++) {
        stencil_relaxed relaxed = relax(own->acoustic, row, i);
        double speed = row->of[VELOCITY][i] * relaxed.speedup;
        double inertia = 1;
        for (int l = 0; l < STENCIL_RELAXATIONS; l++)
            inertia += relaxed.weights[l] *= own->gains[l];
        values[i] =
            (own->coefficient == COURANT ? speed * speed : 2 * relaxed.weights[own->coefficient - LOSS]) / inertia;
    }
}

static void compute(void *context, const int64_t cell[3], int64_t count, double *values) {
    const recipe *own = context;
    const stencil_medium *medium = &own->acoustic->medium;
    stencil_materials row;
    if (own->coefficient == MASS) {
        stencil_medium_load(medium, 1U << DENSITY, cell, count, &row);
        memcpy(values, row.of[DENSITY], (size_t)count * sizeof *values);
    } else if (own->coefficient >= ROOT && own->coefficient < LOSS) {
        find_buoyancies(medium, cell, count, own->coefficient - ROOT, 1, values);
        for (int64_t i = 0; i < count; i++)
            values[i] = sqrt(values[i]);
    } else {
        stencil_medium_load(medium, FOR_SPEED, cell, count, &row);
        compute_lossy(own, &row, count, values);
    }
}

stencil_status stencil_acoustic_load(stencil_solver *solver, const stencil_acoustic *acoustic) {
    double ratio = solver->dt / solver->grid->least_spacing;
    double decays[STENCIL_RELAXATIONS];
    recipe own = {.acoustic = acoustic};
    stencil_change change = {0};
    stencil_status status = stencil_layers_load(&change, solver, acoustic->fastest);
    for (int l = 0; l < STENCIL_RELAXATIONS; l++) {
        decays[l] = acoustic->frequency != 0 ? stencil_relaxation_decay(&acoustic->relaxation, l, solver->dt) : 1;
        own.gains[l] = (1 - decays[l]) / 2;
    }
    for (; own.coefficient < COEFFICIENTS && status == STENCIL_OK; own.coefficient++) {
        int c = own.coefficient;
        int array = stencil_model_find_array(&solver->model, names[c]);
        stencil_coefficient values = {
            NULL,           c == COURANT ? ratio * ratio : 1, 1, names[c], axes_of(acoustic, c), .compute = compute,
            .context = &own};
        status = array >= 0 ? stencil_change_add(&change, solver, array, values) : STENCIL_OK;
    }
    STENCIL_TRY(stencil_change_end(&change, solver, status));
    for (int l = 0; l < STENCIL_RELAXATIONS; l++)
        stencil_solver_set_number(solver, STENCIL_WAVE_DECAYS + l, decays[l]);
    solver->numbers[STENCIL_WAVE_FREQUENCY] = acoustic->frequency;
    solver->numbers[STENCIL_WAVE_POWER] = acoustic->power;
    solver->numbers[STENCIL_WAVE_FASTEST] = acoustic->fastest;
    solver->numbers[STENCIL_WAVE_SLOWEST] = acoustic->slowest;
    stencil_wave_note_vacuum(solver, acoustic->vacuum);
    return STENCIL_OK;
}

/* ---- Derivatives ---- */

stencil_link stencil_acoustic_link(const stencil_solver *solver, int input) {
    stencil_link link = {solver->inputs.kept[input].ndim ? STENCIL_CELLS_LINK : STENCIL_NO_LINK,
                         .find_cell = stencil_medium_find_cell};
    /* An attenuation is a loss for each unit of length, and so depends on the speed. */
    bool loses = input != VELOCITY || solver->inputs.kept[ATTENUATION].ndim;
    for (int c = 0; c < COEFFICIENTS; c++) {
        int array = stencil_model_find_array(&solver->model, names[c]);
        bool weighs = c >= MASS && c < LOSS;
        if (array >= 0)
            stencil_set_add_if(&link.arrays, array, input == DENSITY ? weighs : c == COURANT || (c >= LOSS && loses));
    }
    return link;
}

/* Of compute_lossy. */
static double find_lossy_slope(const stencil_solver *solver, const stencil_acoustic *acoustic, int coefficient,
                               int input, const stencil_materials *row, int64_t i) {
    double ratio = solver->dt / solver->grid->least_spacing;
    double velocity = row->of[VELOCITY][i];
    double by_loss = 0;
    if (acoustic->frequency != 0 && velocity != 0)
        by_loss = input == QUALITY
                      ? stencil_loss_by_quality(row->of[QUALITY][i])
                      : row->of[input == VELOCITY ? ATTENUATION : VELOCITY][i] / (2 * M_PI * acoustic->frequency);
    stencil_relaxed relaxed = relax(acoustic, row, i);
    stencil_relaxed slope = by_loss != 0 ? stencil_relaxation_slope(&acoustic->relaxation, find_loss(acoustic, row, i))
                                         : (stencil_relaxed){0};
    double inertia = 1;
    double by_inertia = 0;
    for (int l = 0; l < STENCIL_RELAXATIONS; l++) {
        double gain = (1 - solver->numbers[STENCIL_WAVE_DECAYS + l]) / 2;
        inertia += relaxed.weights[l] *= gain;
        by_inertia += slope.weights[l] *= gain * by_loss;
    }
    double speed = ratio * velocity * relaxed.speedup;
    double by_speed = ratio * ((input == VELOCITY) * relaxed.speedup + velocity * slope.speedup * by_loss);
    double top = coefficient == COURANT ? speed * speed : 2 * relaxed.weights[coefficient - LOSS];
    double by_top = coefficient == COURANT ? 2 * speed * by_speed : 2 * slope.weights[coefficient - LOSS];
    return (by_top - top * by_inertia / inertia) / inertia;
}

static void find_root_slopes(const stencil_medium *medium, stencil_slopes *slopes) {
    stencil_materials rows[2];
    int64_t next[3] = {slopes->cell[0], slopes->cell[1], slopes->cell[2]};
    next[slopes->axis]++;
    stencil_medium_load(medium, FOR_MASS, slopes->cell, slopes->count, &rows[0]);
    stencil_medium_load(medium, FOR_MASS, next, slopes->count, &rows[1]);
    for (int64_t i = 0; i < slopes->count; i++) {
        bool filled[] = {rows[0].of[VELOCITY][i] > 0, rows[1].of[VELOCITY][i] > 0};
        double slope = -pow(slopes->values[i], 3) / (filled[0] && filled[1] ? 4 : 2);
        slopes->by_own[i] = filled[0] * slope;
        slopes->by_next[i] = filled[1] * slope;
    }
}

stencil_status stencil_acoustic_find_slopes(const stencil_solver *solver, stencil_slopes *slopes) {
    stencil_acoustic *acoustic = slopes->kept;
    stencil_materials row;
    int c = 0;
    if (!acoustic) {
        if (!(slopes->kept = acoustic = stencil_host_allocate(1, sizeof *acoustic, "the materials")))
            return STENCIL_NO_MEMORY;
        *acoustic = stencil_acoustic_of(solver);
        if (acoustic->frequency != 0)
            stencil_relaxation_plan(acoustic->frequency, acoustic->power, false, &acoustic->relaxation);
    }
    while (strcmp(names[c], solver->model.arrays[slopes->array].name) != 0)
        c++;
    if (c >= ROOT && c < LOSS) {
        slopes->axis = c - ROOT;
        find_root_slopes(&acoustic->medium, slopes);
        return STENCIL_OK;
    }
    stencil_medium_load(&acoustic->medium, FOR_SPEED, slopes->cell, slopes->count, &row);
    for (int64_t i = 0; i < slopes->count; i++)
        slopes->by_own[i] = c == MASS ? 1 : find_lossy_slope(solver, acoustic, c, slopes->input, &row, i);
    return STENCIL_OK;
}
