/* The cache of compiled programs. */
#include <stdlib.h>
#include <string.h>

#include "base/diagnostics.h"
#include "base/error.h"
#include "base/host.h"
#include "device/common.h"

static stencil_status compile(stencil_context *context, const char *name, stencil_program *program) {
    stencil_handlers handlers;
    stencil_diagnose(STENCIL_COMPILING, "compiling the kernel %s for %s", name, context->traits.name);
    stencil_handlers_save(&handlers);
    stencil_status status = context->backend->compile(context, program);
    stencil_handlers_restore(&handlers);
    if (status != STENCIL_OK && program->compiled)
        context->backend->free_program(program);
    return status;
}

static stencil_status find_or_add(stencil_context *context, const stencil_text *source, unsigned flags,
                                  const char *name, const stencil_program **found) {
    for (const stencil_program *known = context->scope->programs; known; known = known->next)
        if (known->flags == flags && known->length == source->length &&
            memcmp(known->source, source->data, source->length) == 0) {
            *found = known;
            return STENCIL_OK;
        }
    stencil_program *program = stencil_host_allocate(1, sizeof *program + source->length + 1, "a program");
    if (!program)
        return STENCIL_NO_MEMORY;
    program->flags = flags;
    program->length = source->length;
    memcpy(program->source, source->data, source->length);
    stencil_status status = compile(context, name, program);
    if (status != STENCIL_OK) {
        free(program);
        return status;
    }
    program->next = context->scope->programs;
    context->scope->programs = program;
    atomic_fetch_add(&context->device->compilations, 1);
    *found = program;
    return STENCIL_OK;
}

stencil_status stencil_program_get(stencil_context *context, const stencil_text *source, unsigned flags,
                                   const char *name, const stencil_program **program) {
    STENCIL_TRY(stencil_text_check(source));
    STENCIL_TRY(stencil_process_claim());
    pthread_mutex_lock(&context->scope->lock);
    stencil_status status = find_or_add(context, source, flags, name, program);
    pthread_mutex_unlock(&context->scope->lock);
    return status;
}

void stencil_programs_release(stencil_context *context) {
    stencil_scope *scope = &context->adopted;
    while (scope->programs) {
        stencil_program *program = scope->programs;
        scope->programs = program->next;
        context->backend->free_program(program);
        free(program);
    }
}
