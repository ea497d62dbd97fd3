/* Over a step, u + dt^2 u_tt / 12 stands for u to fourth order. Leapfrog's differences then take that in its place. */
ahead_next = stencil_mad(courant * ((real)1 / 12), laplace(u), u);
