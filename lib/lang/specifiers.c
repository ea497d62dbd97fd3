/* The grammar of types: the words before a declaration, structs, enums, and what stands around a name. */
#include "lang/reader.h"

enum { MOST_MEMBERS = 1023 };

static const char qualifiers[] = "const static typedef extern inline register auto volatile restrict __restrict "
                                 "__restrict__ __inline __inline__ __const __constant __private __device__ "
                                 "__attribute__";

bool stencil_sees_type(stencil_unit *unit) {
    const stencil_token *token = stencil_peek(unit);
    if (token->kind != STENCIL_WORD || token->word->symbol)
        return token->word->symbol && token->word->symbol->kind == STENCIL_TYPE_SYMBOL;
    return stencil_token_among(token, qualifiers) || stencil_token_among(token, "struct union enum signed unsigned") ||
           stencil_token_is(token, "constant") || stencil_type_provided(unit, token->word->text);
}

/* Takes a word that changes no type. Attributes that are only hints are left out. */
static bool take_qualifier(stencil_unit *unit, stencil_specifiers *specifiers) {
    const stencil_token *token = stencil_peek(unit);
    if (!stencil_token_among(token, qualifiers) &&
        (specifiers->type || token->word->symbol || !stencil_token_is(token, "constant")))
        return false;
    stencil_take(unit);
    specifiers->is_const |= stencil_token_among(token, "const __const __constant constant");
    specifiers->in_table |= stencil_token_among(token, "__constant constant");
    specifiers->is_static |= stencil_token_among(token, "static extern");
    specifiers->is_typedef |= stencil_token_is(token, "typedef");
    for (int open = 0;
         stencil_token_is(token, "__attribute__") && (open || stencil_token_is(stencil_peek(unit), "("));) {
        const stencil_token *inner = stencil_take(unit);
        if (inner->kind == STENCIL_END)
            stencil_expect(unit, ")");
        if (open == 2 && stencil_token_among(inner, "packed __packed__ ext_vector_type vector_size __vector_size__ "
                                                    "mode __mode__ cleanup overloadable"))
            stencil_refuse(unit, inner, "the attribute %s is not supported", inner->word->text);
        open += stencil_token_is(inner, "(") - stencil_token_is(inner, ")");
    }
    return true;
}

static void add_member(stencil_unit *unit, stencil_type *record, const stencil_token *name, const stencil_type *type) {
    stencil_symbol **link = &record->members;
    int number = 0;
    stencil_check_name(unit, name, false);
    for (; *link; link = &(*link)->next, number++)
        if ((*link)->name == name->word->text)
            stencil_refuse(unit, name, "%s is already a member", name->word->text);
    if (number == MOST_MEMBERS)
        stencil_refuse(unit, name, "a struct has at most %d members", MOST_MEMBERS);
    if (type->size == 0)
        stencil_refuse(unit, name, "the member %s must have a known size", name->word->text);
    *link = stencil_unit_allocate(unit, sizeof **link);
    **link = (stencil_symbol){STENCIL_MEMBER_SYMBOL, name->word->text, type, name, .number = number};
}

static void lay_out(stencil_unit *unit, const stencil_token *place, stencil_type *record) {
    int64_t size = 0;
    record->alignment = 1;
    for (const stencil_symbol *member = record->members; member; member = member->next) {
        int64_t start = record->is_union ? 0 : stencil_round_up(size, member->type->alignment);
        size = stencil_max(size, start + member->type->size);
        record->alignment = stencil_max(record->alignment, member->type->alignment);
        record->depth = (int)stencil_max(record->depth, member->type->depth + 1);
    }
    if (size == 0 || size > STENCIL_LARGEST_TYPE || record->depth > STENCIL_DEEPEST_NESTING)
        stencil_refuse(unit, place, "this struct is %s", size ? "too large" : "empty");
    record->size = stencil_round_up(size, record->alignment);
    record->length = 0;
    if (unit->last_record)
        unit->last_record->next = record;
    else
        unit->needs.records = record;
    unit->last_record = record;
}

