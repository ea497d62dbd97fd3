/* Numbers: as they are written, the constants that are provided, and C's arithmetic on whole ones. */
#include <errno.h>
#include <float.h>
#include <math.h>
#include <stdlib.h>

#include "base/printing.h"
#include "lang/reader.h"

const stencil_operator_form stencil_operators[] = {{"*", 13},
                                                   {"/", 13},
                                                   {"%", 13},
                                                   {"+", 12},
                                                   {"-", 12},
                                                   {"<<", 11},
                                                   {">>", 11},
                                                   {"<", 10},
                                                   {">", 10},
                                                   {"<=", 10},
                                                   {">=", 10},
                                                   {"==", 9},
                                                   {"!=", 9},
                                                   {"&", 8},
                                                   {"^", 7},
                                                   {"|", 6},
                                                   {"&&", 5},
                                                   {"||", 4},
                                                   {",", STENCIL_COMMA_LEVEL},
                                                   {"!", 0},
                                                   {"~", 0},
                                                   {"&", 0},
                                                   {"*", 0},
                                                   {"", 0}};

stencil_operator stencil_operator_of(const stencil_token *token) {
    for (stencil_operator op = 0; op <= STENCIL_COMMA && token->kind == STENCIL_MARK; op++)
        if (stencil_token_is(token, stencil_operators[op].text))
            return op;
    /* As iso646.h has them. */
    return stencil_token_is(token, "and") ? STENCIL_AND : stencil_token_is(token, "or") ? STENCIL_OR : STENCIL_BECOMES;
}

int64_t stencil_integer_convert(int64_t value, const stencil_type *type) {
    if (type == &stencil_bool || type->size == sizeof value)
        return type == &stencil_bool ? value != 0 : value;
    int64_t count = INT64_C(1) << 8 * type->size;
    value &= count - 1;
    return !type->is_unsigned && value >= count / 2 ? value - count : value;
}

static uint64_t divide(bool remainder, int64_t a, int64_t b, bool is_unsigned) {
    if (b == 0)
        return 0;
    if (is_unsigned)
        return remainder ? (uint64_t)a % (uint64_t)b : (uint64_t)a / (uint64_t)b;
    return b == -1 ? (remainder ? 0 : -(uint64_t)a) : (uint64_t)(remainder ? a % b : a / b);
}

static uint64_t apply(stencil_operator op, int64_t a, int64_t b, const stencil_type *type) {
    uint64_t x = (uint64_t)a;
    uint64_t y = (uint64_t)b;
    int order = type->is_unsigned ? (x > y) - (x < y) : (a > b) - (a < b);
    /* OpenCL takes only the low bits of a shift's count. */
    uint64_t count = y % (8 * (uint64_t)type->size);
    switch (op) {
    case STENCIL_TIMES: return x * y;
    case STENCIL_OVER:
    case STENCIL_MODULO: return divide(op == STENCIL_MODULO, a, b, type->is_unsigned);
    case STENCIL_PLUS: return x + y;
    case STENCIL_MINUS: return x - y;
    case STENCIL_LEFT: return x << count;
    case STENCIL_RIGHT: return a < 0 && !type->is_unsigned ? ~(~x >> count) : x >> count;
    case STENCIL_LESS: return order < 0;
    case STENCIL_MORE: return order > 0;
    case STENCIL_AT_MOST: return order <= 0;
    case STENCIL_AT_LEAST: return order >= 0;
    case STENCIL_EQUAL: return order == 0;
    case STENCIL_UNEQUAL: return order != 0;
    case STENCIL_BOTH_BITS: return x & y;
    case STENCIL_ONE_BIT: return x ^ y;
    case STENCIL_ANY_BIT: return x | y;
    case STENCIL_AND: return x && y;
    case STENCIL_OR: return x || y;
    default: return y;
    }
}

int64_t stencil_integer_apply(stencil_operator op, int64_t a, int64_t b, const stencil_type *type) {
    return stencil_integer_convert(
        (int64_t)apply(op, stencil_integer_convert(a, type), stencil_integer_convert(b, type), type), type);
}

stencil_node *stencil_make_integer(stencil_unit *unit, const stencil_token *token, int64_t value,
                                   const stencil_type *type) {
    stencil_node *node = stencil_node_make(unit, STENCIL_NUMBER_NODE, token, type);
    node->value = stencil_integer_convert(value, type);
    node->known = true;
    return node;
}

static stencil_node *make_fraction(stencil_unit *unit, const stencil_token *token, const stencil_type *type,
                                   double value, const char *text) {
    stencil_node *node = stencil_node_make(unit, STENCIL_NUMBER_NODE, token, type);
    node->fraction = type->size == sizeof(float) ? (float)value : value;
    node->text = text;
    return node;
}

