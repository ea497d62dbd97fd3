/* The wavefront's tiles, blocks and steps, from the caches and cores. */
#include <inttypes.h>
#include <math.h>

#include "base/error.h"
#include "base/host.h"
#include "base/integers.h"
#include "schedule/wavefront/wavefront.h"

/* Rough costs on today's CPUs. They only have to rank the choices. */
static const double seconds_per_byte_read = 6e-12;    /* By one core's update, from its caches. */
static const double seconds_per_byte_moved = 1.2e-10; /* Between memory and one core. */
static const double seconds_per_launch = 4e-5;

enum {
    MOST_STEPS = 1024,
    SMALLEST_BOX = 8192,    /* Cells. In fewer, finding the box costs a part of computing it. */
    STRIP_BYTES = 64 << 10, /* Of one plane of a 3D block. Long unbroken reads are what prefetchers follow. */
    AHEAD_BYTES = 256,
    HEAVY_ARRAYS = 4
};

/* The job and the machine, as far as the choice depends on them. */
typedef struct {
    const stencil_model *model;
    int ndim;
    bool has[3], periodic[3];
    int64_t size[3];
    int64_t radius, margin[3], stages, reads;
    int spread_arrays; /* That are read at neighbours. */
    bool heavy;        /* Whether many of those are outside the layers. */
    bool streams;
    bool by_stage;               /* Whether a launch takes one stage alone. */
    bool whole_rows;             /* Whether the last axis must stay uncut. */
    int64_t element, cell_bytes; /* Of one value, and of all the arrays together for each cell. */
    double cells;
    int64_t cores;
    int64_t own_cache, cache;          /* A core's second level, and what it can count on at any level. */
    int64_t steps, tiles[3], block[3]; /* As requested, or zero. */
    stencil_phrase requested;          /* The reason for those. */
} job;

static double share_of(const stencil_region *region, double cells) {
    double share = 1 / cells;
    for (int axis = 0; axis < 3; axis++)
        share *= (double)(region->box.end[axis] - region->box.begin[axis] -
                          (axis == region->axis ? region->gap_end - region->gap_begin : 0));
    return fmax(share, 0);
}

static job describe_job(const stencil_model *model, const stencil_traits *device, const stencil_request *request,
                        const stencil_plan *plan) {
    const stencil_field *field = model->arrays[0].field;
    bool by_stage = stencil_model_mixes_boundaries(model);
    job j = {.model = model,
             .ndim = field->grid->ndim,
             .radius = model->reach.radius,
             .reads = stencil_model_reads(model),
             .streams = stencil_model_streams(model),
             .by_stage = by_stage,
             .stages = by_stage ? 1 : model->stage_count,
             .element = (int64_t)stencil_dtype_bytes(stencil_model_real(model)),
             .cells = 1,
             .cores = stencil_max(device->cores, 1),
             .own_cache = stencil_host_cache(),
             .steps = by_stage ? 1 : stencil_min(request->steps, MOST_STEPS),
             .requested = stencil_request_reason(request)};
    /* The shared cache also serves the rest of the machine, so only half is counted on. */
    j.cache = stencil_max(j.own_cache * 3 / 4, device->cache_bytes / j.cores / 2);
    for (int axis = 0; axis < 3; axis++) {
        j.has[axis] = stencil_grid_has_axis(field->grid, axis);
        j.periodic[axis] = stencil_model_periodic_axes(model) >> axis & 1;
        j.margin[axis] = model->reach.margin[axis];
        j.size[axis] = model->regions[0].box.end[axis];
        j.cells *= (double)j.size[axis];
        j.tiles[axis] = request->tiles[axis];
        j.block[axis] = request->block[axis];
    }
    for (int array = 0, spread = 0; array < model->array_count; array++) {
        const stencil_array_spec *spec = &model->arrays[array];
        if (spec->absent || spec->scarce || spec->axes != STENCIL_ALL_AXES)
            continue;
        j.spread_arrays += !spec->usage.central;
        j.heavy = (spread += !spec->usage.central && !spec->region) >= HEAVY_ARRAYS && !j.streams;
        int64_t bytes =
            stencil_plan_cell_bytes(plan, model, array) / stencil_max(spec->slots, 1) * stencil_plan_levels(plan, spec);
        j.cell_bytes += llround((double)bytes * share_of(&model->regions[spec->region], j.cells));
    }
    return j;
}

