/* An entry is one file: the checksum of the rest, the key with its final 0, and the value. It gets
 * its name only when it is whole. */
#include "runtime/host/cache.h"

#include "runtime/host/files.h"
#include "runtime/runtime.h"

#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>
#include <libdeflate.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Beyond so many, the entry that was written longest ago makes room. */
enum {
    MOST_ENTRIES = 2000
};

/* False if there is no folder, or the path is too long. */
static bool find_path(const slv_runtime *rt, const char *name, char path[PATH_MAX])
{
    const char *folder = rt->options.cache;
    errno = ENOENT;
    return folder && snprintf(path, PATH_MAX, "%s/%s", folder, name) < PATH_MAX;
}

static bool find_entry(const slv_runtime *rt, const char *key, char path[PATH_MAX])
{
    char name[32];
    snprintf(name, sizeof name, "%08x%08x.selvedge", libdeflate_crc32(0, key, strlen(key)),
             libdeflate_adler32(1, key, strlen(key)));
    return find_path(rt, name, path);
}

/* An entry may be machine code that this process will run, so another user's counts as missing. */
static slv_bytes read_own_file(const char *path)
{
    slv_bytes all = {0};
    struct stat facts;
    FILE *file = fopen(path, "rb");
    if (file && fstat(fileno(file), &facts) == 0 && facts.st_uid == geteuid() &&
        (all.data = malloc((size_t)facts.st_size + 1)))
        all.size = fread(all.data, 1, (size_t)facts.st_size, file);
    if (file)
        (void)fclose(file);
    return all;
}

slv_bytes slv_cache_get(const slv_runtime *rt, const char *key)
{
    char path[PATH_MAX];
    const slv_bytes all = find_entry(rt, key, path) ? read_own_file(path) : (slv_bytes){0};
    uint32_t checksum = 0;
    const size_t head = sizeof checksum + strlen(key) + 1;
    if (all.data && all.size >= head &&
        strncmp(all.data + sizeof checksum, key, head - sizeof checksum) == 0) {
        checksum = libdeflate_crc32(0, all.data + sizeof checksum, all.size - sizeof checksum);
        if (memcmp(all.data, &checksum, sizeof checksum) == 0)
            return (slv_bytes){memmove(all.data, all.data + head, all.size - head),
                               all.size - head};
    }
    free(all.data);
    return (slv_bytes){0};
}

static void make_room(const slv_runtime *rt)
{
    char path[PATH_MAX];
    DIR *folder = find_path(rt, "", path) ? opendir(path) : NULL;
    if (!folder)
        return;
    char oldest[NAME_MAX + 1] = "";
    time_t least = 0;
    int count = 0;
    struct stat facts;
    for (const struct dirent *each = readdir(folder); each; each = readdir(folder)) {
        if (fnmatch("*.selvedge", each->d_name, 0) != 0 ||
            fstatat(dirfd(folder), each->d_name, &facts, 0) != 0)
            continue;
        if (count++ == 0 || facts.st_mtime < least) {
            snprintf(oldest, sizeof oldest, "%s", each->d_name);
            least = facts.st_mtime;
        }
    }
    if (count >= MOST_ENTRIES)
        (void)unlinkat(dirfd(folder), oldest, 0); /* another process may have been quicker */
    (void)closedir(folder);
}

static bool write_entry(char *draft, const char *path, const char *key, slv_bytes value)
{
    const size_t key_size = strlen(key) + 1;
    const uint32_t checksum =
        libdeflate_crc32(libdeflate_crc32(0, key, key_size), value.data, value.size);
    const int descriptor = mkstemp(draft);
    if (descriptor < 0)
        return false;
    bool fine = slv_write_all(descriptor, &checksum, sizeof checksum) &&
                slv_write_all(descriptor, key, key_size) &&
                slv_write_all(descriptor, value.data, value.size);
    fine = close(descriptor) == 0 && fine && rename(draft, path) == 0;
    const int cause = errno;
    if (!fine)
        (void)unlink(draft);
    errno = cause;
    return fine;
}

void slv_cache_put(slv_runtime *rt, const char *key, slv_bytes value)
{
    char path[PATH_MAX] = "";
    char draft[PATH_MAX];
    if (find_entry(rt, key, path) && find_path(rt, "draft-XXXXXX", draft)) {
        slv_make_parents(path, S_IRWXU);
        make_room(rt);
        if (write_entry(draft, path, key, value))
            return;
    }
    slv_tell_of_lack(rt, SLV_LACKS_CACHE,
                     "the cache cannot be written (%s: %s), so each run links and tunes its fused "
                     "tasks anew; --cache DIR names another folder",
                     path, strerror(errno));
}
