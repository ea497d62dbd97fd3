/* A cubin holds no PTX, so nvrtc.cpp puts that behind it, where the stand-in finds it. */
#ifndef HOST_CUDA_CUBIN_H
#define HOST_CUDA_CUBIN_H

#include <elf.h>

#include <algorithm>

inline size_t cubin_bytes(const char *cubin) {
    const Elf64_Ehdr &head = *reinterpret_cast<const Elf64_Ehdr *>(cubin);
    return std::max(head.e_shoff + head.e_shnum * head.e_shentsize, head.e_phoff + head.e_phnum * head.e_phentsize);
}

#endif
