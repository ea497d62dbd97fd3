/* A wave at rest was the same one step ago as it will be one step on. */
#ifdef ahead
#define bent ahead
#else
#define bent u
#endif
u_next = stencil_mad(courant / 2, laplace(bent), u);
#ifdef increment
increment_next = -courant / 2 * laplace(bent);
#endif
