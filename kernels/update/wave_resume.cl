/* A step leaves u equal to u_prev + increment. Where it is not, the caller has written one of the two levels. */
if (u_stored(u_prev + increment) != u)
    increment_next = u - u_prev;
