/* Files and folders on Linux and macOS. */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/integers.h"
#include "base/os.h"
#include "base/text.h"

#ifdef __APPLE__
static const char caches_at_home[] = "Library/Caches";
#else
static const char caches_at_home[] = ".cache";
#endif

/* macOS refuses to move 2 GiB in one call. */
enum { MOST_MOVED = 1 << 30 };

static bool describe(const struct stat *found, stencil_file_facts *facts) {
    *facts =
        (stencil_file_facts){S_ISREG(found->st_mode), (int)(found->st_mode & 0777), found->st_size, found->st_mtime};
    return true;
}

bool stencil_os_examine(const char *path, stencil_file_facts *facts) {
    struct stat found;
    return stat(path, &found) == 0 && describe(&found, facts);
}

bool stencil_os_examine_open(int descriptor, stencil_file_facts *facts) {
    struct stat found;
    return fstat(descriptor, &found) == 0 && describe(&found, facts);
}

bool stencil_os_may_write(const char *path) { return access(path, W_OK) == 0; }

char *stencil_os_resolve(const char *path) {
    char *resolved = realpath(path, NULL);
    if (resolved)
        return resolved;
    char *folder = *path == '/' ? NULL : getcwd(NULL, 0);
    stencil_text text = {0};
    stencil_text_add(&text, "%s%s%s", folder ? folder : "", folder ? "/" : "", path);
    free(folder);
    if (!text.data)
        errno = ENOMEM;
    return text.data;
}

int stencil_os_open(const char *path, bool writing) {
    return open(path, (writing ? O_WRONLY : O_RDONLY | O_NONBLOCK) | O_CLOEXEC);
}

int stencil_os_create(const char *path, int permissions) {
    return open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, permissions);
}

void stencil_os_inherit(int descriptor, const stencil_file_facts *old) { fchmod(descriptor, (mode_t)old->permissions); }

FILE *stencil_os_stream(const char *path) { return fopen(path, "rbe"); }

int64_t stencil_os_read(int descriptor, void *data, int64_t bytes, int64_t offset) {
    return pread(descriptor, data, (size_t)stencil_min(bytes, MOST_MOVED), offset);
}

int64_t stencil_os_write(int descriptor, const void *data, int64_t bytes, int64_t offset) {
    return pwrite(descriptor, data, (size_t)stencil_min(bytes, MOST_MOVED), offset);
}

bool stencil_os_flush(int descriptor) {
#ifdef F_FULLFSYNC
    /* The fsync of macOS stops at the drive's own cache. Not every file system can go further. */
    if (fcntl(descriptor, F_FULLFSYNC) != -1)
        return true;
#endif
    return fsync(descriptor) == 0;
}

bool stencil_os_rename(const char *from, const char *to, bool lasting) {
    char folder[STENCIL_PATH_BYTES];
    const char *slash = strrchr(to, '/');
    if (rename(from, to) != 0)
        return false;
    if (!lasting || !slash)
        return true;
    (void)snprintf(folder, sizeof folder, "%.*s", (int)(slash + 1 - to), to);
    int descriptor = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (descriptor >= 0) {
        stencil_os_flush(descriptor);
        close(descriptor);
    }
    return true;
}

bool stencil_os_remove(const char *path) { return unlink(path) == 0; }

void stencil_os_touch(const char *path) { utimensat(AT_FDCWD, path, NULL, 0); }

void stencil_os_make_folders(char *path) {
    for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        mkdir(path, 0700);
        *slash = '/';
    }
}

void stencil_os_list(const char *folder, stencil_visitor *visit, void *user) {
    DIR *listing = opendir(folder);
    if (!listing)
        return;
    // NOLINTNEXTLINE(concurrency-mt-unsafe): no other thread has this stream.
    for (const struct dirent *entry = readdir(listing); entry; entry = readdir(listing)) {
        struct stat found;
        stencil_file_facts facts;
        if (fstatat(dirfd(listing), entry->d_name, &found, AT_SYMLINK_NOFOLLOW) == 0 && describe(&found, &facts))
            visit(user, entry->d_name, &facts);
    }
    closedir(listing);
}

bool stencil_os_cache_path(const char *name, char path[STENCIL_PATH_BYTES]) {
    const char *shared = getenv("XDG_CACHE_HOME"); // NOLINT(concurrency-mt-unsafe): the library never sets a variable.
    const char *home = getenv("HOME");             // NOLINT(concurrency-mt-unsafe)
    int length = 0;
    if (shared && shared[0] == '/')
        length = snprintf(path, STENCIL_PATH_BYTES, "%s/libstencil/%s", shared, name);
    else if (home && home[0])
        length = snprintf(path, STENCIL_PATH_BYTES, "%s/%s/libstencil/%s", home, caches_at_home, name);
    return length > 0 && length < STENCIL_PATH_BYTES;
}
