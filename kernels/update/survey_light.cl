/* Source illumination. */
sum_next = stencil_mad(u(0, 0, 0), u(0, 0, 0), sum_next);
