/* The lines that start with #. */
#include "lang/reader.h"

enum { MOST_PARAMETERS = 127 };

struct stencil_condition {
    stencil_condition *outer;
    const stencil_token *token;
    bool active, settled, ended; /* Whether these lines count, whether no later ones can, and whether #else is past. */
};

/* ---- Conditions, which are worked out in 64 bits ---- */

typedef struct {
    int64_t value;
    bool is_unsigned;
} number;

static number evaluate(stencil_unit *unit, const stencil_token **at, int level);

static void pass(stencil_unit *unit, const stencil_token **at, const char *mark) {
    if (!stencil_token_is(*at, mark))
        stencil_refuse(unit, *at, "expected '%s' in this condition", mark);
    *at = (*at)->next;
}

static number evaluate_operand(stencil_unit *unit, const stencil_token **at) {
    const stencil_token *token = *at;
    if (token->kind != STENCIL_WORD && token->kind != STENCIL_INTEGER && !stencil_token_among(token, "( ! ~ - +"))
        stencil_refuse(unit, token, "a condition takes whole numbers, macros and operators");
    *at = token->next;
    if (stencil_token_is(token, "(")) {
        number inner = evaluate(unit, at, STENCIL_CHOICE_LEVEL);
        pass(unit, at, ")");
        return inner;
    }
    if (token->kind == STENCIL_INTEGER) {
        int64_t value = stencil_read_number(unit, token)->value;
        return (number){value, value < 0 || strpbrk(token->word->text, "uU")};
    }
    if (token->kind == STENCIL_WORD && !stencil_token_is(token, "not")) {
        const stencil_node *constant = stencil_constant_provided(unit, token);
        return constant ? (number){constant->value, constant->type->is_unsigned} : (number){0};
    }
    number a = evaluate(unit, at, STENCIL_PREFIX_LEVEL);
    uint64_t value = (uint64_t)a.value;
    char mark = token->word->text[0];
    return mark == '~' || mark == '-' ? (number){(int64_t)(mark == '~' ? ~value : -value), a.is_unsigned}
           : mark == '+'              ? a
                                      : (number){!value, false};
}

static number evaluate(stencil_unit *unit, const stencil_token **at, int level) {
    stencil_nest(unit, *at);
    number a = evaluate_operand(unit, at);
    for (stencil_operator op; stencil_operators[op = stencil_operator_of(*at)].level >= level;) {
        *at = (*at)->next;
        number b = evaluate(unit, at, stencil_operators[op].level + 1);
        a.is_unsigned |= b.is_unsigned && op != STENCIL_LEFT && op != STENCIL_RIGHT;
        a.value = stencil_integer_apply(op, a.value, b.value, stencil_integer_type(8, a.is_unsigned));
        a.is_unsigned &= !stencil_is_comparison(op) && op != STENCIL_AND && op != STENCIL_OR;
    }
    if (level <= STENCIL_CHOICE_LEVEL && stencil_token_is(*at, "?")) {
        pass(unit, at, "?");
        number first = evaluate(unit, at, STENCIL_CHOICE_LEVEL);
        pass(unit, at, ":");
        number second = evaluate(unit, at, STENCIL_CHOICE_LEVEL);
        a = (number){a.value ? first.value : second.value, first.is_unsigned || second.is_unsigned};
    }
    unit->nesting--;
    return a;
}

/* The library's text asks in this way whether it has been given an operand. */
static bool is_defined(stencil_unit *unit, const stencil_token *before) {
    const stencil_token *name = before->next;
    if (stencil_ends_line(name) || name->kind != STENCIL_WORD)
        stencil_refuse(unit, before, "the name of a macro must follow");
    const stencil_symbol *symbol = name->word->symbol;
    return name->word->macro || stencil_constant_provided(unit, name) ||
           (unit->needs.setting.library && symbol && symbol->kind == STENCIL_OPERAND_SYMBOL);
}

static bool holds(stencil_unit *unit, const stencil_token *directive) {
    if (stencil_token_among(directive, "ifdef ifndef"))
        return is_defined(unit, directive) == stencil_token_is(directive, "ifdef");
    stencil_token start = {0};
    stencil_token *last = &start;
    for (const stencil_token *token = directive->next; !stencil_ends_line(token); token = token->next) {
        last = last->next = stencil_token_copy(unit, token);
        if (!stencil_token_is(token, "defined"))
            continue;
        bool bracketed = !stencil_ends_line(token->next) && stencil_token_is(token->next, "(");
        last->kind = STENCIL_INTEGER;
        last->word = stencil_word_of(unit, is_defined(unit, bracketed ? token->next : token) ? "1" : "0", 1);
        token = bracketed ? token->next->next->next : token->next;
    }
    const stencil_token *at = stencil_expand_all(unit, start.next, directive);
    int64_t value = evaluate(unit, &at, STENCIL_CHOICE_LEVEL).value;
    if (at->kind != STENCIL_END)
        stencil_refuse(unit, at, "the condition should end before this");
    return value != 0;
}