/* More planes share more loads, until they spill registers or read more rows at once than a prefetcher follows.
 * Narrower vectors come with 16 registers in place of 32. */
static int64_t choose_planes(const job *j, const stencil_traits *device) {
    bool light = j->ndim == 2 && j->radius <= 4;
    if (j->ndim == 1 || j->streams)
        return 1;
    if (j->heavy)
        return j->ndim == 3 && j->radius > 1 ? 1 : 2;
    if (device->vector_bytes < 64)
        return light ? 4 : 2;
    return light && j->spread_arrays <= 2 ? 6 : 4;
}

/* How far a stage reads what the steps change, towards one side. */
static int64_t reach_of(const stencil_model *model, int stage, int axis, int side) {
    int64_t reach = 0;
    for (const stencil_array_spec *spec = model->arrays; spec < model->arrays + model->array_count; spec++)
        if (spec->role != STENCIL_COEFFICIENT && stencil_set_has(&spec->usage.spreaders, stage))
            reach = stencil_max(reach, spec->usage.reach[axis][side]);
    return reach;
}

/* A stage must stay behind what it reads ahead, and behind what the one before has yet to read backwards. On Yee's grid
 * that is nothing for one of the two. A mirror would turn a read round. */
static void choose_trails(const job *j, int axis, stencil_cuts *cuts) {
    bool open = j->stages == 2 && cuts->quantum[axis] == 1 && j->model->layers[axis][0] && j->model->layers[axis][1];
    for (int stage = 0; stage < 2; stage++)
        cuts->trail[axis][stage] =
            open ? stencil_max(reach_of(j->model, stage, axis, 0), reach_of(j->model, !stage, axis, 1))
                 : cuts->skew[axis];
}

static void choose_patch(const job *j, const stencil_traits *device, stencil_plan *plan) {
    plan->own[WAVEFRONT_LANES] = stencil_row_lanes(device, (size_t)j->element);
    plan->own[WAVEFRONT_PLANES] = choose_planes(j, device);
    /* The processor's own prefetcher follows the few planes of a small radius, and a small grid is at hand anyway. */
    bool far = j->cells * (double)j->cell_bytes > 2 * (double)j->own_cache;
    plan->own[WAVEFRONT_AHEAD] =
        (j->ndim == 3 && (j->radius > 1 || j->heavy) && far) || j->streams ? AHEAD_BYTES / (int)j->element : 0;
    /* A row's first and last vector reach into the rows beside it. */
    plan->own[WAVEFRONT_SHIFTS] = device->vector_bytes == 64 && j->ndim > 1;

    bool whole_vectors = j->size[2] >= (int64_t)4 * STENCIL_ROW_ALIGNMENT && j->block[2] % STENCIL_ROW_ALIGNMENT == 0;
    for (int axis = 0; axis < 3; axis++) {
        plan->cuts.quantum[axis] = axis == 2 && whole_vectors ? STENCIL_ROW_ALIGNMENT : 1;
        /* A stream's stages read each other's cells only next door, so they share the reach of a step. */
        int64_t reach = j->streams ? stencil_divide_up(j->margin[axis], j->stages) : j->margin[axis];
        plan->cuts.skew[axis] = stencil_round_up(reach, plan->cuts.quantum[axis]);
        choose_trails(j, axis, &plan->cuts);
    }
}

/* The bytes that a block's levels have in use together, as they trail each other along axis 0. */
static int64_t working_set(const job *j, const stencil_cuts *cuts, int64_t steps) {
    const int64_t *block = cuts->block;
    int64_t trail = steps * j->stages * (cuts->trail[0][0] + cuts->trail[0][1]) / 2;
    int64_t planes = j->has[0] ? block[0] + trail + 2 * j->margin[0] : 1;
    return stencil_min(planes, j->size[0]) * block[1] * block[2] * j->cell_bytes;
}

