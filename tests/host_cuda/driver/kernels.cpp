/* The stand-in's modules, launches and graphs. */
#include "cubin.h"
#include "driver.h"

namespace {

struct graph {
    std::vector<launch> nodes;
};

handles<module> modules{"modules"};
handles<graph> graphs{"graphs"};
std::set<const function *> kernels;

/* A block has 65536 registers. The cubin's .nv.info has each kernel's count, as records of 12 bytes. */
void limit_threads(const char *cubin, module &program) {
    const Elf64_Ehdr &head = *reinterpret_cast<const Elf64_Ehdr *>(cubin);
    const Elf64_Shdr *sections = reinterpret_cast<const Elf64_Shdr *>(cubin + head.e_shoff);
    for (const Elf64_Shdr *info = sections; info < sections + head.e_shnum; info++) {
        if (strcmp(cubin + sections[head.e_shstrndx].sh_offset + info->sh_name, ".nv.info"))
            continue;
        const Elf64_Shdr &table = sections[info->sh_link];
        const uint32_t *word = reinterpret_cast<const uint32_t *>(cubin + info->sh_offset), *end = word + info->sh_size / 4;
        for (; word < end; word += 1 + ((*word & 255) == 4 ? *word >> 18 : 0)) {
            if (*word != 0x82f04)
                continue;
            const Elf64_Sym &symbol = reinterpret_cast<const Elf64_Sym *>(cubin + table.sh_offset)[word[1]];
            auto found = program.functions.find(cubin + sections[table.sh_link].sh_offset + symbol.st_name);
            if (found != program.functions.end())
                found->second.most_threads = std::min<int>(found->second.most_threads, 65536 / ((word[2] + 7) / 8 * 8) / 128 * 128);
        }
    }
}

module *load(const char *image) {
    const bool cubin = strncmp(image, ELFMAG, SELFMAG) == 0;
    const char *ptx = cubin ? image + cubin_bytes(image) : image;
    const char *release = strstr(ptx, "release ");
    require(release, CUDA_ERROR_INVALID_IMAGE, "it is not from NVRTC");
    const long driver = setting("VERSION", CUDA_VERSION), own = setting("ARCHITECTURE", 90);
    const int major = atoi(release + 8), minor = atoi(strchr(release, '.') + 1);
    require(major <= driver / 1000 || !cubin, CUDA_ERROR_INVALID_IMAGE, "the cubin is too new");
    require(1000 * major + 10 * minor <= driver || cubin, CUDA_ERROR_UNSUPPORTED_PTX_VERSION, "the PTX is too new");
    std::unique_ptr<module> made = parse(ptx, current().device);
    require(made->target <= own && (!cubin || made->target / 10 == own / 10), CUDA_ERROR_NO_BINARY_FOR_GPU, "another GPU");
    for (auto &[_, each] : made->functions)
        require(each.shared_bytes <= 48 << 10, CUDA_ERROR_INVALID_PTX, "too much shared memory");
    if (cubin)
        limit_threads(image, *made);
    tally(cubin ? "cubins" : "ptx");
    return modules.add(made.release());
}

const function &kernel_of(CUfunction handle) {
    const function *kernel = reinterpret_cast<const function *>(handle);
    require(kernels.count(kernel) && kernel->owner->device == current().device, CUDA_ERROR_INVALID_HANDLE, "no such kernel");
    return *kernel;
}

launch prepare(const CUDA_KERNEL_NODE_PARAMS &p) {
    const function &kernel = kernel_of(p.func);
    const u64 threads = u64(p.blockDimX) * p.blockDimY * p.blockDimZ;
    require(p.gridDimX && p.gridDimY && p.gridDimZ && p.gridDimX <= INT32_MAX && p.gridDimY <= setting("GROUPS", 65535) &&
                p.gridDimZ <= setting("GROUPS", 65535) && threads && threads <= 1024 && p.blockDimZ <= 64 && !p.extra && !p.sharedMemBytes,
            CUDA_ERROR_INVALID_VALUE, "a bad grid or block");
    require(threads <= u64(kernel.most_threads), CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES, "too many threads for this kernel");
    launch job = {&kernel, {p.gridDimX, p.gridDimY, p.gridDimZ}, {p.blockDimX, p.blockDimY, p.blockDimZ},
                  std::vector<char>(kernel.parameter_bytes)};
    for (size_t n = 0; n < kernel.parameters.size(); n++)
        memcpy(&job.parameters[kernel.parameters[n].address - PARAMETERS], p.kernelParams[n], kernel.parameters[n].bytes);
    return job;
}

/* A node's handle is its number, from 1. */
CUgraphNode add_node(graph &chain, const CUgraphNode *before, size_t count, const CUDA_KERNEL_NODE_PARAMS &p) {
    require(chain.nodes.empty() ? count == 0 : count == 1 && size_t(*before) == chain.nodes.size(),
            CUDA_ERROR_INVALID_VALUE, "the stand-in's graphs are chains");
    chain.nodes.push_back(prepare(p));
    return CUgraphNode(chain.nodes.size());
}

} // namespace

