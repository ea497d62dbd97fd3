/* `amount` is f h^2. */
#ifdef increment
increment_next = increment_stored(stencil_mad(courant, amount, increment_next));
u_next = u + increment_next;
#else
u_next = stencil_mad(courant, amount, u_next);
#endif