/* Chooses a block, and returns how many steps fit in cache with it. More steps than `enough` would gain little. */
static int64_t choose_block(const job *j, stencil_plan *plan) {
    int64_t enough = j->ndim == 3 ? stencil_clamp(32 / j->radius, 4, 16) : 32;
    int64_t *block = plan->cuts.block;
    /* A streaming cell is many times as large, and its lines are asked for ahead. */
    int64_t strip = j->streams ? STRIP_BYTES / 4 : STRIP_BYTES;
    enough /= j->streams ? 2 : 1;
    /* A block reads `radius` more rows on each side, which must stay a small part of its own. */
    strip *= j->radius > 4 ? 2 : 1;
    /* A level finds the planes that the one before has just written in the core's own cache, if that is large, and must
     * fetch two radii of older ones from farther away. */
    int64_t planes = j->ndim == 3 && j->radius <= 4 && j->own_cache >= 1 << 20 ? 2 * j->radius : 1;
    /* A level lies a radius across from the one before, so in a block of few rows it finds little of that one's work.
     */
    int64_t fewest_rows = j->heavy ? stencil_max(6 * j->radius, 8) : 8;
    planes = j->heavy ? stencil_min(planes, j->radius) : planes;
    /* Short rows cost more than the shared cache does, so rows are split only when too few steps would fit. */
    for (int64_t parts = 1;; parts++) {
        int64_t row_parts = stencil_max(j->ndim == 3 ? j->size[2] * j->element * 8 / STRIP_BYTES : parts, 1);
        block[2] = stencil_round_up(stencil_divide_up(j->size[2], row_parts), plan->cuts.quantum[2]);
        if (j->ndim == 1)
            block[2] = stencil_min(
                block[2], stencil_round_up(j->own_cache / 8 / stencil_max(j->cell_bytes, 1), STENCIL_ROW_ALIGNMENT));
        block[1] = stencil_min(stencil_divide_up(strip, block[2] * j->element * parts), j->size[1]);
        block[0] = stencil_round_up(stencil_max(stencil_divide_up(SMALLEST_BOX, block[1] * block[2]), planes),
                                    plan->own[WAVEFRONT_PLANES]);
        /* In 2D, rows that leave room for all the steps are still long. */
        int64_t needed = working_set(j, &plan->cuts, j->ndim == 2 && !j->streams ? enough : enough / 2);
        if (needed <= j->cache || (j->ndim == 3 ? block[1] <= fewest_rows : block[2] <= 512))
            break;
        parts += parts / 4;
    }
    for (int axis = 0; axis < 3 && j->block[axis]; axis++)
        block[axis] = stencil_min(j->block[axis], j->size[axis]);
    int64_t steps = j->radius == 1 && !j->streams ? 32 : enough;
    while (steps > 2 && working_set(j, &plan->cuts, steps) > j->cache * 5 / 4)
        steps--;
    return steps;
}

/* The most steps that `tiles` tiles along an axis can take before they have shrunk to nothing. */
static int64_t steps_allowed(const job *j, const stencil_cuts *cuts, int axis, int64_t tiles) {
    if (tiles == 1)
        return MOST_STEPS;
    if (axis == 2 && j->whole_rows)
        return 0;
    int64_t width = j->size[axis] / cuts->quantum[axis] / tiles * cuts->quantum[axis];
    return j->has[axis] && width >= 2 * cuts->skew[axis] ? (width / (2 * cuts->skew[axis]) + 1) / j->stages : 0;
}

/* Cuts the domain into `count` tiles. Each prime factor goes to the first axis that still allows the `wanted` steps, or
 * else to the one that allows most. */
static void share_out(const job *j, stencil_cuts *cuts, int64_t count, int64_t wanted) {
    cuts->tiles[0] = cuts->tiles[1] = cuts->tiles[2] = 1;
    for (int64_t factor = count; factor > 1; factor--) {
        bool prime = true;
        for (int64_t divisor = 2; divisor * divisor <= factor; divisor++)
            prime = prime && factor % divisor;
        for (; prime && count % factor == 0; count /= factor) {
            int best = 0;
            int64_t most = -1;
            for (int axis = 0; axis < 3; axis++) {
                int64_t steps = stencil_min(steps_allowed(j, cuts, axis, cuts->tiles[axis] * factor), wanted);
                best = steps > most ? axis : best;
                most = stencil_max(most, steps);
            }
            cuts->tiles[best] *= factor;
        }
    }
}

static int64_t halo_for(const job *j, const stencil_cuts *cuts, int axis, int64_t steps) {
    return j->periodic[axis]
               ? stencil_round_up(stencil_model_late_reach(j->model, axis, steps * j->stages - 1), cuts->quantum[axis])
               : 0;
}

