/* A fluid's receivers: probes of its fields, and gauges of the loads on its bodies. Each is a weighted sum of the
 * readings that kernels/update/fluid_probe.cl takes. A probe's `row` is the reading of its field. A gauge's is that of
 * the blows, and in place of a cell it has its body and the number of its load. */
#include <math.h>
#include <stdlib.h>

#include "base/host.h"
#include "physics/fluid/fluid.h"

static stencil_status attach(stencil_solver *solver, stencil_positions positions, stencil_receivers **receivers) {
    uint64_t hash = stencil_positions_hash(positions) + (uint64_t)(positions.count ? positions.at->row : 0);
    STENCIL_TRY(
        stencil_team_compare(solver->grid->team, hash, "their receivers, which must be those of the whole grid"));
    STENCIL_TRY(stencil_fluid_grow_readings(solver));
    return stencil_receivers_attach(&solver->points, positions, FLUID_LINKS, receivers);
}

static stencil_status find_reading(const stencil_solver *solver, const stencil_field *field, char *reading) {
    const char *name = stencil_solver_name_field(solver, stencil_team_own(field));
    for (int place = 0; name && place < solver->model.derived_near; place++)
        if (name == solver->model.derived[place]) {
            *reading = (char)(place < solver->grid->ndim ? STENCIL_READ_VELOCITY + place : STENCIL_READ_DENSITY);
            return STENCIL_OK;
        }
    *reading = STENCIL_READ_TEMPERATURE;
    if (name && strcmp(name, "temperature") == 0)
        return STENCIL_OK;
    return stencil_fail(STENCIL_INVALID, "a fluid's receivers take one of its own velocities, its pressure or its "
                                         "temperature as their field");
}

stencil_status stencil_fluid_add_probes(stencil_solver *solver, const stencil_receiver_options *options,
                                        stencil_receivers **receivers) {
    stencil_positions positions = {0};
    char reading = 0;
    if (options->aperture || options->pressure)
        return stencil_fail(STENCIL_INVALID, "a fluid's receivers take a field, and no aperture or pressure");
    STENCIL_TRY(find_reading(solver, options->field, &reading));
    stencil_status status = stencil_positions_read(solver->model.arrays[FLUID_LINKS].field, options->positions,
                                                   options->count, FLUID_LINKS, "receiver", false, &positions);
    for (int64_t n = 0; status == STENCIL_OK && n < positions.count; n++)
        positions.at[n].row = reading;
    if (status == STENCIL_OK)
        status = attach(solver, positions, receivers);
    free(positions.at);
    return status;
}

/* The caller gets the first part's handle. */
static stencil_status add_gauges_part(stencil_call *call) {
    stencil_receivers *unwanted = NULL;
    stencil_status status = stencil_fluid_add_gauges(call->handle, stencil_team_leads() ? call->more : &unwanted);
    stencil_receivers_release(unwanted);
    return status;
}

stencil_status stencil_fluid_add_gauges(stencil_solver *solver, stencil_receivers **receivers) {
    STENCIL_ENTER();
    STENCIL_REQUIRE(receivers);
    STENCIL_ON_EACH_PART(solver, add_gauges_part, .more = receivers);
    STENCIL_TRY(stencil_fluid_check(solver, __func__));
    int64_t loads = stencil_fluid_load_count(solver->grid->ndim);
    stencil_positions positions = {.count = loads * stencil_fluid_own(solver)->copies.bodies};
    if (!(positions.at = stencil_host_allocate(positions.count, sizeof *positions.at, "the gauges")))
        return STENCIL_NO_MEMORY;
    for (int64_t n = 0; n < positions.count; n++) {
        int64_t body = 1 + n / loads;
        positions.at[n] = (stencil_position){{(double)body, (double)(n % loads)}, .row = STENCIL_READ_BLOWS};
    }
    stencil_status status = attach(solver, positions, receivers);
    free(positions.at);
    return status;
}

/* ---- From those to cells and readings ---- */

typedef struct {
    const stencil_solver *solver;
    stencil_positions *all;
    int64_t *capacity;
    bool begun; /* Whether the line has a point yet. */
} line;

/* `cell` is in the domain. */
static stencil_status add_tap(line *l, const int64_t cell[3], int reading, double weight) {
    stencil_position at = {.row = (char)reading, .joined = l->begun, .weight = weight};
    for (int axis = 0; axis < 3; axis++)
        at.cell[axis] = (double)(stencil_field_offset(l->solver->model.arrays[FLUID_LINKS].field, axis) + cell[axis]);
    STENCIL_TRY(stencil_positions_append(l->all, (stencil_positions){1, &at, 0}, l->capacity));
    l->all->count -= l->begun;
    l->all->joined += l->begun;
    l->begun = true;
    return STENCIL_OK;
}

