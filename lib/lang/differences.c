/* laplace, diff and their kin, as sums of reads. The order of every sum is fixed here, and so is each fused product. */
#include "lang/reader.h"

enum { ALL_AXES = -1 };

/* One weighted sum. The axis is the caller's. */
typedef struct {
    stencil_unit *unit;
    const stencil_differenced *f;
    int derivative, axis;
    int scale; /* Not zero: the number that each weight is multiplied by, which then costs a cell nothing. */
    stencil_form form;
} sum;

static stencil_node *whole(const sum *s, int value) {
    return stencil_make_integer(s->unit, s->f->call, value, &stencil_int);
}

static stencil_node *join(const sum *s, stencil_node *a, stencil_operator op, stencil_node *b) {
    return stencil_make_binary(s->unit, s->f->call, op, a, b);
}

static stencil_node *call(const sum *s, const char *name, stencil_node *argument) {
    return stencil_make_kernel_call(s->unit, s->f->call, name, 1, &argument);
}

static stencil_node *fuse(const sum *s, stencil_node *a, stencil_node *b, stencil_node *c) {
    return stencil_make_kernel_call(s->unit, s->f->call, "stencil_mad", 3, (stencil_node *[]){a, b, c});
}

static stencil_node *sample(const sum *s, int axis, int k) {
    const stencil_setting *setting = &s->unit->needs.setting;
    int count = setting->library ? 3 : setting->ndim;
    int offsets[3] = {0};
    stencil_nodes nodes = {0};
    offsets[setting->library ? stencil_axis_inner(setting->ndim, axis) : axis] = k;
    for (int n = 0; n < count; n++)
        stencil_nodes_add(s->unit, &nodes, whole(s, offsets[n]));
    stencil_node *value = s->f->operand ? stencil_make_read(s->unit, s->f->call, s->f->operand, &nodes)
                                        : s->f->sample(s->unit, s->f->name, offsets, count);
    return value->type->kind == STENCIL_FLOATING_TYPE
               ? value
               : stencil_make_cast(s->unit, s->f->call, stencil_real(s->unit), value);
}

static stencil_node *pair(const sum *s, int axis, int k) {
    stencil_node *ahead = sample(s, axis, k - (s->form == STENCIL_DOWN));
    return join(s, ahead, s->derivative == 1 ? STENCIL_MINUS : STENCIL_PLUS,
                sample(s, axis, (s->form == STENCIL_UP) - k));
}

/* There is no centre weight. Rounded weights do not sum to zero, and with one a uniform field would grow. */
static stencil_node *term(const sum *s, int k) {
    int ndim = s->unit->needs.setting.ndim;
    if (s->derivative == 1)
        return pair(s, s->axis, k);
    stencil_node *centre = sample(s, 0, 0);
    if (s->axis != ALL_AXES)
        return join(s, pair(s, s->axis, k), STENCIL_MINUS, join(s, whole(s, 2), STENCIL_TIMES, centre));
    stencil_node *ring = pair(s, 0, k);
    for (int axis = ndim - 1; axis > 0; axis--)
        ring = join(s, ring, STENCIL_PLUS, pair(s, axis, k));
    /* Twice or four times is exact, so fusing only saves an operation. Six times must round as a uniform ring does. */
    if (ndim < 3)
        return fuse(s, whole(s, -2 * ndim), centre, ring);
    return join(s, ring, STENCIL_MINUS, call(s, "stencil_unfused", join(s, whole(s, 2 * ndim), STENCIL_TIMES, centre)));
}

/* Adds every `stride`th term from `first` down, so the smallest weight comes first. The compiler drops the minus zero.
 */
static stencil_node *chain(const sum *s, int first, int stride) {
    int radius = s->unit->needs.setting.order / 2;
    stencil_node *total =
        stencil_make_unary(s->unit, s->f->call, STENCIL_MINUS, stencil_make_real(s->unit, s->f->call, 0));
    for (int k = first; k > 0; k -= stride) {
        stencil_node *weight = stencil_make_real(s->unit, s->f->call,
                                                 s->form ? stencil_staggered_weight(radius, k)
                                                         : stencil_taylor_weight(s->derivative, radius, k));
        if (s->scale)
            weight = join(s, weight, STENCIL_TIMES, call(s, "stencil_number", whole(s, s->scale)));
        total = fuse(s, weight, term(s, k), total);
    }
    return total;
}

/* A long sum is two chains, which a processor overlaps. */
static stencil_node *add_up(const sum *s) {
    int radius = s->unit->needs.setting.order / 2;
    if (radius == 1 && s->derivative == 2)
        return term(s, 1);
    if (radius <= 2)
        return chain(s, radius, 1);
    stencil_node *first = chain(s, radius, 2);
    return join(s, first, STENCIL_PLUS, chain(s, radius - 1, 2));
}

