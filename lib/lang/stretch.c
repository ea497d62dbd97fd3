/* Absorbing layers, as a rewrite of the user's code.
 *
 * In a matched layer, each derivative D along its axis becomes D + psi, where psi is a memory with
 * psi_next = a psi + b D. In a passive one it becomes D + b D, which shortens waves until a filter takes them out.
 *
 * If a stage is linear in its derivatives, it stays as it is, and each axis gets a correction: a body that steps the
 * memories and adds what they change. That runs in the layer alone, and corners need nothing more. Any other stage gets
 * the new derivatives in every cell. */
#include "lang/reader.h"

/* One difference along one axis. */
typedef struct {
    stencil_unit *unit;
    const stencil_differenced *f;
    const stencil_token *token;
    int axis;
    int half; /* Whether its field is staggered along that. */
} site;

static stencil_symbol *name_operand(const site *s, int number, stencil_symbol_kind kind) {
    stencil_symbol *symbol = stencil_unit_allocate(s->unit, sizeof *symbol);
    const char *name = s->unit->operands[number].name;
    *symbol = (stencil_symbol){kind, kind == STENCIL_NEXT_SYMBOL ? stencil_unit_format(s->unit, "%s_next", name) : name,
                               stencil_real(s->unit), s->token, .number = number};
    return symbol;
}

static int add_operand(const site *s, stencil_operand operand) {
    int *count = &s->unit->body->draft.operand_count;
    if (*count == STENCIL_MAX_OPERANDS)
        stencil_refuse(s->unit, s->token,
                       "the fields, the arrays and a memory for each derivative in a layer are over %d",
                       STENCIL_MAX_OPERANDS);
    operand.name = stencil_unit_format(s->unit, "stencil_%s%d", operand.steps ? "memory" : "profile", *count);
    operand.axis = s->axis;
    s->unit->operands[*count] = operand;
    return (*count)++;
}

static int add_memory(const site *s, const char *noun) {
    const char *title = stencil_unit_format(s->unit, "the %s of %s(%s) along axis %d", noun, s->token->word->text,
                                            s->f->name->word->text, s->axis);
    return add_operand(s, (stencil_operand){.steps = true, .role = STENCIL_MEMORY_OPERAND, .title = title});
}

/* `part` is negative for an operand without components. */
static stencil_node *read_operand(const site *s, int number, int part, int offset) {
    stencil_nodes offsets = {0};
    for (int axis = -(part >= 0); axis < s->unit->needs.setting.ndim; axis++)
        stencil_nodes_add(s->unit, &offsets,
                          stencil_make_integer(s->unit, s->token,
                                               axis < 0          ? part
                                               : axis == s->axis ? offset
                                                                 : 0,
                                               &stencil_int));
    return stencil_make_read(s->unit, s->token, name_operand(s, number, STENCIL_OPERAND_SYMBOL), &offsets);
}

static stencil_node *read_profile(const site *s, int part) {
    const stencil_operand *operands = s->unit->operands;
    const stencil_setting *setting = &s->unit->needs.setting;
    int components = setting->passive ? STENCIL_PASSIVE_COMPONENTS : STENCIL_PROFILE_WEIGHTS + 2 * setting->order;
    int number = 0;
    while (number < s->unit->body->draft.operand_count &&
           (operands[number].role != STENCIL_PROFILE_OPERAND || operands[number].axis != s->axis))
        number++;
    if (number == s->unit->body->draft.operand_count)
        add_operand(s, (stencil_operand){.components = components,
                                         .role = STENCIL_PROFILE_OPERAND,
                                         .title = stencil_unit_format(s->unit, "the damping along axis %d", s->axis)});
    return read_operand(s, number, part, 0);
}

static stencil_node *join(const site *s, stencil_node *a, stencil_operator op, stencil_node *b) {
    return stencil_make_binary(s->unit, s->token, op, a, b);
}