/* One of the eight cells around a probe, in the domain, and its weight. */
static double find_corner(const stencil_field *field, const stencil_position *probe, int corner, int64_t cell[3]) {
    double weight = 1;
    for (int axis = 0; axis < 3; axis++) {
        double fraction = probe->cell[axis] - floor(probe->cell[axis]);
        cell[axis] = (int64_t)floor(probe->cell[axis]) + (corner >> axis & 1) - stencil_field_offset(field, axis);
        weight *= corner >> axis & 1 ? fraction : 1 - fraction;
    }
    return weight;
}

static bool holds(stencil_cells box, const int64_t cell[3]) {
    stencil_cells one = {{cell[0], cell[1], cell[2]}, {cell[0] + 1, cell[1] + 1, cell[2] + 1}};
    return stencil_cells_count(stencil_cells_common(box, one)) > 0;
}

/* A part that has any of the cells has the others in its halos. */
static stencil_status add_probe(line *l, const stencil_position *probe) {
    const stencil_field *field = l->solver->model.arrays[FLUID_LINKS].field;
    stencil_units units = stencil_fluid_units(l->solver);
    int64_t cells[8][3];
    double weights[8];
    double fluid = 0;
    for (int corner = 0; corner < 8; corner++) {
        weights[corner] = find_corner(field, probe, corner, cells[corner]);
        if (weights[corner] != 0 && !holds(l->solver->model.regions[0].box, cells[corner]))
            return STENCIL_OK;
        if (weights[corner] != 0 && probe->row != STENCIL_READ_TEMPERATURE &&
            stencil_view_get(&stencil_fluid_own(l->solver)->copies.solid, cells[corner]) != 0)
            weights[corner] = 0;
        fluid += weights[corner];
    }
    bool pressure = probe->row == STENCIL_READ_DENSITY;
    double unit = pressure ? units.pressure / fluid : probe->row == STENCIL_READ_TEMPERATURE ? 1 : units.speed;
    for (int corner = 7, levelled = !pressure; corner >= 0; corner--) {
        if (weights[corner] == 0)
            continue;
        STENCIL_TRY(add_tap(l, cells[corner], probe->row, weights[corner] * unit));
        /* On the last cell, the level is added last, and rounds the sum only once. */
        STENCIL_TRY(levelled++ ? STENCIL_OK
                               : add_tap(l, cells[corner], STENCIL_READ_ONE, stencil_fluid_level(l->solver)));
    }
    return STENCIL_OK;
}

static double weigh_blow(const stencil_solver *solver, int64_t body, int load, const stencil_contact *contact,
                         int link) {
    const stencil_field *field = solver->model.arrays[FLUID_LINKS].field;
    double arm[3];
    double sums[6];
    for (int axis = 0; axis < 3; axis++) {
        int64_t pivot = stencil_contacts_pivot(&stencil_fluid_own(solver)->contacts, body, axis);
        arm[axis] = (double)(stencil_nearest_image(stencil_field_offset(field, axis) + contact->cell[axis] - pivot,
                                                   stencil_fluid_period(field, axis)) +
                             stencil_contact_step(contact->links, link, axis));
        sums[axis] = stencil_contact_thrust(contact->links, link, axis);
    }
    for (int axis = 0; axis < 3; axis++)
        sums[3 + axis] = arm[(axis + 1) % 3] * sums[(axis + 2) % 3] - arm[(axis + 2) % 3] * sums[(axis + 1) % 3];
    return stencil_contacts_load(solver, body, load, sums);
}

/* A body that has gone bears nothing. */
static stencil_status add_gauge(line *l, int64_t body, int load) {
    const stencil_fluid_state *own = stencil_fluid_own(l->solver);
    STENCIL_TRY(stencil_contacts_need(l->solver));
    if (body > own->copies.bodies)
        return STENCIL_OK;
    for (int64_t c = own->contacts.firsts[body]; c < own->contacts.firsts[body + 1]; c++) {
        const stencil_contact *contact = &own->contacts.list[c];
        const int64_t cell[] = {contact->cell[0], contact->cell[1], contact->cell[2]};
        for (int link = 1; link < stencil_links(l->solver->grid->ndim); link++) {
            double weight = contact->links >> link & 1 ? weigh_blow(l->solver, body, load, contact, link) : 0;
            STENCIL_TRY(weight != 0 ? add_tap(l, cell, STENCIL_READ_BLOWS + link - 1, weight) : STENCIL_OK);
        }
    }
    return STENCIL_OK;
}

stencil_status stencil_fluid_expand_receivers(const stencil_solver *solver, const stencil_positions *given,
                                              stencil_positions *all, int64_t *capacity) {
    for (const stencil_position *at = given->at; at < given->at + given->count; at++) {
        line l = {solver, all, .capacity = NULL};
        l.capacity = capacity;
        if (stencil_fluid_own(solver))
            STENCIL_TRY(at->row == STENCIL_READ_BLOWS ? add_gauge(&l, (int64_t)at->cell[0], (int)at->cell[1])
                                                      : add_probe(&l, at));
        /* Every line needs a point. */
        if (!l.begun)
            STENCIL_TRY(add_tap(&l, solver->model.arrays[FLUID_LINKS].field->interior.begin, STENCIL_READ_ONE, 0));
    }
    return STENCIL_OK;
}
