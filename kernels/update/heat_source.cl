/* A point heater. `amount` is its heating times h^2. */
#ifdef held
if (held(0, 0, 0) == 0)
#endif
    u_next = stencil_mad(rate(0, 0, 0), amount, u_next);
