/* The streaming array, in place: Lehmann's esoteric pull. A cell writes each component where it read the opposite one.
 * So each buffer holds half of the components, and the two change roles with every step, as whole levels would. The
 * odd components lie at the cell that they go to. stencil_arrays_component in lib/arrays/levels.c says the same.
 *
 * stencil_paired gives a name the array's own. */

#define stencil_leads(part, axis) ((STENCIL_TOWARDS_##axis##_1 >> (part)&1) - (STENCIL_TOWARDS_##axis##_0 >> (part)&1))

/* Of a component of the current level, or else of the `next`. */
STENCIL_INLINE STENCIL_GLOBAL stencil_stored *stencil_paired_place(const stencil_state *s, const stencil_cell *c,
                                                                   bool next, int part, int di, int dj, int dk) {
    const int odd = part % 2;
    return ((part == 0 || odd) == next ? s->stencil_paired(next) : s->stencil_paired(now)) +
           stencil_paired(stencil_index)(s, c, (part + 1) / 2, di + odd * stencil_leads(part, 0),
                                         dj + odd * stencil_leads(part, 1), dk + odd * stencil_leads(part, 2));
}
