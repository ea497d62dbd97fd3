#include "base/replacement.h"

#include <errno.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/error.h"
#include "base/os.h"
#include "base/text.h"

stencil_status stencil_replacement_refuse(const char *path) {
    return stencil_fail(STENCIL_FILE_FAILED, "%s cannot be written: %s", path, strerror(errno));
}

/* An absolute path outlives a change of directory, and a resolved one writes through a symbolic link. */
static stencil_status resolve(stencil_replacement *replacement, const char *path) {
    if (!*path)
        return stencil_fail(STENCIL_INVALID, "the path is empty");
    if ((replacement->path = stencil_os_resolve(path)))
        return STENCIL_OK;
    return errno == ENOMEM ? stencil_fail(STENCIL_NO_MEMORY, "the host has no memory left for a path")
                           : stencil_replacement_refuse(path);
}

/* mkstemp would ignore the umask. A file that is replaced keeps its permissions. */
stencil_status stencil_replacement_open(stencil_replacement *replacement, const char *path) {
    static atomic_uint serial;
    stencil_file_facts old;
    STENCIL_TRY(resolve(replacement, path));
    path = replacement->path;
    bool exists = stencil_os_examine(path, &old);
    if (exists && !old.regular)
        return stencil_fail(STENCIL_FILE_FAILED, "%s is not a regular file", path);
    if (exists && !stencil_os_may_write(path))
        return stencil_replacement_refuse(path);
    while (!replacement->temporary) {
        stencil_text name = {0};
        stencil_text_add(&name, "%s.%d-%u.partial", path, (int)getpid(), atomic_fetch_add(&serial, 1));
        STENCIL_TRY(stencil_text_check(&name));
        int descriptor = stencil_os_create(name.data, 0666);
        if (descriptor < 0) {
            stencil_status status = errno == EEXIST ? STENCIL_OK : stencil_replacement_refuse(path);
            free(name.data);
            STENCIL_TRY(status);
            continue;
        }
        if (exists)
            stencil_os_inherit(descriptor, &old);
        close(descriptor);
        replacement->temporary = name.data;
    }
    return STENCIL_OK;
}

static bool synchronise(const char *path) {
    int descriptor = stencil_os_open(path, true);
    if (descriptor < 0)
        return false;
    bool done = stencil_os_flush(descriptor);
    return close(descriptor) == 0 && done;
}

stencil_status stencil_replacement_finish(stencil_replacement *replacement) {
    if (!synchronise(replacement->temporary) || !stencil_os_rename(replacement->temporary, replacement->path, true))
        return stencil_replacement_refuse(replacement->path);
    free(replacement->temporary);
    replacement->temporary = NULL;
    return STENCIL_OK;
}

void stencil_replacement_discard(stencil_replacement *replacement) {
    if (replacement->temporary)
        stencil_os_remove(replacement->temporary);
    free(replacement->temporary);
    replacement->temporary = NULL;
}

void stencil_replacement_close(stencil_replacement *replacement) {
    stencil_replacement_discard(replacement);
    free(replacement->path);
    replacement->path = NULL;
}