static void parse_members(stencil_unit *unit, const stencil_token *place, stencil_type *record) {
    /* While it is read, its length is 1. */
    if (record->size || record->length++)
        stencil_refuse(unit, place, "%s is already defined", record->name);
    stencil_nest(unit, place);
    while (!stencil_accept(unit, "}")) {
        stencil_specifiers specifiers = stencil_parse_specifiers(unit);
        do {
            const stencil_token *name = NULL;
            const stencil_type *type = stencil_parse_declarator(unit, &specifiers, &name);
            add_member(unit, record, name ? name : stencil_expect_name(unit), type);
        } while (stencil_accept(unit, ","));
        stencil_expect(unit, ";");
    }
    unit->nesting--;
    lay_out(unit, place, record);
}

static const stencil_type *parse_record(stencil_unit *unit, const stencil_token *keyword) {
    while (stencil_token_is(stencil_peek(unit), "__attribute__"))
        take_qualifier(unit, &(stencil_specifiers){0});
    const stencil_token *name = stencil_token_is(stencil_peek(unit), "{") ? NULL : stencil_expect_name(unit);
    bool defines = stencil_accept(unit, "{");
    const stencil_symbol *tag = name ? name->word->tag : NULL;
    stencil_type *record = tag && (!defines || tag->scope == unit->scope) ? (stencil_type *)tag->type : NULL;
    if (record && (record->kind != STENCIL_RECORD_TYPE || record->is_union != stencil_token_is(keyword, "union")))
        stencil_refuse(unit, name, "%s is no %s", tag->name, keyword->word->text);
    if (!record) {
        record = stencil_unit_allocate(unit, sizeof *record);
        *record = (stencil_type){STENCIL_RECORD_TYPE, name ? name->word->text : NULL,
                                 .is_union = stencil_token_is(keyword, "union"), .number = unit->record_count++};
        if (name)
            stencil_declare(unit, name, STENCIL_TAG_SYMBOL, record);
    }
    if (defines)
        parse_members(unit, keyword, record);
    return record;
}

static const stencil_type *parse_enum(stencil_unit *unit) {
    if (!stencil_token_is(stencil_peek(unit), "{"))
        stencil_expect_name(unit);
    bool listed = stencil_accept(unit, "{");
    for (int64_t value = 0; listed && !stencil_accept(unit, "}"); value++) {
        const stencil_token *name = stencil_expect_name(unit);
        value = stencil_accept(unit, "=") ? stencil_parse_constant(unit, "an enum's value") : value;
        if (value < INT32_MIN || value > UINT32_MAX)
            stencil_refuse(unit, name, "an enum's value must fit 32 bits");
        const stencil_type *type = value > INT32_MAX ? &stencil_uint : &stencil_int;
        stencil_declare(unit, name, STENCIL_ENUMERATOR_SYMBOL, type)->value =
            stencil_make_integer(unit, name, value, type);
        if (!stencil_token_is(stencil_peek(unit), "}"))
            stencil_expect(unit, ",");
    }
    return &stencil_int;
}

/* What `unsigned`, `signed`, `long` and `short` make of a type, which may be NULL. */
typedef struct {
    bool is_unsigned, is_signed, is_long, is_short;
} modifiers;

static const stencil_type *modify(stencil_unit *unit, const stencil_type *type, modifiers m) {
    if (type && !m.is_unsigned && !m.is_signed && !m.is_short && (!m.is_long || type == &stencil_double))
        return type;
    if (!type && !m.is_unsigned && !m.is_signed && !m.is_long && !m.is_short)
        stencil_refuse(unit, stencil_peek(unit), "expected a type, such as real");
    if ((type && type != &stencil_int && type != &stencil_char) || (m.is_unsigned && m.is_signed) ||
        m.is_long + m.is_short + (type == &stencil_char) > 1)
        stencil_refuse(unit, unit->last, "these words make no type");
    if (type == &stencil_char)
        return m.is_unsigned ? &stencil_uchar : type;
    if (m.is_short)
        return m.is_unsigned ? &stencil_ushort : &stencil_short;
    return m.is_long       ? (m.is_unsigned ? &stencil_uint64 : &stencil_int64)
           : m.is_unsigned ? &stencil_uint
                           : &stencil_int;
}

