/* Paths between the library's UTF-8 and Windows' UTF-16. */
#ifndef STENCIL_BASE_OS_WINDOWS_WIDE_H
#define STENCIL_BASE_OS_WINDOWS_WIDE_H

#define WIN32_LEAN_AND_MEAN
#include <windows.h>

#include "base/os.h"

typedef wchar_t stencil_wide_path[STENCIL_PATH_BYTES];

/* Both fail, with the cause in GetLastError, on a path that is too long or is not Unicode. */
static inline bool stencil_path_widen(const char *path, stencil_wide_path wide) {
    return MultiByteToWideChar(CP_UTF8, MB_ERR_INVALID_CHARS, path, -1, wide, STENCIL_PATH_BYTES) > 0;
}

static inline bool stencil_path_narrow(const wchar_t *wide, char path[STENCIL_PATH_BYTES]) {
    return WideCharToMultiByte(CP_UTF8, WC_ERR_INVALID_CHARS, wide, -1, path, STENCIL_PATH_BYTES, NULL, NULL) > 0;
}

/* Whether a call that fills a wide path, and gave `length`, had room. */
static inline bool stencil_path_fits(DWORD length) {
    if (length >= STENCIL_PATH_BYTES)
        SetLastError(ERROR_FILENAME_EXCED_RANGE);
    return length > 0 && length < STENCIL_PATH_BYTES;
}

/* The folder that a variable of the environment names, and then `below`. */
static inline bool stencil_path_from_variable(const wchar_t *variable, const char *below,
                                              char path[STENCIL_PATH_BYTES]) {
    stencil_wide_path wide;
    char folder[STENCIL_PATH_BYTES];
    return stencil_path_fits(GetEnvironmentVariableW(variable, wide, STENCIL_PATH_BYTES)) &&
           stencil_path_narrow(wide, folder) &&
           snprintf(path, STENCIL_PATH_BYTES, "%s\\%s", folder, below) < STENCIL_PATH_BYTES;
}

#endif
