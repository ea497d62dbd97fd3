/* A point heater. `amount` is its heating times h^2. */
#ifdef held
if (held == 0)
#endif
    u_next = stencil_dithered(u_next, rate, amount, 1);
