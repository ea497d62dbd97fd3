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

static stencil_status refuse_path(const char *path) {
    return errno == ENOMEM ? stencil_fail(STENCIL_NO_MEMORY, "the host has no memory left for a path")
                           : stencil_replacement_refuse(path);
}

/* An absolute path outlives a change of directory, and a resolved one writes through a symbolic link. */
static stencil_status resolve(stencil_replacement *replacement, const char *path) {
    if (!*path)
        return stencil_fail(STENCIL_INVALID, "the path is empty");
    replacement->path = stencil_os_resolve(path);
    return replacement->path ? STENCIL_OK : refuse_path(path);
}

/* mkstemp would ignore the umask. */
int stencil_temporary_create(const char *path, int permissions, char **name) {
    static atomic_uint serial;
    int cause = EEXIST;
    *name = NULL;
    while (cause == EEXIST) {
        stencil_text text = {0};
        stencil_text_add(&text, "%s.%d-%u.partial", path, (int)getpid(), atomic_fetch_add(&serial, 1));
        int descriptor = text.failed ? -1 : stencil_os_create(text.data, permissions);
        if (descriptor >= 0) {
            *name = text.data;
            return descriptor;
        }
        cause = text.failed ? ENOMEM : errno;
        free(text.data);
    }
    errno = cause;
    return -1;
}

/* A file that is replaced keeps its permissions. */
stencil_status stencil_replacement_open(stencil_replacement *replacement, const char *path) {
    stencil_file_facts old;
    STENCIL_TRY(resolve(replacement, path));
    path = replacement->path;
    bool exists = stencil_os_examine(path, &old);
    if (exists && !old.regular)
        return stencil_fail(STENCIL_FILE_FAILED, "%s is not a regular file", path);
    if (exists && !stencil_os_may_write(path))
        return stencil_replacement_refuse(path);
    int descriptor = stencil_temporary_create(path, 0666, &replacement->temporary);
    if (descriptor < 0)
        return refuse_path(path);
    if (exists)
        stencil_os_inherit(descriptor, &old);
    close(descriptor);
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
