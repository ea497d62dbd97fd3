/* Maxwell's equations on Yee's grid. E lies on the edges of the cells and H on their faces, so the mean of the
 * materials around each is the one that suits its direction. TM and TE say which fields there are: e2, h0 and h1, or
 * the others.
 *
 * `reluctivity` is one over the relative permeability, and `conductivity` is over the vacuum's permittivity. `electric`
 * and `magnetic` are dt over the vacuum's two constants. */
#if NDIM == 1
#define at(f, i, j, k) f(i)
#define along_1(diff, f) 0
#elif NDIM == 2
#define at(f, i, j, k) f(i, j)
#else
#define at(f, i, j, k) f(i, j, k)
#define along_2(diff, f) diff(f, 2)
#endif
#define along_0(diff, f) diff(f, 0)
#ifndef along_1
#define along_1(diff, f) diff(f, 1)
#endif
#ifndef along_2
#define along_2(diff, f) 0
#endif

#define face(f, a) ((f + at(f, a == 0, a == 1, a == 2)) / 2)
#define edge(f, a) (((f + at(f, a != 0, a != 1, a != 2)) + (at(f, a != 0, a == 0, 0) + at(f, 0, a == 2, a != 2))) / 4)
#define curl(diff, f, b, c) (along_##b(diff, f##c) - along_##c(diff, f##b))

/* The fields start at one time, so H's first step is half as long. */
#define step_h(a, b, c) \
    h##a##_next -= (step_number ? magnetic : magnetic / 2) * face(reluctivity, a) * curl(diff_down, e, b, c)

/* The current is the mean of those before and after the step. In a good conductor that would ring, so it is the later.
 */
real inertia(real mass, real lost) { return max(mass + lost / 2, lost); }
#define step_e(a, b, c) \
    e##a##_next += (electric * curl(diff_up, h, b, c) - dt * edge(conductivity, a) * e##a) / \
                   inertia(edge(permittivity, a), dt * edge(conductivity, a))

/* Stage 0: H. */
#if TM
step_h(0, 1, 2);
step_h(1, 2, 0);
#endif
#if TE
step_h(2, 0, 1);
#endif

/* Stage 1: E. */
#if TE
step_e(0, 1, 2);
step_e(1, 2, 0);
#endif
#if TM
step_e(2, 0, 1);
#endif
