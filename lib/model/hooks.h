/* The calls by which a solver reaches its equation. All but `set` are optional. */
#ifndef STENCIL_MODEL_HOOKS_H
#define STENCIL_MODEL_HOOKS_H

#include "base/set.h"
#include "base/view.h"

struct stencil_model;
struct stencil_positions;
struct stencil_sources;
struct stencil_update;
struct stencil_settling;

/* What a caller may leave to a default, which then follows a checkpoint. */
typedef struct {
    double dt;
    stencil_interpolation interpolation;
    int time_order;       /* A wave's. */
    int64_t layers[3][2]; /* The cells of each side's absorbing layer. */
    int64_t legs;         /* Of its clock, and whether the caller has set dt. */
    bool retimed;
    bool broadband; /* Whether the layers' frequency shift suits the grid's size, as it does by default. */
} stencil_settings;

/* How an input enters the steps. */
typedef struct {
    enum {
        STENCIL_NO_LINK,     /* It has no derivative, or the solver lacks it. */
        STENCIL_CELLS_LINK,  /* As the coefficients in `arrays`, and the points' weights. */
        STENCIL_NUMBER_LINK, /* As that one of the model's numbers. */
        STENCIL_SERIES_LINK, /* As the first series. */
        STENCIL_PAST_LINK    /* As the previous level of the array `number`, or as its values if it is no field. */
    } kind;
    int number;
    stencil_set arrays;
    /* Optional: the covered cell whose input a coordinate of the domain takes, unless it is the nearest. */
    int64_t (*find_cell)(const stencil_field *field, int axis, int64_t coordinate);
} stencil_link;

/* How a piece of a coefficient's row follows from such an input. */
typedef struct {
    int array, input;
    int64_t cell[3], count;       /* In the domain, or beyond it. */
    double values[STENCIL_PIECE]; /* The coefficient's. */
    void *kept;                   /* For the model, from one piece to the next. It starts as NULL, and is freed. */
    /* The model gives the derivatives by the input in the same cells, and unless `axis` is left at -1, in the next ones
     * along that. */
    double by_own[STENCIL_PIECE], by_next[STENCIL_PIECE];
    int axis;
} stencil_slopes;

typedef struct {
    /* Applies inputs. `values` has an entry, or NULL, for each of the model's. */
    stencil_status (*set)(stencil_solver *solver, const stencil_array *const *values);
    /* Enqueues the filling of the derived fields that are there. It may read a radius beyond the part's own cells. */
    stencil_status (*derive)(stencil_solver *solver);
    /* For a run to the steady state: what solver/settling.h describes, and a copy of the solver as it stands, in
     * float64 and without sources. The first is called on each part, and the second from outside them. */
    stencil_status (*settling)(const stencil_solver *solver, struct stencil_settling *settling);
    stencil_status (*make_twin)(const stencil_solver *solver, stencil_solver **twin);
    /* Completes the update that adds sources to a field, which is otherwise kernels/update/rule_source.cl. */
    void (*describe_source)(const struct stencil_model *model, int array, struct stencil_update *update);
    /* Replaces points by what the options' moments, pressure or aperture make of them. Receivers have no wavelets. */
    stencil_status (*shape_points)(const stencil_solver *solver, const stencil_source_options *options, bool sources,
                                   struct stencil_positions *positions);
    /* With these, receivers may lie on walls. The first moves any that lie by a surface onto their cells, with
     * `beyond`. The second then takes the latest `steps` samples of a group there. It is called on every part. */
    stencil_status (*place_probes)(const stencil_solver *solver, struct stencil_positions positions);
    stencil_status (*finish_probes)(const stencil_solver *solver, const stencil_receivers *group, int64_t steps);
    /* For a model with readings. The first adds the caller's receivers, whose `row` then says what they record. The
     * second appends a line of this part's cells and rows for each of those to `all`, whenever the taps are made. */
    stencil_status (*add_receivers)(stencil_solver *solver, const stencil_receiver_options *options,
                                    stencil_receivers **receivers);
    stencil_status (*expand_receivers)(const stencil_solver *solver, const struct stencil_positions *given,
                                       struct stencil_positions *all, int64_t *capacity);
    /* Sets the weights of the points that have a scaling, from the materials as they are now. */
    stencil_status (*weigh_points)(const stencil_solver *solver, struct stencil_positions positions);
    /* Makes one of the offered fields an array of the model. */
    stencil_status (*take_up)(stencil_solver *solver, int offered);
    /* These refuse a group of sources before it is added, and steps before they are taken. */
    stencil_status (*check_sources)(stencil_solver *solver, const struct stencil_sources *sources);
    stencil_status (*check_steps)(stencil_solver *solver, int64_t steps);
    /* Takes the values of array 0's sides, at first and before a step for which they have changed. */
    stencil_status (*take_sides)(stencil_solver *solver);
    /* Launches each kernel of its own that steps and results need, and changes nothing. */
    stencil_status (*rehearse)(stencil_solver *solver);
    void (*reset)(stencil_solver *solver);
    /* Looks at the fields before the first step, and before the next when the caller has written any. */
    stencil_status (*take_values)(stencil_solver *solver);
    /* Fails if the run has left the range in which the method works. It is called on every part, with the queue
     * finished, as often as keeps one more pass over the arrays to a small share of the time. */
    stencil_status (*check)(stencil_solver *solver);
    /* Lines for a checkpoint's set-up, in place of the fields' sides, as that version of its format has them. They must
     * not depend on dt. */
    void (*add_set_up)(const stencil_solver *solver, stencil_text *text, int version);
    /* Set when dt was left to its default, unless the model takes a new one anyway: gives the solver a checkpoint's, or
     * fails and changes nothing. The file's values come after it. */
    stencil_status (*retime)(stencil_solver *solver, double dt);
    /* Makes the same solver with other layers or another order in time, on a zeroed field of its own. */
    stencil_status (*reshape)(const stencil_solver *solver, const stencil_settings *settings, stencil_solver **other);
    /* Derives what follows from a file's values once they are in, and completes those of an older format. */
    stencil_status (*migrate)(stencil_solver *solver, int version);
    /* For derivatives. Without the second, all slopes are 1. The third gives each point's weight its derivative by the
     * input in its nearest cell. */
    stencil_link (*link)(const stencil_solver *solver, int input);
    stencil_status (*find_slopes)(const stencil_solver *solver, stencil_slopes *slopes);
    stencil_status (*tilt_points)(const stencil_solver *solver, int input, struct stencil_positions positions);
} stencil_hooks;

#endif