/* `c` may be NULL. */
static stencil_node *fuse(const site *s, stencil_node *a, stencil_node *b, stencil_node *c) {
    return c ? stencil_make_kernel_call(s->unit, s->token, "stencil_mad", 3, (stencil_node *[]){a, b, c})
             : join(s, a, STENCIL_TIMES, b);
}

static stencil_node *name_next(const site *s, int memory) {
    return stencil_make_name(s->unit, s->token, name_operand(s, memory, STENCIL_NEXT_SYMBOL));
}

static stencil_node *assign(const site *s, stencil_node *target, stencil_node *value) {
    return stencil_make_assignment(s->unit, s->token, STENCIL_BECOMES, target, value);
}

/* Steps a memory, and gives its new value. An operand's difference is the same wherever it stands, so that comes before
 * the body's statements. A macro's may use their variables. */
static stencil_node *step(const site *s, int memory, stencil_node *value) {
    stencil_node *next = name_next(s, memory);
    stencil_node *assignment = assign(s, next, value);
    if (!s->f->operand)
        return assignment;
    stencil_nodes_add(s->unit, &s->unit->preludes[s->axis], assignment);
    return next;
}

/* Says whether it is new. Otherwise it shares an earlier one's memories. */
static bool begin(stencil_unit *unit, const stencil_differenced *f, stencil_node *difference) {
    if (!f->operand && unit->loops)
        stencil_refuse(unit, f->call,
                       "beside absorbing layers, a macro's derivative has one memory, so it cannot be in a loop");
    for (int n = 0; n < unit->stretched.count && f->operand; n++)
        if (unit->stretched.at[n]->symbol == f->operand && unit->stretched.at[n]->value == difference->value)
            return !(difference->stretch = unit->stretched.at[n]->stretch);
    difference->stretch = stencil_unit_allocate(unit, 3 * sizeof(stencil_node *));
    stencil_nodes_add(unit, &unit->stretched, difference);
    return true;
}

static site locate(stencil_unit *unit, const stencil_differenced *f, int axis) {
    unsigned stagger =
        f->operand ? unit->operands[f->operand->number].stagger : stencil_find_stagger(unit, f->call, 1U << axis);
    return (site){unit, f, f->call, axis, (int)(stagger >> axis & 1)};
}

void stencil_stretch_diff(stencil_unit *unit, const stencil_differenced *f, stencil_node *difference) {
    stencil_node *plain = stencil_unit_allocate(unit, sizeof *plain);
    *plain = *difference;
    if (!begin(unit, f, difference))
        return;
    site s = locate(unit, f, (int)(difference->value % 3));
    stencil_form form = (stencil_form)(difference->value / 3);
    /* A macro's derivative lies where the value that it is for does. */
    int place = 1 + s.half + (f->operand ? (form == STENCIL_UP) - (form == STENCIL_DOWN) : 0);
    unit->body->places[s.axis] |= (unsigned)(f->operand && (form == STENCIL_UP || form == STENCIL_DOWN)) << place;
    if (unit->needs.setting.passive) {
        difference->stretch[s.axis] = fuse(&s, read_profile(&s, STENCIL_PROFILE_SHRINKS + place), plain, NULL);
        return;
    }
    stencil_node *a = read_profile(&s, STENCIL_PROFILE_RATES + 2 * place);
    stencil_node *b = read_profile(&s, STENCIL_PROFILE_RATES + 2 * place + 1);
    int memory = add_memory(&s, "memory");
    difference->stretch[s.axis] =
        step(&s, memory, fuse(&s, a, read_operand(&s, memory, -1, 0), fuse(&s, b, plain, NULL)));
}

