/* Finds what the user's code reads and writes, and refuses the common mistakes before a compiler words them badly.
 * Offsets that are not plain numbers are left to the compiler, through kernels/user/provided.cl. */
#include <stdlib.h>

#include "base/error.h"
#include "base/integers.h"
#include "lang/reading.h"

static bool is_stencil(const stencil_reading *reading) { return reading->writing->kinds[0] == STENCIL_STATEMENTS; }

/* The characters of a call, if it is on one line, and otherwise of its name. */
static int call_length(const stencil_token *name) {
    return name[1].partner->line == name->line ? (int)stencil_min(name[1].partner->text + 1 - name->text, 80)
                                               : name->length;
}

/* Finds where the first few arguments of a call start, and where the next would. Returns their count. */
static int split_arguments(const stencil_token *name, const stencil_token *starts[STENCIL_MAX_AXES + 1]) {
    const stencil_token *end = name[1].partner;
    int count = 0;
    for (const stencil_token *token = name + 1; token <= end && end > name + 2; token++) {
        if (token == name + 1 || token == end || stencil_token_is(token, ",")) {
            if (count <= STENCIL_MAX_AXES)
                starts[count] = token + 1;
            count += token != end;
        } else if (token->partner) {
            token = token->partner;
        }
    }
    return count;
}

/* The number that is all of an argument but for a sign, or NULL. */
static const stencil_token *plain_number(const stencil_token *const *start) {
    const stencil_token *number = start[0] + stencil_token_among(start[0], "+ -");
    return number + 2 == start[1] && number->kind != STENCIL_WORD ? number : NULL;
}

static void spread_anywhere(const stencil_reading *reading, uint32_t fields, stencil_usage *usage) {
    if (!is_stencil(reading) || reading->writing->radius == 0)
        return;
    usage->spread |= fields;
    usage->diagonal = true;
}

static stencil_status check_reach(const stencil_reading *reading, const stencil_token *name, int64_t reach,
                                  stencil_usage *usage) {
    int radius = reading->writing->radius;
    if (reach > 0 && !is_stencil(reading))
        return stencil_reading_refuse(reading, name, "%.*s reads other cells, which only a stencil can",
                                      call_length(name), name->text);
    if (reach > (radius < 0 ? STENCIL_MAX_RADIUS : radius))
        return stencil_reading_refuse(reading, name, "%.*s reads %lld cells away, beyond the %s radius of %d",
                                      call_length(name), name->text, (long long)reach,
                                      radius < 0 ? "largest" : "stated", radius < 0 ? STENCIL_MAX_RADIUS : radius);
    usage->reach = (int)stencil_max(usage->reach, reach);
    return STENCIL_OK;
}

static stencil_status check_read(const stencil_reading *reading, const stencil_token *name, stencil_usage *usage) {
    const stencil_token *starts[STENCIL_MAX_AXES + 1];
    const char *field = name->symbol->name;
    int ndim = reading->code->ndim;
    int count = split_arguments(name, starts);
    int moved = 0;
    if (count != ndim)
        return stencil_reading_refuse(reading, name, "%.*s has %d offset%s, but the grid has %d ax%cs",
                                      call_length(name), name->text, count, count == 1 ? "" : "s", ndim,
                                      ndim == 1 ? 'i' : 'e');
    if (stencil_token_among(name[1].partner + 1, "= += -= *= /= ++ --") && is_stencil(reading))
        return stencil_reading_refuse(reading, name, "%s(...) can only be read: assign the cell's new value to %s_next",
                                      field, field);
    for (int axis = 0; axis < ndim; axis++) {
        const stencil_token *number = plain_number(starts + axis);
        if (number && number->kind != STENCIL_INTEGER)
            return stencil_reading_refuse(reading, name, "the offsets of %.*s must be whole numbers of cells",
                                          call_length(name), name->text);
        int64_t reach = number ? strtoll(number->text, NULL, 0) : 0;
        STENCIL_TRY(check_reach(reading, name, reach, usage));
        moved += reach > 0;
        if (!number)
            spread_anywhere(reading, UINT32_C(1) << name->symbol->field, usage);
    }
    usage->spread |= (uint32_t)(moved > 0) << name->symbol->field;
    usage->diagonal |= moved > 1;
    return STENCIL_OK;
}

