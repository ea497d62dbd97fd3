/* The words that mean something before the user declares any. */
#include <math.h>

#include "lang/reading.h"

static const char keywords[] =
    "auto break case char const continue default do double else enum extern float for goto if inline int long register "
    "restrict return short signed sizeof static struct switch typedef union unsigned void volatile while bool true "
    "false real defined";

/* Plain names in C, which OpenCL C or C++ has taken. */
static const char taken[] =
    "half local global constant private generic kernel pipe uniform read_only write_only read_write catch class delete "
    "explicit export friend mutable namespace new operator protected public template this throw try using virtual";

static const char provided[] = "laplace diff coord spacing";
static const char any_type[] = "min max abs clamp";
static const char plain_maths[] = "sqrt rsqrt fabs floor ceil rint trunc fmin fmax fmod copysign fma sign isnan isinf "
                                  "isfinite round";
static const char further_maths[] =
    "exp exp2 exp10 expm1 log log2 log10 log1p pow cbrt sin cos tan asin acos atan atan2 sinh cosh tanh asinh acosh "
    "atanh erf erfc tgamma lgamma hypot";

const char *stencil_word_objection(const stencil_token *word) {
    if (word->length > STENCIL_LONGEST_NAME)
        return "is longer than 63 characters";
    if (stencil_token_among(word, keywords))
        return "is a word of the language";
    if (strncmp(word->text, "stencil_", 8) == 0 || strncmp(word->text, "STENCIL_", 8) == 0)
        return "starts as the library's own names do";
    return NULL;
}

/* A call of a maths function, without the f of its float version. Anything else has no length. */
static stencil_token maths_call(const stencil_token *word) {
    stencil_token name = *word;
    for (int cut = 0; cut < 2 && stencil_token_is_call(word) && (cut == 0 || word->text[name.length] == 'f'); cut++) {
        if (stencil_token_among(&name, plain_maths) || stencil_token_among(&name, further_maths))
            return name;
        name.length--;
    }
    name.length = 0;
    return name;
}

bool stencil_word_needs_maths(const stencil_token *word) {
    stencil_token name = maths_call(word);
    return stencil_token_among(&name, further_maths);
}

/* The driver's own constants are doubles, which would make float32 code compute in float64. */
static stencil_phrase constant(const stencil_token *word, bool float64) {
    static const struct {
        const char *name;
        double value;
    } constants[] = {{"M_PI", M_PI},
                     {"M_PI_2", M_PI_2},
                     {"M_PI_4", M_PI_4},
                     {"M_1_PI", M_1_PI},
                     {"M_2_PI", M_2_PI},
                     {"M_E", M_E},
                     {"M_LN2", M_LN2},
                     {"M_LN10", M_LN10},
                     {"M_LOG2E", M_LOG2E},
                     {"M_LOG10E", M_LOG10E},
                     {"M_SQRT2", M_SQRT2},
                     {"M_SQRT1_2", M_SQRT1_2},
                     {"M_2_SQRTPI", M_2_SQRTPI}};
    for (size_t i = 0; i < sizeof constants / sizeof *constants; i++)
        if (stencil_token_is(word, constants[i].name))
            return stencil_phrase_format("%.17g%s", constants[i].value, float64 ? "" : "f");
    return (stencil_phrase){""};
}

stencil_phrase stencil_word_translation(const stencil_token *word, bool float64) {
    stencil_token maths = maths_call(word);
    if (maths.length)
        return stencil_phrase_format("stencil_%.*s%s", maths.length, maths.text,
                                     stencil_token_is(&maths, "round") ? "_away" : "");
    if (stencil_token_is_call(word) && (stencil_token_among(word, provided) || stencil_token_among(word, any_type)))
        return stencil_phrase_format("stencil_provided_%.*s", word->length, word->text);
    if (stencil_token_among(word, taken))
        return stencil_phrase_format(STENCIL_USER_PREFIX "%.*s", word->length, word->text);
    static const char *const exact[][2] = {{"int8_t uint8_t", "char"},
                                           {"int16_t uint16_t", "short"},
                                           {"int32_t uint32_t", "int"},
                                           {"int64_t uint64_t", "long"}};
    for (size_t i = 0; i < sizeof exact / sizeof *exact; i++)
        if (stencil_token_among(word, exact[i][0]))
            return stencil_phrase_format("%s %s", *word->text == 'u' ? "unsigned" : "signed", exact[i][1]);
    /* As iso646.h has them. */
    if (stencil_token_among(word, "and or not"))
        return stencil_phrase_format("%s", *word->text == 'a' ? "&&" : *word->text == 'o' ? "||" : "!");
    return constant(word, float64);
}
