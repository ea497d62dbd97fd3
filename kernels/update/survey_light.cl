/* Source illumination. */
tally_next = stencil_mad(u(0, 0, 0), u(0, 0, 0), tally_next);
