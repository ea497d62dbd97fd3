/* Finds NVRTC, NVIDIA's compiler, and runs it. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/host.h"
#include "base/os.h"
#include "device/cuda/driver.h"

enum { OLDEST = 12, FUTURE_VERSIONS = 3, MOST_FOLDERS = 8, MOST_ARCHITECTURES = 256, MOST_OPTIONS = 16 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* Guards these, of which the last three are set once. */
static char folders[MOST_FOLDERS][STENCIL_PATH_BYTES];
static int folder_count;
static void *library;
static stencil_nvrtc_functions nvrtc;
static int major_version, minor_version;

stencil_status stencil_nvrtc_add_folder(const char *folder) {
    if (!*folder || strlen(folder) >= STENCIL_PATH_BYTES)
        return stencil_fail(STENCIL_INVALID, "the folder's path is empty, or longer than %d bytes",
                            STENCIL_PATH_BYTES - 1);
    pthread_mutex_lock(&lock);
    int place = 0;
    while (place < folder_count && strcmp(folders[place], folder) != 0)
        place++;
    if (place == folder_count && place < MOST_FOLDERS)
        memcpy(folders[folder_count++], folder, strlen(folder) + 1);
    pthread_mutex_unlock(&lock);
    return place < MOST_FOLDERS ? STENCIL_OK
                                : stencil_fail(STENCIL_INVALID, "NVRTC is sought in at most %d folders", MOST_FOLDERS);
}

static void *open_in(const char *folder, int major) {
    char path[STENCIL_PATH_BYTES + 32];
    (void)snprintf(path, sizeof path, "%.*s%s" STENCIL_NVRTC_FILE, STENCIL_PATH_BYTES, folder, *folder ? "/" : "",
                   major);
    return stencil_os_load(path);
}

static void *open_version(int major) {
    char toolkit[STENCIL_PATH_BYTES];
    void *found = NULL;
    for (int f = 0; f < folder_count && !found; f++)
        found = open_in(folders[f], major);
    found = found ? found : open_in("", major);
    return found || !stencil_os_cuda_folder(major, toolkit) ? found : open_in(toolkit, major);
}

/* NVRTC opens its built-in headers by name as it compiles, which fails in a folder that the loader does not search. */
static void open_builtins(void *compiler) {
    char path[STENCIL_PATH_BYTES + 64];
    char folder[STENCIL_PATH_BYTES];
    if (!stencil_os_folder_of(stencil_os_symbol(compiler, "nvrtcVersion"), folder))
        return;
    (void)snprintf(path, sizeof path, "%s/" STENCIL_NVRTC_BUILTINS_FILE, folder, major_version, minor_version);
    (void)stencil_os_load(path);
}

/* Its lowest architecture is 0 if it does not say. `best` gets the highest that is no higher than `wanted`. */
static int list_architectures(int wanted, int *best) {
    int known[MOST_ARCHITECTURES];
    int count = 0;
    *best = 0;
    if (nvrtc.nvrtcGetNumSupportedArchs(&count) || count < 1 || count > MOST_ARCHITECTURES ||
        nvrtc.nvrtcGetSupportedArchs(known))
        return 0;
    for (int n = 0; n < count; n++)
        *best = known[n] <= wanted && known[n] > *best ? known[n] : *best;
    return known[0];
}

static const char *extra_for(int major) { return major == OLDEST ? "cuda12" : "cuda"; }

/* The newest that the driver takes comes first. Version 13 has dropped the GPUs before sm_75. One that does not suit is
 * opened last, so that the message can name it. */
static void *search(int architecture) {
    int driver = stencil_cuda_version / 1000;
    int newest = architecture < 75 ? OLDEST : driver;
    void *found = NULL;
    for (int major = newest; major >= OLDEST && !found; major--)
        found = open_version(major);
    for (int major = newest + 1; major <= driver + FUTURE_VERSIONS && !found; major++)
        found = open_version(major);
    return found;
}

static stencil_status load(int architecture) {
    static const char *const names[] = {STENCIL_NVRTC_FUNCTIONS(STENCIL_CUDA_SYMBOL)};
    const char *named = getenv("STENCIL_NVRTC"); // NOLINT(concurrency-mt-unsafe): the library never sets a variable.
    int driver = stencil_cuda_version / 1000;
    void *found = named && *named ? stencil_os_load(named) : search(architecture);
    if (!found && named && *named)
        return stencil_fail(STENCIL_NO_DEVICE, "STENCIL_NVRTC names no library that can be loaded: %s",
                            stencil_os_load_error());
    if (!found)
        return stencil_fail(STENCIL_NO_DEVICE,
                            "CUDA needs NVIDIA's compiler NVRTC, and " STENCIL_NVRTC_FILE " was not found: pip install "
                            "\"libstencil[%s]\", or install the CUDA toolkit, or give its path in STENCIL_NVRTC",
                            driver, extra_for(driver));
    const char *missing = stencil_cuda_find_symbols(found, names, sizeof names / sizeof *names, &nvrtc);
    if (missing || nvrtc.nvrtcVersion(&major_version, &minor_version) || major_version < OLDEST)
        return stencil_fail(STENCIL_NO_DEVICE, "%s is not NVRTC 12 or later%s%s", named && *named ? named : "libnvrtc",
                            missing ? ": it lacks " : "", missing ? missing : "");
    /* Machine code runs on any driver of its major version, or a later one. */
    if (major_version > driver)
        return stencil_fail(
            STENCIL_NO_DEVICE,
            "NVIDIA's driver is for CUDA %d.%d, which is older than NVRTC %d.%d: upgrade the driver, or "
            "install NVRTC %d (pip install \"libstencil[%s]\")",
            driver, stencil_cuda_version % 1000 / 10, major_version, minor_version, driver, extra_for(driver));
    open_builtins(found);
    library = found;
    return STENCIL_OK;
}

