/* Where a fluid touches each body, and where the bodies' centres lie. They are found when a force is first wanted. */
#include <math.h>
#include <stdlib.h>

#include "base/host.h"
#include "physics/fluid/fluid.h"

enum { LONGEST_RUN = 64 };

/* `cell` is in the domain, or just beyond a periodic side. */
static int64_t label_at(const stencil_solver *solver, const int64_t cell[3]) {
    const stencil_fluid_copies *copies = &stencil_fluid_own(solver)->copies;
    int64_t at[3];
    if (!copies->given[FLUID_BODIES])
        return 1;
    for (int axis = 0; axis < 3; axis++)
        at[axis] = stencil_field_nearest(solver->model.arrays[FLUID_LINKS].field, axis, cell[axis]);
    return (int64_t)stencil_view_get(&copies->of[FLUID_BODIES], at);
}

/* ---- Centres ---- */

/* What a body's cells add up to. */
typedef struct {
    double count, along[3], across[3];
} tally;

/* Without `centres`, it takes each periodic axis as a circle, and adds up the cells' places on that. With them, it adds
 * up how far the cells lie from those. */
static void add_cell(const stencil_solver *solver, const int64_t cell[3], double (*centres)[3], tally *tallies) {
    const stencil_field *field = solver->model.arrays[FLUID_LINKS].field;
    int64_t body = label_at(solver, cell);
    tallies[body].count++;
    for (int axis = 0; axis < 3; axis++) {
        int64_t period = stencil_fluid_period(field, axis);
        int64_t at = stencil_field_offset(field, axis) + cell[axis];
        if (centres) {
            tallies[body].along[axis] += (double)stencil_nearest_image(at - (int64_t)centres[body][axis], period);
        } else if (period) {
            tallies[body].along[axis] += cos(2 * M_PI * (double)at / (double)period);
            tallies[body].across[axis] += sin(2 * M_PI * (double)at / (double)period);
        }
    }
}

static stencil_status add_cells(const stencil_solver *solver, double (*centres)[3], tally *tallies) {
    const stencil_fluid_copies *copies = &stencil_fluid_own(solver)->copies;
    stencil_cells own = solver->model.arrays[FLUID_LINKS].field->interior;
    memset(tallies, 0, (size_t)(copies->bodies + 1) * sizeof *tallies);
    for (int64_t i = own.begin[0]; i < own.end[0] && copies->solid.data; i++)
        for (int64_t j = own.begin[1]; j < own.end[1]; j++) {
            const char *solid = copies->solid.data + i * copies->solid.stride[0] + j * copies->solid.stride[1];
            for (int64_t k = own.begin[2]; k < own.end[2]; k++)
                if (solid[k])
                    add_cell(solver, (int64_t[]){i, j, k}, centres, tallies);
        }
    return stencil_team_sum(solver->grid->team, (double *)tallies,
                            (copies->bodies + 1) * (int64_t)(sizeof *tallies / sizeof(double)));
}

/* A body that goes right round an axis has no place on its circle, and lies where it lies. */
static stencil_status find_centres(const stencil_solver *solver, tally *tallies, double (*centres)[3]) {
    const stencil_field *field = solver->model.arrays[FLUID_LINKS].field;
    int64_t count = 3 * (stencil_fluid_own(solver)->copies.bodies + 1);
    STENCIL_TRY(add_cells(solver, NULL, tallies));
    for (int64_t n = 0; n < count; n++) {
        const tally *t = &tallies[n / 3];
        int64_t period = stencil_fluid_period(field, (int)(n % 3));
        double turn = atan2(t->across[n % 3], t->along[n % 3]) / (2 * M_PI);
        bool placed = period && hypot(t->across[n % 3], t->along[n % 3]) > 1e-3 * t->count;
        int64_t cell = placed ? stencil_wrap(llround(turn * (double)period), period) : period / 2;
        centres[n / 3][n % 3] = (double)cell;
    }
    STENCIL_TRY(add_cells(solver, centres, tallies));
    for (int64_t n = 0; n < count; n++) {
        double period = (double)stencil_fluid_period(field, (int)(n % 3));
        double centre = centres[n / 3][n % 3] + tallies[n / 3].along[n % 3] / tallies[n / 3].count;
        centres[n / 3][n % 3] = centre + (centre < -0.5 ? period : centre >= period - 0.5 ? -period : 0);
    }
    return STENCIL_OK;
}

