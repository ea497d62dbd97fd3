/* The machine, the floating-point mode and the locale on Windows. */
#include <errno.h>
#include <fenv.h>
#include <locale.h>
#include <stdlib.h>
#include <string.h>
#ifdef __SSE__
#include <xmmintrin.h>
#endif

#include "base/os/windows/wide.h"

#ifndef _UCRT
#error "libstencil needs a MinGW-w64 for the Universal C Runtime: msvcrt.dll has no locale for each thread"
#endif

int64_t stencil_os_memory(void) {
    MEMORYSTATUSEX status = {.dwLength = sizeof status};
    return GlobalMemoryStatusEx(&status) ? (int64_t)status.ullTotalPhys : INT64_MAX;
}

int64_t stencil_os_core_cache(void) {
    DWORD bytes = 0;
    int64_t found = 0;
    GetLogicalProcessorInformation(NULL, &bytes);
    SYSTEM_LOGICAL_PROCESSOR_INFORMATION *parts = malloc(bytes);
    if (parts && GetLogicalProcessorInformation(parts, &bytes))
        for (size_t n = 0; n < bytes / sizeof *parts && !found; n++)
            if (parts[n].Relationship == RelationCache && parts[n].Cache.Level == 2)
                found = parts[n].Cache.Size;
    free(parts);
    return found;
}

void stencil_os_name(char *name, size_t bytes) {
    GetComputerNameExA(ComputerNamePhysicalDnsHostname, name, &(DWORD){(DWORD)bytes});
}

void stencil_os_reset_mode(void) {
    (void)fesetenv(FE_DFL_ENV);
#ifdef __SSE__
    /* MinGW's resets only the x87 unit, and leaves the caller's rounding and flushing to floats and doubles. */
    _mm_setcsr(_MM_MASK_MASK);
#endif
}

/* Changing the locale is slow here, and most programs have a decimal point already. */
stencil_locale stencil_os_enter_c_locale(void) {
    if (strcmp(localeconv()->decimal_point, ".") == 0)
        return (stencil_locale){0};
    stencil_locale before = {.host = _wcsdup(_wsetlocale(LC_NUMERIC, NULL))};
    if (before.host) {
        before.sharing = _configthreadlocale(_ENABLE_PER_THREAD_LOCALE);
        _wsetlocale(LC_NUMERIC, L"C");
    }
    return before;
}

void stencil_os_leave_c_locale(stencil_locale before) {
    int cause = errno;
    if (before.host) {
        _wsetlocale(LC_NUMERIC, before.host);
        _configthreadlocale(before.sharing);
        free(before.host);
    }
    errno = cause;
}
