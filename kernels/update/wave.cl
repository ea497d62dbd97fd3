/* Leapfrog for u_tt = c^2 laplace(u). `courant` holds (c dt / h)^2, with h the least spacing. */
u_next = stencil_mad(courant(0, 0, 0), stencil_laplace(u), stencil_mad(2, u(0, 0, 0), -u_prev));
