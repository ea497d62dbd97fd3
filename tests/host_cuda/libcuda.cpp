/* A stand-in for CUDA's driver, which runs exports on the host. A module's image is the path of a shared object that
 * was compiled with builtins.h. Blocks run one by one, and their threads are fibres that take turns between barriers.
 */
#include <dlfcn.h>
#include <sys/mman.h>
#include <ucontext.h>
#include <unistd.h>

#include <cstdio>
#include <cstring>
#include <map>
#include <string>

#include "thread.h"

namespace {

enum { SUCCESS = 0, INVALID_VALUE = 1, OUT_OF_MEMORY = 2, INVALID_IMAGE = 200, NOT_FOUND = 500, LAUNCH_FAILED = 719 };
enum { MOST_THREADS = 1024, MOST_BLOCKS = 65535, STACK_BYTES = 1 << 17 };

using entry = void (*)(const host_thread *, void **);

struct fibre {
    ucontext_t context;
    bool done;
    char stack[STACK_BYTES];
};

fibre fibres[MOST_THREADS], *running;
ucontext_t scheduler;
host_thread current;
entry kernel;
void **arguments;
std::map<char *, std::pair<char *, size_t>> mappings;

void barrier() { swapcontext(&running->context, &scheduler); }

void run_thread() {
    kernel(&current, arguments);
    running->done = true;
}

/* Fails if only some of the threads reach a barrier. */
bool run_block() {
    const host_vector size = current.size;
    unsigned threads = size.x * size.y * size.z, done = 0;
    for (fibre *f = fibres; f < fibres + threads; f++) {
        getcontext(&f->context);
        f->context.uc_stack.ss_sp = f->stack;
        f->context.uc_stack.ss_size = sizeof f->stack;
        f->context.uc_link = &scheduler;
        f->done = false;
        makecontext(&f->context, run_thread, 0);
    }
    while (done == 0)
        for (unsigned n = 0; n < threads; n++) {
            current.thread = {n % size.x, n / size.x % size.y, n / size.x / size.y};
            running = &fibres[n];
            swapcontext(&scheduler, &running->context);
            done += running->done;
        }
    return done == threads;
}

} // namespace

extern "C" {

int cuGetErrorName(int, const char **name) { return *name = "an error of the stand-in", SUCCESS; }
int cuInit(unsigned) { return SUCCESS; }
int cuDeviceGet(int *device, int ordinal) { return *device = ordinal, SUCCESS; }
int cuDeviceGetName(char *name, int length, int) { return snprintf(name, length, "the host"), SUCCESS; }
int cuDevicePrimaryCtxRetain(void **context, int) { return *context = &current, SUCCESS; }
int cuCtxSetCurrent(void *context) { return context == &current ? SUCCESS : INVALID_VALUE; }
int cuCtxSynchronize() { return SUCCESS; }
int cuModuleUnload(void *module) { return dlclose(module) ? INVALID_VALUE : SUCCESS; }
int cuMemcpyHtoD_v2(void *to, const void *from, size_t bytes) { return memcpy(to, from, bytes), SUCCESS; }
int cuMemcpyDtoH_v2(void *to, const void *from, size_t bytes) { return memcpy(to, from, bytes), SUCCESS; }

int cuModuleLoadData(void **module, const char *path) {
    *module = dlopen(path, RTLD_NOW);
    return *module ? SUCCESS : INVALID_IMAGE;
}

int cuModuleGetFunction(void **function, void *module, const char *name) {
    *function = dlsym(module, (std::string("host_") + name).c_str());
    return *function ? SUCCESS : NOT_FOUND;
}

/* An access past the end faults. One before the start reads NaN, or faults. */
int cuMemAlloc_v2(char **address, size_t bytes) {
    size_t page = sysconf(_SC_PAGESIZE), usable = (bytes + page - 1) / page * page;
    char *start = (char *)mmap(nullptr, usable + 2 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (start == MAP_FAILED || mprotect(start + page, usable, PROT_READ | PROT_WRITE))
        return OUT_OF_MEMORY;
    memset(start + page, 0xff, usable);
    *address = start + page + usable - bytes;
    mappings[*address] = {start, usable + 2 * page};
    return SUCCESS;
}

int cuMemFree_v2(char *address) {
    auto found = mappings.find(address);
    if (found == mappings.end())
        return INVALID_VALUE;
    munmap(found->second.first, found->second.second);
    mappings.erase(found);
    return SUCCESS;
}

int cuLaunchKernel(entry function, unsigned x, unsigned y, unsigned z, unsigned width, unsigned height, unsigned depth,
                   unsigned, void *, void **parameters, void **) {
    unsigned threads = width * height * depth;
    if (!x || !y || !z || y > MOST_BLOCKS || z > MOST_BLOCKS || !threads || threads > MOST_THREADS || depth > 64)
        return INVALID_VALUE;
    kernel = function;
    arguments = parameters;
    for (unsigned n = 0; n < x * y * z; n++) {
        current = {{}, {n % x, n / x % y, n / x / y}, {width, height, depth}, barrier};
        if (!run_block())
            return LAUNCH_FAILED;
    }
    return SUCCESS;
}
}
