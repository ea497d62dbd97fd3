/* The perfectly matched layer across one axis. It runs after the plain leapfrog, and adds what stretching that axis
 * changes in its second derivative. Corners need nothing more, since each axis adds its own part.
 *
 * The stretched first derivative is D(u) + psi, where psi_next = a psi + b D(u). `memory` holds a psi, and `zeta` does
 * the same for the outer derivative. The term in b D(u) is differenced in one go, which keeps the radius. */
#define bend(u, axis, k) ((stencil_along(b, axis, k) + b(0, 0, 0)) * (stencil_along(u, axis, k) - u(0, 0, 0)))
/* Fusing one of the two products would make mirror images differ in their last bit. */
#define bends(u, axis, k) (bend(u, axis, k) + bend(u, axis, -(k)))

real inner = stencil_mad(0.5f, stencil_sum(STENCIL_SECOND, bends, u, axis), stencil_first(memory, axis));
memory_next = a(0, 0, 0) * stencil_mad(b(0, 0, 0), stencil_first(u, axis), memory(0, 0, 0));
zeta_next = stencil_mad(a(0, 0, 0), zeta(0, 0, 0), b(0, 0, 0) * (stencil_second(u, axis) + inner));
#ifdef increment
increment_next =
    increment_stored(stencil_mad(courant(0, 0, 0) * stencil_aspect(axis), inner + zeta_next, increment_next));
u_next = u(0, 0, 0) + increment_next;
#else
u_next = stencil_mad(courant(0, 0, 0) * stencil_aspect(axis), inner + zeta_next, u_next);
#endif
