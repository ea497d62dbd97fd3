/* What the user's code says, token by token, before any macro is expanded. Checkpoints depend on both of these. */
#ifndef STENCIL_LANG_MENTIONS_H
#define STENCIL_LANG_MENTIONS_H

#include "lang/code.h"

/* `sources` has the parts, and then the preamble. */
uint64_t stencil_code_digest(const stencil_code *code, const stencil_source *const *sources);
/* Marks the fields whose `_next` or `_prev` is mentioned. */
void stencil_code_note_mentions(stencil_code *code, const stencil_source *const *sources);

#endif
