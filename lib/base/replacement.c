#include "base/replacement.h"

#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"
#include "base/text.h"

stencil_status stencil_replacement_refuse(const char *path) {
    return stencil_fail(STENCIL_FILE_FAILED, "%s cannot be written: %s", path, strerror(errno));
}

/* An absolute path outlives a change of directory, and a resolved one writes through a symbolic link. */
static stencil_status resolve(stencil_replacement *replacement, const char *path) {
    if (!*path)
        return stencil_fail(STENCIL_INVALID, "the path is empty");
    if ((replacement->path = realpath(path, NULL)))
        return STENCIL_OK;
    char *folder = *path == '/' ? NULL : getcwd(NULL, 0);
    stencil_text text = {0};
    stencil_text_add(&text, "%s%s%s", folder ? folder : "", folder ? "/" : "", path);
    free(folder);
    replacement->path = text.data;
    return stencil_text_check(&text);
}

/* mkstemp would ignore the umask. A file that is replaced keeps its permissions. */
stencil_status stencil_replacement_open(stencil_replacement *replacement, const char *path) {
    static atomic_uint serial;
    struct stat old;
    STENCIL_TRY(resolve(replacement, path));
    path = replacement->path;
    bool exists = !stat(path, &old);
    if (exists && !S_ISREG(old.st_mode))
        return stencil_fail(STENCIL_FILE_FAILED, "%s is not a regular file", path);
    if (exists && access(path, W_OK))
        return stencil_replacement_refuse(path);
    while (!replacement->temporary) {
        stencil_text name = {0};
        stencil_text_add(&name, "%s.%d-%u.partial", path, (int)getpid(), atomic_fetch_add(&serial, 1));
        STENCIL_TRY(stencil_text_check(&name));
        int descriptor = open(name.data, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
        if (descriptor < 0) {
            stencil_status status = errno == EEXIST ? STENCIL_OK : stencil_replacement_refuse(path);
            free(name.data);
            STENCIL_TRY(status);
            continue;
        }
        if (exists)
            fchmod(descriptor, old.st_mode & 0777);
        close(descriptor);
        replacement->temporary = name.data;
    }
    return STENCIL_OK;
}

static bool synchronise(const char *path, int flags) {
    int descriptor = open(path, flags | O_CLOEXEC);
    if (descriptor < 0)
        return false;
    bool done = fsync(descriptor) == 0;
    return close(descriptor) == 0 && done;
}

stencil_status stencil_replacement_finish(stencil_replacement *replacement) {
    if (!synchronise(replacement->temporary, O_WRONLY) || rename(replacement->temporary, replacement->path))
        return stencil_replacement_refuse(replacement->path);
    /* The new name should outlast a loss of power too, but not every file system can say so. */
    char *slash = strrchr(replacement->temporary, '/');
    if (slash) {
        slash[1] = '\0';
        synchronise(replacement->temporary, O_RDONLY | O_DIRECTORY);
    }
    free(replacement->temporary);
    replacement->temporary = NULL;
    return STENCIL_OK;
}

void stencil_replacement_discard(stencil_replacement *replacement) {
    if (replacement->temporary)
        unlink(replacement->temporary);
    free(replacement->temporary);
    replacement->temporary = NULL;
}

void stencil_replacement_close(stencil_replacement *replacement) {
    stencil_replacement_discard(replacement);
    free(replacement->path);
    replacement->path = NULL;
}
