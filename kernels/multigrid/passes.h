/* The passes of multigrid over a level's nodes. Devices and the host both compile this file.
 *
 * A level is a network: (A x)[n] is ground[n] x[n], plus weight (x[n] - x[m]) for each edge to a node m. The
 * differences keep that accurate in float32, however large the weights are beside the ground. On the first level the
 * nodes are a grid's cells, with the weight of each one's upper face along each axis. Later ones list each node's
 * edges. */
#ifndef STENCIL_MULTIGRID_PASSES_H
#define STENCIL_MULTIGRID_PASSES_H

/* The operands a, b, c, x and y are vectors. D is the diagonal of A. */
enum {
    PASS_DIVIDE,   /* x = 1 / D, or 0 if the ground is negative. Counts the nodes whose D is 0. */
    PASS_BEGIN,    /* x = factor a / D */
    PASS_SMOOTH,   /* x = b + factor (a - A b) / D. Sums x c. */
    PASS_REMAIN,   /* x = a - A b */
    PASS_APPLY,    /* x = A b. Sums b x, and b a. */
    PASS_TURN,     /* x = a + factor x */
    PASS_DESCEND,  /* x -= factor a, and y = factor b, plus y unless `other` is 0. */
    PASS_CONCLUDE, /* x -= factor a, and total += other b. Sums x x, and finds the largest magnitude of b. */
    PASS_RESTRICT, /* x[n] is the sum of a over `from`, between to[n] and to[n + 1]. */
    PASS_PROLONG,  /* x[n] += a[from[n]], unless that index is negative. */
    PASS_MOVE      /* x[to[n]] = a[from[n]], in elements of `pitch[0]` words. A missing list counts up. */
};

/* What a pass leaves for each group of work-items: two sums and a largest value. */
enum { STENCIL_PASS_SUMS = 2, STENCIL_PASS_RESULTS = 3, STENCIL_PASS_GROUP = 256 };

typedef struct {
    stencil_long task, first, count;
    stencil_long pitch[2], length; /* Of a grid: between planes, between rows, and between its axes' weights. */
} stencil_pass;

#if defined(STENCIL_KERNEL) || defined(STENCIL_PASSES_ON_HOST)

typedef struct {
    STENCIL_GLOBAL const float *weights;
    STENCIL_GLOBAL const int *starts, *targets, *from, *to;
    STENCIL_GLOBAL const real *ground, *inverse, *a, *b, *c;
    STENCIL_GLOBAL real *x, *y;
    STENCIL_GLOBAL stencil_wide *total;
    real factor;
    stencil_wide other;
} stencil_operands;

/* One work-item's nodes. */
typedef struct {
    stencil_long first, end, stride;
} stencil_share;

STENCIL_INLINE real stencil_product(const stencil_pass *pass, const stencil_operands *o, bool grid, stencil_long n) {
    STENCIL_GLOBAL const float *w = o->weights;
    STENCIL_GLOBAL const real *b = o->b;
    const real own = b[n];
    real sum = o->ground[n] * own;
    if (grid) {
        const stencil_long plane = pass->pitch[0];
        const stencil_long row = pass->pitch[1];
        const stencil_long m = n + pass->length;
        const stencil_long k = m + pass->length;
        return sum + (w[n] * (own - b[n + plane]) + w[n - plane] * (own - b[n - plane])) +
               (w[m] * (own - b[n + row]) + w[m - row] * (own - b[n - row])) +
               (w[k] * (own - b[n + 1]) + w[k - 1] * (own - b[n - 1]));
    }
    STENCIL_PLAIN
    for (int edge = o->starts[n]; edge < o->starts[n + 1]; edge++)
        sum += w[edge] * (own - b[o->targets[edge]]);
    return sum;
}

STENCIL_INLINE real stencil_diagonal(const stencil_pass *pass, const stencil_operands *o, bool grid, stencil_long n) {
    STENCIL_GLOBAL const float *w = o->weights;
    real sum = o->ground[n];
    if (grid) {
        const stencil_long m = n + pass->length;
        const stencil_long k = m + pass->length;
        return sum + (w[n] + w[n - pass->pitch[0]]) + (w[m] + w[m - pass->pitch[1]]) + (w[k] + w[k - 1]);
    }
    STENCIL_PLAIN
    for (int edge = o->starts[n]; edge < o->starts[n + 1]; edge++)
        sum += w[edge];
    return sum;
}

/* Magnitudes have the order of their bits, and compilers only vectorise a search among integers. */
typedef union {
    float value;
    int bits;
} stencil_magnitude;

STENCIL_INLINE int stencil_larger(int kept, real value) {
    const stencil_magnitude own = {(float)value};
    return (own.bits & 0x7fffffff) > kept ? own.bits & 0x7fffffff : kept;
}

