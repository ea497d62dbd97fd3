/* A wave at rest was the same one step ago as it will be one step on. */
#ifdef ahead
#define bent ahead
#else
#define bent u
#endif
u_next = stencil_mad(courant(0, 0, 0) / 2, stencil_laplace(bent), u(0, 0, 0));
#ifdef increment
increment_next = -courant(0, 0, 0) / 2 * stencil_laplace(bent);
#endif
#undef bent
