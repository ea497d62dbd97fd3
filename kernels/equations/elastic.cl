/* Elastic waves, as velocities and stresses on Virieux's grid. `compliance` is one over the shear modulus, so its mean
 * between four cells is infinite beside a fluid. With LOSSY, the moduli are those for sudden changes, and each stress
 * has three memories, as lib/physics/media/relaxation.h describes. */
#if NDIM == 2
#define at(f, i, j, k) f(i, j)
#else
#define at(f, i, j, k) f(i, j, k)
#endif
#define on_cell(f, a, b) f
#define on_edge(f, a, b) \
    (((f + at(f, a == 0, 1 == a || 1 == b, b == 2)) + (at(f, a == 0, a == 1, 0) + at(f, 0, b == 1, b == 2))) / 4)

#if LOSSY
#define relax(a, b, where, n) \
    r##a##b##_##n##_next = decay_##n * r##a##b##_##n + (1 - decay_##n) * rise; \
    s##a##b##_next -= where(loss_##n, a, b) / 2 * (r##a##b##_##n + r##a##b##_##n##_next)
#else
#define relax(a, b, where, n)
#endif
#define step_s(a, b, where, sudden) \
    { \
        const real rise = sudden; \
        s##a##b##_next += rise; \
        relax(a, b, where, 0); \
        relax(a, b, where, 1); \
        relax(a, b, where, 2); \
    }
#define step_normal(a) step_s(a, a, on_cell, pressing + shearing * diff_down(v##a, a))
#define step_shear(a, b) step_s(a, b, on_edge, span / on_edge(compliance, a, b) * (diff_up(v##a, b) + diff_up(v##b, a)))
#define push(a) (2 * dt / (density + at(density, a == 0, a == 1, a == 2)))

/* Stage 0: the stresses. The fields start at one time, so their first step is half as long. */
const real span = step_number ? dt : dt / 2, shearing = 2 * span / compliance;
#if NDIM == 2
const real pressing = span * lambda * (diff_down(v0, 0) + diff_down(v1, 1));
#else
const real pressing = span * lambda * (diff_down(v0, 0) + diff_down(v1, 1) + diff_down(v2, 2));
step_normal(2);
step_shear(0, 2);
step_shear(1, 2);
#endif
step_normal(0);
step_normal(1);
step_shear(0, 1);

/* Stage 1: the velocities. */
#if NDIM == 2
v0_next += push(0) * (diff_up(s00, 0) + diff_down(s01, 1));
v1_next += push(1) * (diff_down(s01, 0) + diff_up(s11, 1));
#else
v0_next += push(0) * (diff_up(s00, 0) + diff_down(s01, 1) + diff_down(s02, 2));
v1_next += push(1) * (diff_down(s01, 0) + diff_up(s11, 1) + diff_down(s12, 2));
v2_next += push(2) * (diff_down(s02, 0) + diff_down(s12, 1) + diff_up(s22, 2));
#endif
