/* The step's weight is 0 before the recorder starts, and then 1. */
const real size = (u < 0 ? -u : u) * (stencil_series(STENCIL_NUMBER) * per_unit);
kept_next = size > kept || size != size ? size : kept;
