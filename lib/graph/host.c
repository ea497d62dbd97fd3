/* Fixed terms and their slopes, on the host and in float64. */
#include "graph/graph.h"

static double *row_of(const stencil_piece *piece, double *all, stencil_term term) {
    return all + (int64_t)stencil_terms_find(&piece->list, term) * STENCIL_PIECE;
}

static double apply(const stencil_term_spec *spec, double a, double b, double c) {
    if (spec->kind == STENCIL_CHOICE_TERM)
        return a != 0 ? b : c;
    if (spec->kind != STENCIL_BINARY_TERM)
        return spec->kind == STENCIL_CAST_TERM ? a : spec->op == STENCIL_NOT ? a == 0 : -a;
    return spec->op == STENCIL_PLUS    ? a + b
           : spec->op == STENCIL_MINUS ? a - b
           : spec->op == STENCIL_TIMES ? a * b
           : spec->op == STENCIL_OVER  ? a / b
                                       : stencil_reals_compare(spec->op, a, b);
}

/* The derivative by one part, given the first two and the result. */
static double slope(const stencil_term_spec *spec, int part, double a, double b, double result) {
    if (spec->kind == STENCIL_CHOICE_TERM)
        return (a != 0) == (part == 1);
    if (spec->op == STENCIL_TIMES)
        return part ? a : b;
    if (spec->op == STENCIL_OVER)
        return (part ? -result : 1) / b;
    return spec->op == STENCIL_MINUS && part == spec->count - 1 ? -1 : 1;
}

void stencil_piece_pull_back(const stencil_piece *piece) {
    for (int turn = 0; turn < 2 * piece->list.count; turn++) {
        bool back = turn >= piece->list.count;
        stencil_term term = piece->list.at[back ? 2 * piece->list.count - 1 - turn : turn];
        const stencil_term_spec *spec = &piece->graph->terms[term];
        double *own = row_of(piece, piece->values, term);
        const double *given = row_of(piece, piece->slopes, term);
        const double *parts[3];
        for (int part = 0; part < 3; part++)
            parts[part] = part < spec->count ? row_of(piece, piece->values, spec->parts[part]) : own;
        for (int64_t i = 0; i < piece->count && spec->count && !back; i++)
            own[i] = apply(spec, parts[0][i], parts[1][i], parts[2][i]);
        for (int part = spec->kind == STENCIL_CHOICE_TERM; part < spec->count && spec->active && back; part++) {
            double *sums = row_of(piece, piece->slopes, spec->parts[part]);
            /* What has no effect adds nothing, even where its own slope is infinite. */
            for (int64_t i = 0; i < piece->count; i++)
                sums[i] += given[i] != 0 ? given[i] * slope(spec, part, parts[0][i], parts[1][i], own[i]) : 0;
        }
    }
}
