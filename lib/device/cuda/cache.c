/* Compiled programs on disk. A file is named by its key's hash, and holds a header, the whole key and the binary. */
#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/hash.h"
#include "device/cuda/driver.h"

enum { MOST_BYTES = 256 << 20, NAME_BYTES = 64 };
static const char suffix[] = ".stencil-kernel";

typedef struct {
    uint64_t key_bytes, binary_bytes, binary_hash;
} header;

/* False if there is to be no cache. `folder` has PATH_MAX bytes. */
static bool locate(char *folder) {
    const char *own = getenv("STENCIL_CUDA_CACHE"); // NOLINT(concurrency-mt-unsafe): the library never sets a variable.
    const char *shared = getenv("XDG_CACHE_HOME");  // NOLINT(concurrency-mt-unsafe)
    const char *home = getenv("HOME");              // NOLINT(concurrency-mt-unsafe)
    int length = 0;
    if (own)
        length = snprintf(folder, PATH_MAX, "%s", own);
    else if (shared && shared[0] == '/')
        length = snprintf(folder, PATH_MAX, "%s/libstencil/cuda", shared);
    else if (home && home[0])
        length = snprintf(folder, PATH_MAX, "%s/.cache/libstencil/cuda", home);
    return length > 0 && length < PATH_MAX;
}

static void name_file(const char *folder, const char *key, char path[PATH_MAX + NAME_BYTES]) {
    (void)snprintf(path, PATH_MAX + NAME_BYTES, "%s/%016" PRIx64 "%s", folder,
                   stencil_hash_text(STENCIL_HASH_START, key), suffix);
}

static uint64_t hash_of(const char *data, size_t bytes) {
    uint64_t hash = STENCIL_HASH_START;
    for (size_t n = 0; n < bytes; n++)
        hash = stencil_hash_word(hash, (unsigned char)data[n]);
    return hash;
}

/* The driver trusts what it loads, so a file must be whole, and of this very key. */
static bool load(FILE *file, const char *key, stencil_cuda_binary *binary) {
    header head;
    if (fread(&head, sizeof head, 1, file) != 1 || head.key_bytes != strlen(key) || head.binary_bytes > MOST_BYTES)
        return false;
    size_t bytes = head.key_bytes + head.binary_bytes;
    char *data = calloc(bytes + 1, 1);
    if (!data || fread(data, 1, bytes, file) != bytes || memcmp(data, key, head.key_bytes) != 0 ||
        hash_of(data + head.key_bytes, head.binary_bytes) != head.binary_hash) {
        free(data);
        return false;
    }
    binary->data = memmove(data, data + head.key_bytes, head.binary_bytes + 1);
    binary->bytes = head.binary_bytes;
    return true;
}

bool stencil_cuda_cache_read(const char *key, stencil_cuda_binary *binary) {
    char folder[PATH_MAX];
    char path[PATH_MAX + NAME_BYTES];
    struct stat status;
    if (!locate(folder))
        return false;
    name_file(folder, key, path);
    FILE *file = stat(path, &status) == 0 && S_ISREG(status.st_mode) ? fopen(path, "rbe") : NULL;
    if (!file)
        return false;
    bool found = load(file, key, binary);
    if (found)
        futimens(fileno(file), NULL);
    (void)fclose(file);
    return found;
}

/* Removes the file of ours that was used longest ago, if they take too much. It says whether it did. */
static bool remove_oldest(DIR *folder) {
    char oldest[NAME_MAX + 1] = "";
    time_t earliest = 0;
    int64_t total = 0;
    rewinddir(folder);
    // NOLINTNEXTLINE(concurrency-mt-unsafe): no other thread has this stream.
    for (const struct dirent *entry = readdir(folder); entry; entry = readdir(folder)) {
        struct stat status;
        if (!strstr(entry->d_name, suffix) || fstatat(dirfd(folder), entry->d_name, &status, AT_SYMLINK_NOFOLLOW))
            continue;
        total += status.st_size;
        if (!*oldest || status.st_mtime < earliest) {
            earliest = status.st_mtime;
            (void)snprintf(oldest, sizeof oldest, "%s", entry->d_name);
        }
    }
    return total > MOST_BYTES && unlinkat(dirfd(folder), oldest, 0) == 0;
}

static DIR *make_folder(char *folder) {
    for (char *slash = strchr(folder + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        mkdir(folder, 0700);
        *slash = '/';
    }
    mkdir(folder, 0700);
    return opendir(folder);
}

static bool put(int descriptor, const void *data, size_t bytes) {
    return write(descriptor, data, bytes) == (ssize_t)bytes;
}

/* Other processes see the whole file or none of it. */
void stencil_cuda_cache_write(const char *key, const stencil_cuda_binary *binary) {
    char folder[PATH_MAX];
    char path[PATH_MAX + NAME_BYTES];
    char temporary[PATH_MAX + 2 * NAME_BYTES];
    DIR *listing = locate(folder) ? make_folder(folder) : NULL;
    if (!listing)
        return;
    name_file(folder, key, path);
    (void)snprintf(temporary, sizeof temporary, "%s.XXXXXX", path);
    int descriptor = mkostemp(temporary, O_CLOEXEC);
    if (descriptor >= 0) {
        header head = {strlen(key), binary->bytes, hash_of(binary->data, binary->bytes)};
        bool whole = put(descriptor, &head, sizeof head) && put(descriptor, key, head.key_bytes) &&
                     put(descriptor, binary->data, binary->bytes);
        if (close(descriptor) != 0 || !whole || rename(temporary, path) != 0)
            unlink(temporary);
    }
    while (remove_oldest(listing))
        continue;
    closedir(listing);
}