stencil_specifiers stencil_parse_specifiers(stencil_unit *unit) {
    stencil_specifiers specifiers = {0};
    modifiers m = {0};
    bool modified = false;
    while (stencil_sees_type(unit)) {
        const stencil_token *token = stencil_peek(unit);
        if (take_qualifier(unit, &specifiers))
            continue;
        if (stencil_token_among(token, "unsigned signed long short")) {
            m.is_unsigned |= stencil_accept(unit, "unsigned");
            m.is_signed |= stencil_accept(unit, "signed");
            m.is_long |= stencil_accept(unit, "long");
            m.is_short |= stencil_accept(unit, "short");
            modified = true;
            continue;
        }
        /* It is then the name that is being declared. */
        if (specifiers.type || (modified && !stencil_token_among(token, "int char double")))
            break;
        stencil_take(unit);
        specifiers.type = token->word->symbol                          ? token->word->symbol->type
                          : stencil_token_is(token, "enum")            ? parse_enum(unit)
                          : stencil_token_among(token, "struct union") ? parse_record(unit, token)
                                                                       : stencil_type_provided(unit, token->word->text);
    }
    specifiers.type = modify(unit, specifiers.type, m);
    return specifiers;
}

/* What a declarator does to a type, from the name outwards: a length, 0 for an unknown one, or POINTER. */
enum { POINTER = -1, MOST_DERIVATIONS = 16 };
typedef struct {
    int64_t steps[MOST_DERIVATIONS];
    int count;
} derivation;

static void add_step(stencil_unit *unit, derivation *d, int64_t step) {
    if (d->count == MOST_DERIVATIONS)
        stencil_refuse(unit, unit->last, "a name takes at most %d of * and []", MOST_DERIVATIONS);
    d->steps[d->count++] = step;
}

static void parse_derivation(stencil_unit *unit, derivation *d, const stencil_token **name) {
    stencil_specifiers ignored = {.type = &stencil_void};
    int pointers = 0;
    stencil_nest(unit, stencil_peek(unit));
    for (bool pointer; (pointer = stencil_accept(unit, "*")) || take_qualifier(unit, &ignored);)
        pointers += pointer;
    if (stencil_accept(unit, "(")) {
        parse_derivation(unit, d, name);
        stencil_expect(unit, ")");
    } else if (stencil_peek(unit)->kind == STENCIL_WORD) {
        *name = stencil_take(unit);
    }
    while (stencil_accept(unit, "[")) {
        while (take_qualifier(unit, &ignored))
            continue;
        bool sized = !stencil_token_is(stencil_peek(unit), "]");
        int64_t length = sized ? stencil_parse_constant(unit, "the size of an array") : 0;
        if (sized && length <= 0)
            stencil_refuse(unit, unit->last, "the size of an array must be positive");
        add_step(unit, d, length);
        stencil_expect(unit, "]");
    }
    while (stencil_token_is(stencil_peek(unit), "__attribute__"))
        take_qualifier(unit, &ignored);
    while (pointers-- > 0)
        add_step(unit, d, POINTER);
    unit->nesting--;
}

const stencil_type *stencil_parse_declarator(stencil_unit *unit, const stencil_specifiers *specifiers,
                                             const stencil_token **name) {
    const stencil_type *type = specifiers->type;
    derivation d = {0};
    *name = NULL;
    parse_derivation(unit, &d, name);
    for (bool in_table = specifiers->in_table; d.count-- > 0;) {
        bool points = d.steps[d.count] == POINTER;
        stencil_type *derived =
            stencil_type_derive(unit, *name ? *name : unit->last, points ? STENCIL_POINTER_TYPE : STENCIL_ARRAY_TYPE,
                                type, stencil_max(d.steps[d.count], 0));
        derived->to_table = in_table && points;
        in_table &= !points;
        type = derived;
    }
    return type;
}
