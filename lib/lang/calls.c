/* What a name with arguments is: a read of an operand, the user's function, or one that is provided. */
#include <stdlib.h>

#include "lang/reader.h"

/* kernels/maths/ has these, as functions of reals. The first two lists are in driver.cl. */
static const char plain_maths[] = "sqrt rsqrt fabs floor ceil rint trunc round sign fmin fmax fmod copysign fma";
static const char tests[] = "isnan isinf isfinite";
static const char further_maths[] =
    "exp exp2 exp10 expm1 log log2 log10 log1p pow cbrt sin cos tan asin acos atan atan2 "
    "sinh cosh tanh asinh acosh atanh erf erfc tgamma lgamma hypot";

/* What OpenCL's own functions give. */
typedef enum { FLOATING, LIKE_FIRST, COMMON, ELEMENT, TRUTH } result;

/* Their arguments are converted to one type unless they are `mixed`. */
static const struct {
    const char *names;
    int count;
    result gives;
    bool mixed;
} drivers[] = {
    {"acospi asinpi atanpi cospi sinpi tanpi logb degrees radians normalize fast_normalize", 1, FLOATING, false},
    {"atan2pi fdim maxmag minmag nextafter powr remainder step cross", 2, FLOATING, false},
    {"mad mix smoothstep", 3, FLOATING, false},
    {"ldexp pown rootn fract frexp modf sincos lgamma_r", 2, FLOATING, true},
    {"remquo", 3, FLOATING, true},
    {"length fast_length", 1, ELEMENT, false},
    {"dot distance fast_distance", 2, ELEMENT, false},
    {"isnormal signbit ilogb", 1, TRUTH, false},
    {"isequal isnotequal isgreater isgreaterequal isless islessequal islessgreater isordered isunordered", 2, TRUTH,
     false},
    {"any all", 1, TRUTH, true},
    {"clz popcount", 1, LIKE_FIRST, true},
    {"abs_diff add_sat sub_sat hadd rhadd mul_hi mul24 rotate", 2, COMMON, false},
    {"mad_hi mad_sat mad24 bitselect", 3, COMMON, false},
    {"select", 3, LIKE_FIRST, true}};

enum { DRIVERS = sizeof drivers / sizeof *drivers };

static int find_driver(const char *name) {
    const char *quick = strncmp(name, "native_", 7) == 0 ? name + 7 : strncmp(name, "half_", 5) == 0 ? name + 5 : "";
    if (stencil_is_among(quick, "cos exp exp2 exp10 log log2 log10 recip rsqrt sin sqrt tan divide powr"))
        return stencil_is_among(quick, "divide powr");
    int d = 0;
    while (d < DRIVERS && !stencil_is_among(name, drivers[d].names))
        d++;
    return d;
}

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

static bool converts(const char *name) { return strncmp(name, "as_", 3) == 0 || strncmp(name, "convert_", 8) == 0; }

bool stencil_function_is_provided(const char *name) {
    return stencil_is_among(name, "min max abs clamp coord index spacing") || find_maths(name).text[0] ||
           find_driver(name) < DRIVERS || converts(name);
}

bool stencil_name_is_taken(const char *name) {
    static const char words[] =
        "half local global constant private generic kernel pipe uniform read_only write_only read_write vec_step "
        "alignas alignof asm bitand bitor catch class compl concept consteval constexpr constinit decltype delete "
        "explicit export friend mutable namespace new noexcept nullptr operator protected public requires template "
        "this throw try typeid typename typeof using virtual xor and or not uchar ushort uint ulong linux unix i386 "
        "errno stdin stdout stderr complex imaginary";
    /* Those without small letters look like macros, but for the short ones. */
    bool capital = strlen(name) > 2 && !strpbrk(name, "abcdefghijklmnopqrstuvwxyz");
    size_t length = strlen(name);
    bool typed = (length > 2 && strcmp(name + length - 2, "_t") == 0) ||
                 stencil_is_among(stencil_phrase_format("%.*s", (int)strcspn(name, "123468"), name).text,
                                  "char uchar short ushort int uint long ulong float double half");
    return capital || typed || name[0] == '_' || name[length - 1] == '_' || strncmp(name, "cl_", 3) == 0 ||
           stencil_is_among(name, words) || stencil_is_among(name, "min max abs clamp") ||
           find_driver(name) < DRIVERS || find_maths(name).text[0] || converts(name);
}

