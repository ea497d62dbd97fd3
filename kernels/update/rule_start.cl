/* Unless the caller gave the previous level, it starts equal to the field. `own_number` says which. */
#ifdef kept
kept_next = own_number != 0 ? kept : u;
#else
u_next = own_number != 0 ? u_prev : u;
#endif
