/* Paths, and the steps that make a file appear whole or not at all. Nothing here is collective.
 * False is a recorded failure. */
#ifndef SLV_DATAWAREHOUSE_FILES_DISK_H
#define SLV_DATAWAREHOUSE_FILES_DISK_H

#include <limits.h>
#include <selvedge/core.h>

#define SLV_PARTIAL_ENDING ".partial"

typedef struct slv_path {
    char text[PATH_MAX];
} slv_path;

/* One that is too long is a recorded failure, and comes back empty. */
slv_path slv_path_of(slv_runtime *rt, const char *format, ...) SLV_PRINTF(2);

/* FOLDER/step_000012ENDING, and back from the file's name: -1 if it is not of that form. */
slv_path slv_step_path(slv_runtime *rt, const char *folder, int64_t step, const char *ending);
int64_t slv_step_of_name(const char *name, const char *ending);

/* Where this process writes a file until it is whole. */
slv_path slv_partial_path(slv_runtime *rt, const char *path);

/* Records "cannot DOING PATH" and the reason in errno. Returns false. */
bool slv_disk_failed(slv_runtime *rt, const char *doing, const char *path);

/* Whether `ulimit -f` allows a file this long. Writing past it would kill the process. */
bool slv_size_allowed(int64_t bytes);

/* Creates the file if need be, and claims room for it. */
bool slv_disk_reserve(slv_runtime *rt, const char *path, int64_t bytes, const char *final_path);

/* Waits until a file or a folder is on the disk. */
bool slv_disk_sync(slv_runtime *rt, const char *path);

/* Renames a file, and waits until the new name is on the disk. */
bool slv_disk_rename(slv_runtime *rt, const char *from, const char *to);

/* Replaces a small file with some text. */
bool slv_disk_replace(slv_runtime *rt, const char *path, const char *text);

/* Writes some text over a part of a file, and waits until that is on the disk. False, with no
 * failure recorded, if that fails or the file is not of this size. */
bool slv_disk_fill_in(const char *path, size_t size, size_t offset, const char *text);

/* Calls `visit` with each name in a folder, which may be missing. */
typedef void slv_visitor(slv_runtime *rt, const char *folder, const char *name, void *user);
bool slv_disk_list(slv_runtime *rt, const char *folder, slv_visitor *visit, void *user);

bool slv_disk_remove(slv_runtime *rt, const char *folder, const char *name);

#endif
