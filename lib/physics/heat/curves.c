/* The table of a body's curves and its melting. kernels/heat/laws.h has its form. */
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/hash.h"
#include "base/host.h"
#include "base/options.h"
#include "field/input.h"
#include "physics/heat/heat.h"

enum { CONDUCTIVITY, CAPACITY, MELTING, CURVES, MOST_POINTS = (HEAT_MOST_ROWS - 4) / 2 };

typedef struct {
    int64_t count;
    double temperatures[MOST_POINTS], values[MOST_POINTS];
} curve;

static double rounded(stencil_dtype dtype, double value) { return dtype == STENCIL_F64 ? value : (float)value; }

static stencil_status read_list(const stencil_array *array, const char *name, stencil_range range, stencil_dtype dtype,
                                int64_t count, double *list) {
    stencil_window window;
    STENCIL_TRY(stencil_input_open(array, 0, name, 1, (int64_t[]){1, 1, count}, &window));
    stencil_status status = stencil_view_check(&window.view, name, range, dtype, NULL);
    stencil_view_load(&window.view, (int64_t[3]){0}, count, list);
    return stencil_window_close(&window, status);
}

static stencil_status read_curve(const stencil_curve *given, const char *property, stencil_dtype dtype, curve *read) {
    stencil_curve options;
    stencil_phrase temperatures = stencil_phrase_format("the list of temperatures of the %s's curve", property);
    STENCIL_TRY(stencil_options_read(given, &options, sizeof options, "stencil_curve"));
    STENCIL_TRY(options.temperatures ? stencil_input_length(options.temperatures, temperatures.text, &read->count)
                                     : STENCIL_OK);
    if (read->count < 1 || read->count > MOST_POINTS || !options.values)
        return stencil_fail(STENCIL_INVALID,
                            "the %s's curve needs lists of 1 to %d temperatures and values, and has %" PRId64, property,
                            MOST_POINTS, options.values ? stencil_max(read->count, 0) : 0);
    STENCIL_TRY(
        read_list(options.temperatures, temperatures.text, STENCIL_FINITE, dtype, read->count, read->temperatures));
    STENCIL_TRY(read_list(options.values, stencil_phrase_format("the list of values of the %s's curve", property).text,
                          STENCIL_POSITIVE, dtype, read->count, read->values));
    for (int64_t n = 0; n < read->count; n++) {
        read->temperatures[n] = rounded(dtype, read->temperatures[n]);
        if (n && read->temperatures[n] <= read->temperatures[n - 1])
            return stencil_fail(STENCIL_INVALID, "%s must rise in %s, but has %.9g after %.9g", temperatures.text,
                                stencil_dtype_name(dtype), read->temperatures[n], read->temperatures[n - 1]);
    }
    return STENCIL_OK;
}

static double value_at(const curve *c, double temperature, double otherwise) {
    int64_t n = 0;
    while (n < c->count && c->temperatures[n] <= temperature)
        n++;
    if (n == 0 || n == c->count)
        return c->count ? c->values[n ? n - 1 : 0] : otherwise;
    double share = (temperature - c->temperatures[n - 1]) / (c->temperatures[n] - c->temperatures[n - 1]);
    return c->values[n - 1] + share * (c->values[n] - c->values[n - 1]);
}

/* The most that melting would warm any cell, if its heat were not latent. */
static double find_latent_rise(const stencil_heat_inputs *in) {
    const stencil_view *views[] = {&in->windows[HEAT_LATENT_INPUT].view, &in->windows[HEAT_CAPACITY].view};
    const stencil_view *cells = views[!views[0]->data];
    double rows[2][STENCIL_PIECE];
    double most = 0;
    for (int64_t at[3] = {0}, n = 0; in->given[HEAT_CAPACITY] && (n = stencil_view_next(cells, at, n));) {
        stencil_view_load(views[0], at, n, rows[0]);
        stencil_view_load(views[1], at, n, rows[1]);
        for (int64_t i = 0; i < n; i++)
            most = rows[1][i] > 0 ? fmax(most, rows[0][i] / rows[1][i]) : most;
    }
    return most;
}

/* The temperature alone says how much has melted, so a pure substance gets a range that the field's type can resolve.
 */
static stencil_status read_melting(const stencil_field *field, const stencil_heat_options *options,
                                   const stencil_heat_inputs *in, double *numbers, curve *melting) {
    stencil_dtype dtype = stencil_dtype_real(field->store.dtype);
    if (!options->latent && (options->solidus != 0 || options->liquidus != 0))
        return stencil_fail(STENCIL_INVALID, "a solidus and a liquidus need a latent heat");
    if (!options->latent)
        return STENCIL_OK;
    if (!(options->solidus <= options->liquidus &&
          isfinite(rounded(dtype, fabs(options->solidus) + fabs(options->liquidus)))))
        return stencil_fail(STENCIL_INVALID,
                            "the solidus is %g and the liquidus %g: they must be finite, and in that order",
                            options->solidus, options->liquidus);
    double rise = find_latent_rise(in) / numbers[HEAT_LEAST_HOLDS];
    STENCIL_TRY(stencil_team_maximum(field->grid->team, &rise, 1));
    double size = fmax(fabs(options->solidus), rise);
    double least = ldexp(size > 0 ? size : 1, dtype == STENCIL_F64 ? -20 : -16);
    *melting = (curve){2, {rounded(dtype, options->solidus)}, {0, 1}};
    melting->temperatures[1] = rounded(dtype, fmax(options->liquidus, options->solidus + least));
    numbers[HEAT_MELTING_RANGE] = melting->temperatures[1] - melting->temperatures[0];
    return STENCIL_OK;
}

