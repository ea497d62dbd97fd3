/* The transpose of reading neighbours. A read at the offset k gives its share to the cell k away, so that cell takes it
 * from -k, and nothing is scattered.
 *
 * A share that falls on a ghost cell belongs to that cell's mirror image. So beside a mirror, a cell also gathers for
 * each ghost that it stands for. Which those are depends on its depth, and each depth has terms of its own. */
#include <stdlib.h>

#include "adjoint/rewrite.h"

/* A place that a cell stands for along one axis. The first of a list is the cell itself. */
typedef struct {
    int side;
    int depth, ghost; /* Of both, inwards from the edge cell. */
} image;

typedef struct {
    image of[1 + 2 * (STENCIL_MAX_RADIUS + 2)];
    int count;
} images;

/* The taps of one array, from the updates on one region. */
typedef struct {
    stencil_reversal *reversal;
    stencil_graph *graph;
    int array, region;
    const stencil_field *field; /* Or NULL. */
    images along[3];
} gathering;

static int add_coefficient(stencil_reversal *reversal, unsigned axes) {
    return stencil_rewrite_add_array(&reversal->rewrite, reversal->back,
                                     (stencil_array_spec){STENCIL_COEFFICIENT, .axes = axes});
}

static stencil_term test_depth(stencil_reversal *reversal, int axis, int side, stencil_operator op, int depth) {
    int *array = &reversal->depths[axis][side];
    *array = *array ? *array : add_coefficient(reversal, 1U << axis);
    stencil_term own = stencil_reversal_own(reversal, *array);
    return stencil_term_join(reversal->rewrite.graph, own, op, stencil_term_real(reversal->rewrite.graph, depth));
}

stencil_term stencil_reversal_is_edge(stencil_reversal *reversal, int array) {
    const stencil_field *field = reversal->rewrite.model->arrays[array].field;
    stencil_term edge = STENCIL_ZERO;
    for (int i = 0; i < 6 && field; i++)
        if (stencil_face_takes_edge(&field->sides[i / 2][i % 2]))
            edge = stencil_term_join(reversal->rewrite.graph, edge, STENCIL_OR,
                                     test_depth(reversal, i / 2, i % 2, STENCIL_EQUAL, 0));
    return edge;
}

static bool mirrors(const stencil_face *face) {
    return face->pairs && face->kind != STENCIL_FIXED && face->kind != STENCIL_PERIODIC &&
           face->kind != STENCIL_ABSORBING;
}

/* A layer's cells read no ghost at the other end of its axis, unless that is very short. */
static bool is_out_of_reach(const gathering *g, int axis, int side) {
    const stencil_model *model = g->reversal->rewrite.model;
    const stencil_region *region = &model->regions[g->region];
    return g->region && region->axis == axis &&
           stencil_field_length(g->field, axis) > region->live[!side] + 2 * (int64_t)model->reach.margin[axis];
}

static void list_images(gathering *g, int axis) {
    images *own = &g->along[axis];
    own->count = 1;
    for (int side = 0; side < 2 && g->field; side++) {
        const stencil_face *face = &g->field->sides[axis][side];
        int reach = g->reversal->rewrite.model->arrays[g->array].usage.reach[axis][side];
        if (!mirrors(face) || is_out_of_reach(g, axis, side))
            continue;
        if (g->field->sides[axis][!side].inset == STENCIL_PAST_EDGE &&
            stencil_field_length(g->field, axis) <= reach + stencil_max(face->inset, 0))
            stencil_refuse(g->graph->unit, NULL,
                           "axis %d is too short for a gradient: its two mirrors reflect each other",
                           stencil_grid_outer_axis(g->field->grid, axis));
        for (int ghost = -(face->inset != STENCIL_PAST_EDGE); ghost >= -reach; ghost--) {
            bool on = 2 * ghost == face->inset - 1;
            if (!on || !stencil_face_pins(face))
                own->of[own->count++] = (image){side, face->inset - 1 - ghost + on, ghost};
        }
    }
}

