/* One kernel takes every pass on every level, since a driver compiles each kernel by itself. */
STENCIL_KERNEL stencil_level_pass(stencil_pass pass, STENCIL_GLOBAL const float *weights,
                                  STENCIL_GLOBAL const int *starts, STENCIL_GLOBAL const int *targets,
                                  STENCIL_GLOBAL const int *from, STENCIL_GLOBAL const int *to,
                                  STENCIL_GLOBAL const real *ground, STENCIL_GLOBAL const real *inverse,
                                  STENCIL_GLOBAL const real *a, STENCIL_GLOBAL const real *b,
                                  STENCIL_GLOBAL const real *c, STENCIL_GLOBAL real *x, STENCIL_GLOBAL real *y,
                                  STENCIL_GLOBAL stencil_wide *total, real factor, stencil_wide other,
                                  STENCIL_GLOBAL real *results) {
    const stencil_operands operands = {weights, starts, targets, from, to,    ground, inverse, a,
                                       b,       c,      x,       y,    total, factor, other};
    real own[STENCIL_PASS_RESULTS] = {0};
    stencil_pass_run(&pass, &operands, pass.length != 0, stencil_share_of(pass.first, pass.count), own);
    STENCIL_HAND_IN(own, STENCIL_PASS_RESULTS, STENCIL_PASS_SUMS, results);
}
