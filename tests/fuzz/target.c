#include "target.h"

#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static char own_folder[PATH_MAX];

_Noreturn void give_up(const char *condition, const char *file, int line)
{
    fprintf(stderr, "%s:%d: false: %s\n", file, line, condition);
    abort();
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status;
    (void)kind;
    (void)place;
    return remove(path);
}

static void remove_own_folder(void)
{
    REQUIRE(nftw(own_folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS) == 0);
}

void enter_own_folder(void)
{
    const char *parent = getenv("TMPDIR");
    snprintf(own_folder, sizeof own_folder, "%s/selvedge-fuzz-XXXXXX", parent ? parent : "/tmp");
    REQUIRE(mkdtemp(own_folder) && chdir(own_folder) == 0 && atexit(remove_own_folder) == 0);
}

void write_file(const char *path, const void *bytes, size_t size)
{
    FILE *file = fopen(path, "wb");
    REQUIRE(file && fwrite(bytes, 1, size, file) == size && fclose(file) == 0);
}

uint8_t *read_file(const char *path, size_t *size)
{
    struct stat status;
    FILE *file = fopen(path, "rb");
    REQUIRE(file && fstat(fileno(file), &status) == 0);
    *size = (size_t)status.st_size;
    uint8_t *bytes = malloc(*size + 1);
    REQUIRE(bytes && fread(bytes, 1, *size, file) == *size && fclose(file) == 0);
    return bytes;
}
