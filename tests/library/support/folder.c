#include "support/folder.h"

#include "support/harness.h"

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>

const char *make_folder(const char *prefix)
{
    static char folder[64];
    snprintf(folder, sizeof folder, "%s-XXXXXX", prefix);
    assert_true(here.rank > 0 || mkdtemp(folder));
    MPI_Bcast(folder, sizeof folder, MPI_CHAR, 0, here.comm);
    return folder;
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
