#include "base/cached.h"

#include <stdlib.h>
#include <unistd.h>

#include "base/os.h"
#include "base/replacement.h"

void stencil_cached_write(char *path, const stencil_bytes *pieces, int count) {
    char *temporary = NULL;
    stencil_os_make_folders(path);
    int descriptor = stencil_temporary_create(path, 0600, &temporary);
    if (descriptor < 0)
        return;
    bool whole = true;
    for (int64_t n = 0, offset = 0; whole && n < count; offset += (int64_t)pieces[n++].bytes)
        whole =
            stencil_os_write(descriptor, pieces[n].data, (int64_t)pieces[n].bytes, offset) == (int64_t)pieces[n].bytes;
    if (close(descriptor) != 0 || !whole || !stencil_os_rename(temporary, path, false))
        stencil_os_remove(temporary);
    free(temporary);
}
