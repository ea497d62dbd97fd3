#include "base/cached.h"

#include <errno.h>
#include <stdatomic.h>
#include <unistd.h>

#include "base/os.h"

static int create_beside(const char *path, char temporary[STENCIL_PATH_BYTES]) {
    static atomic_uint serial;
    int descriptor = -1;
    do {
        if (snprintf(temporary, STENCIL_PATH_BYTES, "%s.%d-%u", path, (int)getpid(), atomic_fetch_add(&serial, 1)) >=
            STENCIL_PATH_BYTES)
            return -1;
        descriptor = stencil_os_create(temporary, 0600);
    } while (descriptor < 0 && errno == EEXIST);
    return descriptor;
}

void stencil_cached_write(char *path, const stencil_bytes *pieces, int count) {
    char temporary[STENCIL_PATH_BYTES];
    stencil_os_make_folders(path);
    int descriptor = create_beside(path, temporary);
    if (descriptor < 0)
        return;
    bool whole = true;
    for (int64_t n = 0, offset = 0; whole && n < count; offset += (int64_t)pieces[n++].bytes)
        whole =
            stencil_os_write(descriptor, pieces[n].data, (int64_t)pieces[n].bytes, offset) == (int64_t)pieces[n].bytes;
    if (close(descriptor) != 0 || !whole || !stencil_os_rename(temporary, path, false))
        stencil_os_remove(temporary);
}
