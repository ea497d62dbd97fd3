/* A step leaves u equal to u_prev + increment. Where it is not, the caller has written one of the two levels. */
if (u_stored(u_prev + increment(0, 0, 0)) != u(0, 0, 0))
    increment_next = u(0, 0, 0) - u_prev;
