/* Leapfrog for u_tt = c^2 laplace(u). `courant` holds (c dt / h)^2, with h the least spacing. At fourth order in time,
 * the differences are those of `ahead`. */
#ifdef ahead
#define bent ahead
#else
#define bent u
#endif
#ifdef increment
/* Two levels of float16 cannot hold their own small difference, so it has an array of its own. */
increment_next = increment_stored(stencil_mad(courant, laplace(bent), increment));
u_next = u + increment_next;
#else
u_next = stencil_mad(courant, laplace(bent), stencil_mad(2, u, -u_prev));
#endif
