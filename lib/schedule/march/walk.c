/* Which arrays a walk holds in registers and in local memory. The others are read through the device's cache. */
#include "base/integers.h"
#include "schedule/march/march.h"

/* With 128 registers for each work-item, 16 warps fit one of NVIDIA's multiprocessors. The arrays get so many, of
 * which each address takes 4. That is within 8 of what nvcc 13 makes of heat, waves and elastic waves. */
enum { ARRAY_REGISTERS = 96, ADDRESS_REGISTERS = 4 };
/* A quotient that is rounded correctly calls a routine now and then. */
enum { QUOTIENT_REGISTERS = 12 };
/* With more, an update spills from a walk's registers even if it holds nothing. */
enum { MOST_OUTPUTS = 16 };

const stencil_update *stencil_walked_update(const stencil_model *model, const stencil_plan *plan, int stage) {
    const stencil_update *update = model->updates;
    while (update->stage != stage)
        update++;
    bool crowded = stencil_set_count(&update->outputs, model->array_count) > MOST_OUTPUTS;
    return update->region || update->gate || crowded || plan->image.storage ? NULL : update;
}

bool stencil_has_strips(const stencil_array_spec *spec) {
    return !spec->absent && spec->role != STENCIL_HISTORY && !spec->components && !spec->region &&
           spec->axes >> 2 & 1 && !stencil_dtype_is_integer(spec->dtype);
}

bool stencil_saves_strips(const stencil_model *model, const stencil_update *update) {
    for (int array = 0; array < model->array_count; array++)
        if (stencil_set_has(&update->outputs, array) && !stencil_has_strips(&model->arrays[array]))
            return false;
    return true;
}

/* Reads off the axes need every plane in local memory, and so no queue but for its front. */
static stencil_held hold(const stencil_model *model, const stencil_plan *plan, int array, const stencil_use *use) {
    const int(*reach)[2] = use->reach;
    int lanes = (int)plan->own[MARCH_LANES];
    int lag = model->reach.margin[0];
    stencil_held held = {.array = array, .low = -reach[0][0], .high = reach[0][1]};
    if (plan->steps > 1) {
        held.low = reach[0][0] || reach[0][1] ? -lag : 0;
        held.high = lag;
    } else if (use->oblique) {
        held.shown_low = held.low;
        held.low = held.shown_high = held.high;
    }
    for (int side = 0; side < 2; side++) {
        held.rim[0][side] = reach[1][side];
        held.rim[1][side] = (int)stencil_divide_up(reach[2][side], lanes);
    }
    if (reach[1][0] || reach[1][1] || reach[2][0] || reach[2][1])
        held.ring = held.shown_high - held.shown_low + 1 + (plan->steps == 1);
    return held;
}

/* Of one value for each of a work-item's cells. */
static int registers_of_a_plane(const stencil_model *model, const stencil_plan *plan) {
    return (int)(plan->own[MARCH_LANES] * plan->own[MARCH_ROWS]) * (stencil_model_real(model) == STENCIL_F64 ? 2 : 1);
}

static void add(const stencil_model *model, const stencil_plan *plan, stencil_held held, stencil_walk *walk) {
    int lanes = (int)plan->own[MARCH_LANES];
    int rows = (int)plan->own[MARCH_ROWS];
    int steps = (int)plan->steps;
    int height = (int)plan->cuts.block[1];
    int across = (int)plan->cuts.block[2] / lanes;
    int area = (held.rim[0][0] + height + held.rim[0][1]) * (held.rim[1][0] + across + held.rim[1][1]);
    int shares = (int)stencil_divide_up(area - (int64_t)height * across, (int64_t)height / rows * across);
    int depth = held.high - held.low + 1;
    int planes = steps * (depth - 1) + 1 + (held.ring ? 1 + shares : 0);
    int registers = walk->registers + planes * registers_of_a_plane(model, plan) + (1 + shares) * ADDRESS_REGISTERS;
    int shown = walk->shown + steps * held.ring * area;
    bool lacks_registers = registers > ARRAY_REGISTERS || walk->count == STENCIL_MOST_HELD;
    bool lacks_local =
        (int64_t)shown * lanes * (int64_t)stencil_dtype_bytes(stencil_model_real(model)) > plan->own[MARCH_LOCAL_BYTES];
    walk->lacks_registers |= lacks_registers;
    walk->lacks_local |= lacks_local;
    if (lacks_registers || lacks_local)
        return;
    held.queue_at = walk->queued;
    held.ring_at = walk->shown;
    walk->held[walk->count++] = held;
    walk->queued += (steps * depth * rows + shares) * lanes;
    walk->shown = shown;
    walk->registers = registers;
    walk->lead = (int)stencil_max(walk->lead, held.high - stencil_min(held.low, held.shown_low));
}

void stencil_walk_fit(const stencil_model *model, const stencil_plan *plan, const stencil_update *update,
                      const stencil_body *body, stencil_walk *walk) {
    *walk = (stencil_walk){.registers = stencil_set_count(&update->outputs, model->array_count) *
                                        registers_of_a_plane(model, plan)};
    /* Several steps must hold every output, even if a coefficient has grown since the plan. So those count last. */
    int passing = !update->file && stencil_unit_needs(body->unit)->divides ? QUOTIENT_REGISTERS : 0;
    /* What is read at neighbours gains most. The rest is only loaded early, beside that. */
    for (int i = 0; i < 2 * body->draft.operand_count; i++) {
        int operand = i % body->draft.operand_count;
        int array = stencil_model_operand(model, update, body, operand);
        const stencil_use *use = &body->uses[operand];
        bool output = stencil_set_has(&update->outputs, array);
        if (!stencil_has_strips(&model->arrays[array]) || stencil_use_spreads(use) != (i == operand))
            continue;
        if (output || (use->read && plan->steps == 1))
            add(model, plan, hold(model, plan, array, use), walk);
        else if (use->read)
            passing += (stencil_use_spreads(use) ? 5 : 1) * registers_of_a_plane(model, plan);
        if (use->recalled && !model->arrays[array].past)
            add(model, plan, (stencil_held){.array = array, .past = true}, walk);
    }
    walk->registers += passing;
    walk->lacks_registers |= walk->registers > ARRAY_REGISTERS;
}
