/* The folder that a run writes to: choosing it, and keeping other runs out of it. */
#ifndef SLV_DATAWAREHOUSE_FILES_FOLDER_H
#define SLV_DATAWAREHOUSE_FILES_FOLDER_H

#include "datawarehouse/files/disk.h"

#define SLV_SETTINGS_STEM "used_settings"

typedef enum slv_folder_claim {
    SLV_FOLDER_NEXT_FREE, /* NAME, or else NAME.001 and so on */
    SLV_FOLDER_AS_GIVEN,  /* refused if it holds a run's files */
    SLV_FOLDER_OVERWRITE, /* a run's files in it are removed */
    SLV_FOLDER_CONTINUE
} slv_folder_claim;

typedef struct slv_folder {
    const char *path;      /* lives as long as the runtime; NULL while there is none */
    const char *lock_path; /* NULL unless this rank has `lock` open */
    int lock;
} slv_folder;

/* Makes the folder and its parents. Collective. */
slv_status slv_folder_open(slv_runtime *rt, slv_folder *folder, const char *name,
                           slv_folder_claim claim);
void slv_folder_close(slv_folder *folder);

/* Whether two paths lead to one folder, as rank 0 sees them. Collective. */
bool slv_same_folder(slv_runtime *rt, const char *one, const char *other);

#endif