/* laplace(f), diff(f, axis), coord(axis) or spacing(axis). */
static stencil_status check_provided(const stencil_reading *reading, const stencil_token *name, stencil_usage *usage) {
    const stencil_token *starts[STENCIL_MAX_AXES + 1] = {name, name, name};
    bool differences = stencil_token_among(name, "laplace diff");
    bool has_axis = !stencil_token_is(name, "laplace");
    int ndim = reading->code->ndim;
    if (split_arguments(name, starts) != differences + has_axis)
        return stencil_reading_refuse(reading, name, "%.*s takes %s", name->length, name->text,
                                      !has_axis     ? "one field"
                                      : differences ? "a field and an axis"
                                                    : "one axis");
    const stencil_token *axis = has_axis ? plain_number(starts + differences) : NULL;
    if (axis &&
        (axis->kind != STENCIL_INTEGER || stencil_token_is(axis - 1, "-") || strtoll(axis->text, NULL, 0) >= ndim))
        return stencil_reading_refuse(reading, name, "%.*s names no axis of the grid: they are numbered from 0 to %d",
                                      call_length(name), name->text, ndim - 1);
    unsigned axes = axis ? 1U << strtoll(axis->text, NULL, 0) : (1U << ndim) - 1;
    usage->coordinates |= stencil_token_is(name, "coord") ? axes : 0;
    usage->spacings |= stencil_token_among(name, "spacing diff") ? axes : 0;
    usage->laplace |= !has_axis;
    if (!differences)
        return STENCIL_OK;
    STENCIL_TRY(check_reach(reading, name, reading->writing->order / 2, usage));
    const stencil_symbol *symbol = starts[0]->symbol;
    bool named =
        symbol ? symbol->kind == STENCIL_FIELD_NAME || symbol->kind == STENCIL_MACRO_NAME : name->directive != NULL;
    if (starts[0] + 2 != starts[1] || !named)
        return stencil_reading_refuse(reading, name,
                                      "%.*s takes the name of a field. For an expression, store it in a field in an "
                                      "earlier stage, or name a macro that takes the offsets",
                                      name->length, name->text);
    return STENCIL_OK;
}

static bool is_differenced(const stencil_token *name) {
    return stencil_token_is(name - 1, "(") && stencil_token_among(name - 2, "laplace diff") && !name[-2].symbol;
}

static stencil_status check_field(const stencil_reading *reading, const stencil_token *name, stencil_usage *usage) {
    const stencil_token *first = reading->tokens[name->part];
    const stencil_symbol *symbol = name->symbol;
    uint32_t bit = UINT32_C(1) << symbol->field;
    usage->read |= bit;
    if (symbol->kind != STENCIL_FIELD_NAME && stencil_token_is_call(name))
        return stencil_reading_refuse(reading, name, "%s is a value of this cell alone, so it takes no offsets",
                                      symbol->name);
    if (symbol->kind != STENCIL_FIELD_NAME && name > first && stencil_token_among(name - 1, "real float double int"))
        return stencil_reading_refuse(reading, name, "%s is provided: use it without declaring it", symbol->name);
    usage->written |= symbol->kind == STENCIL_NEXT_NAME ? bit : 0;
    usage->recalled |= symbol->kind == STENCIL_PREVIOUS_NAME ? bit : 0;
    if (symbol->kind != STENCIL_FIELD_NAME)
        return STENCIL_OK;
    if (stencil_token_is_call(name))
        return check_read(reading, name, usage);
    if (name > first + 1 && is_differenced(name)) {
        usage->spread |= bit;
        return STENCIL_OK;
    }
    usage->bare |= bit;
    /* A macro may give it offsets. */
    if (reading->has_macros)
        spread_anywhere(reading, bit, usage);
    return STENCIL_OK;
}