/* Where the arrays that pass values wrap, and this one has walls. */
static stencil_term is_inside(const gathering *g, int axis, int offset) {
    bool walled = g->field && !stencil_field_is_periodic(g->field, axis) &&
                  stencil_model_periodic_axes(g->reversal->rewrite.model) >> axis & 1;
    return walled && offset ? test_depth(g->reversal, axis, offset < 0, STENCIL_AT_LEAST, abs(offset)) : STENCIL_ONE;
}

/* What the taps give the place that has the image `picked` along each axis. Two chains of sums overlap. */
static stencil_term gather_at(const gathering *g, const int picked[3]) {
    stencil_term sums[2] = {STENCIL_ZERO, STENCIL_ZERO};
    for (int n = 0, count = 0; n < g->reversal->tap_count; n++) {
        const stencil_tap *tap = &g->reversal->taps[n];
        bool reads = tap->array == g->array && tap->region == g->region;
        stencil_term inside = STENCIL_ONE;
        int by[3];
        for (int axis = 0; axis < 3 && reads; axis++) {
            const image *own = &g->along[axis].of[picked[axis]];
            int inwards = own->side ? -1 : 1;
            by[axis] = inwards * (own->ghost - own->depth) - tap->offset[axis];
            reads = !picked[axis] || own->ghost >= inwards * tap->offset[axis];
            if (!picked[axis])
                inside = stencil_term_join(g->graph, inside, STENCIL_AND, is_inside(g, axis, tap->offset[axis]));
        }
        if (!reads)
            continue;
        stencil_term share =
            stencil_term_choice(g->graph, inside, stencil_term_shift(g->graph, tap->share, by), STENCIL_ZERO);
        sums[count % 2] = stencil_term_join(g->graph, sums[count % 2], STENCIL_PLUS, share);
        count++;
    }
    return stencil_term_join(g->graph, sums[0], STENCIL_PLUS, sums[1]);
}

/* A ghost in a corner takes the factor of the edge cell's column along the earlier axes. */
static stencil_term factor_of(const gathering *g, const int picked[3], int axis) {
    int side = g->along[axis].of[picked[axis]].side;
    const stencil_face *face = &g->field->sides[axis][side];
    int *array = &g->reversal->companions[g->array].factor[2 * axis + side];
    unsigned axes = 0;
    int offset[3] = {0};
    if (face->kind != STENCIL_ROBIN)
        return stencil_term_real(g->graph, face->pairs[0]);
    for (int other = 0; other < 3; other++) {
        const image *own = &g->along[other].of[picked[other]];
        axes |= (unsigned)(face->pitch[other] != 0) << other;
        offset[other] = other < axis && face->pitch[other] ? (own->side ? own->depth : -own->depth) : 0;
    }
    *array = *array ? *array : add_coefficient(g->reversal, axes);
    return stencil_term_own(g->graph, *array, g->graph->real, offset);
}

/* Over the ghosts whose last axis beyond the domain is `last`. */
static stencil_term gather_ghosts(const gathering *g, int last) {
    stencil_term total = STENCIL_ZERO;
    for (int n = 0; n < g->along[0].count * g->along[1].count * g->along[2].count; n++) {
        const int picked[] = {n % g->along[0].count, n / g->along[0].count % g->along[1].count,
                              n / g->along[0].count / g->along[1].count};
        if (last != (picked[2] ? 2 : picked[1] ? 1 : picked[0] ? 0 : -1))
            continue;
        stencil_term sum = gather_at(g, picked);
        stencil_term there = STENCIL_ONE;
        for (int axis = 0; axis < 3 && sum != STENCIL_ZERO; axis++) {
            const image *own = &g->along[axis].of[picked[axis]];
            if (!picked[axis])
                continue;
            sum = stencil_term_join(g->graph, sum, STENCIL_TIMES, factor_of(g, picked, axis));
            there = stencil_term_join(g->graph, there, STENCIL_AND,
                                      test_depth(g->reversal, axis, own->side, STENCIL_EQUAL, own->depth));
        }
        total =
            stencil_term_join(g->graph, total, STENCIL_PLUS, stencil_term_choice(g->graph, there, sum, STENCIL_ZERO));
    }
    return total;
}

