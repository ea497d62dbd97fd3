/* The tuner's cache: a header line, and then a line of decimal integers for each verdict, with the newest first. A line
 * holds a stencil_verdict's members in order, and then their hash. */
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/hash.h"
#include "tune/tune.h"

static const char header[] = "libstencil tuning 1\n";
enum { WORDS = sizeof(stencil_verdict) / sizeof(int64_t), MOST_VERDICTS = 256, LINE_BYTES = 512 };

typedef struct {
    int64_t words[MOST_VERDICTS][WORDS + 1];
    int count;
} verdicts;

/* Empty if there is to be no cache. Free `data`. */
static stencil_text locate(const char *path) {
    const char *folder = getenv("XDG_CACHE_HOME"); // NOLINT(concurrency-mt-unsafe): the library never sets a variable.
    const char *home = getenv("HOME");             // NOLINT(concurrency-mt-unsafe)
    stencil_text text = {0};
    if (path)
        stencil_text_add(&text, "%s", path);
    else if (folder && folder[0] == '/')
        stencil_text_add(&text, "%s/libstencil/tuning", folder);
    else if (home && home[0])
        stencil_text_add(&text, "%s/.cache/libstencil/tuning", home);
    text.length = text.failed ? 0 : text.length;
    return text;
}

static int64_t hash_of(const int64_t *words) { return (int64_t)stencil_hash_words(STENCIL_HASH_START, words, WORDS); }

/* Takes the lines that are whole. Returns whether the file is a cache of this version, or has nothing in it. */
static bool load(const char *path, verdicts *all) {
    struct stat status;
    bool exists = stat(path, &status) == 0;
    FILE *file = exists && S_ISREG(status.st_mode) ? fopen(path, "re") : NULL;
    if (!file)
        return !exists;
    char line[LINE_BYTES];
    bool ours = !fgets(line, sizeof line, file) || strcmp(line, header) == 0;
    for (int lines = 0; ours && lines < MOST_VERDICTS && fgets(line, sizeof line, file); lines++) {
        int64_t *words = all->words[all->count];
        char *rest = line;
        for (int w = 0; w <= WORDS; w++)
            words[w] = strtoll(rest, &rest, 10);
        all->count += words[WORDS] == hash_of(words);
    }
    (void)fclose(file);
    return ours;
}

bool stencil_cache_find(const char *path, stencil_verdict *verdict) {
    stencil_text file = locate(path);
    verdicts all = {0};
    if (file.length)
        load(file.data, &all);
    free(file.data);
    for (int v = 0; v < all.count; v++)
        if (all.words[v][0] == verdict->key) {
            memcpy(verdict, all.words[v], sizeof *verdict);
            return true;
        }
    return false;
}

static void add_line(stencil_text *text, const int64_t *words) {
    for (int w = 0; w < WORDS; w++)
        stencil_text_add(text, "%" PRId64 " ", words[w]);
    stencil_text_add(text, "%" PRId64 "\n", hash_of(words));
}

/* Readers see the old file or the new one, and never a part. */
static void replace(char *path, const stencil_text *content) {
    for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        mkdir(path, 0700);
        *slash = '/';
    }
    stencil_text temporary = {0};
    stencil_text_add(&temporary, "%s.XXXXXX", path);
    int file = temporary.failed || content->failed ? -1 : mkostemp(temporary.data, O_CLOEXEC);
    if (file >= 0) {
        bool whole = write(file, content->data, content->length) == (ssize_t)content->length;
        if (close(file) != 0 || !whole || rename(temporary.data, path) != 0)
            unlink(temporary.data);
    }
    free(temporary.data);
}

/* The default path is ours whatever it holds. One that the caller names may be some other file, by mistake. */
static bool may_replace(const char *path, bool named, verdicts *all) {
    struct stat status;
    bool ours = load(path, all);
    return stat(path, &status) != 0 || (S_ISREG(status.st_mode) && status.st_mode & S_IWUSR && (ours || !named));
}

void stencil_cache_keep(const char *path, const stencil_verdict *verdict) {
    stencil_text file = locate(path);
    stencil_text content = {0};
    verdicts all = {0};
    if (file.length && may_replace(file.data, path != NULL, &all)) {
        int64_t words[WORDS];
        memcpy(words, verdict, sizeof words);
        stencil_text_add(&content, "%s", header);
        add_line(&content, words);
        for (int v = 0; v < all.count && v < MOST_VERDICTS - 1; v++)
            if (all.words[v][0] != verdict->key)
                add_line(&content, all.words[v]);
        replace(file.data, &content);
    }
    free(content.data);
    free(file.data);
}