#define STENCIL_EACH_NODE for (stencil_long n = share.first; n < share.end; n += share.stride)
#define STENCIL_EACH_LANE STENCIL_VECTORISED(STENCIL_LANES) STENCIL_EACH_NODE
#define STENCIL_EACH_ROW(body) \
    if (grid) { \
        STENCIL_EACH_LANE body \
    } else { \
        STENCIL_PLAIN STENCIL_EACH_NODE body \
    }

/* The tasks that read the edges. */
STENCIL_INLINE void stencil_pass_rows(const stencil_pass *pass, const stencil_operands *o, bool grid,
                                      stencil_share share, real *results) {
    real first = 0;
    real second = 0;
    if (pass->task == PASS_DIVIDE) {
        STENCIL_EACH_ROW({
            const real diagonal = stencil_diagonal(pass, o, grid, n);
            const bool takes_part = o->ground[n] >= 0;
            o->x[n] = takes_part && diagonal > 0 ? 1 / diagonal : 0;
            first += takes_part && diagonal == 0 ? 1 : 0;
        })
    } else if (pass->task == PASS_SMOOTH) {
        STENCIL_EACH_ROW({
            const real made = o->b[n] + o->factor * o->inverse[n] * (o->a[n] - stencil_product(pass, o, grid, n));
            first += made * o->c[n];
            o->x[n] = made;
        })
    } else if (pass->task == PASS_REMAIN) {
        STENCIL_EACH_ROW({ o->x[n] = o->a[n] - stencil_product(pass, o, grid, n); })
    } else {
        STENCIL_EACH_ROW({
            const real product = stencil_product(pass, o, grid, n);
            const real made = o->ground[n] >= 0 ? product : 0;
            first += o->b[n] * made;
            second += o->b[n] * o->a[n];
            o->x[n] = made;
        })
    }
    results[0] = first;
    results[1] = second;
}

STENCIL_INLINE void stencil_pass_vectors(const stencil_pass *pass, const stencil_operands *o, stencil_share share,
                                         real *results) {
    real squares = 0;
    int largest = 0;
    if (pass->task == PASS_TURN) {
        STENCIL_EACH_LANE {
            const real old = o->x[n];
            o->x[n] = o->a[n] + (o->factor != 0 ? o->factor * old : 0);
        }
    } else if (pass->task == PASS_DESCEND) {
        STENCIL_EACH_LANE {
            const real old = o->y[n];
            o->y[n] = (o->other != 0 ? old : 0) + o->factor * o->b[n];
            o->x[n] -= o->factor * o->a[n];
        }
    } else {
        STENCIL_EACH_LANE {
            const real left = o->x[n] - o->factor * o->a[n];
            largest = stencil_larger(largest, o->b[n]);
            o->total[n] += o->other * o->b[n];
            o->x[n] = left;
            squares += left * left;
        }
    }
    stencil_magnitude found;
    found.bits = largest;
    results[0] = squares;
    results[2] = found.value;
}

STENCIL_INLINE void stencil_pass_lists(const stencil_pass *pass, const stencil_operands *o, stencil_share share) {
    const stencil_long words = pass->pitch[0];
    if (pass->task == PASS_RESTRICT) {
        STENCIL_PLAIN STENCIL_EACH_NODE {
            real sum = 0;
            STENCIL_PLAIN
            for (int child = o->to[n]; child < o->to[n + 1]; child++)
                sum += o->a[o->from[child]];
            o->x[n] = sum;
        }
    } else if (pass->task == PASS_PROLONG) {
        STENCIL_PLAIN STENCIL_EACH_NODE { o->x[n] += o->from[n] < 0 ? 0 : o->a[o->from[n]]; }
    } else {
        STENCIL_PLAIN STENCIL_EACH_NODE {
            STENCIL_PLAIN
            for (stencil_long word = 0; word < words; word++)
                ((STENCIL_GLOBAL int *)o->x)[(o->to ? o->to[n] : n) * words + word] =
                    ((STENCIL_GLOBAL const int *)o->a)[(o->from ? o->from[n] : n) * words + word];
        }
    }
}

STENCIL_INLINE void stencil_pass_run(const stencil_pass *pass, const stencil_operands *o, bool grid,
                                     stencil_share share, real *results) {
    if (pass->task == PASS_BEGIN) {
        STENCIL_EACH_LANE { o->x[n] = o->factor * o->inverse[n] * o->a[n]; }
    } else if (pass->task <= PASS_APPLY) {
        stencil_pass_rows(pass, o, grid, share, results);
    } else if (pass->task <= PASS_CONCLUDE) {
        stencil_pass_vectors(pass, o, share, results);
    } else {
        stencil_pass_lists(pass, o, share);
    }
}

#endif
#endif
