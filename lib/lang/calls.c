/* What a name with arguments is: a read of an operand, the user's function, or one that is provided. */
#include "lang/reader.h"

/* kernels/maths/ has these, as functions of reals. The first two lists are in driver.cl. */
static const char plain_maths[] = "sqrt rsqrt fabs floor ceil rint trunc round sign fmin fmax fmod copysign fma";
static const char tests[] = "isnan isinf isfinite";
static const char further_maths[] =
    "exp exp2 exp10 expm1 log log2 log10 log1p pow cbrt sin cos tan asin acos atan atan2 "
    "sinh cosh tanh asinh acosh atanh erf erfc tgamma lgamma hypot";

/* A maths function's name without the f of its float version, or nothing. */
static stencil_phrase find_maths(const char *name) {
    stencil_phrase stem = stencil_phrase_format("%s", name);
    size_t last = strlen(stem.text) - 1;
    for (int cut = 0; cut < 2; cut++) {
        if (stencil_is_among(stem.text, plain_maths) || stencil_is_among(stem.text, tests) ||
            stencil_is_among(stem.text, further_maths))
            return stem;
        stem.text[stem.text[last] == 'f' ? last : 0] = 0;
    }
    return (stencil_phrase){""};
}

bool stencil_function_is_provided(const char *name) {
    return stencil_is_among(name, "coord index spacing") || find_maths(name).text[0] || stencil_is_builtin(name);
}

bool stencil_name_is_taken(const char *name) {
    static const char words[] =
        "half local global constant private generic kernel pipe uniform read_only write_only read_write vec_step "
        "alignas alignof asm bitand bitor catch class compl concept consteval constexpr constinit decltype delete "
        "explicit export friend mutable namespace new noexcept nullptr operator protected public requires template "
        "this throw try typeid typename typeof using virtual xor and or not uchar ushort uint ulong linux unix i386 "
        "errno stdin stdout stderr complex imaginary and_eq or_eq xor_eq not_eq const_cast dynamic_cast "
        "reinterpret_cast static_cast static_assert thread_local co_await co_return co_yield";
    /* Those without small letters look like macros, but for the short ones. */
    bool capital = strlen(name) > 2 && !strpbrk(name, "abcdefghijklmnopqrstuvwxyz");
    size_t length = strlen(name);
    bool typed = (length > 2 && strcmp(name + length - 2, "_t") == 0) ||
                 stencil_is_among(stencil_phrase_format("%.*s", (int)strcspn(name, "123468"), name).text,
                                  "char uchar short ushort int uint long ulong float double half");
    return capital || typed || name[0] == '_' || name[length - 1] == '_' || strncmp(name, "cl_", 3) == 0 ||
           stencil_is_among(name, words) || find_maths(name).text[0] || stencil_is_builtin(name);
}

static void check_place(stencil_unit *unit, const stencil_token *call, const stencil_node *node, const char *noun) {
    if (!stencil_is_integer(node->type))
        stencil_refuse(unit, call, "the %s of %s must be whole numbers", noun, stencil_quote_call(call).text);
    if (node->effects)
        stencil_refuse(unit, call, "the %s of %s cannot change a variable", noun, stencil_quote_call(call).text);
}

void stencil_check_in_cell(stencil_unit *unit, const stencil_token *name) {
    if (!unit->body || !unit->body->draft.operands)
        stencil_refuse(unit, name, "%s is not known in %s",
                       stencil_token_is(stencil_peek(unit), "(") || unit->last != name ? stencil_quote_call(name).text
                                                                                       : name->word->text,
                       unit->body ? "a combination of x and y" : "a helper function: pass its value as an argument");
}

unsigned stencil_find_stagger(stencil_unit *unit, const stencil_token *call, unsigned axes) {
    if (unit->place.unsure & axes)
        stencil_refuse(unit, call, "%s could be meant for fields that are staggered differently: %s",
                       stencil_quote_call(call).text,
                       stencil_token_is(call, "coord") ? "name one, as in coord(u, axis)"
                                                       : "write it in the assignment to one");
    return unit->place.stagger & axes;
}

stencil_node *stencil_make_read(stencil_unit *unit, const stencil_token *token, stencil_symbol *operand,
                                const stencil_nodes *offsets) {
    int ndim = unit->needs.setting.library ? 3 : unit->needs.setting.ndim;
    int count = ndim + (unit->body->draft.operands[operand->number].components != 0);
    stencil_node *node = stencil_node_make(unit, STENCIL_READ_NODE, token, operand->type);
    node->symbol = operand;
    if (offsets && offsets->count != count)
        stencil_refuse(unit, token, "%s has %d offset%s, but the grid has %d ax%cs", stencil_quote_call(token).text,
                       offsets->count, offsets->count == 1 ? "" : "s", ndim, ndim == 1 ? 'i' : 'e');
    for (int n = 0; n < count; n++) {
        stencil_node_add(unit, node, offsets ? offsets->at[n] : stencil_make_integer(unit, token, 0, &stencil_int));
        check_place(unit, token, node->parts.at[n], "offsets");
    }
    unit->body->uses[operand->number].read = true;
    return node;
}