static stencil_node *finish(const sum *s, stencil_node *total) {
    stencil_node *node = stencil_node_make(s->unit, STENCIL_DIFFERENCE_NODE, s->f->call, total->type);
    node->symbol = s->f->operand;
    node->value = s->derivative == 1 ? s->axis + 3 * (int)s->form : ALL_AXES;
    return stencil_node_add(s->unit, node, total);
}

/* Each axis is brought from its own spacing to the least one. */
static stencil_node *add_axes(sum *s) {
    int ndim = s->unit->needs.setting.ndim;
    stencil_node *total = NULL;
    for (s->axis = ndim - 1; s->axis >= 0; s->axis--) {
        stencil_node *aspect = call(s, "stencil_aspect", whole(s, stencil_axis_inner(ndim, s->axis)));
        total = total ? fuse(s, aspect, add_up(s), total) : join(s, aspect, STENCIL_TIMES, add_up(s));
    }
    return total;
}

static void stretch_laplace(const sum *s, stencil_node *difference) {
    const stencil_setting *setting = &s->unit->needs.setting;
    stencil_rings rings = {0};
    for (int axis = 0; axis < setting->ndim; axis++)
        for (int k = 1; setting->layered >> axis & 1 && k <= setting->order / 2; k++) {
            rings.bends[axis][k - 1] = term(&(sum){s->unit, s->f, 2, .axis = axis}, k);
            rings.rises[axis][k - 1] = term(&(sum){s->unit, s->f, 1, .axis = axis}, k);
        }
    stencil_stretch_laplace(s->unit, s->f, &rings, s->scale ? call(s, "stencil_number", whole(s, s->scale)) : NULL,
                            difference);
}

stencil_node *stencil_make_laplace(stencil_unit *unit, const stencil_differenced *f) {
    const stencil_setting *setting = &unit->needs.setting;
    bool weighted = !setting->library && setting->equal_spacing && setting->order > 2;
    sum s = {unit, f, 2, ALL_AXES, weighted ? STENCIL_NUMBER_PER_AREA : 0, STENCIL_CENTRED};
    stencil_node *node = finish(&s, setting->equal_spacing ? add_up(&s) : add_axes(&s));
    unit->body->laplace = true;
    if (setting->layered)
        stretch_laplace(&s, node);
    if (setting->library || weighted)
        return node;
    node = join(&s, call(&s, "stencil_number", whole(&s, STENCIL_NUMBER_PER_AREA)), STENCIL_TIMES, node);
    node->regroups = true;
    return node;
}

static stencil_node *derive(const sum *s) {
    stencil_node *node = finish(s, add_up(s));
    unsigned axis = 1U << stencil_max(s->axis, 0);
    s->unit->body->spacings |= axis;
    if (s->unit->needs.setting.layered & axis)
        stencil_stretch_diff(s->unit, s->f, node);
    return node;
}

static stencil_node *average(const sum *s) {
    return join(s, pair(s, s->axis, 1), STENCIL_TIMES, stencil_make_real(s->unit, s->f->call, 0.5));
}

/* An axis that is not a constant picks among the sums along them all. */
static stencil_node *pick_axis(sum s, stencil_node *axis, stencil_node *(*make)(const sum *)) {
    int ndim = s.unit->needs.setting.ndim;
    stencil_node *checked = stencil_make_axis_call(s.unit, s.f->call, STENCIL_AXIS_CALL, axis);
    bool settled = axis->known && axis->value >= 0 && axis->value < ndim;
    stencil_node *chosen = NULL;
    for (s.axis = ndim - 1; s.axis >= 0; s.axis--) {
        if (settled && s.axis != axis->value)
            continue;
        s.scale = STENCIL_NUMBER_PER_SPACING + s.axis;
        stencil_node *own = make(&s);
        chosen = settled ? own
                         : stencil_make_choice(s.unit, s.f->call, join(&s, checked, STENCIL_EQUAL, whole(&s, s.axis)),
                                               own, chosen ? chosen : whole(&s, 0));
    }
    return chosen;
}

stencil_node *stencil_make_diff(stencil_unit *unit, const stencil_differenced *f, stencil_form form,
                                stencil_node *axis) {
    return pick_axis((sum){unit, f, 1, .form = form}, axis, derive);
}

stencil_node *stencil_make_mean(stencil_unit *unit, const stencil_differenced *f, stencil_form form,
                                stencil_node *axis) {
    return pick_axis((sum){unit, f, 0, .form = form}, axis, average);
}
