/* What the cache and the output both need of the file system. */
#ifndef SLV_RUNTIME_HOST_FILES_H
#define SLV_RUNTIME_HOST_FILES_H

#include <stdbool.h>
#include <sys/types.h>

/* Makes the folders above a path. A failure shows when that itself is made. */
void slv_make_parents(const char *path, mode_t mode);

/* False leaves the reason in errno. */
bool slv_write_all(int file, const void *bytes, size_t size);

#endif
