/* The stand-in's GPU: it reads the PTX that NVRTC makes, and runs it on the host, a warp at a time. */
#ifndef HOST_CUDA_MACHINE_H
#define HOST_CUDA_MACHINE_H

#include <cuda.h>

#include <cstdint>
#include <cstring>
#include <map>
#include <memory>
#include <string>
#include <vector>

using u64 = uint64_t;

/* What ends a call or a kernel. */
struct refusal {
    CUresult code;
    std::string why;
};

/* ---- Memory ----
 * An address has an allocation's number in its high half, so the host cannot follow it, and a stray one is seen. */

struct allocation {
    char *data;
    size_t bytes;
    int device;
};

constexpr u64 DEVICE_BIT = u64(1) << 56;
extern std::vector<allocation> allocations; /* A freed one has no bytes. Numbers are never used again. */

u64 allocate(size_t bytes, int device);

/* NULL unless all of the range lies in one allocation, of `device` unless that is negative. */
inline char *resolve(u64 address, size_t bytes, int device) {
    u64 number = (address ^ DEVICE_BIT) >> 32, offset = uint32_t(address);
    if (number >= allocations.size())
        return nullptr;
    const allocation &found = allocations[number];
    return offset + bytes <= found.bytes && (device < 0 || found.device == device) ? found.data + offset : nullptr;
}

struct image {
    CUDA_ARRAY3D_DESCRIPTOR shape;
    u64 address;
    size_t texel_bytes;
};

extern std::map<u64, image> textures, surfaces;

/* ---- Programs ---- */

constexpr int LANES = 32;
/* Where the spaces that have short addresses start. */
constexpr uint32_t SHARED = 1 << 24, PARAMETERS = 2 << 24, LOCAL = 3 << 24;
/* Registers that every function has. */
enum { TID, NTID = 3, CTAID = 6, NCTAID = 9, CARRY = 12, SINK, FIRST_REGISTER };

struct warp;
struct instruction;
using handler = void (*)(warp &, const instruction &);

enum class flow { onward, branch, indirect, barrier, exit };

struct instruction {
    handler run = nullptr;
    flow goes = flow::onward;
    int guard = SINK; /* The predicate that it runs under, or SINK for none. */
    bool negated = false, flushes = false, saturates = false, short_address = false;
    int rounding = 0; /* A mode of fenv.h. */
    int mode = 0, count = 1, target = 0;
    int64_t offset = 0;
    std::vector<int> operands; /* Registers, or the complements of constants' numbers. */
    std::vector<int> targets;
    std::string text;
};

struct variable {
    u64 address;
    size_t bytes;
};

struct module;

struct function {
    module *owner = nullptr;
    bool entry = false, defined = false;
    int start = 0, return_register = 0;
    int most_threads = 1024;
    size_t shared_bytes = 0, local_bytes = 0, parameter_bytes = 0;
    std::vector<variable> parameters, results;
};

struct module {
    int device = 0, registers = FIRST_REGISTER, version = 0, target = 0;
    bool has_barrier = false;
    size_t shared_bytes = 0, local_bytes = 0;
    std::vector<instruction> code;
    std::vector<u64> constants; /* Each once for every lane. */
    std::map<std::string, function> functions;
};

std::unique_ptr<module> parse(const char *ptx, int device);
/* Chooses the handler, from an opcode's words such as {"add", "rn", "f32"}. Vectors have been flattened, and `packed`
 * is the place of the first one's operand, or -1. */
void decode(instruction &made, const std::vector<std::string> &words, int packed);
void decode_access(instruction &made, const std::vector<std::string> &words);
/* Copies `count` bytes of a thread's local memory, between the addresses in its operands. */
void copy_parameter(warp &, const instruction &);
float widen(uint16_t bits);

/* ---- Running ---- */

struct launch {
    const function *kernel;
    unsigned grid[3], block[3];
    std::vector<char> parameters;
};

struct warp {
    const launch *job;
    const module *program;
    u64 *registers;
    char *shared, *local;
    uint32_t active, live, waiting; /* A bit for each lane. */
    int places[LANES];

    u64 *operator[](int operand) const {
        return operand >= 0 ? registers + size_t(operand) * LANES
                            : const_cast<u64 *>(program->constants.data()) + size_t(~operand) * LANES;
    }
};

#define EACH_LANE(w) \
    for (uint32_t left = (w).active, lane; left && (lane = __builtin_ctz(left), true); left &= left - 1)

void run(const launch &job);

#endif