extern "C" {

CUresult cuModuleLoadData(CUmodule *made, const void *image) {
    API(*made = CUmodule(load(static_cast<const char *>(image))));
}

CUresult cuModuleUnload(CUmodule handle) {
    API(current(); for (auto &[_, each] : modules[handle].functions) kernels.erase(&each); modules.remove(handle));
}

CUresult cuModuleGetFunction(CUfunction *kernel, CUmodule handle, const char *name) {
    API(current(); auto found = modules[handle].functions.find(name);
        require(found != modules[handle].functions.end() && found->second.entry, CUDA_ERROR_NOT_FOUND, "no such kernel");
        kernels.insert(&found->second); *kernel = CUfunction(&found->second));
}

CUresult cuFuncGetAttribute(int *value, CUfunction_attribute name, CUfunction handle) {
    API(const function &kernel = kernel_of(handle);
        *value = name == CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK ? kernel.most_threads
                 : name == CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES   ? int(kernel.shared_bytes)
                 : name == CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES    ? int(kernel.local_bytes)
                                                                 : -1;
        require(*value >= 0, CUDA_ERROR_INVALID_VALUE, "the stand-in lacks this attribute"));
}

CUresult cuLaunchKernel(CUfunction kernel, unsigned x, unsigned y, unsigned z, unsigned width, unsigned height,
                        unsigned depth, unsigned shared, CUstream stream, void **arguments, void **extra) {
    API(launch job = prepare({kernel, x, y, z, width, height, depth, shared, arguments, extra});
        enqueue(stream, [job] { run(job); }));
}

CUresult cuGraphCreate(CUgraph *made, unsigned) { API(*made = CUgraph(graphs.add(new graph))); }
CUresult cuGraphDestroy(CUgraph handle) { API(graphs.remove(handle)); }
CUresult cuGraphExecDestroy(CUgraphExec handle) { API(graphs.remove(handle)); }

CUresult cuGraphAddKernelNode(CUgraphNode *node, CUgraph handle, const CUgraphNode *before, size_t count,
                              const CUDA_KERNEL_NODE_PARAMS *p) {
    API(*node = add_node(graphs[handle], before, count, *p));
}

CUresult cuGraphInstantiateWithFlags(CUgraphExec *made, CUgraph handle, unsigned long long) {
    API(current(), *made = CUgraphExec(graphs.add(new graph(graphs[handle]))));
}

CUresult cuGraphExecKernelNodeSetParams(CUgraphExec handle, CUgraphNode node, const CUDA_KERNEL_NODE_PARAMS *p) {
    API(require(size_t(node) - 1 < graphs[handle].nodes.size(), CUDA_ERROR_INVALID_VALUE, "no such node"),
        graphs[handle].nodes[size_t(node) - 1] = prepare(*p));
}

CUresult cuGraphLaunch(CUgraphExec handle, CUstream stream) {
    API(for (const launch &job : graphs[handle].nodes) enqueue(stream, [job] { run(job); }));
}
}
