/* The machine, the floating-point mode and the locale on Linux and macOS. */
#include <errno.h>
#include <fenv.h>
#include <locale.h>
#include <unistd.h>
#ifdef __APPLE__
#include <sys/sysctl.h>
#include <xlocale.h>
#endif

#include "base/os.h"

int64_t stencil_os_memory(void) { return (int64_t)sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE); }

#ifdef __APPLE__
/* Each answer has 4 or 8 bytes, the low ones first. */
static int64_t ask(const char *name) {
    int64_t value = 0;
    size_t bytes = sizeof value;
    return sysctlbyname(name, &value, &bytes, NULL, 0) == 0 ? value : 0;
}

/* Apple's own cores share theirs in clusters. Level 0 has the fastest. */
int64_t stencil_os_core_cache(void) {
    int64_t sharers = ask("hw.perflevel0.cpusperl2");
    return sharers > 0 ? ask("hw.perflevel0.l2cachesize") / sharers : ask("hw.l2cachesize");
}
#else
int64_t stencil_os_core_cache(void) {
    long bytes = 0;
#ifdef _SC_LEVEL2_CACHE_SIZE
    bytes = sysconf(_SC_LEVEL2_CACHE_SIZE);
#endif
    return bytes > 0 ? bytes : 0;
}
#endif

void stencil_os_name(char *name, size_t bytes) { (void)gethostname(name, bytes - 1); }

void stencil_os_reset_mode(void) { (void)fesetenv(FE_DFL_ENV); }

stencil_locale stencil_os_enter_c_locale(void) {
    locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    return (stencil_locale){.host = plain ? uselocale(plain) : NULL};
}

void stencil_os_leave_c_locale(stencil_locale before) {
    int cause = errno;
    if (before.host)
        freelocale(uselocale(before.host));
    errno = cause;
}