static void check_count(stencil_unit *unit, const stencil_token *name, const stencil_nodes *arguments, int count) {
    if (arguments->count != count)
        stencil_refuse(unit, name, "%s takes %d argument%s", name->word->text, count, count == 1 ? "" : "s");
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
    check_count(unit, token, arguments, function->argument_count);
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

/* The type that C's usual conversions give all the arguments that are no pointers, and `least`. */
static const stencil_type *common_type(stencil_unit *unit, const stencil_token *name, const stencil_nodes *arguments,
                                       int count, const stencil_type *least) {
    for (int n = 0; n < count; n++) {
        const stencil_type *type = arguments->at[n]->type;
        if (!stencil_is_number(type) && type->kind != STENCIL_VECTOR_TYPE)
            stencil_refuse(unit, name, "%s takes numbers, and this is %s", name->word->text, stencil_type_noun(type));
        least = stencil_type_common(type, least);
    }
    return least;
}

static stencil_node *call_driver(stencil_unit *unit, const stencil_token *name, const stencil_nodes *arguments,
                                 result gives, bool mixed) {
    const stencil_type *type = common_type(unit, name, arguments, mixed ? 1 : arguments->count, &stencil_int);
    bool quick = strncmp(name->word->text, "native_", 7) == 0 || strncmp(name->word->text, "half_", 5) == 0;
    bool floating = gives == FLOATING || gives == ELEMENT || (gives == TRUTH && !mixed);
    if (floating && stencil_is_number(type))
        type = quick ? &stencil_float : stencil_is_integer(type) ? stencil_real(unit) : type;
    stencil_node *node = stencil_node_make(unit, STENCIL_CALL_NODE, name, type);
    node->text = name->word->text;
    for (int n = 0; n < arguments->count; n++) {
        stencil_node *argument = arguments->at[n];
        node->effects |= stencil_as_value(unit, argument)->kind == STENCIL_POINTER_TYPE;
        bool converted = (!mixed || (floating && n == 0)) && !stencil_type_equal(argument->type, type);
        stencil_node_add(unit, node, converted ? stencil_make_cast(unit, name, type, argument) : argument);
    }
    if (gives == LIKE_FIRST)
        node->type = arguments->at[0]->type;
    else if (gives == ELEMENT && type->element)
        node->type = type->element;
    else if (gives == TRUTH)
        node->type = type->element && !mixed ? stencil_make_unary(unit, name, STENCIL_NOT, node)->type : &stencil_int;
    return node;
}

/* as_uint(x), or convert_int_sat_rte(x). */
static stencil_node *call_conversion(stencil_unit *unit, const stencil_token *name, const stencil_nodes *arguments) {
    const char *target = strchr(name->word->text, '_') + 1;
    int length = (int)strcspn(target, "_");
    const stencil_type *type = stencil_type_provided(unit, stencil_phrase_format("%.*s", length, target).text);
    const char *mode = target + length + (strncmp(target + length, "_sat", 4) == 0 ? 4 : 0);
    bool bits = name->word->text[0] == 'a';
    if (!type || type == &stencil_void || type == &stencil_bool || type == stencil_real(unit) ||
        (bits ? target[length] : *mode && !stencil_is_among(mode, "_rte _rtz _rtp _rtn")))
        stencil_refuse(unit, name, "the function %.80s is not defined", name->word->text);
    check_count(unit, name, arguments, 1);
    stencil_node *node = call_driver(unit, name, arguments, LIKE_FIRST, true);
    if (bits ? node->type->size != type->size : node->type->length != type->length)
        stencil_refuse(unit, name, "%s needs a value of its own size", name->word->text);
    node->type = type;
    return node;
}

/* These take any mix of types, which the driver's own refuse. */
static stencil_node *call_typed(stencil_unit *unit, const stencil_token *name, const stencil_nodes *arguments,
                                stencil_call_kind kind) {
    check_count(unit, name, arguments, kind == STENCIL_ABS_CALL ? 1 : kind == STENCIL_CLAMP_CALL ? 3 : 2);
    const stencil_type *type = common_type(unit, name, arguments, arguments->count, &stencil_int);
    if (type->kind == STENCIL_VECTOR_TYPE) {
        stencil_node *node = call_driver(unit, name, arguments, COMMON, false);
        node->text = kind == STENCIL_ABS_CALL && !stencil_is_integer(type->element) ? "fabs" : node->text;
        return node;
    }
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
        if (arguments->count != 1)
            stencil_refuse(unit, name, "%s takes one axis", kinds[kind]);
        return stencil_make_axis_call(unit, name, kind, arguments->at[0]);
    }
    if (converts(name->word->text))
        return call_conversion(unit, name, arguments);
    stencil_phrase maths = find_maths(name->word->text);
    if (!maths.text[0]) {
        int d = find_driver(name->word->text);
        check_count(unit, name, arguments, drivers[d].count);
        return call_driver(unit, name, arguments, drivers[d].gives, drivers[d].mixed);
    }
    check_count(unit, name, arguments,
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
