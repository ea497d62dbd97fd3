/* OpenCL's own functions. The driver has them, so only their types are worked out here. */
#include <stdlib.h>

#include "lang/reader.h"

/* The type of a result, from that of the arguments. */
typedef enum { SAME, UNSIGNED, ELEMENT, TRUTH, WHOLE, TWICE_AS_WIDE, FLOATING, PICKED } result;

typedef struct {
    const char *names;
    int count;
    int shared; /* How many of the first arguments are converted to one type. */
    bool floating;
    result gives;
} builtin;

static const builtin builtins[] = {
    {"acospi asinpi atanpi cospi sinpi tanpi logb degrees radians normalize fast_normalize", 1, 1, true, SAME},
    {"atan2pi fdim maxmag minmag nextafter powr remainder step cross", 2, 2, true, SAME},
    {"mad mix smoothstep", 3, 3, true, SAME},
    {"ldexp pown rootn fract frexp modf sincos lgamma_r", 2, 1, true, SAME},
    {"remquo", 3, 2, true, SAME},
    {"length fast_length", 1, 1, true, ELEMENT},
    {"dot distance fast_distance", 2, 2, true, ELEMENT},
    {"isnormal signbit ilogb", 1, 1, true, TRUTH},
    {"isequal isnotequal isgreater isgreaterequal isless islessequal islessgreater isordered isunordered", 2, 2, true,
     TRUTH},
    {"any all", 1, 1, false, WHOLE},
    {"clz popcount", 1, 1, false, SAME},
    {"add_sat sub_sat hadd rhadd mul_hi mul24 rotate min max", 2, 2, false, SAME},
    {"mad_hi mad_sat mad24 bitselect clamp", 3, 3, false, SAME},
    {"abs", 1, 1, false, UNSIGNED},
    {"abs_diff", 2, 2, false, UNSIGNED},
    {"select", 3, 2, false, SAME},
    {"upsample", 2, 1, false, TWICE_AS_WIDE},
    {"nan", 1, 1, false, FLOATING},
    {"shuffle", 2, 1, false, PICKED},
    {"shuffle2", 3, 2, false, PICKED}};

static const char *after(const char *name, const char *prefix) {
    return strncmp(name, prefix, strlen(prefix)) == 0 ? name + strlen(prefix) : NULL;
}

/* The rest of a name such as native_sin, or nothing. Those functions take floats alone. */
static const char *quick_stem(const char *name) {
    return after(name, "native_") ? after(name, "native_") : after(name, "half_") ? after(name, "half_") : "";
}

static const builtin *find(const char *name) {
    if (stencil_is_among(quick_stem(name), "cos exp exp2 exp10 log log2 log10 recip rsqrt sin sqrt tan divide powr"))
        return &builtins[stencil_is_among(quick_stem(name), "divide powr")];
    for (size_t i = 0; i < sizeof builtins / sizeof *builtins; i++)
        if (stencil_is_among(name, builtins[i].names))
            return &builtins[i];
    return NULL;
}

/* The length of the vector that vloadn or vstoren moves, or 0. */
static int64_t moved_length(const char *name) {
    const char *rest = after(name, "vload") ? after(name, "vload") : after(name, "vstore");
    return rest && stencil_is_among(rest, "2 3 4 8 16") ? strtol(rest, NULL, 10) : 0;
}

bool stencil_is_builtin(const char *name) {
    return find(name) || moved_length(name) || after(name, "as_") || after(name, "convert_");
}

/* The same number of elements, of another type. */
static const stencil_type *reshape(stencil_unit *unit, const stencil_type *like, const stencil_type *element) {
    return like->kind == STENCIL_VECTOR_TYPE
               ? stencil_type_derive(unit, NULL, STENCIL_VECTOR_TYPE, element, like->length)
               : element;
}

static const stencil_type *type_result(stencil_unit *unit, stencil_node *call, result gives) {
    const stencil_type *type = call->type;
    const stencil_type *element = type->element ? type->element : type;
    const stencil_type *last = call->parts.at[call->parts.count - 1]->type;
    if ((gives == TWICE_AS_WIDE && element->size == 8) || (gives == PICKED && last->kind != STENCIL_VECTOR_TYPE))
        stencil_refuse(unit, call->token, "%s cannot take these types", call->text);
    switch (gives) {
    case UNSIGNED:
        return stencil_is_integer(element) ? reshape(unit, type, stencil_integer_type(element->size, true)) : type;
    case ELEMENT: return element;
    case TRUTH: return stencil_make_unary(unit, call->token, STENCIL_NOT, call)->type;
    case WHOLE: return &stencil_int;
    case TWICE_AS_WIDE: return reshape(unit, type, stencil_integer_type(2 * element->size, element->is_unsigned));
    case FLOATING: return reshape(unit, type, element->size == 8 ? &stencil_double : &stencil_float);
    case PICKED: return reshape(unit, last, element);
    default: return type;
    }
}

