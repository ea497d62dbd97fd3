/* What the use of drivers takes on Windows: pages for them, their libraries, and undoing their handlers. */
#include <string.h>

#include "base/os/windows/wide.h"

void *stencil_os_map(size_t bytes) { return VirtualAlloc(NULL, bytes, MEM_RESERVE | MEM_COMMIT, PAGE_READWRITE); }

void stencil_os_unmap(void *pages, size_t bytes) {
    (void)bytes;
    VirtualFree(pages, 0, MEM_RELEASE);
}

void stencil_os_prefer_huge_pages(void *pages, size_t bytes) { (void)pages, (void)bytes; }

static _Thread_local char load_error[512];

/* A bare name is not sought in the current folder or on PATH, where anybody may have left a library. */
static HMODULE load(const char *path) {
    stencil_wide_path given, whole;
    if (!stencil_path_widen(path, given))
        return NULL;
    if (!strpbrk(path, "/\\"))
        return LoadLibraryExW(given, NULL, LOAD_LIBRARY_SEARCH_DEFAULT_DIRS);
    return stencil_path_fits(GetFullPathNameW(given, STENCIL_PATH_BYTES, whole, NULL))
               ? LoadLibraryExW(whole, NULL, LOAD_LIBRARY_SEARCH_DEFAULT_DIRS | LOAD_LIBRARY_SEARCH_DLL_LOAD_DIR)
               : NULL;
}

void *stencil_os_load(const char *path) {
    HMODULE library = load(path);
    DWORD code = GetLastError();
    if (!library)
        (void)snprintf(load_error, sizeof load_error, "%.400s: %s, Windows' error %lu", path,
                       code == ERROR_MOD_NOT_FOUND ? "it or a library that it needs is missing" : "it was refused",
                       code);
    return library;
}

const char *stencil_os_load_error(void) { return load_error; }

void *stencil_os_symbol(void *library, const char *name) { return (void *)GetProcAddress(library, name); }

bool stencil_os_folder_of(const void *symbol, char folder[STENCIL_PATH_BYTES]) {
    HMODULE library = NULL;
    stencil_wide_path path;
    if (!symbol ||
        !GetModuleHandleExW(GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | GET_MODULE_HANDLE_EX_FLAG_UNCHANGED_REFCOUNT,
                            symbol, &library) ||
        !stencil_path_fits(GetModuleFileNameW(library, path, STENCIL_PATH_BYTES)))
        return false;
    wchar_t *slash = wcsrchr(path, L'\\');
    if (slash)
        *slash = L'\0';
    return slash && stencil_path_narrow(path, folder);
}

bool stencil_os_cuda_folder(int major, char folder[STENCIL_PATH_BYTES]) {
    return stencil_path_from_variable(L"CUDA_PATH", major >= 13 ? "bin\\x64" : "bin", folder);
}

/* What a driver replaces here is the filter of unhandled exceptions. It can be read only by setting it. */
static SRWLOCK filter_lock = SRWLOCK_INIT;

void stencil_handlers_save(stencil_handlers *handlers) {
    AcquireSRWLockExclusive(&filter_lock);
    LPTOP_LEVEL_EXCEPTION_FILTER filter = SetUnhandledExceptionFilter(NULL);
    SetUnhandledExceptionFilter(filter);
    ReleaseSRWLockExclusive(&filter_lock);
    *handlers = (stencil_handlers)filter;
}

void stencil_handlers_restore(const stencil_handlers *handlers) {
    AcquireSRWLockExclusive(&filter_lock);
    SetUnhandledExceptionFilter((LPTOP_LEVEL_EXCEPTION_FILTER)*handlers);
    ReleaseSRWLockExclusive(&filter_lock);
}
