#include "device/identity.h"

#include "base/hash.h"
#include "base/os.h"
#include "device/backend.h"

uint64_t stencil_context_memory_identity(const stencil_context *context) {
    const stencil_device *device = context->device;
    char host[256] = "";
    stencil_os_name(host, sizeof host);
    uint64_t hash = stencil_hash_text(STENCIL_HASH_START, host);
    if (device->traits.kind == STENCIL_CPU)
        return hash;
    /* A launcher may show each rank another GPU as its first, so the index is the last resort. */
    if (device->identity[0] || device->identity[1])
        return stencil_hash_words(hash, device->identity, 2);
    return stencil_hash_word(stencil_hash_text(hash, device->traits.name), (uint64_t)device->index);
}