/* The driver picks a version by its arguments' types, which the printed text of a narrow number would not show. */
static stencil_node *add_argument(stencil_unit *unit, stencil_node *call, stencil_node *argument,
                                  const stencil_type *type) {
    const stencil_type *own = stencil_as_value(unit, argument);
    type = type ? type : own;
    call->effects |= own->kind == STENCIL_POINTER_TYPE;
    if (stencil_type_equal(own, type) && !(stencil_is_integer(type) && type->size < stencil_int.size))
        return stencil_node_add(unit, call, argument);
    stencil_node *cast = stencil_node_make(unit, STENCIL_CAST_NODE, call->token, type);
    return stencil_node_add(unit, call, stencil_node_add(unit, cast, stencil_as_type(unit, argument, type)));
}

static stencil_node *call(stencil_unit *unit, const stencil_token *name, const stencil_nodes *arguments,
                          const builtin *form) {
    stencil_check_count(unit, name, arguments, form->count);
    const stencil_type *type = stencil_arguments_type(unit, name, arguments, form->shared);
    if (form->floating && stencil_is_number(type))
        type = *quick_stem(name->word->text) ? &stencil_float : stencil_is_integer(type) ? stencil_real(unit) : type;
    stencil_node *node = stencil_node_make(unit, STENCIL_CALL_NODE, name, type);
    node->text = stencil_token_is(name, "abs") && !stencil_is_integer(type->element) ? "fabs" : name->word->text;
    for (int n = 0; n < arguments->count; n++)
        add_argument(unit, node, arguments->at[n], n < form->shared ? type : NULL);
    node->type = type_result(unit, node, form->gives);
    return node;
}

/* as_uint(x), or convert_int_sat_rte(x). */
static stencil_node *convert(stencil_unit *unit, const stencil_token *name, const stencil_nodes *arguments) {
    const char *target = strchr(name->word->text, '_') + 1;
    int length = (int)strcspn(target, "_");
    const stencil_type *type = stencil_type_provided(unit, stencil_phrase_format("%.*s", length, target).text);
    const char *mode = after(target + length, "_sat") ? after(target + length, "_sat") : target + length;
    bool bits = name->word->text[0] == 'a';
    if (!type || type == &stencil_void || type == &stencil_bool || type == stencil_real(unit) ||
        (bits ? target[length] : *mode && !stencil_is_among(mode, "_rte _rtz _rtp _rtn")))
        stencil_refuse(unit, name, "the function %.80s is not defined", name->word->text);
    stencil_node *node = call(unit, name, arguments, &(builtin){.count = 1, .shared = 1});
    if (bits ? node->type->size != type->size : node->type->length != type->length)
        stencil_refuse(unit, name, "%s needs a value of its own size", name->word->text);
    node->type = type;
    return node;
}

/* vloadn(offset, pointer), or vstoren(vector, offset, pointer). */
static stencil_node *move(stencil_unit *unit, const stencil_token *name, const stencil_nodes *arguments) {
    bool stores = after(name->word->text, "vstore");
    stencil_check_count(unit, name, arguments, 2 + stores);
    const stencil_type *pointer = stencil_as_value(unit, arguments->at[1 + stores]);
    if (pointer->kind != STENCIL_POINTER_TYPE || !stencil_is_number(pointer->element) || (stores && pointer->to_table))
        stencil_refuse(unit, name, "%s takes a pointer to numbers%s last", name->word->text,
                       stores ? " that may change" : "");
    const stencil_type *element = pointer->element;
    element = stencil_is_integer(element) ? element : element->size == 8 ? &stencil_double : &stencil_float;
    const stencil_type *vector =
        stencil_type_derive(unit, name, STENCIL_VECTOR_TYPE, element, moved_length(name->word->text));
    stencil_node *node = stencil_node_make(unit, STENCIL_CALL_NODE, name, stores ? &stencil_void : vector);
    node->text = name->word->text;
    if (stores)
        add_argument(unit, node, arguments->at[0], vector);
    add_argument(unit, node, stencil_as_type(unit, arguments->at[stores], &stencil_uint64), NULL);
    return add_argument(unit, node, arguments->at[1 + stores], NULL);
}

stencil_node *stencil_make_builtin_call(stencil_unit *unit, const stencil_token *name, const stencil_nodes *arguments) {
    const builtin *form = find(name->word->text);
    return form                             ? call(unit, name, arguments, form)
           : moved_length(name->word->text) ? move(unit, name, arguments)
                                            : convert(unit, name, arguments);
}
