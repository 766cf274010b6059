/* Reads Uintah input files. docs/reference/ups.md lists the elements. */
#ifndef APPS_UPS_UPS_H
#define APPS_UPS_UPS_H

#include <selvedge/selvedge.h>

SLV_BEGIN_C

#define UPS_MAX_FILE_BYTES (1 << 20)
#define UPS_MAX_TOTAL_BYTES (4 << 20)
#define UPS_MAX_INCLUDE_DEPTH 16
#define UPS_MAX_INCLUDES 1000

#define UPS_TEXT_SIZE 2048

typedef enum ups_component {
    UPS_POISSON1,
    UPS_POISSON2,
    UPS_BURGER,
    UPS_OWN_COMPONENT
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
    double spacing[3];                  /* zeros unless the file gives it */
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

struct ups_node;
struct ups_rule;

/* A component that a program brings along. */
typedef struct ups_own_component {
    const char *name; /* the type of <SimulationComponent> */
    const struct ups_rule *rules;

    /* Reads all but <Level>, <Time>, and the names and intervals of <DataArchiver>, which are in
     * `problem` by then. It is not called after a refusal. */
    void (*read)(const struct ups_node *root, ups_problem *problem, void *user);
} ups_own_component;

/* Reads a file for that component, and refuses any other by name. */
bool ups_read_own(const char *path, const ups_own_component *own, void *user, ups_problem *problem);

/* Adds to the list of what was passed over, unless it is there. */
void ups_note_unread(ups_problem *problem, const char *what);

SLV_END_C

#endif
