/* Finite volumes for the temperature that a fluid carries, by forward Euler. `flux` has the cells' shares of the mass
 * that crosses their faces, from fluid.cl. With C the capacity, `rate` holds dt / (C h^2), and `resistivity` holds 1 /
 * (C diffusivity).
 *
 * The fluid is slightly compressible, so a cell may gain mass for a while. That mass counts as being at the cell's own
 * temperature, which keeps a uniform one uniform. With the variant, no heat is to be made or lost by that, and it
 * counts as being at this update's own number. */
#define across(f, n, k) f((n) == 0 ? (k) : 0, (n) == 1 ? (k) : 0, (n) == 2 ? (k) : 0)
#define share_of(face, n, k) flux(face, (n) == 0 ? (k) : 0, (n) == 1 ? (k) : 0, (n) == 2 ? (k) : 0)

real change = -0.0;
for (int outer = 0; outer < STENCIL_NDIM; outer++) {
    const int n = stencil_inner_axis(outer);
    real rises[4];
    for (int k = 0; k < 4; k++)
        rises[k] = across(temperature, n, k - 1) - across(temperature, n, k - 2);
    for (int high = 0; high < 2; high++) {
        /* The mass is twice what crosses towards the high side. */
        const real from_low = share_of(2 * outer + 1, n, high - 1), from_high = share_of(2 * outer, n, high);
        const real mass = from_low - from_high, rise = rises[high + 1];
        const real conducted = rate * (2 / (across(resistivity, n, high - 1) + across(resistivity, n, high)));

        /* A ghost cell has no share. What comes in from there has the side's own temperature. */
        const real speed = stencil_pick(stencil_pick(mass > 0, from_low, from_high) != 0, 0.25f * fabs(mass), 0);
        const real smoothed = stencil_mad(2 * speed, speed, conducted);

        /* Lax and Wendroff's central flux makes wiggles where conduction is under half of the flow. By as much as it
         * is, this takes the upwind cell's value, and the slope there that Koren's limiter allows. */
        const real before = stencil_pick(mass > 0, rises[high], rises[high + 2]);
        const real half_slope = stencil_within(stencil_mad(0.5f, before, rise) * ((real)1 / 3),
                                               stencil_smaller(stencil_larger(rise, before), 0),
                                               stencil_larger(stencil_smaller(rise, before), 0));
        const real spread =
            stencil_mad(stencil_larger(speed - smoothed, 0), stencil_mad(-2, half_slope, rise), smoothed * rise);

        const real twice_face = STENCIL_VARIANT ? stencil_mad(2, temperature - own_number, high ? rise : -rise)
                                : high          ? rise
                                                : -rise;
        const real passed = stencil_mad(0.25f * mass, twice_face, -spread);
        change = high ? change - passed : change + passed;
    }
}
temperature_next = stencil_dithered(temperature, 1, change, 0);