stencil_node *stencil_make_call(stencil_unit *unit, const stencil_token *token, stencil_symbol *function,
                                const stencil_nodes *arguments) {
    stencil_node *node = stencil_node_make(unit, STENCIL_CALL_NODE, token, function->type);
    const stencil_symbol *parameter = function->arguments;
    stencil_check_count(unit, token, arguments, function->argument_count);
    node->symbol = function;
    node->effects = function->type == &stencil_void;
    for (int n = 0; n < arguments->count; n++, parameter = parameter->next) {
        stencil_node_add(unit, node, stencil_as_type(unit, arguments->at[n], parameter->type));
        /* A function sees only its arguments, so those are all that it can change. */
        node->effects |= !stencil_is_number(parameter->type);
    }
    return node;
}

stencil_node *stencil_make_kernel_call(stencil_unit *unit, const stencil_token *token, const char *name, int count,
                                       stencil_node *const *arguments) {
    stencil_node *node = stencil_node_make(unit, STENCIL_CALL_NODE, token, stencil_real(unit));
    node->text = name;
    for (int n = 0; n < count; n++)
        stencil_node_add(unit, node, stencil_as_type(unit, arguments[n], node->type));
    return node;
}

stencil_node *stencil_make_axis_call(stencil_unit *unit, const stencil_token *name, stencil_call_kind kind,
                                     stencil_node *axis) {
    static const char *const names[] = {"stencil_coord", "stencil_index", "stencil_spacing", ""};
    check_place(unit, name, axis, "axes");
    stencil_node *node = stencil_make_kernel_call(unit, name, names[kind - STENCIL_COORD_CALL], 1, &axis);
    node->call = kind;
    node->type = kind == STENCIL_INDEX_CALL || kind == STENCIL_AXIS_CALL ? &stencil_int : node->type;
    return node;
}

/* coord(axis) is for the value that is being read, and coord(u, axis) for u's. */
static stencil_node *call_coord(stencil_unit *unit, const stencil_token *name, const stencil_nodes *arguments) {
    const stencil_node *field = arguments->count == 2 ? arguments->at[0] : NULL;
    if (arguments->count != 1 && !(field && field->kind == STENCIL_READ_NODE))
        stencil_refuse(unit, name, "coord takes one axis, or a field and an axis");
    stencil_node *axis = arguments->at[arguments->count - 1];
    stencil_node *node = stencil_make_axis_call(unit, name, STENCIL_COORD_CALL, axis);
    unsigned stagger = field ? unit->body->draft.operands[field->symbol->number].stagger
                             : stencil_find_stagger(unit, name, axis->known ? 1U << (axis->value & 3) : 7);
    if (!stagger)
        return node;
    node->text = "stencil_staggered";
    return stencil_node_add(unit, node, stencil_make_integer(unit, name, stagger, &stencil_int));
}

/* These take any mix of types, which the driver's own refuse. */
static stencil_node *call_typed(stencil_unit *unit, const stencil_token *name, const stencil_nodes *arguments,
                                stencil_call_kind kind) {
    stencil_check_count(unit, name, arguments, kind == STENCIL_ABS_CALL ? 1 : kind == STENCIL_CLAMP_CALL ? 3 : 2);
    const stencil_type *type =
        stencil_type_common(stencil_arguments_type(unit, name, arguments, arguments->count), &stencil_int);
    if (type->kind == STENCIL_VECTOR_TYPE)
        return stencil_make_builtin_call(unit, name, arguments);
    stencil_node *node =
        stencil_make_kernel_call(unit, name, stencil_unit_format(unit, "stencil_%s_%s", name->word->text, type->name),
                                 arguments->count, arguments->at);
    node->call = kind;
    node->type = type;
    return node;
}

stencil_node *stencil_make_provided_call(stencil_unit *unit, const stencil_token *name,
                                         const stencil_nodes *arguments) {
    static const char *const kinds[] = {"", "min", "max", "abs", "clamp", "coord", "index", "spacing"};
    for (stencil_call_kind kind = STENCIL_MIN_CALL; kind <= STENCIL_SPACING_CALL; kind++) {
        if (!stencil_token_is(name, kinds[kind]))
            continue;
        if (kind < STENCIL_COORD_CALL)
            return call_typed(unit, name, arguments, kind);
        stencil_check_in_cell(unit, name);
        if (kind == STENCIL_COORD_CALL)
            return call_coord(unit, name, arguments);
        if (arguments->count != 1)
            stencil_refuse(unit, name, "%s takes one axis", kinds[kind]);
        return stencil_make_axis_call(unit, name, kind, arguments->at[0]);
    }
    stencil_phrase maths = find_maths(name->word->text);
    if (!maths.text[0])
        return stencil_make_builtin_call(unit, name, arguments);
    stencil_check_count(unit, name, arguments,
                        stencil_is_among(maths.text, "fma")
                            ? 3
                            : 1 + stencil_is_among(maths.text, "fmin fmax fmod copysign pow atan2 hypot"));
    const char *own =
        stencil_unit_format(unit, "stencil_%s", stencil_is_among(maths.text, "round") ? "round_away" : maths.text);
    stencil_node *node = stencil_make_kernel_call(unit, name, own, arguments->count, arguments->at);
    node->type = stencil_is_among(maths.text, tests) ? &stencil_int : node->type;
    unit->needs.plain_maths = true;
    unit->needs.maths |= stencil_is_among(maths.text, further_maths);
    return node;
}
