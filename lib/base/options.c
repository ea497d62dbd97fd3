#include "base/options.h"

#include <inttypes.h>
#include <string.h>

#include "base/error.h"

/* No struct will grow past this, so a larger size was never set. */
enum { LARGEST_STRUCT = 4096 };

static stencil_status read_size(const void *theirs, const char *name, uint64_t *size) {
    memcpy(size, theirs, sizeof *size);
    if (*size < sizeof *size || *size > LARGEST_STRUCT || *size % sizeof(int32_t))
        return stencil_fail(STENCIL_INVALID, "%s has size %" PRIu64 ": set its first member to the size of the struct",
                            name, *size);
    return STENCIL_OK;
}

stencil_status stencil_options_check(const void *theirs, const char *name) {
    uint64_t size = 0;
    return theirs ? read_size(theirs, name, &size) : STENCIL_OK;
}

stencil_status stencil_options_read(const void *theirs, void *ours, size_t bytes, const char *name) {
    uint64_t size = 0;
    memset(ours, 0, bytes);
    if (!theirs)
        return STENCIL_OK;
    STENCIL_TRY(read_size(theirs, name, &size));
    for (size_t i = bytes; i < size; i++)
        if (((const unsigned char *)theirs)[i])
            return stencil_fail(STENCIL_UNSUPPORTED,
                                "%s sets an option at byte %zu, which libstencil %s does not know: upgrade the library",
                                name, i, stencil_version());
    memcpy(ours, theirs, size < bytes ? size : bytes);
    return STENCIL_OK;
}

stencil_status stencil_options_write(void *theirs, const void *ours, size_t bytes, const char *name) {
    uint64_t size = 0;
    STENCIL_TRY(read_size(theirs, name, &size));
    memset(theirs, 0, size);
    memcpy(theirs, ours, size < bytes ? size : bytes);
    memcpy(theirs, &size, sizeof size);
    return STENCIL_OK;
}
