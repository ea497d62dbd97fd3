/* Source illumination. */
sum_next = stencil_mad(u, u, sum_next);
