/* Compiled programs on disk. A file is named by its key's hash, and holds a header, the whole key and the binary. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/cached.h"
#include "base/hash.h"
#include "base/os.h"
#include "device/cuda/driver.h"

enum { MOST_BYTES = 256 << 20, NAME_BYTES = 64 };
static const char suffix[] = ".stencil-kernel";

typedef struct {
    uint64_t key_bytes, binary_bytes, binary_hash;
} header;

/* False if there is to be no cache. */
static bool locate(char folder[STENCIL_PATH_BYTES]) {
    const char *own = getenv("STENCIL_CUDA_CACHE"); // NOLINT(concurrency-mt-unsafe): the library never sets a variable.
    if (!own)
        return stencil_os_cache_path("cuda", folder);
    int length = snprintf(folder, STENCIL_PATH_BYTES, "%s", own);
    return length > 0 && length < STENCIL_PATH_BYTES;
}

static void name_file(const char *folder, const char *key, char path[STENCIL_PATH_BYTES + NAME_BYTES]) {
    (void)snprintf(path, STENCIL_PATH_BYTES + NAME_BYTES, "%s/%016" PRIx64 "%s", folder,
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
    char folder[STENCIL_PATH_BYTES];
    char path[STENCIL_PATH_BYTES + NAME_BYTES];
    stencil_file_facts facts;
    if (!locate(folder))
        return false;
    name_file(folder, key, path);
    FILE *file = stencil_os_examine(path, &facts) && facts.regular ? stencil_os_stream(path) : NULL;
    if (!file)
        return false;
    bool found = load(file, key, binary);
    (void)fclose(file);
    if (found)
        stencil_os_touch(path);
    return found;
}

typedef struct {
    const char *folder;
    char oldest[2 * STENCIL_PATH_BYTES];
    int64_t earliest, total;
} census;

static void count_file(void *user, const char *name, const stencil_file_facts *facts) {
    census *ours = user;
    if (!strstr(name, suffix))
        return;
    ours->total += facts->bytes;
    if (!*ours->oldest || facts->changed < ours->earliest) {
        ours->earliest = facts->changed;
        (void)snprintf(ours->oldest, sizeof ours->oldest, "%s/%s", ours->folder, name);
    }
}

/* Removes the file of ours that was used longest ago, if they take too much. It says whether it did. */
static bool remove_oldest(const char *folder) {
    census ours = {.folder = folder};
    stencil_os_list(folder, count_file, &ours);
    return ours.total > MOST_BYTES && stencil_os_remove(ours.oldest);
}

void stencil_cuda_cache_write(const char *key, const stencil_cuda_binary *binary) {
    char folder[STENCIL_PATH_BYTES];
    char path[STENCIL_PATH_BYTES + NAME_BYTES];
    if (!locate(folder))
        return;
    name_file(folder, key, path);
    header head = {strlen(key), binary->bytes, hash_of(binary->data, binary->bytes)};
    stencil_cached_write(
        path, (stencil_bytes[]){{&head, sizeof head}, {key, head.key_bytes}, {binary->data, binary->bytes}}, 3);
    while (remove_oldest(folder))
        continue;
}
