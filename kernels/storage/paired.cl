/* The streaming array, in place: Lehmann's esoteric pull. A cell writes each component where it read the opposite one.
 * So each buffer holds half of the components, and the two change roles with every step, as whole levels would. The
 * odd components lie at the cell that they go to. stencil_solver_component in lib/arrays/levels.c says the same. */

#define stencil_leads(component, axis) \
    ((STENCIL_TOWARDS_##axis##_1 >> (component)&1) - (STENCIL_TOWARDS_##axis##_0 >> (component)&1))
#define stencil_shift(component, axis) ((component) % 2 * stencil_leads(component, axis))

/* `own` is the buffer that has the level's first and odd components. */
#define stencil_paired_place(own, other, array, component, di, dj, dk) \
    (((component) == 0 || (component) % 2 ? stencil_s->own##_##array : stencil_s->other##_##array) + \
     stencil_index(array, ((component) + 1) / 2, (di) + stencil_shift(component, 0), \
                   (dj) + stencil_shift(component, 1), (dk) + stencil_shift(component, 2)))

#define stencil_paired_now(array, component, di, dj, dk) \
    stencil_get(array, stencil_paired_place(now, next, array, component, di, dj, dk))
#define stencil_paired_store(array, component, value) \
    stencil_put(array, stencil_paired_place(next, now, array, component, 0, 0, 0), value)
