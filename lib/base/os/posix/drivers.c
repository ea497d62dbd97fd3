/* What the use of drivers takes on Linux and macOS: pages for them, their libraries, and undoing their handlers. */
#include <dlfcn.h>
#include <string.h>
#include <sys/mman.h>

#include "base/os.h"

void *stencil_os_map(size_t bytes) {
    void *pages = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return pages == MAP_FAILED ? NULL : pages; // NOLINT(performance-no-int-to-ptr): the system's own constant.
}

void stencil_os_unmap(void *pages, size_t bytes) { munmap(pages, bytes); }

void stencil_os_prefer_huge_pages(void *pages, size_t bytes) {
    (void)pages, (void)bytes;
#ifdef MADV_HUGEPAGE
    madvise(pages, bytes, MADV_HUGEPAGE);
#endif
}

void *stencil_os_load(const char *path) { return dlopen(path, RTLD_NOW | RTLD_LOCAL); }

const char *stencil_os_load_error(void) {
    return dlerror(); // NOLINT(concurrency-mt-unsafe): it is kept for each thread.
}

void *stencil_os_symbol(void *library, const char *name) { return dlsym(library, name); }

bool stencil_os_folder_of(const void *symbol, char folder[STENCIL_PATH_BYTES]) {
    Dl_info place;
    const char *slash = dladdr(symbol, &place) ? strrchr(place.dli_fname, '/') : NULL;
    return slash && snprintf(folder, STENCIL_PATH_BYTES, "%.*s", (int)(slash - place.dli_fname), place.dli_fname) <
                        STENCIL_PATH_BYTES;
}

bool stencil_os_cuda_folder(int major, char folder[STENCIL_PATH_BYTES]) {
    (void)major;
    return snprintf(folder, STENCIL_PATH_BYTES, "/usr/local/cuda/lib64") > 0;
}

void stencil_handlers_save(stencil_handlers *handlers) {
    *handlers = (stencil_handlers){0};
    for (int number = 1; number < (int)(sizeof handlers->actions / sizeof *handlers->actions); number++)
        sigaction(number, NULL, &handlers->actions[number]);
}

void stencil_handlers_restore(const stencil_handlers *handlers) {
    stencil_handlers now;
    stencil_handlers_save(&now);
    for (int number = 1; number < (int)(sizeof handlers->actions / sizeof *handlers->actions); number++)
        if (now.actions[number].sa_handler != handlers->actions[number].sa_handler)
            sigaction(number, &handlers->actions[number], NULL);
}