/* So many digits give the same number back. */
static stencil_node *spell(stencil_unit *unit, const stencil_token *token, const stencil_type *type, double value) {
    bool narrow = type->size == sizeof(float);
    const char *digits = stencil_unit_format(unit, "%.*g", narrow ? 9 : 17, narrow ? (float)value : value);
    return make_fraction(
        unit, token, type, value,
        stencil_unit_format(unit, "%s%s%s", digits, strpbrk(digits, ".e") ? "" : ".0", narrow ? "f" : ""));
}

stencil_node *stencil_make_real(stencil_unit *unit, const stencil_token *token, double value) {
    return spell(unit, token, stencil_real(unit), value);
}

static stencil_node *read_integer(stencil_unit *unit, const stencil_token *token) {
    const char *text = token->word->text;
    bool binary = text[0] == '0' && (text[1] == 'b' || text[1] == 'B') && (text[2] == '0' || text[2] == '1');
    char *suffix = NULL;
    errno = 0;
    uint64_t value = strtoull(text + (binary ? 2 : 0), &suffix, binary ? 2 : 0);
    if (*suffix && !stencil_is_among(suffix, "u U l L ll LL ul uL Ul UL lu lU Lu LU ull uLL Ull ULL llu llU LLu LLU"))
        stencil_refuse(unit, token, "%.80s is not a number as C writes them%s", text,
                       strchr("fF", *suffix) ? ": a real needs a point, as in 1.0f" : "");
    if (errno)
        stencil_refuse(unit, token, "%.80s is too large for 64 bits", text);
    bool is_unsigned = strpbrk(suffix, "uU");
    bool decimal = text[0] != '0';
    const stencil_type *type = is_unsigned || value > INT64_MAX ? &stencil_uint64 : &stencil_int64;
    if (!strpbrk(suffix, "lL") && value <= (is_unsigned || !decimal ? UINT32_MAX : INT32_MAX))
        type = is_unsigned || value > INT32_MAX ? &stencil_uint : &stencil_int;
    stencil_node *node = stencil_make_integer(unit, token, (int64_t)value, type);
    if (!decimal && !binary)
        node->text = stencil_unit_format(unit, "%.*s", (int)(suffix - text), text);
    return node;
}

/* A number without a suffix is a double in C, which is slow in float32 code, and which some devices lack. One that is
 * too small to keep its digits is refused, since solvers take those for zero. */
static stencil_node *read_fraction(stencil_unit *unit, const stencil_token *token) {
    const char *text = token->word->text;
    char *suffix = NULL;
    errno = 0;
    double value = stencil_number_read(text, &suffix);
    bool underflows = errno && value == 0;
    if ((*suffix && !stencil_is_among(suffix, "f F l L")) || (strpbrk(text, "xX") && !strpbrk(text, "pP")))
        stencil_refuse(unit, token, "%.80s is not a number as C writes them", text);
    const stencil_type *type = !*suffix ? stencil_real(unit) : strchr("fF", *suffix) ? &stencil_float : &stencil_double;
    bool narrow = type->size == sizeof(float);
    bool large = narrow ? value >= 0x1.ffffffp127 : isinf(value);
    if (large || underflows || (value != 0 && (narrow ? (float)value < FLT_MIN : value < DBL_MIN)))
        stencil_refuse(unit, token, "%.80s is too %s for %s", text, large ? "large" : "small",
                       narrow ? "float32: use other units or float64" : "float64: use other units");
    return make_fraction(unit, token, type, value,
                         stencil_unit_format(unit, "%.*s%s", (int)(suffix - text), text, narrow ? "f" : ""));
}

stencil_node *stencil_read_number(stencil_unit *unit, const stencil_token *token) {
    return token->kind == STENCIL_INTEGER ? read_integer(unit, token) : read_fraction(unit, token);
}

