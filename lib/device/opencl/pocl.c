/* What PoCL needs of the host: a cache that it can write and load from, and a linker. Without them it hides its
 * devices, fails with no message or aborts the process, so they are checked first. */
#include "device/opencl/driver.h"

#ifdef __linux__
#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "base/error.h"

/* PoCL reads its variables once, as it starts. */
static char cache[PATH_MAX];
static bool has_own_linker;

static const char *variable(const char *name) {
    return getenv(name); // NOLINT(concurrency-mt-unsafe): the library never sets a variable.
}

/* A PoCL under a prefix of its own, with its compiler beside it, looks for a linker there first. */
static int look_beside(struct dl_phdr_info *library, size_t bytes, void *unused) {
    static const char *const names[] = {"ld", "*-ld", "ld.lld"};
    const char *name = strstr(library->dlpi_name, "/libpocl.so");
    (void)bytes;
    (void)unused;
    for (size_t n = 0; name && n < sizeof names / sizeof *names; n++) {
        char pattern[PATH_MAX];
        glob_t found = {0};
        (void)snprintf(pattern, sizeof pattern, "%.*s/../bin/%s", (int)(name - library->dlpi_name), library->dlpi_name,
                       names[n]);
        has_own_linker |= glob(pattern, 0, NULL, &found) == 0; // NOLINT(concurrency-mt-unsafe): no tilde is expanded.
        globfree(&found);
    }
    return 0;
}

bool stencil_pocl_notice(const char *platform) {
    if (strcmp(platform, "Portable Computing Language") != 0)
        return false;
    const char *own = variable("POCL_CACHE_DIR");
    const char *shared = variable("XDG_CACHE_HOME");
    const char *home = variable("HOME");
    shared = shared && *shared ? shared : NULL;
    const char *below = own ? "" : shared || !home ? "/pocl/kcache" : "/.cache/pocl/kcache";
    (void)snprintf(cache, sizeof cache, "%s%s", own ? own : shared ? shared : home ? home : "/tmp", below);
    dl_iterate_phdr(look_beside, NULL);
    return true;
}

/* NULL if there is none. PoCL makes the folders that are missing. */
static const char *fault_of_cache(void) {
    char path[PATH_MAX];
    struct stat kind;
    struct statvfs disk;
    memcpy(path, cache, sizeof path);
    while (stat(path, &kind) != 0) {
        char *slash = strrchr(path, '/');
        if (errno != ENOENT)
            return strerror(errno);
        if (slash)
            slash[slash == path] = '\0';
        else
            memcpy(path, ".", sizeof ".");
    }
    if (!S_ISDIR(kind.st_mode))
        return strerror(ENOTDIR);
    if (faccessat(AT_FDCWD, path, W_OK | X_OK, AT_EACCESS) != 0)
        return strerror(errno);
    if (statvfs(path, &disk) != 0)
        return NULL;
    if (disk.f_blocks && !(geteuid() ? disk.f_bavail : disk.f_bfree))
        return strerror(ENOSPC);
    return disk.f_flag & ST_NOEXEC ? "it is mounted noexec" : NULL;
}

stencil_status stencil_pocl_check_cache(stencil_status failure) {
    const char *fault = *cache ? fault_of_cache() : NULL;
    return fault ? stencil_fail(failure,
                                "the OpenCL driver PoCL cannot use its cache, %s (%s): set POCL_CACHE_DIR to a folder "
                                "that can be written, before the program starts",
                                cache, fault)
                 : STENCIL_OK;
}

static bool lists_linker(const char *folders) {
    while (folders && *folders) {
        char path[PATH_MAX];
        int length = (int)strcspn(folders, ":");
        (void)snprintf(path, sizeof path, "%.*s/ld", length, folders);
        if (length && access(path, X_OK) == 0)
            return true;
        folders += length + (folders[length] == ':');
    }
    return false;
}

stencil_status stencil_pocl_check_compiler(void) {
    if (!has_own_linker && !lists_linker(variable("PATH")) && !lists_linker(variable("COMPILER_PATH")))
        return stencil_fail(STENCIL_DEVICE_FAILED,
                            "the OpenCL driver PoCL needs the linker `ld` for each kernel, and PATH holds none: add "
                            "its folder, such as /usr/bin, or install it (apt install binutils)");
    return stencil_pocl_check_cache(STENCIL_DEVICE_FAILED);
}
#else
/* These are the needs of PoCL on Linux. Elsewhere it links and caches in other ways, and is taken as any driver. */
bool stencil_pocl_notice(const char *platform) {
    (void)platform;
    return false;
}

stencil_status stencil_pocl_check_cache(stencil_status failure) {
    (void)failure;
    return STENCIL_OK;
}

stencil_status stencil_pocl_check_compiler(void) { return STENCIL_OK; }
#endif
