/* A problem for the material point method, from an input file or built in. */
#ifndef APPS_MPM_PROBLEM_H
#define APPS_MPM_PROBLEM_H

#include "mpm/kernels.h"
#include "ups/shapes.h"
#include "ups/values.h"

/* Each has 7 of a variable's 1,024 components. */
#define MAX_MATERIALS 146
#define MAX_CONTACTS 256

/* What <save> can name, besides the totals. */
typedef enum saved_label {
    P_X,
    P_MASS,
    P_VOLUME,
    P_VELOCITY,
    P_STRESS,
    P_DEFORMATION,
    P_TEMPERATURE,
    P_COLOR,
    P_ID,
    G_MASS,
    G_VELOCITY,
    G_VELOCITY_STAR,
    G_ACCELERATION,
    LABEL_COUNT
} saved_label;

typedef struct material {
    material_law law;
    bool is_rigid;
    double conductance; /* the conductivity over the specific heat; 0 if no heat is conducted */
    body *bodies;
    int body_count;
    ups_solid *solids; /* which the bodies' shapes count in */
    int solid_count;
    wall_set walls;
    bool saves[LABEL_COUNT];
} material;

typedef enum contact_kind {
    SINGLE_VELOCITY,
    SPECIFIED,
    FRICTION
} contact_kind;

typedef struct contact {
    contact_kind kind;
    bool includes[MAX_MATERIALS];
    bool before_forces; /* it also acts on the velocities that the particles bring */
    int master;
    guidance guide;
    waypoint *path;
    friction law;
} contact;

typedef struct mpm_problem {
    lattice mesh;
    body_forces forces;
    int material_count;
    material materials[MAX_MATERIALS];
    int contact_count;
    contact contacts[MAX_CONTACTS];
} mpm_problem;

/* Its `user` is an mpm_problem of zeros. It sets all but the mesh's extent, which flags can change.
 */
extern const ups_own_component mpm_component;

void free_problem(mpm_problem *problem);

/* Reads <MaterialProperties>. `common` has what <MPM> says of all materials. */
void read_materials(const ups_node *root, const material_law *common, mpm_problem *problem);

/* The speed of the fastest wave in a material at rest. */
double first_wave_speed(const material_law *law, double temperature);

/* Refuses a switch that is on, or a number other than 0. */
void require_false(const ups_node *node);
void require_zero(const ups_node *node);

/* The value of an optional element. */
double real_or(const ups_node *node, ups_sign sign, double otherwise);
bool boolean_or(const ups_node *node, bool otherwise);

#endif
