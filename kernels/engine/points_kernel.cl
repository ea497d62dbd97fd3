/* The points of direct arrays, for a schedule whose own kernels leave them out. */

/* One work-item for each run: of the sources that follow a stage, or if that is negative of the receivers before its
 * complement. */
STENCIL_KERNEL stencil_runs_visit(STENCIL_ARGUMENTS) {
    STENCIL_LAUNCH;
    const bool injecting = points_stage >= 0;
    const stencil_state state = stencil_state_at(&launched, 0, 0);
    STENCIL_GLOBAL const stencil_runs *runs = injecting ? sources : receivers;
    if (stencil_thread(0) >= runs->run_count)
        return;
    stencil_run run = stencil_runs_list(runs)[stencil_thread(0)];
    if (injecting)
        stencil_inject(&state, run, points_stage);
    else
        stencil_record(&state, run, ~points_stage);
}
