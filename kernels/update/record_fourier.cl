/* The real and the imaginary part of each frequency's sum. The variant counts them. */
for (int n = 0; n < STENCIL_VARIANT; n++)
    kept_next[n] = stencil_mad(u * per_unit, stencil_series(STENCIL_NUMBER + n), kept(n, 0, 0, 0));
