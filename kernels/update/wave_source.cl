/* `amount` is f h^2. */
#ifdef increment
increment_next = increment_stored(stencil_mad(courant(0, 0, 0), amount, increment_next));
u_next = u(0, 0, 0) + increment_next;
#else
u_next = stencil_mad(courant(0, 0, 0), amount, u_next);
#endif
