/* Arrays that are written back: those of which a kernel cannot read what it has written, because they are in images or
 * because it keeps them on the chip. A cell's values pass from update to update in registers, one lane for each
 * component, and are rounded as if they were stored. The kernel then writes them once. They have no ghost cells.
 *
 * An array's levels are `now` and `next`, which may be one. If updates read its past, it also has `prev`, and `last`
 * when a launch takes several steps. The host has printed, for an array such as u_0:
 *
 *   stencil_read_u_0, _read_past_u_0          a cell of the first two
 *   stencil_write_next_u_0, _write_last_u_0   a cell of the others, or with _texel_ four at once
 *   stencil_outside_u_0, _reflected_u_0       what a cell outside holds when its inner cell holds a value
 *   stencil_uses_u_0, _spreads_u_0            whether a stage needs it at all, and at neighbours */

/* Reads the current level at any cell. */
#define STENCIL_GATHER(array, parts, lane, region, field) \
    STENCIL_INLINE real stencil_gather_##array(const stencil_state *s, const stencil_cell *c, int part, int di, \
                                               int dj, int dk STENCIL_IMAGE_PARAMETERS) { \
        const stencil_cell cell = {c->i + di, c->j + dj, c->k + dk, 0}; \
        const bool outside = stencil_is_outside(s, cell); \
        stencil_cell inner = outside ? stencil_inner_cell(s->walls_##field, cell) : cell; \
        const real value = \
            stencil_locate(s, region, &inner) ? stencil_read_##array(s, &inner, part STENCIL_IMAGES) : 0; \
        return outside ? stencil_outside_##array(s, cell, value) : value; \
    }
STENCIL_EACH_WRITTEN_BACK(STENCIL_GATHER)