stencil_status stencil_nvrtc_open(const stencil_cuda_device *device, stencil_phrase *version, stencil_phrase *target) {
    int best = 0;
    pthread_mutex_lock(&lock);
    stencil_status status = library ? STENCIL_OK : load(device->architecture);
    pthread_mutex_unlock(&lock);
    STENCIL_TRY(status);
    int lowest = list_architectures(device->architecture, &best);
    if (!best)
        return stencil_fail(STENCIL_NO_DEVICE,
                            "%s is sm_%d, and NVRTC %d.%d compiles for sm_%d and later: install NVRTC 12 (pip install "
                            "\"libstencil[cuda12]\"), or use OpenCL",
                            device->name, device->architecture, major_version, minor_version, lowest);
    *version = stencil_phrase_format("NVRTC %d.%d", major_version, minor_version);
    /* For a GPU that NVRTC does not know, the driver compiles the PTX of an earlier one. */
    *target = stencil_phrase_format("-arch=%s_%d", best == device->architecture ? "sm" : "compute", best);
    return STENCIL_OK;
}

stencil_status stencil_cuda_check_compiler(const stencil_device *device) {
    stencil_phrase version;
    stencil_phrase target;
    return stencil_nvrtc_open((const stencil_cuda_device *)device, &version, &target);
}

/* The result ends with a zero beyond its `bytes`. */
static stencil_status fetch(void *program, int (*measure)(void *, size_t *), int (*copy)(void *, char *), char **data,
                            size_t *bytes) {
    int code = measure(program, bytes);
    if (!code && !(*data = stencil_host_allocate((int64_t)*bytes + 1, 1, "NVRTC's output")))
        return STENCIL_NO_MEMORY;
    if (code || (code = copy(program, *data)))
        return stencil_fail(STENCIL_DEVICE_FAILED, "could not read NVRTC's output: error %d", code);
    return STENCIL_OK;
}

static stencil_status run(void *program, stencil_phrase options, stencil_cuda_binary *binary) {
    const char *words[MOST_OPTIONS];
    bool machine_code = strstr(options.text, "-arch=sm_");
    size_t log_bytes = 0;
    int count = 0;
    for (char *rest = options.text; rest && count < MOST_OPTIONS;) {
        words[count++] = rest;
        if ((rest = strchr(rest, ' ')))
            *rest++ = '\0';
    }
    int code = nvrtc.nvrtcCompileProgram(program, count, words);
    if (code == OUR_NVRTC_ERROR_OUT_OF_MEMORY)
        return stencil_fail(STENCIL_NO_MEMORY, "NVRTC ran out of the host's memory");
    STENCIL_TRY(fetch(program, nvrtc.nvrtcGetProgramLogSize, nvrtc.nvrtcGetProgramLog, &binary->log, &log_bytes));
    if (code)
        return stencil_fail(
            STENCIL_DEVICE_FAILED,
            "NVRTC could not compile a kernel. Through CUDA, your code cannot use OpenCL's vectors:\n%s", binary->log);
    return machine_code ? fetch(program, nvrtc.nvrtcGetCUBINSize, nvrtc.nvrtcGetCUBIN, &binary->data, &binary->bytes)
                        : fetch(program, nvrtc.nvrtcGetPTXSize, nvrtc.nvrtcGetPTX, &binary->data, &binary->bytes);
}

stencil_status stencil_nvrtc_compile(const char *source, stencil_phrase options, stencil_cuda_binary *binary) {
    void *program = NULL;
    int code = nvrtc.nvrtcCreateProgram(&program, source, "libstencil", 0, NULL, NULL);
    if (code)
        return stencil_fail(code == OUR_NVRTC_ERROR_OUT_OF_MEMORY ? STENCIL_NO_MEMORY : STENCIL_DEVICE_FAILED,
                            "NVRTC could not create a program: error %d", code);
    stencil_status status = run(program, options, binary);
    nvrtc.nvrtcDestroyProgram(&program);
    return status;
}