/* The new derivative by an array: with the taps of a region, or unless `slab` is negative with those that region 0 has
 * beyond the ends of that axis. */
static stencil_term gather_array(stencil_reversal *reversal, int array, int region, int slab) {
    stencil_graph *graph = reversal->rewrite.graph;
    gathering g = {reversal, graph, array, region, .field = reversal->rewrite.model->arrays[array].field};
    stencil_term sum = slab < 0 ? gather_at(&g, (int[3]){0}) : STENCIL_ZERO;
    for (int axis = 0; axis < 3; axis++)
        list_images(&g, axis);
    for (int axis = 0; axis < 3; axis++)
        if (region || axis == slab)
            sum = stencil_term_join(graph, sum, STENCIL_PLUS, gather_ghosts(&g, axis));
    bool edged =
        slab >= 0 && g.field &&
        (stencil_face_takes_edge(&g.field->sides[slab][0]) || stencil_face_takes_edge(&g.field->sides[slab][1]));
    bool changes = sum != STENCIL_ZERO || edged;
    sum = stencil_term_join(graph, stencil_reversal_own(reversal, array), STENCIL_PLUS, sum);
    return slab >= 0 && changes
               ? stencil_term_choice(graph, stencil_reversal_is_edge(reversal, array), STENCIL_ZERO, sum)
               : sum;
}

static void check_reach(stencil_reversal *reversal, const stencil_results *results) {
    stencil_graph *graph = reversal->rewrite.graph;
    stencil_terms list = stencil_graph_list_results(graph, results);
    for (int n = 0; n < 3 * list.count; n++) {
        const stencil_term_spec *spec = &graph->terms[list.at[n / 3]];
        /* A split grid's halos were made for the forward steps. */
        int most = graph->model->grid->team ? graph->model->reach.margin[n % 3] : STENCIL_MAX_RADIUS;
        reversal->too_far |= spec->kind == STENCIL_NOW_TERM && abs(spec->offset[n % 3]) > most;
    }
}

static int need_slab(stencil_reversal *reversal, int axis) {
    const stencil_model *model = reversal->rewrite.model;
    int64_t cells[2] = {0};
    for (const stencil_array_spec *spec = model->arrays; spec < model->arrays + model->array_count; spec++)
        for (int side = 0; side < 2 && stencil_array_is_written_field(spec); side++)
            cells[side] = mirrors(&spec->field->sides[axis][side]) ? model->reach.margin[axis] + 1 : cells[side];
    if (!reversal->slabs[axis])
        reversal->slabs[axis] = stencil_model_add_ends(reversal->back, axis, cells, 0);
    return reversal->slabs[axis];
}

/* What a cell reads towards a wall spoils nothing, unless a halo ends between them. */
static bool is_far_from_cuts(const stencil_model *model, int axis) {
    const stencil_grid *grid = model->grid;
    int64_t halo = stencil_max(model->halo[axis][0], model->halo[axis][1]);
    return grid->parts[axis] == 1 || grid->thinnest[axis] >= halo + model->reach.margin[axis];
}

void stencil_reversal_gather(stencil_reversal *reversal) {
    const stencil_model *model = reversal->rewrite.model;
    /* The slabs come last, since they also empty the cells that the sides decide. */
    for (int turn = 0; turn < model->region_count + 3; turn++) {
        int slab = turn - model->region_count;
        int region = slab < 0 ? turn : 0;
        stencil_results results = {0};
        for (int array = 0; array < model->array_count; array++) {
            stencil_term own = stencil_reversal_own(reversal, array);
            stencil_term sum =
                stencil_set_has(&reversal->touched, array) ? gather_array(reversal, array, region, slab) : own;
            if (sum != own)
                stencil_results_add(reversal->rewrite.graph, &results, (stencil_result){array, .value = sum});
        }
        check_reach(reversal, &results);
        if (results.count)
            stencil_reversal_emit(reversal, &results,
                                  (stencil_update){.region = slab < 0 ? region : need_slab(reversal, slab),
                                                   .settled = slab >= 0 && is_far_from_cuts(model, slab)});
    }
    reversal->tap_count = 0;
    reversal->touched = (stencil_set){0};
}
