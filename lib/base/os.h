/* All that differs between operating systems. os/posix serves Linux and macOS, and os/windows serves MinGW-w64,
 * which supplies POSIX's threads and clocks itself. On Windows, paths are in UTF-8. */
#ifndef STENCIL_BASE_OS_H
#define STENCIL_BASE_OS_H

#include <signal.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

/* The files of NVIDIA's driver, of NVRTC by its major version, and of NVRTC's headers by its major and minor ones. */
#ifdef _WIN32
#define STENCIL_CUDA_FILE "nvcuda.dll"
#define STENCIL_NVRTC_FILE "nvrtc64_%d0_0.dll"
#define STENCIL_NVRTC_BUILTINS_FILE "nvrtc-builtins64_%d%d.dll"
#define STENCIL_CUDA_ELSEWHERE
typedef void (*stencil_handlers)(void);
#else
#define STENCIL_CUDA_FILE "libcuda.so.1"
#define STENCIL_NVRTC_FILE "libnvrtc.so.%d"
#define STENCIL_NVRTC_BUILTINS_FILE "libnvrtc-builtins.so.%d.%d"
/* WSL and some containers keep the driver in a folder that the loader may not search. */
#define STENCIL_CUDA_ELSEWHERE "/usr/lib/wsl/lib/libcuda.so.1", "/usr/local/nvidia/lib64/libcuda.so.1",
typedef struct {
    struct sigaction actions[32];
} stencil_handlers;
#endif

/* Linux's PATH_MAX. That of the others is less than their longest paths take. */
enum { STENCIL_PATH_BYTES = 4096 };

/* ---- files.c ----
 *
 * A failure gives false, -1 or NULL, with its cause in errno. Files are binary, and a child process inherits none. */

typedef struct {
    bool regular;
    int permissions; /* As in POSIX. Windows tells only whether a file is read-only. */
    int64_t bytes;
    int64_t changed; /* In seconds, from a start of the system's choosing. */
} stencil_file_facts;

bool stencil_os_examine(const char *path, stencil_file_facts *facts);
bool stencil_os_examine_open(int descriptor, stencil_file_facts *facts);
bool stencil_os_may_write(const char *path);

/* For free(). It goes through symbolic links if the file exists. */
char *stencil_os_resolve(const char *path);

/* These give a descriptor for close(). The file may be renamed while it is open. Reading does not wait for a pipe's
 * writer. Creating fails with EEXIST if the name is taken, and `permissions` are before the umask. */
int stencil_os_open(const char *path, bool writing);
int stencil_os_create(const char *path, int permissions);
/* Gives a new file the permissions of the one that it is to replace, as far as the system allows. */
void stencil_os_inherit(int descriptor, const stencil_file_facts *old);
/* For reading. */
FILE *stencil_os_stream(const char *path);

/* They give the bytes that were moved, which may be fewer. */
int64_t stencil_os_read(int descriptor, void *data, int64_t bytes, int64_t offset);
int64_t stencil_os_write(int descriptor, const void *data, int64_t bytes, int64_t offset);
/* Waits for the disk. */
bool stencil_os_flush(int descriptor);

/* Replaces any file at `to` in one step. If `lasting`, it waits for the disk to hold the new name where it can. */
bool stencil_os_rename(const char *from, const char *to, bool lasting);
bool stencil_os_remove(const char *path);
/* Marks a file as changed now. */
void stencil_os_touch(const char *path);

/* Makes the folders that lead to a file, for this user alone. `path` is put back as it was. */
void stencil_os_make_folders(char *path);
/* Visits each entry of a folder, without following links. */
typedef void stencil_visitor(void *user, const char *name, const stencil_file_facts *facts);
void stencil_os_list(const char *folder, stencil_visitor *visit, void *user);
/* The path of `name` in the library's folder among the user's caches. False if there is no such place. */
bool stencil_os_cache_path(const char *name, char path[STENCIL_PATH_BYTES]);

/* ---- host.c ---- */

int64_t stencil_os_memory(void);
/* The bytes of one core's second-level cache, or 0 if the system does not say. */
int64_t stencil_os_core_cache(void);
/* Leaves `name` as it is if the machine has none. */
void stencil_os_name(char *name, size_t bytes);

/* Gives this thread C's default floating-point mode. */
void stencil_os_reset_mode(void);

/* Puts this thread alone in the C locale, as far as numbers go. Leaving keeps errno. */
typedef struct {
    void *host;
    int sharing;
} stencil_locale;

stencil_locale stencil_os_enter_c_locale(void);
void stencil_os_leave_c_locale(stencil_locale before);

/* ---- drivers.c ---- */

/* Fresh pages of zeros, or NULL. */
void *stencil_os_map(size_t bytes);
void stencil_os_unmap(void *pages, size_t bytes);
/* Only Linux takes this hint. Windows' large pages need a privilege, and macOS has none on Arm. */
void stencil_os_prefer_huge_pages(void *pages, size_t bytes);

/* Loads a library by its path or its file's name, for good. */
void *stencil_os_load(const char *path);
/* Why this thread's last load gave NULL. */
const char *stencil_os_load_error(void);
void *stencil_os_symbol(void *library, const char *name);
/* The folder of the library that holds `symbol`. */
bool stencil_os_folder_of(const void *symbol, char folder[STENCIL_PATH_BYTES]);
/* Where the CUDA toolkit of a major version would keep its libraries. */
bool stencil_os_cuda_folder(int major, char folder[STENCIL_PATH_BYTES]);

/* Drivers install handlers of signals and crashes for the whole process as they start and compile. These put the host's
 * back. */
void stencil_handlers_save(stencil_handlers *handlers);
void stencil_handlers_restore(const stencil_handlers *handlers);

#endif
