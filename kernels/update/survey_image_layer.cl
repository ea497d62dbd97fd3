/* What the layer across one axis changes in the imaging condition: lib/imaging/layers.c has the reason. Undoing an
 * axis's stretch takes a `part` from the field. The later axes go first, and have their own updates for the sum. */
#define undo(part, weights) \
    own = part##_next = stencil_mad(weights(0, 0, 0, 0), part, weights(1, 0, 0, 0) * rest); \
    rest -= own

real rest = u - u_prev, own = 0;
#ifdef part2
undo(part2, weights2);
#endif
#ifdef part1
undo(part1, weights1);
#endif
#ifdef part0
undo(part0, weights0);
#endif
sum_next = stencil_mad(-imaging * own, change, sum_next);
