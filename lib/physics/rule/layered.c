#include "physics/rule/layered.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "base/diagnostics.h"
#include "base/error.h"
#include "field/ghosts.h"
#include "physics/layers/stretched.h"

static unsigned find_axes(const stencil_named *named, const stencil_code *code) {
    unsigned axes = 0;
    for (int f = 0; f < named->writing.field_count; f++)
        if (!code || code->fields[f].use.written)
            axes |= stencil_field_layered_axes(named->fields[f]);
    return axes;
}

/* A layer damps a derivative for the place that its field's stagger implies, and echoes if that is not the true one. */
static void doubt_places(const stencil_named *named, const stencil_code *code) {
    for (int n = 0; n < 3 * code->part_count && stencil_team_leads(); n++) {
        const stencil_body *body = code->bodies[n / 3];
        unsigned written = 0;
        for (int f = 0; f < code->field_count; f++)
            written |= (unsigned)body->uses[f].written << (1 + (named->writing.staggers[f] >> n % 3 & 1));
        if (body->places[n % 3] & ~written) {
            stencil_diagnose(STENCIL_DOUBTFUL,
                             "stage %d takes diff_up or diff_down along axis %d at a place where none of the fields "
                             "that it writes lies, "
                             "so the layers will echo: give each field its true stagger",
                             n / 3, n % 3);
            return;
        }
    }
}

static stencil_status check_fields(const stencil_named *named, const stencil_code *code) {
    for (int f = 0; f < code->field_count; f++) {
        const stencil_use *use = &code->fields[f].use;
        if (use->written && stencil_dtype_is_integer(named->fields[f]->store.dtype))
            return stencil_fail(STENCIL_INVALID,
                                "%s is of whole numbers, which beside absorbing layers can only be read",
                                code->fields[f].name);
        if (!use->written && !use->recalled && stencil_use_spreads(use) &&
            stencil_walls_magnitude(named->fields[f], INT64_MAX) != 0)
            return stencil_fail(STENCIL_INVALID,
                                "%s is only read, so beside absorbing layers it continues its edges on every side: "
                                "leave out its boundary values",
                                code->fields[f].name);
    }
    doubt_places(named, code);
    return STENCIL_OK;
}

/* ---- The kind of layer ---- */

/* The filter is for a field that carries waves: one that is read at neighbours, and is not worked out afresh in every
 * step. It has no `gauged` if every stage writes that. */
static stencil_filter find_filter(const stencil_code *code, int f) {
    const stencil_use *use = &code->fields[f].use;
    stencil_filter filter = {.change = use->recalled};
    for (int stage = code->part_count - 1; stage >= 0 && stencil_use_spreads(use); stage--)
        filter.applied = stencil_body_carries(code->bodies[stage], f) ? stage + 1 : filter.applied;
    for (int back = code->part_count - 1; back > 0 && filter.applied; back--) {
        int stage = (filter.applied - 1 - back + code->part_count) % code->part_count;
        filter.gauged = code->bodies[stage]->uses[f].written ? filter.gauged : stage + 1;
    }
    return filter;
}

/* A matched layer amplifies waves whose energy runs against their phase. There are none on one axis, or in sound, which
 * takes two derivatives along each. So code that takes more gets passive layers, if those can serve it. */
static bool choose_passive(const stencil_code *code, stencil_writing *writing) {
    const stencil_draft *all = stencil_code_all_operands(code);
    stencil_filter filters[STENCIL_MAX_FIELDS] = {0};
    int derivatives[3] = {0};
    bool needed = false;
    bool filtered = false;
    for (int n = code->operand_count; n < all->operand_count; n++)
        needed |= all->operands[n].role == STENCIL_MEMORY_OPERAND && ++derivatives[all->operands[n].axis] > 2;
    for (int f = 0; f < code->field_count; f++) {
        filters[f] = find_filter(code, f);
        filtered |= filters[f].applied != 0;
        needed &= !filters[f].applied || filters[f].gauged;
    }
    if (!needed || !filtered || code->laplace || writing->setting.ndim == 1)
        return false;
    memcpy(writing->filters, filters, sizeof filters);
    writing->setting.passive = true;
    for (int f = 0; f < code->field_count; f++)
        writing->setting.filters_both |= filters[f].applied && !filters[f].change;
    if (writing->setting.radius >= 0)
        writing->setting.radius = (int)stencil_max(writing->setting.radius, STENCIL_FILTER_RADIUS);
    return true;
}