/* kernels/update/wave_layer.cl has the method. */
static stencil_node *stretch_second(const site *s, stencil_node *const *bends, stencil_node *const *rises) {
    int order = s->unit->needs.setting.order;
    stencil_node *a = read_profile(s, STENCIL_PROFILE_RATES + 2 + 2 * s->half);
    stencil_node *b = read_profile(s, STENCIL_PROFILE_RATES + 3 + 2 * s->half);
    int memory = add_memory(s, "memory");
    int outer = add_memory(s, "outer memory");
    stencil_node *inner = NULL;
    stencil_node *first = NULL;
    stencil_node *second = NULL;
    for (int k = order / 2; k > 0; k--) {
        int weights = STENCIL_PROFILE_WEIGHTS + s->half * order + 2 * (k - 1);
        stencil_node *weight = stencil_make_real(s->unit, s->token, stencil_taylor_weight(1, order / 2, k));
        stencil_node *rise = join(s, read_operand(s, memory, -1, k), STENCIL_MINUS, read_operand(s, memory, -1, -k));
        inner = fuse(s, read_profile(s, weights), bends[k - 1], fuse(s, weight, rise, inner));
        inner = fuse(s, read_profile(s, weights + 1), rises[k - 1], inner);
        first = fuse(s, weight, rises[k - 1], first);
        second =
            fuse(s, stencil_make_real(s->unit, s->token, stencil_taylor_weight(2, order / 2, k)), bends[k - 1], second);
    }
    stencil_node *stepped = step(s, memory, fuse(s, a, fuse(s, b, first, read_operand(s, memory, -1, 0)), NULL));
    stencil_node *zeta =
        fuse(s, a, read_operand(s, outer, -1, 0), fuse(s, b, join(s, inner, STENCIL_PLUS, second), NULL));
    stencil_node *total = join(s, inner, STENCIL_PLUS, step(s, outer, zeta));
    return s->f->operand ? total : join(s, stepped, STENCIL_COMMA, total);
}

void stencil_stretch_laplace(stencil_unit *unit, const stencil_differenced *f, const stencil_rings *rings,
                             stencil_node *scale, stencil_node *difference) {
    const stencil_setting *setting = &unit->needs.setting;
    if (!begin(unit, f, difference))
        return;
    for (int axis = 0; axis < setting->ndim; axis++) {
        if (!(setting->layered >> axis & 1))
            continue;
        site s = locate(unit, f, axis);
        stencil_node *inner =
            stencil_make_integer(unit, f->call, stencil_axis_inner(setting->ndim, axis), &stencil_int);
        stencil_node *factor = scale ? scale : stencil_make_kernel_call(unit, f->call, "stencil_aspect", 1, &inner);
        difference->stretch[axis] = fuse(&s, factor, stretch_second(&s, rings->bends[axis], rings->rises[axis]), NULL);
    }
}

/* ---- The filter of a passive layer ----
 * A field f loses (1 + b) d(nu d(f)) in each step, where d is the fourth difference. One stage keeps nu d(f) in a
 * memory for another, so that f can stay in place. */

static int need_memory(const site *s, int field, const char *noun) {
    const stencil_operand *operands = s->unit->operands;
    const char *title = stencil_unit_format(s->unit, "the %s of %s along axis %d", noun, operands[field].name, s->axis);
    for (int number = 0; number < s->unit->body->draft.operand_count; number++)
        if (operands[number].role && strcmp(operands[number].title, title) == 0)
            return number;
    return add_operand(s, (stencil_operand){.steps = true, .role = STENCIL_MEMORY_OPERAND, .title = title});
}

static stencil_node *fourth_difference(const site *s, int number) {
    stencil_node *pairs[STENCIL_FILTER_RADIUS];
    for (int k = 1; k <= STENCIL_FILTER_RADIUS; k++)
        pairs[k - 1] = join(s, read_operand(s, number, -1, k), STENCIL_PLUS, read_operand(s, number, -1, -k));
    return fuse(s, stencil_make_real(s->unit, s->token, 6), read_operand(s, number, -1, 0),
                fuse(s, stencil_make_real(s->unit, s->token, -4), pairs[0], pairs[1]));
}

