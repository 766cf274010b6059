/* The method as tasks. The particles, and each field on the nodes, are families with a member for
 * each material. */
#ifndef APPS_MPM_SCHEME_H
#define APPS_MPM_SCHEME_H

#include "common/app.h"
#include "mpm/problem.h"

typedef struct particle_fields {
    slv_particles *set;
    slv_var *position, *number, *size, *mass, *volume, *velocity, *deformation, *stress, *viscosity,
        *temperature, *warming, *history, *color;
} particle_fields;

typedef struct node_fields {
    slv_var *sums; /* of the momentum, the mass and the force */
    slv_var *mass;
    slv_var *velocity;                    /* that the particles bring */
    slv_var *trial;                       /* after the forces */
    slv_var *velocity_star;               /* after the walls */
    slv_var *acceleration;                /* NULL unless it is saved */
    slv_var *outward, *stress, *surfaces; /* for friction alone */
} node_fields;

typedef enum total {
    TOTAL_MASS,
    KINETIC_ENERGY,
    STRAIN_ENERGY,
    MOMENTUM,
    MASS_MOMENT = MOMENTUM + 3,
    TOTAL_COUNT = MASS_MOMENT + 3
} total;

typedef struct scheme {
    const mpm_problem *problem;
    slv_runtime *rt;
    slv_grid *grid;
    slv_graph *start;
    slv_graph *step;
    slv_scalar *stable_dt;
    slv_scalar *inverted;
    slv_scalar *totals[TOTAL_COUNT];
    particle_fields particles;
    node_fields nodes;

    /* For slv_each. */
    wall_set walls[MAX_MATERIALS];
    material_law laws[MAX_MATERIALS];

    /* Under --reproducible, the coarsest for sums that grow with the mass, and for stress. */
    double resolution;
    double stress_resolution;
} scheme;

/* The ghosts that hold the nodes of a particle's cell, and with gimp one more on each side. */
static inline int particle_reach(const scheme *it)
{
    return it->problem->mesh.gimp ? 2 : 1;
}

/* The constant that gives each material its entry of an array. */
#define FOR_EACH_MATERIAL(it, array) \
    slv_each(slv_constant(array, (size_t)(it)->problem->material_count * sizeof *(array)))

/* Fills in all that follows `grid`. */
void declare_scheme(scheme *it);

/* A name that lasts until the end of the full expression. */
typedef struct numbered_name {
    char text[64];
} numbered_name;
numbered_name numbered(const char *stem, int number);

/* Declares a temporary on the nodes. */
slv_var *node_var(const scheme *it, const char *name, int components);

/* The same nodes, of which a material may skip those that its particles are far from. Only its mass
 * is then known there, which is 0. */
slv_region where_needed(const scheme *it, slv_region nodes);

/* deposits.c. Returns the mass that stands for none. */
double choose_resolutions(scheme *it);

/* A material's own part of the nodes that its particle reaches. */
slv_use deposits(const scheme *it, slv_var *var);

/* Adds a task whose first use is left to this function, and whose last are deposits. */
void add_deposits(const scheme *it, slv_task_desc task);

/* contact.c: what friction needs to know of the particles, and the contacts themselves. */
bool has_friction(const mpm_problem *problem);
void add_surfaces(scheme *it);
void add_contacts(const scheme *it, bool before_forces);

/* output.c */
bool is_saved(const scheme *it, saved_label label);
void choose_fields(const scheme *it, slv_files_desc *files);
void report_totals(app_state *app, const scheme *it);

#endif
