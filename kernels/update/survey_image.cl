/* The imaging condition. Summed by parts, the adjoint field times the forward one's second difference in time is the
 * product of their first differences. */
sum_next = stencil_mad(change, u - u_prev, sum_next);
