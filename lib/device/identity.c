#include "device/identity.h"

#include <unistd.h>

#include "base/hash.h"
#include "device/driver.h"

/* From cl_khr_device_uuid and cl_khr_pci_bus_info. Each answer has 16 bytes, and other devices refuse the question. */
static const cl_device_info questions[] = {0x106A, 0x410F};

uint64_t stencil_context_memory_identity(const stencil_context *context) {
    const stencil_device *device = context->device;
    char host[256] = "";
    (void)gethostname(host, sizeof host - 1);
    uint64_t hash = stencil_hash_text(STENCIL_HASH_START, host);
    if (device->info.kind == STENCIL_CPU)
        return hash;
    /* A launcher may show each rank another GPU as its first, so the index is the last resort. */
    for (size_t q = 0; q < sizeof questions / sizeof *questions; q++) {
        int64_t answer[2] = {0};
        if (clGetDeviceInfo(device->scope.id, questions[q], sizeof answer, answer, NULL) == CL_SUCCESS &&
            (answer[0] || answer[1]))
            return stencil_hash_words(hash, answer, 2);
    }
    return stencil_hash_word(stencil_hash_text(hash, device->info.name), (uint64_t)device->info.index);
}
