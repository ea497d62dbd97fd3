/* `amount` is f h^2. */
u_next = stencil_mad(courant(0, 0, 0), amount, u_next);
