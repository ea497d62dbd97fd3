/* The wavefront schedule: one work-item takes a whole tile through many steps, a block at a time, so that each block
 * stays in cache. All that a step does happens here, for one box: receivers, updates, sources and ghost cells. */

/* Adds the sources of `box` that follow the stage, if `injecting`, or else records its receivers. */
STENCIL_INLINE void stencil_points_in(const stencil_state *state, stencil_cells box, int stage, bool injecting) {
    STENCIL_GLOBAL const stencil_runs *runs = injecting ? state->sources : state->receivers;
    STENCIL_GLOBAL const stencil_run *list = stencil_runs_list(runs);
    STENCIL_PLAIN
    for (stencil_long i = stencil_max(box.begin[0], runs->bounds.begin[0]);
         i < stencil_min(box.end[0], runs->bounds.end[0]); i++) {
        stencil_long end = stencil_runs_before(runs)[i - runs->bounds.begin[0] + 1];
        STENCIL_PLAIN
        for (stencil_long r = stencil_runs_search(runs, i, box.begin[1], box.begin[2]); r < end; r++) {
            stencil_run run = list[r];
            if (run.j >= box.end[1] || (run.j == box.end[1] - 1 && run.begin >= box.end[2]))
                break;
            run.slot += stencil_max(box.begin[2] - run.begin, 0);
            run.begin = stencil_max(run.begin, box.begin[2]);
            run.end = stencil_max(run.begin, stencil_min(run.end, box.end[2]));
            if (injecting)
                stencil_inject(state, run, stage);
            else
                stencil_record(state, run, stage);
        }
    }
}

#define STENCIL_SWEEP(update, its_stage) \
    if (stage == (its_stage)) \
        stencil_sweep_##update(state, strip);

/* Layers follow the plain update while its rows are still in the nearest caches. */
STENCIL_INLINE void stencil_sweep_stage(const stencil_state *state, stencil_cells box, int stage) {
    const bool in_strips = STENCIL_NDIM == 3 && STENCIL_REGIONS > 1;
    stencil_cells strip = box;
    STENCIL_PLAIN
    do {
        strip.end[1] = in_strips ? stencil_min(strip.begin[1] + STENCIL_STRIP_ROWS, box.end[1]) : box.end[1];
        STENCIL_EACH_STEPPING_UPDATE(STENCIL_SWEEP)
        strip.begin[1] = strip.end[1];
    } while (strip.begin[1] < box.end[1]);
}

#if STENCIL_WRAPS_ROWS
#ifdef stencil_paired
STENCIL_INLINE void stencil_wrap_paired(const stencil_state *s, const stencil_cell *first, stencil_long period) {
    STENCIL_UNROLLED
    for (int part = 0; part < STENCIL_PAIRED_PARTS; part++) {
        STENCIL_GLOBAL stencil_stored *row = stencil_paired_place(s, first, true, part, 0, 0, 0);
        if (stencil_leads(part, 2) > 0)
            row[-1] = row[period - 1];
        if (stencil_leads(part, 2) < 0)
            row[period] = row[0];
    }
}
#endif

