/* Reads Uintah input files. docs/apps.md lists the elements. */
#ifndef APPS_UPS_UPS_H
#define APPS_UPS_UPS_H

#include <selvedge/selvedge.h>

#define UPS_MAX_FILE_BYTES (1 << 20)
#define UPS_MAX_TOTAL_BYTES (4 << 20)
#define UPS_MAX_INCLUDE_DEPTH 16
#define UPS_MAX_INCLUDES 1000

#define UPS_TEXT_SIZE 2048

typedef enum ups_component {
    UPS_POISSON1,
    UPS_POISSON2,
    UPS_BURGER
} ups_component;

typedef struct ups_archive {
    char filebase[UPS_TEXT_SIZE]; /* "" without a DataArchiver */
    slv_interval output;
    slv_interval checkpoint;
    int checkpoints_kept; /* 0 unless given */
    bool saves_field;
    bool saves_residual;
} ups_archive;

typedef struct ups_problem {
    ups_component component;
    const char *component_name;

    slv_grid_desc grid;
    int patches_per_rank;               /* from autoPatch, in place of grid.patches */
    double wall_values[SLV_EVERY_WALL]; /* Poisson's, by slv_side */

    double start_time;
    slv_run_desc run; /* the limits and the time step */
    double max_residual;
    ups_archive archive;

    /* "FILE:LINE: <element>", for refusals that depend on flags or on the machine too. */
    char grid_place[UPS_TEXT_SIZE];
    char end_time_place[UPS_TEXT_SIZE];

    char unread[UPS_TEXT_SIZE];  /* the blocks that were passed over, as they change no result */
    char refusal[UPS_TEXT_SIZE]; /* why ups_read failed */
} ups_problem;

/* Reads a file for the app "poisson" or "burgers". */
bool ups_read(const char *path, const char *app_name, ups_problem *problem);

#endif