/* The seconds that a step should take, or infinity if the tiles cannot take that many steps. */
static double estimate(const job *j, const stencil_cuts *cuts, int64_t steps, bool cached) {
    double busy = fmin((double)(cuts->tiles[0] * cuts->tiles[1] * cuts->tiles[2]), (double)j->cores);
    double computed = 1;
    double stored = 1;
    double phases = 1;
    double wraps = 0;
    for (int axis = 0; axis < 3; axis++) {
        if (steps > steps_allowed(j, cuts, axis, cuts->tiles[axis]))
            return INFINITY;
        computed *= (double)(j->size[axis] + halo_for(j, cuts, axis, steps));
        stored *= (double)(j->size[axis] + 2 * halo_for(j, cuts, axis, steps));
        phases *= cuts->tiles[axis] > 1 ? 2 : 1;
        wraps += j->periodic[axis] ? 2 : 0;
    }
    double read = computed * (double)(j->stages * j->reads * j->element);
    /* A halo is copied as well, a cell at a time. */
    double moved = ((cached ? 0 : stored) + 4 * (stored - j->cells)) * (double)j->cell_bytes;
    return (read * seconds_per_byte_read + moved * seconds_per_byte_moved / (double)steps) / busy +
           (phases + wraps) * seconds_per_launch / (double)steps;
}

/* Tries all the cores, then half of them and so on, each with every count of steps. */
static void choose_tiles(const job *j, stencil_plan *plan, int64_t fitting_steps, int64_t cached_steps) {
    double best = INFINITY;
    stencil_cuts cuts = plan->cuts;
    for (int64_t count = j->cores; count > 0; count /= 2) {
        bool cached = j->cells * (double)j->cell_bytes <= (double)(count * j->cache) / 2;
        int64_t most = j->steps ? j->steps : cached ? cached_steps : fitting_steps;
        share_out(j, &cuts, count, most);
        for (int axis = 0; axis < 3 && j->tiles[axis]; axis++) {
            cuts.tiles[axis] = stencil_clamp(j->size[axis] / 2, 1, stencil_min(j->tiles[axis], MOST_STEPS));
            while (steps_allowed(j, &cuts, axis, cuts.tiles[axis]) < stencil_max(j->steps, 1))
                cuts.tiles[axis]--;
        }
        for (int64_t steps = stencil_max(j->steps, 1); steps <= most; steps++) {
            double seconds = estimate(j, &cuts, steps, cached);
            if (seconds < best) {
                best = seconds;
                plan->cuts = cuts;
                plan->steps = steps;
            }
        }
    }
}

/* A cell of a layer takes about twice the time. So the walls' gap takes as long as another if it has half the cells,
 * and those go as the square of its width. */
static void balance_gaps(const job *j, stencil_plan *plan, const stencil_cells *range) {
    stencil_cuts *cuts = &plan->cuts;
    for (int i = 0; i < 6; i++) {
        int axis = i / 2;
        int64_t layer = j->model->layers[axis][i % 2];
        int64_t inset = i % 2 ? j->model->regions[0].box.end[axis] - range->end[axis] : range->begin[axis];
        int64_t width = stencil_min(layer, (plan->steps * j->stages - 1) * cuts->skew[axis]);
        bool heavy = cuts->tiles[axis] > 1 && inset == 0 && !j->model->halo[axis][i % 2];
        cuts->overhang[axis][i % 2] = heavy * width / 3 / cuts->quantum[axis] * cuts->quantum[axis];
    }
}

static void explain(const job *j, stencil_plan *plan, bool whole_tile) {
    const int64_t *tiles = plan->cuts.tiles;
    int64_t count = tiles[0] * tiles[1] * tiles[2];
    if (j->tiles[0])
        plan->why_tiles = j->requested;
    else if (count == j->cores)
        plan->why_tiles = stencil_phrase_format("that is one for each core");
    else
        plan->why_tiles = stencil_phrase_format("on so few cells, more would cost more in launches than they save");
    if (j->block[0])
        plan->why_block = j->requested;
    else if (whole_tile)
        plan->why_block =
            stencil_phrase_format("a whole tile stays in a core's %" PRId64 " KiB of cache", j->own_cache >> 10);
    else
        plan->why_block =
            stencil_phrase_format("it works in %" PRId64 " KiB, and a core can count on about %" PRId64 " KiB of cache",
                                  working_set(j, &plan->cuts, plan->steps) >> 10, j->cache >> 10);
}

