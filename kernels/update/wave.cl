/* Leapfrog for u_tt = c^2 laplace(u). `courant` holds (c dt / h)^2, with h the least spacing. At fourth order in time,
 * the differences are those of `ahead`. The variant says whether any cell is a vacuum. */
#ifdef ahead
#define bent ahead
#else
#define bent u
#endif
#ifdef increment
/* Two levels of float16 cannot hold their own small difference, so it has an array of its own. */
const real change = increment;
real coasting = increment;
#else
const real change = u - u_prev;
real coasting = stencil_mad(2, u, -u_prev);
#endif

#ifdef loss_0
/* Each relaxation follows u, by the trapezoidal rule, and `lag` is by how much its last change fell short of u's.
 * Layers and sources have yet to add to the next change, so its memory holds only the other terms of the next lag. */
#define relax(n) \
    { \
        const real gain = (1 + stencil_number(n)) / 2, lag = stencil_mad(gain, change, memory_##n); \
        memory_##n##_next = stencil_mad(stencil_number(n), lag, -gain * change); \
        lost = stencil_mad(loss_##n, lag, lost); \
    }
real lost = -0.0;
relax(0);
relax(1);
relax(2);
coasting -= lost;
#endif

const real stepped = stencil_mad(courant, laplace(bent), coasting);
const bool vacuum = STENCIL_VARIANT && courant == 0;
#ifdef increment
increment_next = vacuum ? 0 : increment_stored(stepped);
u_next = vacuum ? 0 : u + increment_next;
#else
u_next = vacuum ? 0 : stepped;
#endif
