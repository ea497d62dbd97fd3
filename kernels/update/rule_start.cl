/* Unless the caller gave the previous level, it starts equal to the field. `own_number` says which. */
#ifdef kept
kept_next = own_number != 0 ? kept(0, 0, 0) : u(0, 0, 0);
#else
u_next = own_number != 0 ? u_prev : u(0, 0, 0);
#endif