#define STENCIL_WRAP_ROW(array, parts, lane, region) \
    if (stencil_writes_##array(stage)) \
        for (int n = 0; n < (parts)*stencil_margin(2); n++) { \
            const int depth = n % stencil_margin(2); \
            const stencil_long row = stencil_index_##array(s, &first, n / stencil_margin(2), 0, 0, 0); \
            s->next_##array[row + period + depth] = s->next_##array[row + depth]; \
            s->next_##array[row - 1 - depth] = s->next_##array[row + period - 1 - depth]; \
        }

/* The box has whole rows. */
STENCIL_INLINE void stencil_wrap_rows(const stencil_state *s, stencil_cells box, int stage) {
    const stencil_long period = box.end[2];
    STENCIL_PLAIN
    for (stencil_long i = box.begin[0]; i < box.end[0]; i++) {
        STENCIL_PLAIN
        for (stencil_long j = box.begin[1]; j < box.end[1]; j++) {
            const stencil_cell first = {i, j, 0, 0};
#ifdef stencil_paired
            if (stencil_paired(stencil_writes)(stage))
                stencil_wrap_paired(s, &first, period);
#endif
            STENCIL_EACH_SPREAD(STENCIL_WRAP_ROW)
        }
    }
}
#endif

#define STENCIL_MIRROR(array, parts, lane, region) \
    if (stencil_writes_##array(stage)) { \
        real drives[6]; \
        stencil_mirror((STENCIL_GLOBAL stencil_stored *)state.next_##array, state.walls_##array, box, \
                       stencil_drives_##array(&state, stage, drives)); \
    }

STENCIL_INLINE void stencil_run_level(const stencil_state *launched, stencil_cells box, unsigned first,
                                      unsigned level) {
    const int stage = (first + level) % STENCIL_STAGES;
    const stencil_state state = stencil_state_at(launched, level / STENCIL_STAGES, level % STENCIL_STAGES);
    if (stencil_records(stage))
        stencil_points_in(&state, box, stage, false);
    stencil_sweep_stage(&state, box, stage);
    if (stencil_injects(stage))
        stencil_points_in(&state, box, stage, true);
#if STENCIL_WRAPS_ROWS
    stencil_wrap_rows(&state, box, stage);
    box.begin[2] -= stencil_margin(2);
    box.end[2] += stencil_margin(2);
#endif
    STENCIL_EACH_FIELD(STENCIL_MIRROR)
}

/* Takes the tile's blocks with axis 0 changing fastest. */
STENCIL_INLINE void stencil_run_tile(const stencil_state *launched, const stencil_cuts *cuts, const stencil_span *spans,
                                     unsigned first, stencil_long levels) {
    stencil_long begin[3], corner[3], end[3];
    STENCIL_UNROLLED
    for (int axis = 0; axis < 3; axis++) {
        const stencil_long trail = stencil_trail(cuts, axis, levels - 1), shrunk = (levels - 1) * spans[axis].slope;
        corner[axis] = begin[axis] = spans[axis].begin + stencil_min(trail + shrunk, 0);
        end[axis] = spans[axis].end + stencil_max(trail - shrunk, 0);
    }
    while (corner[2] < end[2]) {
        STENCIL_PLAIN
        for (stencil_long level = 0; level < levels; level++) {
            stencil_cells box;
            if (stencil_block_at(launched->geometry, cuts, spans, corner, level, levels, launched->row, &box))
                stencil_run_level(launched, box, first, level);
        }
        corner[0] += cuts->block[0];
        STENCIL_UNROLLED
        for (int axis = 0; axis < 2; axis++)
            if (corner[axis] >= end[axis]) {
                corner[axis] = begin[axis];
                corner[axis + 1] += cuts->block[axis + 1];
            }
    }
}

/* The levels are whole steps, or else the one stage `first`. `gaps` has a bit for each axis along which this launch
 * takes the gaps. `later` levels follow before the next exchange of halos. */
STENCIL_KERNEL stencil_wavefront(STENCIL_ARGUMENTS) {
    STENCIL_LAUNCH;
    stencil_cuts cuts = geometry->cuts;
    STENCIL_UNROLLED
    for (int i = 0; i < 6; i++)
        cuts.spare[i / 2][i % 2] = stencil_max(cuts.spare[i / 2][i % 2] - stencil_late_reach(i / 2, later), 0);
    /* `far` has a bit for each axis along which this is the second half of the walls' gap. */
    STENCIL_PLAIN
    for (int far = 0; far < 8; far++) {
        stencil_span spans[3];
        bool exists = true;
        STENCIL_UNROLLED
        for (int axis = 0; axis < 3; axis++) {
            stencil_long cut = stencil_thread(axis);
            bool gap = gaps >> axis & 1;
            if (far >> axis & 1) {
                exists &= gap && cut == 0;
                cut = cuts.tiles[axis];
            }
            spans[axis] = stencil_span_at(&cuts, axis, cut, gap);
        }
        if (exists)
            stencil_run_tile(&launched, &cuts, spans, first, levels);
    }
}
