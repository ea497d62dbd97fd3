#include "lang/code.h"

#include <stdlib.h>

#include "base/host.h"
#include "lang/mentions.h"
#include "lang/reader.h"

typedef struct {
    const stencil_writing *writing;
    stencil_code *code;
    stencil_operand operands[STENCIL_MAX_FIELDS];
    stencil_value values[2 + STENCIL_MAX_PARAMETERS + 3]; /* x and y, the parameters, dt, t and step_number. */
    int operand_count;
} reading;

/* Gives a name its role, and returns a copy. */
static const char *reserve(stencil_unit *unit, const char *name, const char *suffix, const char *role) {
    stencil_word *word = stencil_given_name(unit, stencil_unit_format(unit, "%s%s", name, suffix))->word;
    if (word->role)
        stencil_refuse(unit, NULL, "%s names both %s and %s", word->text, word->role,
                       strcmp(word->role, role) == 0 ? "another" : role);
    word->role = role;
    return word->text;
}

static const char *take_name(stencil_unit *unit, const char *name, const char *role) {
    const char *objection = stencil_name_objection(name);
    if (objection)
        stencil_refuse(unit, NULL, "the %s name \"%.80s\" %s", role + strlen("a "), name, objection);
    return reserve(unit, name, "", role);
}

static void take_names(stencil_unit *unit, reading *r) {
    stencil_code *code = r->code;
    bool steps = r->writing->kinds[0] == STENCIL_STATEMENTS;
    for (int f = 0; f < code->field_count; f++) {
        const char *name = code->fields[f].name = take_name(unit, r->writing->fields[f], "a field");
        r->operands[f] = (stencil_operand){name, r->writing->types[f], .steps = steps,
                                           .stagger = r->writing->staggers[f], .filter = r->writing->filters[f]};
        if (steps) {
            reserve(unit, name, "_next", "a field's next value");
            code->fields[f].previous = reserve(unit, name, "_prev", "a field's previous value");
        }
    }
    stencil_value *value = r->values;
    *value++ = (stencil_value){"x", STENCIL_REAL_VALUE, true, "stencil_x"};
    *value++ = (stencil_value){"y", STENCIL_REAL_VALUE, true, "stencil_y"};
    for (int p = 0; p < code->parameter_count; p++) {
        code->inputs[code->input_count++] = code->parameters[p] =
            take_name(unit, r->writing->parameters[p], "a parameter");
        *value++ = (stencil_value){code->parameters[p], STENCIL_REAL_VALUE, false,
                                   stencil_unit_format(unit, "stencil_number(%d)", STENCIL_NUMBER_PARAMETERS + p)};
    }
    /* As operands, these hide their values. */
    for (int p = code->number_count; p < code->parameter_count; p++) {
        int operand = stencil_code_operand(code, p);
        code->fields[operand].name = code->parameters[p];
        r->operands[operand] = (stencil_operand){code->parameters[p], .type = STENCIL_REAL_VALUE};
    }
    *value++ = (stencil_value){"dt", STENCIL_REAL_VALUE, false, "stencil_number(0)"};
    *value++ = (stencil_value){"t", STENCIL_REAL_VALUE, false, "stencil_series(0)"};
    *value = (stencil_value){"step_number", STENCIL_LONG_VALUE, false, "stencil_s->step"};
    r->operand_count = code->operand_count;
}

/* A stage is for the fields that it assigns, and an expression for its output, or else for the fields that it names. */
static stencil_place find_place(stencil_unit *unit, const reading *r, int part) {
    const stencil_writing *writing = r->writing;
    unsigned any[2] = {0};
    unsigned all[2] = {~0U, ~0U};
    if (writing->has_output)
        return (stencil_place){.stagger = writing->output_stagger};
    for (int f = 0; f < writing->field_count; f++) {
        any[0] |= writing->staggers[f];
        all[0] &= writing->staggers[f];
    }
    for (int f = 0; f < writing->field_count && any[0] != all[0]; f++) {
        const char *name = stencil_unit_format(unit, r->operands[f].steps ? "%s_next" : "%s", r->operands[f].name);
        if (stencil_code_mentions(writing->parts[part], name) || stencil_code_mentions(writing->preamble, name)) {
            any[1] |= writing->staggers[f];
            all[1] &= writing->staggers[f];
        }
    }
    bool named = all[1] != ~0U;
    return (stencil_place){all[named], any[named] & ~all[named]};
}

static const char *title_of(stencil_unit *unit, const stencil_writing *writing, int part) {
    static const char *const titles[] = {"the code", "the expression", "combine"};
    if (part == writing->part_count)
        return "the preamble";
    bool numbered = writing->kinds[part] == STENCIL_STATEMENTS && writing->part_count > 1;
    return numbered ? stencil_unit_format(unit, "stage %d", part) : titles[writing->kinds[part]];
}

