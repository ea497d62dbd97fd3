/* The weights of finite differences. */
#include "lang/unit.h"

double stencil_taylor_weight(int derivative, int radius, int k) {
    /* (-1)^(k + 1) R!^2 / ((R - k)! (R + k)!), times 1 / k or 2 / k^2. Both integers are exact in a double. */
    double numerator = k % 2 ? derivative : -derivative;
    double denominator = derivative == 1 ? k : k * k;
    for (int m = 1; m <= k; m++) {
        numerator *= radius - m + 1;
        denominator *= radius + m;
    }
    return numerator / denominator;
}

double stencil_staggered_weight(int radius, int k) {
    double numerator = 1;
    double denominator = 2 * k - 1;
    for (int m = 1; m <= radius; m++)
        if (m != k) {
            numerator *= (2 * m - 1) * (2 * m - 1);
            denominator *= 4 * (m - k) * (m + k - 1);
        }
    return numerator / denominator;
}