static stencil_node *gauge(const site *s, int field) {
    stencil_node *viscosity = read_profile(s, STENCIL_PROFILE_VISCOSITIES + s->half);
    return assign(s, name_next(s, need_memory(s, field, "roughness")),
                  fuse(s, viscosity, fourth_difference(s, field), NULL));
}

/* What is left of the field's next `value`. Statements that must come before go in `before`. */
static stencil_node *smooth(const site *s, int field, stencil_node *value, stencil_nodes *before) {
    stencil_node *share = join(s, stencil_make_real(s->unit, s->token, -1), STENCIL_MINUS,
                               read_profile(s, STENCIL_PROFILE_SHRINKS + 1 + s->half));
    stencil_node *roughness = fourth_difference(s, need_memory(s, field, "roughness"));
    if (!s->unit->operands[field].filter.change)
        return fuse(s, share, roughness, value);
    int latest = need_memory(s, field, "latest loss");
    stencil_nodes_add(s->unit, before, assign(s, name_next(s, latest), fuse(s, share, roughness, NULL)));
    return join(s, value, STENCIL_PLUS, join(s, name_next(s, latest), STENCIL_MINUS, read_operand(s, latest, -1, 0)));
}

/* Whether a tree has a field's next value. */
static bool mentions(const stencil_node *node, int f) {
    bool found = node && node->kind == STENCIL_NAME_NODE && node->symbol->kind == STENCIL_NEXT_SYMBOL &&
                 node->symbol->number == f;
    for (int n = 0; node && n < node->parts.count && !found; n++)
        found = mentions(node->parts.at[n], f);
    return found;
}

/* Whether a statement always replaces that. */
static bool replaces(const stencil_node *node, int f) {
    if (!node)
        return false;
    stencil_node *const *parts = node->parts.at;
    if (node->kind == STENCIL_ASSIGNMENT_NODE)
        return node->op == STENCIL_BECOMES && mentions(parts[0], f) && !mentions(parts[1], f);
    if (node->kind == STENCIL_IF_NODE)
        return replaces(parts[1], f) && replaces(parts[2], f);
    bool found = false;
    for (int n = 0; node->kind == STENCIL_BLOCK_NODE && n < node->parts.count && !found; n++)
        found = replaces(parts[n], f);
    return found;
}

bool stencil_body_carries(const stencil_body *body, int field) {
    const stencil_use *use = &body->uses[field];
    return use->written && (use->read || use->recalled || !replaces(body->tree, field));
}

/* ---- Whole bodies ---- */

static void add_all(stencil_unit *unit, stencil_node *block, const stencil_nodes *statements) {
    for (int n = 0; n < statements->count; n++)
        stencil_node_add(unit, block, statements->at[n]);
}

static void substitute(stencil_unit *unit, stencil_node *node) {
    for (int n = 0; n < node->parts.count; n++)
        if (node->parts.at[n])
            substitute(unit, node->parts.at[n]);
    if (!node->stretch)
        return;
    stencil_node *total = stencil_unit_allocate(unit, sizeof *total);
    *total = *node;
    total->stretch = NULL;
    for (int axis = 0; axis < 3; axis++)
        total = node->stretch[axis] ? stencil_make_binary(unit, node->token, STENCIL_PLUS, total, node->stretch[axis])
                                    : total;
    *node = *total;
}

/* The symbol of a field's next value, if the body assigns it. */
static stencil_symbol *find_output(stencil_unit *unit, int number) {
    const stencil_operand *operand = &unit->operands[number];
    if (operand->role || !unit->body->uses[number].written)
        return NULL;
    return stencil_given_name(unit, stencil_unit_format(unit, "%s_next", operand->name))->word->symbol;
}