int64_t stencil_contacts_pivot(const stencil_contacts *contacts, int64_t body, int axis) {
    return isnan(contacts->centres[body][axis]) ? 0 : (int64_t)floor(contacts->centres[body][axis] + 0.5);
}

double stencil_contacts_load(const stencil_solver *solver, int64_t body, int load, const double sums[6]) {
    const stencil_contacts *contacts = &stencil_fluid_own(solver)->contacts;
    int ndim = solver->grid->ndim;
    double unit = stencil_fluid_units(solver).force;
    if (load < ndim)
        return sums[stencil_axis_inner(ndim, load)] * unit;
    /* Two axes are the inner axes 0 and 2, so their torque is against axis 1. */
    int axis = ndim == 3 ? load - 3 : 1;
    double moment = sums[3 + axis];
    for (int turn = 1; turn < 3 && !isnan(contacts->centres[body][0]); turn++) {
        int other = (axis + turn) % 3;
        double off = contacts->centres[body][other] - (double)stencil_contacts_pivot(contacts, body, other);
        moment -= (turn == 1 ? off : -off) * sums[3 - axis - other];
    }
    return (ndim == 3 ? moment : -moment) * unit * solver->grid->least_spacing + 0.0;
}

/* ---- Contacts ---- */

/* Counts a cell's contacts in `firsts`, or else puts each at its body's place there, and moves that on. */
static void add_contacts(const stencil_solver *solver, const stencil_view *kinds, const uint8_t *kind,
                         const int64_t cell[3], stencil_contacts *contacts) {
    int ndim = solver->grid->ndim;
    int64_t labels[stencil_links(3)];
    int links = 0;
    int mirrors = 0;
    for (int i = 0; i < 6; i++)
        if (stencil_grid_has_axis(solver->grid, i / 2) &&
            kind[(i % 2 ? 1 : -1) * kinds->stride[i / 2]] == STENCIL_CELL_SLIP)
            mirrors |= 1 << (STENCIL_MIRRORED + i);
    for (int link = 1; link < stencil_links(ndim); link++) {
        int64_t ahead = 0;
        int64_t hit[3];
        for (int axis = 0; axis < 3; axis++) {
            ahead += stencil_link_along(link, axis) * kinds->stride[axis];
            hit[axis] = cell[axis] + stencil_contact_step(mirrors, link, axis);
        }
        labels[link] = kind[ahead] == STENCIL_CELL_SOLID ? label_at(solver, hit) : -1;
        links |= (labels[link] >= 0) << link;
    }
    for (int first = 1; first < stencil_links(ndim); first++) {
        int same = 0;
        for (int link = first; link < stencil_links(ndim) && links >> first & 1; link++)
            same |= (labels[link] == labels[first]) << link;
        links &= ~same;
        if (same && contacts->list)
            contacts->list[contacts->firsts[labels[first] + 1]++] =
                (stencil_contact){{(int)cell[0], (int)cell[1], (int)cell[2]}, same | mirrors};
        else if (same)
            contacts->firsts[labels[first] + 2]++;
    }
}

/* `kinds` starts at the cell `corner`. */
static void visit_shores(const stencil_solver *solver, const stencil_view *kinds, const int64_t corner[3],
                         stencil_contacts *contacts) {
    stencil_cells own = solver->model.arrays[FLUID_LINKS].field->interior;
    for (int64_t i = own.begin[0]; i < own.end[0]; i++)
        for (int64_t j = own.begin[1]; j < own.end[1]; j++) {
            const uint8_t *row = (const uint8_t *)kinds->data + (i - corner[0]) * kinds->stride[0] +
                                 (j - corner[1]) * kinds->stride[1] - corner[2];
            for (int64_t k = own.begin[2]; k < own.end[2]; k++)
                if (stencil_fluid_is_shore(row[k]))
                    add_contacts(solver, kinds, row + k, (int64_t[]){i, j, k}, contacts);
        }
}

