/* What the host tells the kernel of survey.cl. Heat is in the units of the explicit steps: for a unit of volume, times
 * h^2. */
#ifndef STENCIL_HEAT_TASKS_H
#define STENCIL_HEAT_TASKS_H

/* The arrays of heat's model. One without real materials ends with the mask, and then has those of its sides. */
enum {
    HEAT_U,
    HEAT_RESISTIVITY, /* Along the last axis, and along any that has none of its own. */
    HEAT_RATE,
    HEAT_HEATING,
    HEAT_MASK,
    HEAT_RESISTIVITY_0,
    HEAT_RESISTIVITY_1,
    HEAT_HOLLOW,
    HEAT_EXCHANGE,
    HEAT_AMBIENT,
    HEAT_LATENT,
    HEAT_SURFACE,
    HEAT_KNOTS,
    HEAT_ARRAYS
};

enum {
    /* Fills the multigrid's residual and ground, and zeroes any `change`. Sums the squares of the residual, of the heat
     * that would come in at u = 0, of the heat that does come in and go out, and of the diagonal times u. */
    HEAT_BALANCE,
    /* Adds `change` times the damping to the potential. Finds its largest effect, and the largest of u and of -u. */
    HEAT_MOVE,
    HEAT_GUESS, /* u = before, plus multiples of how far `first` and `second` are from that. */
    /* Fills the cells' kinds, and the multigrid's weights and typical grounds. Finds the largest weight, and one over
     * the least. */
    HEAT_WEIGH,
    HEAT_BALANCE_ADJOINT, /* As the balance, for the adjoint in `change`, whose load is `first`. */
    /* For the series `which`, finds the most that one unit of it warms a cell in dt, and at all. */
    HEAT_SENSE,
    /* Sums what leaves by the side `which`, or with -1 into the cells that `change` marks. */
    HEAT_FLOW,
    /* Each of these fills `change`, and sums it. */
    HEAT_GAIN,   /* What comes in from outside the body. */
    HEAT_ENERGY, /* Or with `which`, its derivative by u. */
    HEAT_FLUX,   /* Along the axis which / 2: on the upper face if that is odd. */
    HEAT_SLOPE   /* The derivative by the array `which`, from the adjoint in `second` and its load in `first`. */
};

/* A kind has a bit for each face within the body, and from this bit on for each other. Outside the body it is 0. */
enum { HEAT_OUTER_FACES = 6 };

/* The series after those of the six sides. */
enum { HEAT_SWING = 6, HEAT_POWER, HEAT_SERIES };

/* The kernel's numbers. */
enum {
    HEAT_SAMPLES, /* Of each series. */
    HEAT_ASPECTS = HEAT_SAMPLES + HEAT_SERIES,
    HEAT_SPACINGS = HEAT_ASPECTS + 3,
    HEAT_AREA = HEAT_SPACINGS + 3, /* h^2 */
    HEAT_DT,
    HEAT_PER_WEIGHT, /* What weights and grounds are multiplied by for the multigrid, and what residuals are. */
    HEAT_PER_RESIDUAL,
    /* A balance is the heat that comes in, unless FLOWS is 0, less MASS times the sum of the gains in energy from
     * `before` to u, `first` and `second`, each times its weight. */
    HEAT_FLOWS,
    HEAT_MASS,
    HEAT_WEIGHTS,
    HEAT_DAMPING = HEAT_WEIGHTS + 3,
    HEAT_NUMBERS
};

enum { HEAT_SUMS = 4, HEAT_RESULTS = 7 };
enum { HEAT_NO_WALL, HEAT_GHOST_WALL, HEAT_SURFACE_WALL };

/* Cells count from the part's first. */
typedef struct {
    stencil_layout vector;
    stencil_layout arrays[HEAT_KNOTS];
    stencil_layout sides[6]; /* Of each one's pairs or terms, among the values that follow the table's rows. */
    stencil_long walls[6];
    stencil_cells live; /* Without the cells on free surfaces. */
    stencil_long outer; /* A bit for each side that is one of the whole grid. */
    stencil_long ndim, rows, radiates;
} stencil_heat_plan;

#endif
