/* What the stand-in driver tells a kernel about the thread that is running. */
#ifndef HOST_CUDA_THREAD_H
#define HOST_CUDA_THREAD_H

struct host_vector {
    unsigned x, y, z;
};

struct host_thread {
    host_vector thread, block, size;
    void (*wait)(); /* For the rest of the block. */
};

#endif
