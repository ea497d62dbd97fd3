/* PTX's loads and stores. Each is checked: a GPU faults on one that is misaligned, and may on one that strays. */
#include <algorithm>
#include <cmath>
#include <cstdlib>

#include "machine.h"

std::vector<allocation> allocations;
std::map<u64, image> textures, surfaces;

/* New memory holds NaN. */
u64 allocate(size_t bytes, int device) {
    allocations.push_back({static_cast<char *>(memset(malloc(bytes), 0xff, bytes)), bytes, device});
    return DEVICE_BIT | u64(allocations.size() - 1) << 32;
}

namespace {

[[noreturn]] __attribute__((noinline)) void fault(CUresult code, const instruction &i, const char *what, u64 address) {
    char text[32];
    snprintf(text, sizeof text, " %#llx", static_cast<unsigned long long>(address));
    throw refusal{code, i.text + what + text};
}

inline char *locate(const warp &w, const instruction &i, unsigned lane, u64 address, size_t bytes) {
    address = i.short_address ? uint32_t(address) : address;
    if (address & (bytes - 1))
        fault(CUDA_ERROR_MISALIGNED_ADDRESS, i, " has the misaligned address", address);
    if (char *found = resolve(address, bytes, w.program->device))
        return found;
    if (address >= SHARED && address - SHARED + bytes <= w.program->shared_bytes)
        return w.shared + (address - SHARED);
    if (address >= PARAMETERS && address - PARAMETERS + bytes <= w.job->parameters.size())
        return const_cast<char *>(w.job->parameters.data()) + (address - PARAMETERS);
    if (address >= LOCAL && address - LOCAL + bytes <= w.program->local_bytes)
        return w.local + lane * w.program->local_bytes + (address - LOCAL);
    fault(CUDA_ERROR_ILLEGAL_ADDRESS, i, " strays to", address);
}

template <class T> void load(warp &w, const instruction &i) {
    const u64 *addresses = w[i.operands[i.count]];
    EACH_LANE(w) {
        const char *from = locate(w, i, lane, addresses[lane] + i.offset, i.count * sizeof(T));
        for (int n = 0; n < i.count; n++) {
            T value;
            memcpy(&value, from + n * sizeof value, sizeof value);
            w[i.operands[n]][lane] = u64(value);
        }
    }
}

template <class T> void store(warp &w, const instruction &i) {
    const u64 *addresses = w[i.operands[0]];
    EACH_LANE(w) {
        char *to = locate(w, i, lane, addresses[lane] + i.offset, i.count * sizeof(T));
        for (int n = 0; n < i.count; n++)
            memcpy(to + n * sizeof(T), &w[i.operands[1 + n]][lane], sizeof(T));
    }
}

enum { FLAT, SOLID, LAYERED };

const image &find(const std::map<u64, image> &objects, u64 handle, const instruction &i) {
    auto found = objects.find(handle);
    if (found == objects.end())
        fault(CUDA_ERROR_ILLEGAL_ADDRESS, i, " has no such object as", handle);
    const CUDA_ARRAY3D_DESCRIPTOR &shape = found->second.shape;
    if (i.mode != (shape.Flags & CUDA_ARRAY3D_LAYERED ? LAYERED : shape.Depth ? SOLID : FLAT))
        fault(CUDA_ERROR_ILLEGAL_INSTRUCTION, i, " does not suit the array of", handle);
    return found->second;
}

char *texel(const warp &w, const instruction &i, const image &array, size_t x, size_t y, size_t z) {
    const u64 address = array.address + ((z * array.shape.Height + y) * array.shape.Width + x) * array.texel_bytes;
    char *found = resolve(address, array.texel_bytes, w.program->device);
    if (!found || x >= array.shape.Width || y >= array.shape.Height)
        fault(CUDA_ERROR_ILLEGAL_ADDRESS, i, " leaves its array at", address);
    return found;
}

size_t nearest(u64 bits, size_t size) {
    float place;
    memcpy(&place, &bits, sizeof place);
    return size_t(std::clamp(std::floor(place), 0.f, float(size - 1)));
}

/* Four results, the texture, and the coordinates, of which a layer is the first. */
void read_texture(warp &w, const instruction &i) {
    EACH_LANE(w) {
        const image &array = find(textures, w[i.operands[4]][lane], i);
        const int *at = &i.operands[5 + (i.mode == LAYERED)];
        const size_t z = i.mode == LAYERED ? std::min<size_t>(uint32_t(w[at[-1]][lane]), array.shape.Depth - 1)
                         : i.mode == SOLID ? nearest(w[at[2]][lane], array.shape.Depth)
                                           : 0;
        const char *from = texel(w, i, array, nearest(w[at[0]][lane], array.shape.Width),
                                 nearest(w[at[1]][lane], array.shape.Height), z);
        for (unsigned n = 0; n < 4; n++) {
            float value = n == 3;
            if (n < array.shape.NumChannels)
                value = array.shape.Format == CU_AD_FORMAT_HALF ? widen(reinterpret_cast<const uint16_t *>(from)[n])
                                                                : reinterpret_cast<const float *>(from)[n];
            memcpy(&w[i.operands[n]][lane], &value, sizeof value);
        }
    }
}

/* The surface, the coordinates, and the values. x counts bytes. */
template <class T> void write_surface(warp &w, const instruction &i) {
    EACH_LANE(w) {
        const image &array = find(surfaces, w[i.operands[0]][lane], i);
        const int *at = &i.operands[1 + (i.mode == LAYERED)];
        const uint32_t x = w[at[0]][lane], z = i.mode == FLAT ? 0 : w[at[i.mode == LAYERED ? -1 : 2]][lane];
        if (x % array.texel_bytes || i.count * sizeof(T) != array.texel_bytes)
            fault(CUDA_ERROR_MISALIGNED_ADDRESS, i, " does not write a whole texel at", x);
        char *to = texel(w, i, array, x / array.texel_bytes, uint32_t(w[at[1]][lane]), z);
        for (int n = 0; n < i.count; n++)
            memcpy(to + n * sizeof(T), &w[i.operands[i.operands.size() - i.count + n]][lane], sizeof(T));
    }
}

template <class Signed, class Unsigned> handler choose(const std::string &name, bool is_signed) {
    return name == "st" ? store<Unsigned> : name == "sust" ? write_surface<Unsigned> : is_signed ? load<Signed> : load<Unsigned>;
}

} // namespace

