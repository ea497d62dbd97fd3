/* The perfectly matched layer across one axis. It runs after the plain leapfrog, and adds what stretching that axis
 * changes in its second derivative. Corners need nothing more, since each axis adds its own part.
 *
 * The stretched first derivative is D(u) + psi, where psi_next = a psi + b D(u). `memory` holds a psi, and `zeta` does
 * the same for the outer derivative. The term in b D(u) is differenced in one go, which keeps the radius:
 *
 *     the sum over k = -R..R of w_k (b_0 + b_k) / 2 (u_k - u_0)
 *
 * Its even and odd parts reuse the terms of the plain differences, and give mirror images the same bits. The host lists
 * their weights in `profile`, after a and b. Each sum is a chain of its own, which a processor overlaps. */
#ifdef ahead
#define bent ahead
#else
#define bent u
#endif

real of_memory = -0.0, even = -0.0, odd = -0.0, first = -0.0, second = -0.0;
for (int n = 0; n < STENCIL_HALF_ORDER; n++) {
    /* Every second distance from the last but one down, and then the others. */
    const int k = n < STENCIL_HALF_ORDER / 2 ? STENCIL_HALF_ORDER - 1 - 2 * n
                                             : STENCIL_HALF_ORDER - 2 * (n - STENCIL_HALF_ORDER / 2);
    const real bend = along(bent, axis, k) + along(bent, axis, -k) - 2 * bent;
    const real rise = along(bent, axis, k) - along(bent, axis, -k);
    of_memory = stencil_mad(stencil_first_weights[k], along(memory, axis, k) - along(memory, axis, -k), of_memory);
    even = stencil_mad(profile(2 * k, 0, 0, 0), bend, even);
    odd = stencil_mad(profile(2 * k + 1, 0, 0, 0), rise, odd);
    first = stencil_mad(stencil_first_weights[k], rise, first);
    second = stencil_mad(stencil_second_weights[k], bend, second);
}

const real a = profile(0, 0, 0, 0), b = profile(1, 0, 0, 0), inner = of_memory + (even + odd);
memory_next = a * stencil_mad(b, first, memory);
zeta_next = stencil_mad(a, zeta, (inner + second) * b);
#ifdef increment
increment_next = increment_stored(stencil_mad(courant * stencil_aspect(axis), inner + zeta_next, increment_next));
u_next = u + increment_next;
#else
u_next = stencil_mad(courant * stencil_aspect(axis), inner + zeta_next, u_next);
#endif
