/* Rounding to nearest drops any change below half the gap between two floats, so slow heating would stall. A random
 * share of that gap, added first, makes a change that is a tenth of the gap count in one step of ten. The share follows
 * from the step's number alone, so every schedule and split gives the same bits. Float64 has no need of it. */

/* Between -1/2 and 1/2, and never 0. Each 256 steps take one number from each 256th of that range, in a random order,
 * which keeps their sum far closer to zero than chance would. `stream` tells apart the roundings of one step. */
real stencil_draw(long step, uint stream) {
    uint key = ((uint)(step >> 8) * 8 + stream + 1) * 0x9e3779b9U;
    key = (key ^ key >> 16) * 0x85ebca6bU;
    key = (key ^ key >> 13) * 0xc2b2ae35U;
    uint slot = ((uint)step + (key >> 24)) * 0xb5 & 255;
    slot = ((slot ^ slot >> 4) + (key >> 16)) * 0x6d & 255;
    slot = (slot ^ slot >> 4) * 0xa7 & 255;
    return (real)((int)(slot << 16 | ((key ^ key >> 16) & 65535) | 1) - (1 << 23)) * (real)0x1p-24f;
}

/* The gap between stored numbers from 1 to 2. */
#define STENCIL_GAP (STENCIL_HALF ? 0x1p-10f : 0x1p-23f)

#if STENCIL_REAL_BITS == 64 || STENCIL_EXACT
#define stencil_dithered(value, factor, change, stream) stencil_mad(factor, change, value)
#else
/* `value + factor * change`. The gap is that to the next stored number, away from zero or towards it as drawn, since
 * the two differ at a power of two. So no change is no change.
 *
 * Cells that gain and cells that lose take their rare steps together, or else the total heat would wander. So the share
 * takes the change's sign. One material needs two operations less: the factor is divided out of the share, and the sign
 * is a bit, since no insulator makes a change minus zero. */
real stencil_add_share(real value, real factor, real change, real draw, bool one_material) {
    const real share = draw * STENCIL_GAP, divided = factor > 0x1p-40f ? 0x1.ffffp-1f * share / factor : 0;
    union {
        real value;
        uint bits;
    } power = {value * (draw < 0 ? 1 - STENCIL_GAP / 2 : 1)}, turned, sign = {change};
    power.bits &= 0xff800000U;
    turned.bits = power.bits ^ (sign.bits & 0x80000000U);
    return one_material ? stencil_mad(factor, stencil_mad(turned.value, divided, change), value)
                        : value + stencil_mad(change < 0 ? -share : share, power.value, factor * change);
}

#define stencil_dithered(value, factor, change, stream) \
    stencil_add_share(value, factor, change, stencil_draw(step_number, stream), !rate_varies && !resistivity_varies)
#endif
