#include "support/folder.h"

#include "support/harness.h"

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

const char *make_folder(const char *prefix)
{
    static char folder[64];
    snprintf(folder, sizeof folder, "%s-XXXXXX", prefix);
    assert_true(here.rank > 0 || mkdtemp(folder));
    MPI_Bcast(folder, sizeof folder, MPI_CHAR, 0, here.comm);
    return folder;
}

void write_text_in(const char *folder, const char *name, const char *text)
{
    char path[256];
    snprintf(path, sizeof path, "%s/%s", folder, name);
    for (char *slash = path; (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = '\0';
        (void)mkdir(path, 0700); /* it may be there */
    }
    FILE *file = fopen(path, "w");
    assert_non_null(file);
    assert_true(fputs(text, file) >= 0 && fclose(file) == 0);
}

static int remove_entry(const char *path, const struct stat *facts, int kind, struct FTW *place)
{
    (void)facts;
    (void)kind;
    (void)place;
    return remove(path);
}

void remove_folder(const char *folder)
{
    MPI_Barrier(here.comm);
    assert_true(here.rank > 0 || nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS) == 0);
}
