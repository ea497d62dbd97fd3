/* The stand-in's allocations, arrays and copies. */
#include <algorithm>

#include "driver.h"

namespace {

handles<image> arrays{"arrays"};
std::map<const char *, size_t> pinned;
u64 objects;

size_t left() { return setting("FREE", MEMORY) - current().used; }

u64 reserve(size_t bytes) {
    require(bytes, CUDA_ERROR_INVALID_VALUE, "no bytes");
    require(bytes <= left(), CUDA_ERROR_OUT_OF_MEMORY, "too many bytes");
    current().used += bytes;
    tally("allocations");
    return allocate(bytes, current().device);
}

void release(u64 address) {
    require(!uint32_t(address) && resolve(address, 1, current().device), CUDA_ERROR_INVALID_VALUE, "not allocated");
    allocation &freed = allocations[(address ^ DEVICE_BIT) >> 32];
    current().used -= freed.bytes;
    tally("allocations", -1);
    free(freed.data);
    freed = {};
}

/* One end of a copy: memory of the host if `host` is set. */
struct end {
    char *host;
    u64 address;
    size_t pitch, plane;
    bool was_pinned = false;

    bool is_pinned() const {
        auto after = pinned.upper_bound(host);
        return after != pinned.begin() && host < std::prev(after)->first + std::prev(after)->second;
    }

    /* It is checked when it is enqueued, and again when it runs. */
    char *find(size_t bytes, size_t rows, size_t planes, CUresult code) const {
        char *found = host ? host : resolve(address, (planes - 1) * plane + (rows - 1) * pitch + bytes, -1);
        require(found && !(u64(host) & DEVICE_BIT) && (!was_pinned || is_pinned()), code, "a copy leaves its memory");
        return found;
    }
};

end on_host(const void *data) { return {static_cast<char *>(const_cast<void *>(data))}; }

void copy(end to, end from, size_t bytes, size_t rows, size_t planes, CUstream stream) {
    for (end *side : {&to, &from}) {
        side->find(bytes, rows, planes, CUDA_ERROR_INVALID_VALUE);
        side->was_pinned = side->host && side->is_pinned();
        if (side->host)
            tally(side->was_pinned ? "pinned copies" : "pageable copies");
    }
    enqueue(stream, [=] {
        char *target = to.find(bytes, rows, planes, CUDA_ERROR_ILLEGAL_ADDRESS);
        const char *source = from.find(bytes, rows, planes, CUDA_ERROR_ILLEGAL_ADDRESS);
        for (size_t z = 0; z < planes; z++)
            for (size_t y = 0; y < rows; y++) {
                char *row = target + z * to.plane + y * to.pitch;
                const char *old = source + z * from.plane + y * from.pitch;
                require(row + bytes <= old || old + bytes <= row, CUDA_ERROR_ILLEGAL_ADDRESS, "a copy overlaps itself");
                memcpy(row, old, bytes);
            }
    });
    if (((to.host && !to.was_pinned) || (from.host && !from.was_pinned)) && setting("BLOCKS", 0))
        finish(stream);
}

end side(const CUDA_MEMCPY3D &c, CUmemorytype type, const void *host, u64 device, CUarray array, size_t x, size_t y,
         size_t z, size_t pitch, size_t height) {
    if (type == CU_MEMORYTYPE_ARRAY) {
        const image &own = arrays[array];
        require(x % own.texel_bytes == 0 && c.WidthInBytes % own.texel_bytes == 0 &&
                    z + c.Depth <= std::max<size_t>(own.shape.Depth, 1),
                CUDA_ERROR_INVALID_VALUE, "the box leaves the array");
        device = own.address, pitch = own.shape.Width * own.texel_bytes, height = own.shape.Height;
    }
    require(type >= CU_MEMORYTYPE_HOST && type <= CU_MEMORYTYPE_ARRAY && pitch >= x + c.WidthInBytes &&
                pitch <= INT32_MAX && height >= y + c.Height,
            CUDA_ERROR_INVALID_VALUE, "a bad type, pitch or height");
    const size_t start = (z * height + y) * pitch + x;
    return {type == CU_MEMORYTYPE_HOST ? on_host(host).host + start : nullptr, device + start, pitch, pitch * height};
}

CUarray create_array(const CUDA_ARRAY3D_DESCRIPTOR &shape) {
    const bool layered = shape.Flags & CUDA_ARRAY3D_LAYERED;
    const size_t most = shape.Depth && !layered ? 16384 : 32768;
    require(shape.Width && shape.Height && shape.Width <= most && shape.Height <= most &&
                (layered ? shape.Depth >= 1 && shape.Depth <= 2048 : shape.Depth <= most) &&
                (shape.NumChannels == 1 || shape.NumChannels == 2 || shape.NumChannels == 4) &&
                (shape.Format == CU_AD_FORMAT_HALF || shape.Format == CU_AD_FORMAT_FLOAT),
            CUDA_ERROR_INVALID_VALUE, "a bad shape or format");
    const size_t texel = shape.NumChannels * (shape.Format == CU_AD_FORMAT_HALF ? 2 : 4);
    const u64 address = reserve(shape.Width * shape.Height * std::max<size_t>(shape.Depth, 1) * texel);
    return CUarray(arrays.add(new image{shape, address, texel}));
}

const image &array_of(const CUDA_RESOURCE_DESC &resource) {
    current();
    require(resource.resType == CU_RESOURCE_TYPE_ARRAY && !resource.flags, CUDA_ERROR_INVALID_VALUE, "not an array");
    return arrays[resource.res.array.hArray];
}

u64 add_object(std::map<u64, image> &kind, const image &array) { return tally("objects"), kind[++objects] = array, objects; }

void remove_object(std::map<u64, image> &kind, u64 handle) {
    current(), require(kind.erase(handle), CUDA_ERROR_INVALID_VALUE, "no such object"), tally("objects", -1);
}

} // namespace

