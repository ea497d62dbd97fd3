/* The source's share of dt^2 u_tt / 12. */
ahead_next = stencil_mad(courant * ((real)1 / 12), amount, ahead_next);