static bool is_active(const stencil_unit *unit) { return !unit->condition || unit->condition->active; }

static void branch(stencil_unit *unit, const stencil_token *directive) {
    stencil_condition *condition = unit->condition;
    if (stencil_token_among(directive, "if ifdef ifndef")) {
        condition = stencil_unit_allocate(unit, sizeof *condition);
        *condition = (stencil_condition){unit->condition, directive, .settled = !is_active(unit)};
        unit->condition = condition;
    }
    if (!condition)
        stencil_refuse(unit, directive, "#%s has no #if", directive->word->text);
    if (stencil_token_is(directive, "endif")) {
        unit->condition = condition->outer;
        return;
    }
    if (condition->ended)
        stencil_refuse(unit, directive, "#%s cannot follow #else", directive->word->text);
    condition->ended = stencil_token_is(directive, "else");
    condition->active = !condition->settled && (condition->ended || holds(unit, directive));
    condition->settled |= condition->active;
}

/* ---- Definitions ---- */

static void read_parameters(stencil_unit *unit, stencil_macro *macro) {
    const stencil_token *token = macro->parameters = macro->body->next;
    for (bool more = !stencil_token_is(token, ")"); more; token = token->next->next) {
        macro->variadic = stencil_token_is(token, "...");
        more = !macro->variadic && stencil_token_is(token->next, ",");
        if ((token->kind != STENCIL_WORD && !macro->variadic) || (!more && !stencil_token_is(token->next, ")")))
            stencil_refuse(unit, token, "a macro's parameters must be names with commas between them");
        if (++macro->parameter_count > MOST_PARAMETERS)
            stencil_refuse(unit, token, "a macro takes at most %d parameters", MOST_PARAMETERS);
    }
    macro->body = macro->parameter_count ? token : token->next;
}

/* Undefining is recorded too, so that both can be undone. */
static void define(stencil_unit *unit, const stencil_token *directive) {
    const stencil_token *name = directive->next;
    is_defined(unit, directive);
    stencil_macro *macro = stencil_unit_allocate(unit, sizeof *macro);
    *macro = (stencil_macro){name->word, name->word->macro, unit->latest_macro, .body = name->next};
    unit->latest_macro = macro;
    name->word->macro = NULL;
    if (stencil_token_is(directive, "undef"))
        return;
    stencil_check_name(unit, name, true);
    if (stencil_token_is(name->next, "(") && !name->next->spaced)
        read_parameters(unit, macro);
    for (const stencil_token *token = macro->body; !stencil_ends_line(token); token = token->next)
        if (stencil_token_is(token, "#"))
            stencil_refuse(unit, token, "# would make a string, which has no use in a kernel");
        else if (stencil_token_is(token, "##") && (token == macro->body || stencil_ends_line(token->next)))
            stencil_refuse(unit, token, "## needs something on each side");
    name->word->macro = macro;
}

/* Returns a token for the parser if the line is a #pragma unroll. */
static stencil_token *obey(stencil_unit *unit, const stencil_token *hash) {
    const stencil_token *directive = hash->next;
    bool named = !stencil_ends_line(directive);
    if (named && stencil_token_among(directive, "if ifdef ifndef elif else endif"))
        branch(unit, directive);
    else if (!is_active(unit))
        return NULL;
    else if (named && stencil_token_among(directive, "define undef"))
        define(unit, directive);
    else if (named && stencil_token_is(directive, "pragma") && stencil_token_is(directive->next, "unroll"))
        return stencil_token_copy(unit, hash);
    else
        stencil_refuse(unit, hash,
                       "a line that starts with # must be a #define, #undef, condition or #pragma unroll. Maths needs "
                       "no #include, and comments start with //");
    return NULL;
}

stencil_token *stencil_fetch_token(stencil_unit *unit) {
    for (const stencil_token *token = unit->unread; token->kind != STENCIL_END; token = unit->unread) {
        unit->unread = token->next;
        if (!token->directive && is_active(unit))
            return stencil_token_copy(unit, token);
        stencil_token *pragma = token->directive && token->starts_line ? obey(unit, token) : NULL;
        if (pragma)
            return pragma;
    }
    if (unit->condition)
        stencil_refuse(unit, unit->condition->token, "this condition has no #endif");
    return stencil_token_copy(unit, unit->unread);
}