static stencil_status check_word(const stencil_reading *reading, const stencil_token *word, bool in_cell,
                                 stencil_usage *usage) {
    bool field = word->symbol && word->symbol->kind <= STENCIL_PREVIOUS_NAME;
    bool called = stencil_token_is_call(word);
    bool provided = !word->symbol && called && stencil_token_among(word, "laplace diff coord spacing");
    if (strncmp(word->text, "stencil_", 8) == 0 || strncmp(word->text, "STENCIL_", 8) == 0)
        return stencil_reading_refuse(reading, word, "%.*s %s", word->length, word->text, stencil_word_objection(word));
    if (!in_cell && called && (field || provided))
        return stencil_reading_refuse(reading, word, "%.*s is not known in %s", call_length(word), word->text,
                                      word->part == reading->code->part_count
                                          ? "a helper function: pass its value as an argument"
                                          : "a combination of x and y");
    if (!word->symbol && called && (strncmp(word->text, "get_", 4) == 0 || stencil_token_is(word, "barrier")))
        return stencil_reading_refuse(reading, word, "%.*s is not provided: a cell's place is coord(axis)",
                                      word->length, word->text);
    if (stencil_token_is(word, "static") && !word->dropped && !stencil_token_is(word + 1, "const") &&
        !(word > reading->tokens[word->part] && stencil_token_is(word - 1, "const")))
        return stencil_reading_refuse(reading, word, "a variable cannot last from cell to cell: keep it in a field");
    int wanted =
        stencil_token_is(word, "abs") + 2 * stencil_token_among(word, "min max") + 3 * stencil_token_is(word, "clamp");
    const stencil_token *starts[STENCIL_MAX_AXES + 1];
    if (!word->symbol && called && wanted && split_arguments(word, starts) != wanted)
        return stencil_reading_refuse(reading, word, "%.*s takes %d argument%s", word->length, word->text, wanted,
                                      wanted > 1 ? "s" : "");
    usage->time |= !word->symbol && in_cell && stencil_token_is(word, "t");
    usage->dt |= !word->symbol && in_cell && stencil_token_is(word, "dt");
    usage->maths |= !word->symbol && stencil_word_needs_maths(word);
    if (provided)
        return check_provided(reading, word, usage);
    return field && in_cell ? check_field(reading, word, usage) : STENCIL_OK;
}

static stencil_status check_mark(const stencil_reading *reading, const stencil_token *mark, stencil_usage *usage) {
    bool expression = mark->part < reading->code->part_count && !is_stencil(reading) && !mark->directive;
    if (stencil_token_is(mark, "*") && stencil_token_is(mark + 1, "*") && mark[1].spaces == 0)
        return stencil_reading_refuse(reading, mark, "C has no ** for a power: write x * x, or pow(x, y)");
    if (expression && stencil_token_is(mark, ";") && mark[1].kind != STENCIL_END)
        return stencil_reading_refuse(reading, mark,
                                      "this must be one expression: put statements in a function of the preamble");
    /* A macro that pastes a suffix to a field's name could be given any field. */
    if (stencil_token_is(mark, "##")) {
        usage->written |= stencil_token_is(mark + 1, "_next") ? UINT32_MAX : 0;
        usage->recalled |= stencil_token_is(mark + 1, "_prev") ? UINT32_MAX : 0;
    }
    usage->addresses |= stencil_reading_takes_address(reading, mark);
    return stencil_reading_check_trap(reading, mark);
}

static void merge(stencil_usage *to, const stencil_usage *from) {
    *to = (stencil_usage){to->read | from->read,
                          to->spread | from->spread,
                          to->bare | from->bare,
                          (to->written | from->written) & (to->read | from->read),
                          (to->recalled | from->recalled) & (to->read | from->read),
                          (int)stencil_max(to->reach, from->reach),
                          to->diagonal || from->diagonal,
                          to->coordinates | from->coordinates,
                          to->spacings | from->spacings,
                          to->time || from->time,
                          to->dt || from->dt,
                          to->maths || from->maths,
                          to->laplace || from->laplace,
                          to->addresses || from->addresses};
}

stencil_status stencil_reading_check(stencil_reading *reading, int part) {
    stencil_code *code = reading->code;
    stencil_usage *usage = &code->parts[part].usage;
    const stencil_token *token = reading->tokens[part];
    bool preamble = part == code->part_count;
    bool in_cell = !preamble && reading->writing->kinds[part] != STENCIL_COMBINATION;
    if (!preamble && token->kind == STENCIL_END)
        return stencil_fail(STENCIL_INVALID, "%s is empty", code->parts[part].title.text);
    for (; token->kind != STENCIL_END; token++) {
        stencil_usage *counted = token->directive ? &reading->in_macros : usage;
        if (token->kind == STENCIL_WORD)
            STENCIL_TRY(check_word(reading, token, in_cell || token->directive, counted));
        else if (token->kind == STENCIL_FRACTION)
            STENCIL_TRY(stencil_reading_check_fraction(reading, token));
        else
            STENCIL_TRY(check_mark(reading, token, counted));
    }
    merge(usage, &reading->in_macros);
    merge(&code->usage, usage);
    if (in_cell && is_stencil(reading) && !usage->written)
        return stencil_fail(STENCIL_INVALID, "%s changes no field: assign a new value, such as %s_next",
                            code->parts[part].title.text, code->fields[0].name);
    return STENCIL_OK;
}
