/* Opens NVIDIA's driver, and says what its codes mean. */
#include <stdio.h>
#include <string.h>

#include "base/os.h"
#include "device/cuda/driver.h"

enum { OLDEST_DRIVER = 12000 };

stencil_cuda_functions stencil_cu;
int stencil_cuda_version;

static pthread_once_t started = PTHREAD_ONCE_INIT;
static char absence[512]; /* Empty if the driver works. */

const char *stencil_cuda_find_symbols(void *library, const char *const *names, size_t count, void *table) {
    for (size_t n = 0; n < count; n++) {
        void *symbol = stencil_os_symbol(library, names[n]);
        if (!symbol)
            return names[n];
        memcpy((char *)table + n * sizeof symbol, &symbol, sizeof symbol);
    }
    return NULL;
}

static const char *name_of(int code) {
    const char *name = NULL;
    return stencil_cu.cuGetErrorName(code, &name) == 0 && name ? name : "an unknown error";
}

static void *open_driver(void) {
    static const char *const elsewhere[] = {STENCIL_CUDA_ELSEWHERE NULL};
    void *library = stencil_os_load(STENCIL_CUDA_FILE);
    if (!library)
        (void)snprintf(absence, sizeof absence,
                       "NVIDIA's driver could not be loaded (%.200s): install it, or start the container with its GPUs",
                       stencil_os_load_error());
    for (size_t n = 0; !library && elsewhere[n]; n++)
        library = stencil_os_load(elsewhere[n]);
    return library;
}

static void start(void) {
    static const char *const names[] = {STENCIL_CUDA_FUNCTIONS(STENCIL_CUDA_SYMBOL)};
    void *library = open_driver();
    if (!library)
        return;
    const char *missing = stencil_cuda_find_symbols(library, names, sizeof names / sizeof *names, &stencil_cu);
    int code = stencil_cu.cuDriverGetVersion ? stencil_cu.cuDriverGetVersion(&stencil_cuda_version) : 0;
    *absence = '\0';
    if (stencil_cuda_version && stencil_cuda_version < OLDEST_DRIVER)
        (void)snprintf(absence, sizeof absence,
                       "NVIDIA's driver is for CUDA %d.%d, and libstencil needs 12.0 or later: upgrade the driver",
                       stencil_cuda_version / 1000, stencil_cuda_version % 1000 / 10);
    else if (missing)
        (void)snprintf(absence, sizeof absence, STENCIL_CUDA_FILE " lacks %s: install NVIDIA's driver again", missing);
    else if (code || (code = stencil_cu.cuInit(0)))
        (void)snprintf(absence, sizeof absence,
                       "NVIDIA's driver could not start, with %s (%d): check nvidia-smi and CUDA_VISIBLE_DEVICES",
                       name_of(code), code);
}

bool stencil_cuda_start(void) {
    pthread_once(&started, start);
    return !*absence;
}

stencil_status stencil_cuda_require(void) {
    return stencil_cuda_start() ? STENCIL_OK : stencil_fail(STENCIL_NO_DEVICE, "no CUDA device found: %s", absence);
}

void stencil_cuda_leave(const int *pushed) {
    void *ours = NULL;
    if (*pushed == 0)
        stencil_cu.cuCtxPopCurrent(&ours);
}

stencil_status stencil_cuda_check(int code, const char *action) {
    const char *advice = "";
    if (code == 0)
        return STENCIL_OK;
    if (code == OUR_CUDA_ERROR_OUT_OF_MEMORY)
        return stencil_fail(STENCIL_NO_MEMORY, "could not %s: the driver is out of memory (%s)", action, name_of(code));
    if (code == OUR_CUDA_ERROR_LAUNCH_TIMEOUT)
        advice = ". A display's driver stops a kernel that runs for about two seconds. Start the program again, on a "
                 "GPU that drives no display or with a longer limit";
    if (code == OUR_CUDA_ERROR_UNSUPPORTED_PTX_VERSION || code == OUR_CUDA_ERROR_NO_BINARY_FOR_GPU)
        advice = ". The driver does not take NVRTC's code: upgrade the driver, or install an NVRTC of its version";
    return stencil_fail(STENCIL_DEVICE_FAILED, "could not %s: %s (%d)%s", action, name_of(code), code, advice);
}

stencil_status stencil_cuda_check_allocation(int code, size_t bytes) {
    size_t left = 0;
    size_t total = 0;
    if (code == OUR_CUDA_ERROR_OUT_OF_MEMORY && stencil_cu.cuMemGetInfo(&left, &total) == 0)
        return stencil_fail(STENCIL_NO_MEMORY,
                            "could not allocate %s: the GPU has %s free. Other programs and libraries share its memory",
                            stencil_phrase_bytes(bytes).text, stencil_phrase_bytes(left).text);
    return code ? stencil_cuda_check(code, stencil_phrase_format("allocate %s", stencil_phrase_bytes(bytes).text).text)
                : STENCIL_OK;
}