/* A halo along the last axis takes whole vectors, so a block that has all of a periodic row wraps that itself. */
static bool can_wrap_rows(const job *j, const stencil_plan *plan) {
    return j->periodic[2] && j->ndim > 1 && !j->by_stage && j->model->region_count == 1 && j->tiles[2] <= 1 &&
           plan->cuts.block[2] >= j->size[2] && j->size[2] >= j->radius;
}

static void leave_rows(job *j, const stencil_plan *plan) {
    /* A cut that is not between vectors would leave no cell to the guard's plain path. */
    j->whole_rows = plan->own[WAVEFRONT_WRAPS_ROWS] || (j->streams && plan->cuts.quantum[2] == 1 && !j->tiles[2]);
    j->periodic[2] &= !plan->own[WAVEFRONT_WRAPS_ROWS];
}

static void plan_job(job *j, const stencil_traits *device, stencil_plan *plan) {
    stencil_cuts *cuts = &plan->cuts;
    choose_patch(j, device, plan);
    int64_t fitting_steps = choose_block(j, plan);
    plan->own[WAVEFRONT_WRAPS_ROWS] = can_wrap_rows(j, plan);
    leave_rows(j, plan);
    choose_tiles(j, plan, fitting_steps, MOST_STEPS / 4);
    balance_gaps(j, plan, &j->model->regions[0].box);
    double tile_bytes = j->cells * (double)j->cell_bytes / (double)(cuts->tiles[0] * cuts->tiles[1] * cuts->tiles[2]);
    bool whole_tile = !j->block[0] && tile_bytes <= (double)j->own_cache / 2;
    explain(j, plan, whole_tile);
    for (int axis = 0; axis < 3; axis++) {
        plan->halo[axis] = halo_for(j, cuts, axis, plan->steps);
        /* A block slides back as it steps. One that spans its axis must still do so at the last level. */
        if (whole_tile || cuts->block[axis] >= j->size[axis])
            cuts->block[axis] = stencil_round_up(j->size[axis] + 2 * plan->halo[axis], cuts->quantum[axis]) +
                                2 * plan->steps * j->stages * cuts->skew[axis];
        plan->block[axis] = stencil_min(cuts->block[axis], j->size[axis]);
    }
}

stencil_status stencil_wavefront_plan(const stencil_problem *problem, stencil_plan *plan) {
    if (plan->image.storage)
        return stencil_fail(STENCIL_INVALID,
                            "the wavefront reads back what it writes, which %s storage cannot: use buffer storage, or "
                            "the pointwise or march schedule",
                            stencil_storage_name(plan->image.storage));
    job j = describe_job(problem->model, problem->device, problem->request, plan);
    plan->rereads = true;
    plan->specialises = j.ndim > 1;
    plan->scalars[0] = "levels";
    plan->scalars[1] = "first";
    plan->scalars[2] = "gaps";
    plan->scalars[3] = "later";
    plan_job(&j, problem->device, plan);
    if (j.by_stage)
        plan->why_block = (stencil_phrase){"an axis is periodic for only some of the fields"};
    return STENCIL_OK;
}

/* The cores share the range as if it were the domain. The halos allow no more steps than they were made for. */
void stencil_wavefront_focus(const stencil_problem *problem, stencil_plan *plan) {
    job j = describe_job(problem->model, problem->device, problem->request, plan);
    stencil_cells *range = &plan->cuts.range;
    j.steps = stencil_min(j.steps, plan->steps);
    j.cells = 1;
    for (int axis = 0; axis < 3; axis++) {
        if (!j.periodic[axis]) {
            range->begin[axis] -= range->begin[axis] % plan->cuts.quantum[axis];
            range->end[axis] = stencil_min(stencil_round_up(range->end[axis], plan->cuts.quantum[axis]), j.size[axis]);
            j.size[axis] = stencil_max(range->end[axis] - range->begin[axis], 1);
        }
        j.cells *= (double)j.size[axis];
    }
    leave_rows(&j, plan);
    choose_tiles(&j, plan, plan->steps, plan->steps);
    balance_gaps(&j, plan, range);
}