/* A counting sort. */
static stencil_status list_contacts(const stencil_solver *solver, const stencil_view *kinds, const int64_t corner[3],
                                    stencil_contacts *contacts) {
    int64_t bodies = stencil_fluid_own(solver)->copies.bodies + 1;
    visit_shores(solver, kinds, corner, contacts);
    for (int64_t body = 0; body < bodies; body++)
        contacts->firsts[body + 2] += contacts->firsts[body + 1];
    contacts->list =
        stencil_host_allocate(contacts->firsts[bodies + 1], sizeof *contacts->list, "the obstacles' walls");
    if (!contacts->list)
        return STENCIL_NO_MEMORY;
    visit_shores(solver, kinds, corner, contacts);
    return STENCIL_OK;
}

static stencil_status make_runs(const stencil_solver *solver, stencil_contacts *contacts) {
    const stencil_field *field = solver->model.arrays[FLUID_LINKS].field;
    const char *what = "the obstacles' walls";
    int64_t bodies = stencil_fluid_own(solver)->copies.bodies + 1;
    int64_t count = contacts->firsts[bodies];
    if (!(contacts->runs = stencil_host_allocate(bodies + count / LONGEST_RUN, sizeof *contacts->runs, what)))
        return STENCIL_NO_MEMORY;
    for (int64_t body = 0; body < bodies; body++)
        for (int64_t first = contacts->firsts[body]; first < contacts->firsts[body + 1]; first += LONGEST_RUN) {
            stencil_contact_run *run = &contacts->runs[contacts->run_count++];
            *run = (stencil_contact_run){first, stencil_min(first + LONGEST_RUN, contacts->firsts[body + 1]),
                                         .body = body};
            for (int axis = 0; axis < 3; axis++)
                run->at[axis] = stencil_field_offset(field, axis) - stencil_contacts_pivot(contacts, body, axis);
        }
    if (count == 0)
        return STENCIL_OK;
    STENCIL_TRY(stencil_memory_create(solver->grid->context, (size_t)count * sizeof *contacts->list, contacts->list,
                                      what, &contacts->list_memory));
    return stencil_memory_create(solver->grid->context, (size_t)contacts->run_count * sizeof *contacts->runs,
                                 contacts->runs, what, &contacts->runs_memory);
}

stencil_status stencil_contacts_need(const stencil_solver *solver) {
    stencil_contacts *contacts = &stencil_fluid_own(solver)->contacts;
    int64_t bodies = stencil_fluid_own(solver)->copies.bodies + 1;
    stencil_store store = stencil_arrays_level(&solver->arrays, FLUID_KINDS, STENCIL_NOW);
    stencil_cells extent = stencil_layout_extent(&store.layout);
    stencil_window kinds;
    if (contacts->current)
        return STENCIL_OK;
    if (!stencil_has_short_axes(&solver->model))
        return stencil_fail(STENCIL_UNSUPPORTED, "forces need axes of at most %d cells", STENCIL_LONGEST_SHORT_AXIS);
    stencil_contacts_release(contacts);
    contacts->firsts = stencil_host_allocate(bodies + 2, sizeof *contacts->firsts, "the bodies");
    contacts->centres =
        contacts->firsts ? stencil_host_allocate(bodies, sizeof *contacts->centres, "the bodies") : NULL;
    tally *tallies = contacts->centres ? stencil_host_allocate(bodies, sizeof *tallies, "the bodies") : NULL;
    stencil_status status = tallies ? find_centres(solver, tallies, contacts->centres) : STENCIL_NO_MEMORY;
    free(tallies);
    STENCIL_TRY(status);
    STENCIL_TRY(stencil_window_open(&store, 3, extent, STENCIL_READ, &kinds));
    STENCIL_TRY(stencil_window_close(&kinds, list_contacts(solver, &kinds.view, extent.begin, contacts)));
    STENCIL_TRY(stencil_team_agree(solver->grid->team, make_runs(solver, contacts)));
    contacts->current = true;
    return STENCIL_OK;
}

void stencil_contacts_release(stencil_contacts *contacts) {
    free(contacts->list);
    free(contacts->firsts);
    free(contacts->centres);
    free(contacts->runs);
    stencil_memory_release(contacts->list_memory);
    stencil_memory_release(contacts->runs_memory);
    *contacts = (stencil_contacts){0};
}
