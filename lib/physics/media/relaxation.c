#include "physics/media/relaxation.h"

#include <complex.h>
#include <math.h>

#include "base/error.h"

enum { N = STENCIL_RELAXATIONS, NODES = 8 };

/* Frequencies are over the reference. */
typedef struct {
    double rates[N];
    unsigned used; /* A bit for each. */
    double power;
    double sign; /* 1 for a stiffness, and -1 for a compliance. */
} design;

double stencil_loss_of_quality(double quality) { return 1 / (quality + sqrt(quality * quality + 1)); }

double stencil_loss_by_quality(double quality) { return -stencil_loss_of_quality(quality) / hypot(quality, 1); }

stencil_status stencil_relaxation_check(bool lossy, double frequency, double power) {
    if (!lossy && (frequency != 0 || power != 0))
        return stencil_fail(STENCIL_INVALID, "a reference frequency is for a medium with losses: give its quality too");
    if (lossy && !(frequency > 0 && isfinite(frequency)))
        return stencil_fail(
            STENCIL_INVALID,
            "the reference frequency is %g: a medium with losses needs a positive one, near the middle of its band",
            frequency);
    if (!(power >= 0 && power <= 2))
        return stencil_fail(STENCIL_INVALID, "the attenuation's power is %g: it must be above 0 and at most 2", power);
    return STENCIL_OK;
}

/* Each relaxation's share of 1 / Q at one of Chebyshev's nodes in the decade, over the wanted one (Emmerich and Korn,
 * 1987). */
static void make_row(const design *d, double loss, int node, double row[N]) {
    double x = pow(10, cos(M_PI * (node + 0.5) / NODES) / 2);
    double own = loss * pow(x, d->power - 1);
    for (int l = 0; l < N; l++) {
        double w = x / d->rates[l];
        row[l] = d->used >> l & 1 ? (w * (1 - own * own) / (2 * own) + d->sign) / (1 + w * w) : 0;
    }
}

/* By least squares. Returns the largest relative error of 1 / Q, or infinity if a weight is negative. Those are left as
 * 0. */
static double fit(const design *d, double loss, double weights[N]) {
    double rows[NODES][N];
    double normal[N][N + 1] = {{0}};
    double worst = 0;
    for (int node = 0; node < NODES; node++) {
        make_row(d, loss, node, rows[node]);
        for (int n = 0; n < N * (N + 1); n++)
            normal[n / (N + 1)][n % (N + 1)] +=
                rows[node][n / (N + 1)] * (n % (N + 1) == N ? 1 : rows[node][n % (N + 1)]);
    }
    for (int pivot = 0; pivot < N; pivot++)
        for (int other = 0; other < N && normal[pivot][pivot] != 0; other++) {
            double factor = other == pivot ? 0 : normal[other][pivot] / normal[pivot][pivot];
            for (int n = 0; n <= N; n++)
                normal[other][n] -= factor * normal[pivot][n];
        }
    for (int l = 0; l < N; l++) {
        weights[l] = normal[l][l] != 0 ? normal[l][N] / normal[l][l] : 0;
        worst = weights[l] < 0 ? INFINITY : worst;
        weights[l] = fmax(weights[l], 0);
    }
    for (int node = 0; node < NODES; node++)
        worst =
            fmax(worst, fabs(rows[node][0] * weights[0] + rows[node][1] * weights[1] + rows[node][2] * weights[2] - 1));
    return worst;
}

/* Tries rates that are evenly spread in their logarithms, for small losses. A higher one would shorten dt for little
 * gain. */
static design choose_rates(double power, double sign) {
    enum { TOPS = 16, GAPS = 12, SUBSETS = (1 << N) - 1 };
    design best = {0};
    double least = INFINITY;
    for (int n = 0; n < TOPS * GAPS * SUBSETS; n++) {
        const int choices[] = {n % TOPS, n / TOPS % GAPS, n / TOPS / GAPS};
        double top = exp(3.75 - 0.25 * choices[0]);
        double gap = exp(0.75 + 0.125 * choices[1]);
        design d = {{top / gap / gap, top / gap, top}, SUBSETS - (unsigned)choices[2], power, sign};
        double weights[N];
        double error = fit(&d, 1e-6, weights) + 1e-4 * top;
        best = error < least ? d : best;
        least = fmin(error, least);
    }
    return best;
}

void stencil_relaxation_plan(double frequency, double power, bool of_stiffness, stencil_relaxation *relaxation) {
    design d = choose_rates(power, of_stiffness ? 1 : -1);
    relaxation->gap = stencil_loss_of_quality(STENCIL_LEAST_QUALITY) / STENCIL_RELAXATION_KNOTS;
    for (int l = 0; l < N; l++)
        relaxation->frequencies[l] = 2 * M_PI * frequency * d.rates[l];
    for (int k = 0; k <= STENCIL_RELAXATION_KNOTS; k++) {
        stencil_relaxed *knot = &relaxation->knots[k];
        double loss = fmax(k * relaxation->gap, 1e-6);
        double complex factor = 1;
        fit(&d, loss, knot->weights);
        for (int l = 0; l < N; l++) {
            factor -= d.sign * knot->weights[l] * d.rates[l] / (d.rates[l] + I);
            knot->weights[l] /= loss;
        }
        knot->speedup = (creal(of_stiffness ? 1 / csqrt(factor) : csqrt(factor)) - 1) / loss;
    }
}

stencil_relaxed stencil_relaxation_at(const stencil_relaxation *relaxation, double loss) {
    double place = loss / relaxation->gap;
    const stencil_relaxed *low =
        &relaxation->knots[place < STENCIL_RELAXATION_KNOTS ? (int)place : STENCIL_RELAXATION_KNOTS - 1];
    double share = place - (double)(low - relaxation->knots);
    stencil_relaxed own = {.speedup = 1 + loss * (low->speedup + share * (low[1].speedup - low->speedup))};
    for (int l = 0; l < N; l++)
        own.weights[l] = loss * (low->weights[l] + share * (low[1].weights[l] - low->weights[l]));
    return own;
}

stencil_relaxed stencil_relaxation_slope(const stencil_relaxation *relaxation, double loss) {
    double place = loss / relaxation->gap;
    const stencil_relaxed *low =
        &relaxation->knots[place < STENCIL_RELAXATION_KNOTS ? (int)place : STENCIL_RELAXATION_KNOTS - 1];
    double share = 2 * place - (double)(low - relaxation->knots);
    stencil_relaxed own = {.speedup = low->speedup + share * (low[1].speedup - low->speedup)};
    for (int l = 0; l < N; l++)
        own.weights[l] = low->weights[l] + share * (low[1].weights[l] - low->weights[l]);
    return own;
}
