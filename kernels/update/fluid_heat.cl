/* Finite volumes for the temperature that a fluid carries, by forward Euler. `flux` has the cells' shares of the mass
 * that crosses their faces, from fluid.cl. With C the capacity, `rate` holds dt / (C h^2), and `resistivity` holds 1 /
 * (C diffusivity).
 *
 * The fluid is slightly compressible, so a cell may gain mass for a while. That mass counts as being at the cell's own
 * temperature, which keeps a uniform one uniform. With the variant, no heat is to be made or lost by that, and it
 * counts as being at this update's own number. */
#define across(f, n, k) f((n) == 0 ? (k) : 0, (n) == 1 ? (k) : 0, (n) == 2 ? (k) : 0)
#define share_of(face, n, k) flux(face, (n) == 0 ? (k) : 0, (n) == 1 ? (k) : 0, (n) == 2 ? (k) : 0)

/* Twice the change, but for the slopes' part, of which `sloped` is all. */
real twice = -0.0, sloped = -0.0, gained = -0.0;
for (int outer = 0; outer < STENCIL_NDIM; outer++) {
    const int n = stencil_inner_axis(outer);
    real rises[4];
    for (int k = 0; k < 4; k++)
        rises[k] = across(temperature, n, k - 1) - across(temperature, n, k - 2);
    for (int high = 0; high < 2; high++) {
        const real from_low = share_of(2 * outer + 1, n, high - 1), from_high = share_of(2 * outer, n, high);
        const real mass = from_low - from_high, rise = rises[high + 1];
        const real conducted = rate * (4 / (across(resistivity, n, high - 1) + across(resistivity, n, high)));

        /* A ghost cell has no share. What comes in from there has the side's own temperature. */
        const real speed = stencil_pick(stencil_pick(mass > 0, from_low, from_high) != 0, fabs(mass), 0);

        /* Lax and Wendroff's central flux makes wiggles where conduction is under half of the flow. By as much as it
         * is, this takes the upwind cell's value, and the slope there that Koren's limiter allows. */
        const real central = stencil_mad(speed, speed, conducted), spread = stencil_larger(central, speed);
        const real before = stencil_pick(mass > 0, rises[high], rises[high + 2]);
        const real half_slope = stencil_within(stencil_mad(0.5f, before, rise) * ((real)1 / 3),
                                               stencil_smaller(stencil_larger(rise, before), 0),
                                               stencil_larger(stencil_smaller(rise, before), 0));

        twice = stencil_mad(high ? spread - mass : -(spread + mass), rise, twice);
        sloped = stencil_mad(high ? central - spread : spread - central, half_slope, sloped);
        gained = high ? gained - mass : gained + mass;
    }
}
real change = stencil_mad(0.5f, twice, sloped);
#if STENCIL_VARIANT
change = stencil_mad(gained, temperature - own_number, change);
#endif
temperature_next = stencil_dithered(temperature, 1, change, 0);
