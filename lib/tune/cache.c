/* The tuner's cache: a header line, and then a line of decimal integers for each verdict, with the newest first. A line
 * holds a stencil_verdict's members in order, and then their hash. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/cached.h"
#include "base/hash.h"
#include "base/os.h"
#include "tune/tune.h"

static const char header[] = "libstencil tuning 1\n";
enum { WORDS = sizeof(stencil_verdict) / sizeof(int64_t), MOST_VERDICTS = 256, LINE_BYTES = 512 };

typedef struct {
    int64_t words[MOST_VERDICTS][WORDS + 1];
    int count;
} verdicts;

/* Empty if there is to be no cache. Free `data`. */
static stencil_text locate(const char *path) {
    char usual[STENCIL_PATH_BYTES];
    stencil_text text = {0};
    if (path || stencil_os_cache_path("tuning", usual))
        stencil_text_add(&text, "%s", path ? path : usual);
    text.length = text.failed ? 0 : text.length;
    return text;
}

static int64_t hash_of(const int64_t *words) { return (int64_t)stencil_hash_words(STENCIL_HASH_START, words, WORDS); }

/* Takes the lines that are whole. Returns whether the file is a cache of this version, or has nothing in it. */
static bool load(const char *path, verdicts *all) {
    stencil_file_facts facts;
    bool exists = stencil_os_examine(path, &facts);
    FILE *file = exists && facts.regular ? stencil_os_stream(path) : NULL;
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

/* The default path is ours whatever it holds. One that the caller names may be some other file, by mistake. */
static bool may_replace(const char *path, bool named, verdicts *all) {
    stencil_file_facts facts;
    bool ours = load(path, all);
    return !stencil_os_examine(path, &facts) || (facts.regular && facts.permissions & 0200 && (ours || !named));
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
        if (!content.failed)
            stencil_cached_write(file.data, &(stencil_bytes){content.data, content.length}, 1);
    }
    free(content.data);
    free(file.data);
}