/* Declares the shadow of a field's next value, and gives its name. */
static stencil_node *declare_change(const site *s, stencil_symbol *output, stencil_symbol *function) {
    stencil_unit *unit = s->unit;
    stencil_node *declaration = stencil_node_make(unit, STENCIL_DECLARATION_NODE, s->token, &stencil_void);
    stencil_symbol *change = declaration->symbol = stencil_shadow_of(unit, output, s->axis);
    change->number = function->slot_count++;
    change->value = stencil_make_unary(unit, s->token, STENCIL_MINUS, stencil_make_real(unit, s->token, 0));
    stencil_node_add(unit, function->value, stencil_node_add(unit, declaration, change->value));
    return stencil_make_name(unit, s->token, change);
}

/* Adds what the layer does with a field in this stage to `ending`. */
static void correct(site s, int field, bool linear, stencil_symbol *function, stencil_nodes *ending) {
    stencil_unit *unit = s.unit;
    stencil_filter filter = unit->operands[field].filter;
    stencil_symbol *output = find_output(unit, field);
    s.half = (int)(unit->operands[field].stagger >> s.axis & 1);
    if (filter.gauged == unit->body_count)
        stencil_nodes_add(unit, ending, gauge(&s, field));
    if (!output)
        return;
    stencil_node *next = stencil_make_name(unit, s.token, output);
    stencil_node *value = next;
    if (linear && output->taint >> s.axis & 1)
        value = join(&s, value, STENCIL_PLUS, declare_change(&s, output, function));
    if (filter.applied == unit->body_count)
        value = smooth(&s, field, value, ending);
    if (value != next)
        stencil_nodes_add(unit, ending, assign(&s, next, value));
}

/* NULL if the layer changes nothing in this stage. Without a `tangent`, it only filters. */
static stencil_symbol *make_correction(stencil_unit *unit, const stencil_symbol *original, int axis,
                                       stencil_node *tangent) {
    site s = {unit, NULL, original->value->token, axis, 0};
    stencil_symbol *function = stencil_unit_allocate(unit, sizeof *function);
    stencil_nodes ending = {0};
    *function = (stencil_symbol){.type = &stencil_void,
                                 .slot_count = original->slot_count,
                                 .value = stencil_node_make(unit, STENCIL_BLOCK_NODE, s.token, &stencil_void)};
    add_all(unit, function->value, &unit->preludes[axis]);
    for (int number = 0; number < unit->body->draft.operand_count; number++)
        correct(s, number, tangent != NULL, function, &ending);
    if (tangent)
        stencil_node_add(unit, function->value, tangent);
    add_all(unit, function->value, &ending);
    return ending.count ? function : NULL;
}

static void substitute_all(stencil_unit *unit, stencil_symbol *function) {
    stencil_node *block = stencil_node_make(unit, STENCIL_BLOCK_NODE, function->value->token, &stencil_void);
    for (int axis = 0; axis < 3; axis++)
        add_all(unit, block, &unit->preludes[axis]);
    substitute(unit, function->value);
    function->value = stencil_node_add(unit, block, function->value);
    for (int number = 0; number < unit->body->draft.operand_count; number++)
        unit->operands[number].everywhere |= unit->body->uses[number].read;
}

void stencil_stretch_body(stencil_unit *unit, stencil_symbol *function, stencil_symbol *corrections[3]) {
    stencil_node *tangents[3] = {0};
    bool linear = stencil_find_taints(function->value);
    for (int axis = 0; axis < 3 && linear; axis++)
        if (unit->needs.setting.layered >> axis & 1)
            linear = (tangents[axis] = stencil_make_tangent(unit, function->value, axis)) != NULL;
    if (!linear)
        substitute_all(unit, function);
    for (int axis = 0; axis < 3 && (linear || unit->needs.setting.passive); axis++)
        if (unit->needs.setting.layered >> axis & 1)
            corrections[axis] = make_correction(unit, function, axis, linear ? tangents[axis] : NULL);
}