static void add_uses(stencil_code *code, const stencil_body *body, bool last) {
    for (int f = 0; f < code->operand_count; f++) {
        stencil_code_field *field = &code->fields[f];
        const stencil_use *use = &body->uses[f];
        *(last ? &field->written_last : &field->written_earlier) |= use->written;
        field->use.written = field->written_last || field->written_earlier;
        field->use.recalled |= use->recalled;
        field->use.read |= use->read;
        for (int i = 0; i < 6; i++)
            field->use.reach[i / 2][i % 2] = (int)stencil_max(field->use.reach[i / 2][i % 2], use->reach[i / 2][i % 2]);
    }
    code->coordinates |= body->coordinates;
    code->indices |= body->indices;
    code->spacings |= body->spacings;
    code->laplace |= body->laplace;
    code->dt |= !body->draft.is_expression && body->uses_value[code->parameter_count];
    code->time |= !body->draft.is_expression && body->uses_value[code->parameter_count + 1];
}

static void read_part(stencil_unit *unit, reading *r, int part, const stencil_source *source) {
    stencil_code *code = r->code;
    stencil_part_kind kind = r->writing->kinds[part];
    if (kind == STENCIL_COMBINATION) {
        for (int wide = 0; wide < 2; wide++) {
            r->values[0].type = r->values[1].type = wide ? STENCIL_WIDE_VALUE : STENCIL_REAL_VALUE;
            code->bodies[part + wide] = stencil_unit_add_body(
                unit, &(stencil_draft){source, true, .values = r->values, .value_count = 2 + code->parameter_count});
        }
        return;
    }
    bool stage = kind == STENCIL_STATEMENTS;
    const stencil_body *body = code->bodies[part] = stencil_unit_add_body(
        unit, &(stencil_draft){source, !stage, r->operands, r->values + 2, r->operand_count,
                               code->parameter_count + 2 * stage + code->built_in, .place = find_place(unit, r, part)});
    r->operand_count = body->draft.operand_count;
    memcpy(r->operands, body->draft.operands, (size_t)r->operand_count * sizeof *r->operands);
    add_uses(code, body, part == code->part_count - 1);
    bool writes = false;
    for (int f = 0; f < code->field_count; f++)
        writes |= body->uses[f].written;
    if (stage && !writes)
        stencil_refuse(unit, NULL, "%s changes no field: assign a new value, such as %s_next", source->title,
                       code->fields[0].name);
}

static void read_all(stencil_unit *unit, void *context) {
    reading *r = context;
    stencil_code *code = r->code;
    const stencil_source *sources[STENCIL_MAX_STAGES + 1];
    take_names(unit, r);
    for (int part = 0; part <= code->part_count; part++) {
        const char *text = part < code->part_count ? r->writing->parts[part] : r->writing->preamble;
        sources[part] = stencil_unit_split(unit, title_of(unit, r->writing, part), text ? text : "");
        code->texts[part] = sources[part]->text;
    }
    code->digest = stencil_code_digest(code, sources);
    if (r->writing->kinds[0] == STENCIL_STATEMENTS)
        stencil_code_note_mentions(code, sources);
    stencil_unit_declare(unit, sources[code->part_count]);
    for (int part = 0; part < code->part_count; part++)
        read_part(unit, r, part, sources[part]);
    for (int f = 0; f < code->field_count; f++)
        if (code->fields[f].use.recalled)
            code->inputs[code->input_count++] = code->fields[f].previous;
}

stencil_status stencil_code_create(const stencil_writing *writing, stencil_code **code) {
    stencil_code *created = stencil_host_allocate(1, sizeof *created, "the code");
    if (!created)
        return STENCIL_NO_MEMORY;
    created->field_count = writing->field_count;
    created->parameter_count = writing->parameter_count;
    created->number_count = writing->parameter_count - writing->array_count;
    created->operand_count = writing->field_count + writing->array_count;
    created->part_count = writing->part_count;
    created->built_in = writing->built_in;
    stencil_status status =
        stencil_unit_create(&writing->setting, read_all, &(reading){writing, .code = created}, &created->unit);
    if (status == STENCIL_OK)
        *code = created;
    else
        free(created);
    return status;
}

stencil_code *stencil_code_retain(stencil_code *code) {
    if (code)
        stencil_references_add(&code->references);
    return code;
}

void stencil_code_release(stencil_code *code) {
    if (!code || !stencil_references_drop(&code->references))
        return;
    stencil_unit_release(code->unit);
    free(code);
}