stencil_status stencil_rule_read_code(stencil_named *named, double speed, stencil_code **code) {
    stencil_writing *writing = &named->writing;
    writing->setting.layered = find_axes(named, NULL);
    if (!(speed >= 0 && isfinite(speed)))
        return stencil_fail(STENCIL_INVALID, "the speed is %g: it must be finite and positive", speed);
    STENCIL_TRY(stencil_code_create(writing, code));
    if (!writing->setting.layered) {
        for (int f = 1; f < writing->field_count; f++)
            STENCIL_TRY(stencil_rule_check_domain(named, f, 0));
        return STENCIL_OK;
    }
    if (find_axes(named, *code) != writing->setting.layered)
        return stencil_fail(STENCIL_INVALID,
                            "a field that is only read is Absorbing along an axis on which none that is written is: "
                            "give the layers to those that are written");
    if (speed == 0)
        return stencil_fail(
            STENCIL_INVALID,
            "the fields are Absorbing, and the layers need the speed of the fastest wave: give it as speed");
    if (stencil_code_all_operands(*code)->operand_count == (*code)->operand_count)
        return stencil_fail(STENCIL_INVALID,
                            "the fields are Absorbing, but the code takes no derivative that a layer could stretch: "
                            "write its differences with diff, diff_up, diff_down or laplace");
    if (writing->part_count > STENCIL_MAX_LAYERED_STAGES)
        return stencil_fail(STENCIL_INVALID, "there are %d stages, and with absorbing layers there can be %d",
                            writing->part_count, STENCIL_MAX_LAYERED_STAGES);
    STENCIL_TRY(check_fields(named, *code));
    if (!choose_passive(*code, writing))
        return STENCIL_OK;
    stencil_code_release(*code);
    *code = NULL;
    return stencil_code_create(writing, code);
}

stencil_status stencil_rule_widen_layers(stencil_field *const *fields, int count) {
    const stencil_field *first = fields[0];
    bool plate = false;
    for (int axis = 0; axis < 3; axis++)
        plate |= stencil_grid_has_axis(first->grid, axis) && first->sides[axis][0].kind != STENCIL_PERIODIC &&
                 !first->sides[axis][0].cells && !first->sides[axis][1].cells;
    int64_t cells = plate ? STENCIL_PLATE_CELLS : STENCIL_OPEN_CELLS;
    return stencil_fields_suit_layers(fields, count, (stencil_widths){{cells, cells, cells}});
}

stencil_status stencil_rule_check_domain(const stencil_named *named, int f, int first) {
    for (int i = 0; i < 6; i++) {
        const stencil_face *own = &named->fields[f]->sides[i / 2][i % 2];
        const stencil_face *other = &named->fields[first]->sides[i / 2][i % 2];
        if (own->padded != other->padded)
            return stencil_fail(STENCIL_INVALID,
                                "only one of %s and %s lies beside a plane of symmetry, so a stencil cannot take both: "
                                "map one to a field of your own",
                                named->writing.fields[f], named->writing.fields[first]);
        if (own->cells != other->cells ||
            (named->writing.setting.layered && (own->kind == STENCIL_PERIODIC) != (other->kind == STENCIL_PERIODIC)))
            return stencil_fail(STENCIL_INVALID,
                                "on %s, %s is %s with a layer of %" PRId64 " cells and %s is %s with %" PRId64
                                ": give all the fields that are written the same Absorbing and Periodic sides",
                                stencil_face_name(named->grid, i / 2, i % 2).text, named->writing.fields[f],
                                stencil_face_kind_name(own->kind), own->cells, named->writing.fields[first],
                                stencil_face_kind_name(other->kind), other->cells);
    }
    return STENCIL_OK;
}
