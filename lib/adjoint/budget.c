/* How a tape shares its memory between checkpoints and the steps that are stored together. */
#include <math.h>

#include "adjoint/replay.h"
#include "adjoint/tape.h"
#include "base/error.h"
#include "base/host.h"

/* A segment costs some copies and short passes, so it has at least so many steps, and for a small grid so many bytes.
 */
enum { FEWEST_STEPS = 32, FEWEST_BYTES = 16 << 20, MOST_SLOTS = 1 << 24 };

static stencil_device_info device_of(const stencil_tape *tape) {
    stencil_device_info device = {.size = sizeof device};
    (void)stencil_context_get_device(tape->grid->context, &device);
    return device;
}

stencil_status stencil_tape_want(const stencil_tape *tape, int64_t least) {
    if (tape->chosen)
        return stencil_fail(STENCIL_INVALID, "a memory of %s is too small: this tape needs at least %s",
                            stencil_phrase_bytes(tape->budget).text, stencil_phrase_bytes(least).text);
    return stencil_fail(
        STENCIL_NO_MEMORY,
        "this tape needs a memory of at least %s, and half of what is free on %s is %s: give its memory to "
        "take more",
        stencil_phrase_bytes(least).text, device_of(tape).name, stencil_phrase_bytes(tape->budget).text);
}

/* The tape does not know yet which derivatives will be asked for. Code may allow only some of them. */
static stencil_status plan_widest(const stencil_tape *tape, stencil_pair **pair) {
    const stencil_solver *solver = tape->solver;
    const stencil_model *model = &solver->model;
    stencil_wishes wishes = {.unknowns.amounts = true, .starts = !tape->started};
    const stencil_wishes fewest = wishes;
    for (int n = 0; n < model->input_count + model->array_count; n++) {
        stencil_item item = {.values.stride = {1, 1, 1}};
        const stencil_array_spec *spec = &model->arrays[stencil_max(n - model->input_count, 0)];
        if (n < model->input_count)
            item.link = model->hooks.link ? model->hooks.link(solver, n) : item.link;
        else if (stencil_model_is_users(model) && spec->role == STENCIL_COEFFICIENT && spec->axes == STENCIL_ALL_AXES)
            item.link.kind = STENCIL_CELLS_LINK, stencil_set_add_if(&item.link.arrays, n - model->input_count, true);
        stencil_wishes_add(&wishes, &(stencil_items){&item, 1}, true);
    }
    stencil_status status = stencil_team_agree(tape->grid->team, stencil_pair_plan(solver, &wishes, pair));
    if (status != STENCIL_INVALID)
        return status;
    stencil_pair_release(*pair);
    return stencil_pair_plan(solver, &fewest, pair);
}

static stencil_status divide(stencil_tape *tape, const stencil_pair *pair, int64_t largest_array) {
    int64_t steps = stencil_max(tape->end - tape->first, 1);
    stencil_replay_costs costs = {steps, 1, stencil_max(pair->slot_bytes, 1), tape->state_bytes};
    int64_t room = tape->budget - pair->bytes - tape->state_bytes;
    int64_t longest = stencil_clamp(largest_array / stencil_max(pair->widest_slot, 1), 1, MOST_SLOTS);
    /* That takes least memory, and leaves a segment the best chance to stay in cache. */
    int64_t length = (int64_t)sqrt((double)steps * (double)costs.checkpoint_bytes / (double)costs.slot_bytes);
    length = stencil_max(length, stencil_max(FEWEST_STEPS, FEWEST_BYTES / costs.slot_bytes));
    tape->length = stencil_min(length, stencil_min(steps, longest));
    tape->state_count = stencil_divide_up(steps, tape->length);
    if (tape->length * costs.slot_bytes + (tape->state_count - 1) * costs.checkpoint_bytes <= room)
        return STENCIL_OK;
    stencil_replay plan = stencil_replay_plan(&costs, room);
    if (!plan.slots)
        return stencil_tape_want(tape, tape->budget - room + stencil_replay_least(&costs));
    tape->length = stencil_min(plan.length, longest);
    tape->state_count = plan.checkpoints + 1;
    return STENCIL_OK;
}

stencil_status stencil_tape_plan(stencil_tape *tape, uint64_t memory) {
    const stencil_team *team = tape->grid->team;
    stencil_device_info device = device_of(tape);
    stencil_pair *pair = NULL;
    double unused = fmax((double)device.memory - (double)device.memory_in_use, 0) /
                    (double)(team && !team->ranks ? team->count : 1);
    double sizes[] = {-(memory ? fmin((double)memory, 0x1p61) : unused / 2), -(double)device.max_allocation,
                      (double)stencil_state_bytes(tape->solver)};
    STENCIL_TRY(stencil_team_maximum(team, sizes, 3));
    tape->chosen = memory != 0;
    tape->budget = (int64_t)-sizes[0];
    tape->state_bytes = (int64_t)sizes[2];
    stencil_status status = plan_widest(tape, &pair);
    if (status == STENCIL_OK)
        status = divide(tape, pair, (int64_t)-sizes[1]);
    stencil_pair_release(pair);
    STENCIL_TRY(status);
    if (!(tape->states = stencil_host_allocate(tape->state_count, sizeof *tape->states, "the checkpoints")))
        return STENCIL_NO_MEMORY;
    for (int64_t n = 0; n < tape->state_count; n++)
        tape->states[n].step = -1;
    return STENCIL_OK;
}