extern "C" {

CUresult cuMemGetInfo(size_t *unused, size_t *total) { API(*unused = left(), *total = MEMORY); }
CUresult cuMemAlloc(CUdeviceptr *address, size_t bytes) { API(*address = reserve(bytes)); }
CUresult cuMemFree(CUdeviceptr address) { API(release(address)); }

CUresult cuMemHostAlloc(void **data, size_t bytes, unsigned) {
    API(current(), require(bytes, CUDA_ERROR_INVALID_VALUE, "no bytes"), *data = memset(malloc(bytes), 0xff, bytes),
        pinned[static_cast<char *>(*data)] = bytes, tally("pinned"));
}

CUresult cuMemFreeHost(void *data) {
    API(current(), require(pinned.erase(static_cast<char *>(data)), CUDA_ERROR_INVALID_VALUE, "not pinned"), free(data),
        tally("pinned", -1));
}

CUresult cuPointerGetAttribute(void *value, CUpointer_attribute name, CUdeviceptr address) {
    API(require(name == CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL && resolve(address, 1, -1), CUDA_ERROR_INVALID_VALUE, "unknown"),
        *static_cast<int *>(value) = allocations[(address ^ DEVICE_BIT) >> 32].device);
}

CUresult cuMemsetD8Async(CUdeviceptr address, unsigned char value, size_t bytes, CUstream stream) {
    const end to = {nullptr, address};
    API(to.find(bytes, 1, 1, CUDA_ERROR_INVALID_VALUE);
        enqueue(stream, [=] { memset(to.find(bytes, 1, 1, CUDA_ERROR_ILLEGAL_ADDRESS), value, bytes); }));
}

CUresult cuMemcpyHtoDAsync(CUdeviceptr to, const void *from, size_t bytes, CUstream stream) {
    API(copy({nullptr, to}, on_host(from), bytes, 1, 1, stream));
}

CUresult cuMemcpyDtoHAsync(void *to, CUdeviceptr from, size_t bytes, CUstream stream) {
    API(copy(on_host(to), {nullptr, from}, bytes, 1, 1, stream));
}

CUresult cuMemcpyHtoD(CUdeviceptr to, const void *from, size_t bytes) {
    API(copy({nullptr, to}, on_host(from), bytes, 1, 1, nullptr), finish(nullptr));
}

CUresult cuMemcpyDtoH(void *to, CUdeviceptr from, size_t bytes) {
    API(copy(on_host(to), {nullptr, from}, bytes, 1, 1, nullptr), finish(nullptr));
}

CUresult cuMemcpyDtoDAsync(CUdeviceptr to, CUdeviceptr from, size_t bytes, CUstream stream) {
    API(copy({nullptr, to}, {nullptr, from}, bytes, 1, 1, stream));
}

CUresult cuMemcpy3DAsync(const CUDA_MEMCPY3D *given, CUstream stream) {
    const CUDA_MEMCPY3D &c = *given;
    API(require(!c.srcLOD && !c.dstLOD && !c.reserved0 && !c.reserved1 && c.WidthInBytes && c.Height && c.Depth,
                CUDA_ERROR_INVALID_VALUE, "an empty box, or a reserved member");
        copy(side(c, c.dstMemoryType, c.dstHost, c.dstDevice, c.dstArray, c.dstXInBytes, c.dstY, c.dstZ, c.dstPitch, c.dstHeight),
             side(c, c.srcMemoryType, c.srcHost, c.srcDevice, c.srcArray, c.srcXInBytes, c.srcY, c.srcZ, c.srcPitch, c.srcHeight),
             c.WidthInBytes, c.Height, c.Depth, stream));
}

CUresult cuArray3DCreate(CUarray *array, const CUDA_ARRAY3D_DESCRIPTOR *shape) { API(*array = create_array(*shape)); }
CUresult cuArrayDestroy(CUarray array) { API(release(arrays[array].address), arrays.remove(array)); }

CUresult cuTexObjectCreate(CUtexObject *texture, const CUDA_RESOURCE_DESC *resource, const CUDA_TEXTURE_DESC *sampler,
                           const CUDA_RESOURCE_VIEW_DESC *view) {
    CUDA_TEXTURE_DESC exact = {{CU_TR_ADDRESS_MODE_CLAMP, CU_TR_ADDRESS_MODE_CLAMP, CU_TR_ADDRESS_MODE_CLAMP}};
    API(require(!view && !memcmp(sampler, &exact, sizeof exact), CUDA_ERROR_INVALID_VALUE, "the stand-in has one sampler"),
        *texture = add_object(textures, array_of(*resource)));
}

CUresult cuSurfObjectCreate(CUsurfObject *surface, const CUDA_RESOURCE_DESC *resource) {
    API(require(array_of(*resource).shape.Flags & CUDA_ARRAY3D_SURFACE_LDST, CUDA_ERROR_INVALID_VALUE, "not for surfaces"),
        *surface = add_object(surfaces, array_of(*resource)));
}

CUresult cuTexObjectDestroy(CUtexObject texture) { API(remove_object(textures, texture)); }
CUresult cuSurfObjectDestroy(CUsurfObject surface) { API(remove_object(surfaces, surface)); }
}
