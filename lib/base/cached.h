/* Writing a file of a cache, whose loss does no harm. */
#ifndef STENCIL_BASE_CACHED_H
#define STENCIL_BASE_CACHED_H

#include <stddef.h>

typedef struct {
    const void *data;
    size_t bytes;
} stencil_bytes;

/* Makes the folders, and puts the pieces at `path`. Other processes see the old file or the new one, and never a part.
 * It does not wait for the disk, and a failure leaves no message. `path` is put back as it was. */
void stencil_cached_write(char *path, const stencil_bytes *pieces, int count);

#endif