void copy_parameter(warp &w, const instruction &i) {
    EACH_LANE(w) {
        char *own = w.local + lane * w.program->local_bytes;
        memcpy(own + (w[i.operands[0]][lane] - LOCAL), own + (w[i.operands[1]][lane] - LOCAL), i.count);
    }
}

void decode_access(instruction &made, const std::vector<std::string> &words) {
    int bits = 0;
    bool is_signed = false;
    for (const std::string &word : words) {
        if (word[0] == 'v' && isdigit(word[1]))
            made.count = word[1] - '0';
        if (strchr("busf", word[0]) && isdigit(word[1]))
            bits = atoi(word.c_str() + 1), is_signed = word[0] == 's';
        made.short_address |= word.rfind("shared", 0) == 0 || word == "local";
        made.mode = word == "3d" ? SOLID : word == "a2d" ? LAYERED : made.mode;
    }
    if (words[0] == "trap")
        made.run = [](warp &, const instruction &i) { fault(CUDA_ERROR_LAUNCH_FAILED, i, " was reached", 0); };
    else if (words[0] == "tex")
        made.run = words.back() == "f32" ? read_texture : nullptr;
    else
        made.run = bits == 8    ? choose<int8_t, uint8_t>(words[0], is_signed)
                   : bits == 16 ? choose<int16_t, uint16_t>(words[0], is_signed)
                   : bits == 32 ? choose<int32_t, uint32_t>(words[0], is_signed)
                   : bits == 64 ? choose<int64_t, u64>(words[0], is_signed)
                                : nullptr;
}