/* Fills in the slopes and the integrals. */
static void integrate(stencil_heat_table *table) {
    for (int row = 1; row < table->rows; row++) {
        double *low = table->at[row - 1];
        double *high = table->at[row];
        double width = high[STENCIL_AT] - low[STENCIL_AT];
        const int curves[] = {STENCIL_CONDUCTS, STENCIL_HOLDS, STENCIL_MELTED};
        for (int n = 0; n < CURVES; n++)
            low[curves[n] + 1] = width > 0 ? (high[curves[n]] - low[curves[n]]) / width : 0;
        high[STENCIL_POTENTIAL] = low[STENCIL_POTENTIAL] + width * (low[STENCIL_CONDUCTS] + high[STENCIL_CONDUCTS]) / 2;
        high[STENCIL_STORED] = low[STENCIL_STORED] + width * (low[STENCIL_HOLDS] + high[STENCIL_HOLDS]) / 2;
    }
}

static void merge(const curve curves[CURVES], stencil_heat_table *table) {
    int rows = 0;
    double last = -INFINITY;
    for (double next = INFINITY;; last = next, next = INFINITY) {
        for (const curve *c = curves; c < curves + CURVES; c++)
            for (int64_t n = 0; n < c->count; n++)
                next = c->temperatures[n] > last ? fmin(next, c->temperatures[n]) : next;
        if (isinf(next))
            break;
        table->at[++rows][STENCIL_AT] = next;
    }
    /* Few sizes make few kernels. */
    for (table->rows = rows ? 4 : 0; rows && table->rows <= rows;)
        table->rows *= 4;
    for (int row = 0; row < table->rows; row++) {
        double *own = table->at[row];
        own[STENCIL_AT] = table->at[stencil_clamp(row, 1, rows)][STENCIL_AT];
        own[STENCIL_CONDUCTS] = value_at(&curves[CONDUCTIVITY], own[STENCIL_AT], 1);
        own[STENCIL_HOLDS] = value_at(&curves[CAPACITY], own[STENCIL_AT], 1);
        own[STENCIL_MELTED] = value_at(&curves[MELTING], own[STENCIL_AT], 0);
    }
    integrate(table);
}

stencil_status stencil_heat_make_table(const stencil_field *field, const stencil_heat_options *options,
                                       const stencil_heat_inputs *in, stencil_heat_table *table, double *numbers) {
    const stencil_curve *given[] = {options->conductivity_curve, options->capacity_curve};
    curve curves[CURVES] = {0};
    for (int n = CONDUCTIVITY; n <= CAPACITY; n++) {
        double *range = numbers + (n == CAPACITY ? HEAT_LEAST_HOLDS : HEAT_LEAST_CONDUCTS);
        STENCIL_TRY(given[n] ? read_curve(given[n], stencil_heat_input_names[HEAT_CONDUCTIVITY + n],
                                          stencil_dtype_real(field->store.dtype), &curves[n])
                             : STENCIL_OK);
        range[0] = range[1] = given[n] ? curves[n].values[0] : 1;
        for (int64_t point = 0; point < curves[n].count; point++) {
            range[0] = fmin(range[0], curves[n].values[point]);
            range[1] = fmax(range[1], curves[n].values[point]);
        }
    }
    STENCIL_TRY(read_melting(field, options, in, numbers, &curves[MELTING]));
    merge(curves, table);
    return stencil_team_compare(
        field->grid->team,
        stencil_hash_reals(STENCIL_HASH_START, (const double *)table->at, (size_t)table->rows * STENCIL_COLUMNS),
        "their curves, solidus or liquidus");
}

stencil_status stencil_heat_load_table(stencil_change *change, const stencil_solver *solver,
                                       const stencil_heat_table *table) {
    int count = table->rows * STENCIL_COLUMNS;
    stencil_view *views = stencil_host_allocate(count, sizeof *views, "the curves");
    if (!views)
        return STENCIL_NO_MEMORY;
    for (int n = 0; n < count; n++)
        views[n] = (stencil_view){.number = table->at[n / STENCIL_COLUMNS][n % STENCIL_COLUMNS], .shape = {1, 1, 1}};
    stencil_status status =
        stencil_change_add(change, solver, HEAT_KNOTS, (stencil_coefficient){views, 1, 1, .name = "a curve"});
    free(views);
    return status;
}

stencil_status stencil_heat_read_table(const stencil_solver *solver, stencil_heat_table *table) {
    table->rows = 0;
    if (!stencil_heat_has(&solver->model, HEAT_KNOTS))
        return STENCIL_OK;
    stencil_store store = stencil_arrays_level(&solver->arrays, HEAT_KNOTS, STENCIL_NOW);
    int count = solver->model.arrays[HEAT_KNOTS].components;
    stencil_window window;
    /* Each component is one cell. */
    store.layout = (stencil_layout){{count, 1, 1}, .pitch = {store.layout.length, 1, 1}, .origin = store.layout.origin};
    STENCIL_TRY(stencil_window_open(&store, 3, stencil_store_domain(&store), STENCIL_READ, &window));
    for (int n = 0; n < count; n++)
        table->at[n / STENCIL_COLUMNS][n % STENCIL_COLUMNS] = stencil_view_get(&window.view, (int64_t[]){n, 0, 0});
    table->rows = count / STENCIL_COLUMNS;
    integrate(table);
    return stencil_window_close(&window, STENCIL_OK);
}