static stencil_node *find_fraction(stencil_unit *unit, const stencil_token *name) {
    /* Those with no type are reals, and are floats with _F after their names. */
    static const struct {
        const char *name;
        double value;
        const stencil_type *type;
    } constants[] = {{"M_PI", M_PI, NULL},
                     {"M_PI_2", M_PI_2, NULL},
                     {"M_PI_4", M_PI_4, NULL},
                     {"M_1_PI", M_1_PI, NULL},
                     {"M_2_PI", M_2_PI, NULL},
                     {"M_E", M_E, NULL},
                     {"M_LN2", M_LN2, NULL},
                     {"M_LN10", M_LN10, NULL},
                     {"M_LOG2E", M_LOG2E, NULL},
                     {"M_LOG10E", M_LOG10E, NULL},
                     {"M_SQRT2", M_SQRT2, NULL},
                     {"M_SQRT1_2", M_SQRT1_2, NULL},
                     {"M_2_SQRTPI", M_2_SQRTPI, NULL},
                     {"FLT_MAX", FLT_MAX, &stencil_float},
                     {"MAXFLOAT", FLT_MAX, &stencil_float},
                     {"FLT_MIN", FLT_MIN, &stencil_float},
                     {"FLT_EPSILON", FLT_EPSILON, &stencil_float},
                     {"DBL_MAX", DBL_MAX, &stencil_double},
                     {"DBL_MIN", DBL_MIN, &stencil_double},
                     {"DBL_EPSILON", DBL_EPSILON, &stencil_double}};
    const char *text = name->word->text;
    for (size_t i = 0; i < sizeof constants / sizeof *constants; i++) {
        size_t length = strlen(constants[i].name);
        if (strncmp(text, constants[i].name, length) != 0)
            continue;
        if (!text[length])
            return spell(unit, name, constants[i].type ? constants[i].type : stencil_real(unit), constants[i].value);
        if (!constants[i].type && strcmp(text + length, "_F") == 0)
            return spell(unit, name, &stencil_float, constants[i].value);
    }
    if (stencil_token_among(name, "INFINITY HUGE_VALF HUGE_VAL NAN"))
        return make_fraction(unit, name, &stencil_float, *text == 'N' ? NAN : INFINITY,
                             *text == 'N' ? "NAN" : "INFINITY");
    return NULL;
}

stencil_node *stencil_constant_provided(stencil_unit *unit, const stencil_token *name) {
    static const struct {
        const char *names;
        int64_t value;
        const stencil_type *type;
    } constants[] = {{"false NULL", 0, &stencil_int},
                     {"true __ENDIAN_LITTLE__", 1, &stencil_int},
                     {"CL_VERSION_1_0", 100, &stencil_int},
                     {"CL_VERSION_1_1", 110, &stencil_int},
                     {"CL_VERSION_1_2 __OPENCL_VERSION__ __OPENCL_C_VERSION__", 120, &stencil_int},
                     {"FLT_RADIX", FLT_RADIX, &stencil_int},
                     {"FLT_MIN_EXP", FLT_MIN_EXP, &stencil_int},
                     {"FLT_MAX_EXP", FLT_MAX_EXP, &stencil_int},
                     {"FLT_MIN_10_EXP", FLT_MIN_10_EXP, &stencil_int},
                     {"FLT_MAX_10_EXP", FLT_MAX_10_EXP, &stencil_int},
                     {"DBL_MIN_EXP", DBL_MIN_EXP, &stencil_int},
                     {"DBL_MAX_EXP", DBL_MAX_EXP, &stencil_int},
                     {"DBL_MIN_10_EXP", DBL_MIN_10_EXP, &stencil_int},
                     {"DBL_MAX_10_EXP", DBL_MAX_10_EXP, &stencil_int},
                     {"CHAR_BIT", 8, &stencil_int},
                     {"CHAR_MIN SCHAR_MIN", INT8_MIN, &stencil_int},
                     {"CHAR_MAX SCHAR_MAX", INT8_MAX, &stencil_int},
                     {"UCHAR_MAX", UINT8_MAX, &stencil_int},
                     {"SHRT_MIN", INT16_MIN, &stencil_int},
                     {"SHRT_MAX", INT16_MAX, &stencil_int},
                     {"USHRT_MAX", UINT16_MAX, &stencil_int},
                     {"INT_MIN", INT32_MIN, &stencil_int},
                     {"INT_MAX", INT32_MAX, &stencil_int},
                     {"UINT_MAX", -1, &stencil_uint},
                     {"LONG_MIN", INT64_MIN, &stencil_int64},
                     {"LONG_MAX", INT64_MAX, &stencil_int64},
                     {"ULONG_MAX", -1, &stencil_uint64},
                     {"FLT_DIG", FLT_DIG, &stencil_int},
                     {"FLT_MANT_DIG", FLT_MANT_DIG, &stencil_int},
                     {"DBL_DIG", DBL_DIG, &stencil_int},
                     {"DBL_MANT_DIG", DBL_MANT_DIG, &stencil_int}};
    for (size_t i = 0; i < sizeof constants / sizeof *constants; i++)
        if (stencil_token_among(name, constants[i].names))
            return stencil_make_integer(unit, name, constants[i].value, constants[i].type);
    if (stencil_token_is(name, "cl_khr_fp64") && unit->needs.setting.has_float64)
        return stencil_make_integer(unit, name, 1, &stencil_int);
    return find_fraction(unit, name);
}
