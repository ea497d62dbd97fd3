/* A unit's memory, which is freed all at once, and its table of words. */
#include <stdlib.h>

#include "base/error.h"
#include "base/hash.h"
#include "lang/reader.h"

/* The limit is what ends a macro whose expansion doubles at each level. */
enum { BLOCK_BYTES = 64 << 10, MOST_BYTES = 256 << 20 };

struct stencil_block {
    stencil_block *earlier;
    size_t used, size;
    int64_t room[];
};

void *stencil_unit_allocate(stencil_unit *unit, size_t bytes) {
    bytes += -bytes % sizeof(int64_t);
    stencil_block *block = unit->blocks;
    if (!block || bytes > block->size - block->used) {
        size_t size = bytes > BLOCK_BYTES ? bytes : BLOCK_BYTES;
        unit->allocated += (int64_t)size;
        if (unit->allocated > MOST_BYTES)
            stencil_refuse(unit, unit->last, "the code is too large once its macros are expanded");
        block = calloc(1, sizeof *block + size);
        if (!block) {
            unit->status = stencil_fail(STENCIL_NO_MEMORY, "no memory to read the code");
            longjmp(unit->refusal, 1);
        }
        *block = (stencil_block){unit->blocks, 0, size};
        unit->blocks = block;
    }
    block->used += bytes;
    return (char *)block->room + block->used - bytes;
}

void stencil_unit_free(stencil_unit *unit) {
    while (unit->blocks) {
        stencil_block *earlier = unit->blocks->earlier;
        free(unit->blocks);
        unit->blocks = earlier;
    }
}

const char *stencil_unit_format(stencil_unit *unit, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    size_t bytes = (size_t)stencil_format_list(NULL, 0, format, arguments) + 1;
    va_end(arguments);
    char *text = stencil_unit_allocate(unit, bytes);
    va_start(arguments, format);
    stencil_format_list(text, bytes, format, arguments);
    va_end(arguments);
    return text;
}

void stencil_nodes_add(stencil_unit *unit, stencil_nodes *nodes, stencil_node *node) {
    if (nodes->count == nodes->capacity) {
        nodes->capacity = nodes->capacity ? 2 * nodes->capacity : 2;
        stencil_node **grown = stencil_unit_allocate(unit, (size_t)nodes->capacity * sizeof(stencil_node *));
        for (int n = 0; n < nodes->count; n++)
            grown[n] = nodes->at[n];
        nodes->at = grown;
    }
    nodes->at[nodes->count++] = node;
}

stencil_word *stencil_word_of(stencil_unit *unit, const char *text, size_t length) {
    uint64_t hash = STENCIL_HASH_START;
    for (size_t i = 0; i < length; i++)
        hash = stencil_hash_word(hash, (unsigned char)text[i]);
    stencil_word **bucket = &unit->words[hash % STENCIL_BUCKETS];
    for (stencil_word *word = *bucket; word; word = word->next)
        if (strncmp(word->text, text, length) == 0 && word->text[length] == 0)
            return word;
    stencil_word *word = stencil_unit_allocate(unit, sizeof *word + length + 1);
    memcpy(word->text, text, length);
    word->next = *bucket;
    return *bucket = word;
}
