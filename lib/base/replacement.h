/* A file that is written under a temporary name beside its own, and takes the place of any old one when it is whole. */
#ifndef STENCIL_BASE_REPLACEMENT_H
#define STENCIL_BASE_REPLACEMENT_H

#include <stencil/stencil.h>

typedef struct {
    char *path, *temporary;
} stencil_replacement;

/* Creates an empty file with a new name beside `path`, and gives its descriptor, and that name for free(). A failure
 * gives -1 and NULL, with the cause in errno and no message. */
int stencil_temporary_create(const char *path, int permissions, char **name);

/* Makes the temporary file, empty. `replacement` starts zeroed, and needs closing even after a failure. */
stencil_status stencil_replacement_open(stencil_replacement *replacement, const char *path);
/* Fails with the cause in errno. */
stencil_status stencil_replacement_refuse(const char *path);
/* Waits for the disk, and renames the file. */
stencil_status stencil_replacement_finish(stencil_replacement *replacement);
/* Both remove a file that was not finished. */
void stencil_replacement_discard(stencil_replacement *replacement);
void stencil_replacement_close(stencil_replacement *replacement);

#endif
