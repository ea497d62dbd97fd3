/* A sum of squares in units of the largest value so far, which no size of value takes out of range. The components are
 * that value, the sum, and what rounding has taken from the sum. */
const real size = (u < 0 ? -u : u) * (stencil_series(STENCIL_NUMBER) * per_unit), largest = kept(0, 0, 0, 0);
const bool larger = size > largest;
const real ratio = (larger ? largest : size) / (larger ? size : largest > 0 ? largest : 1);
const real shrink = larger ? ratio * ratio : 1, sum = kept(1, 0, 0, 0) * shrink;
const real term = (larger ? 1 : ratio * ratio) + kept(2, 0, 0, 0) * shrink;
kept_next[0] = larger ? size : largest;
kept_next[1] = sum + term;
kept_next[2] = term - (kept_next[1] - sum);
