/* The real NVRTC, which this is linked to, with the PTX behind each cubin. */
#include <dlfcn.h>
#include <nvrtc.h>

#include "cubin.h"

#define REAL(name) reinterpret_cast<decltype(&name)>(dlsym(RTLD_NEXT, #name))

nvrtcResult nvrtcGetCUBINSize(nvrtcProgram program, size_t *bytes) {
    size_t ptx = 0;
    nvrtcResult code = REAL(nvrtcGetCUBINSize)(program, bytes);
    code = code ? code : nvrtcGetPTXSize(program, &ptx);
    *bytes += ptx;
    return code;
}

nvrtcResult nvrtcGetCUBIN(nvrtcProgram program, char *cubin) {
    nvrtcResult code = REAL(nvrtcGetCUBIN)(program, cubin);
    return code ? code : nvrtcGetPTX(program, cubin + cubin_bytes(cubin));
}
