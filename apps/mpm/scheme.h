/* The method as tasks. Each material has its own particles and nodal fields, and its own tasks. */
#ifndef APPS_MPM_SCHEME_H
#define APPS_MPM_SCHEME_H

#include "common/app.h"
#include "mpm/problem.h"

/* The nodes of a particle's cell, and one more on each side. Linear weights need that too, since
 * the runtime may round a position into the next cell. */
#define PARTICLE_REACH 2

typedef struct particle_fields {
    slv_particles *set;
    slv_var *position, *number, *size, *mass, *volume, *velocity, *deformation, *stress, *viscosity,
        *temperature, *warming, *history, *color;
} particle_fields;

typedef struct node_fields {
    slv_var *sums; /* of the momentum, the force and the mass */
    slv_var *mass;
    slv_var *velocity;      /* that the particles bring */
    slv_var *trial;         /* after the forces */
    slv_var *velocity_star; /* after the walls */
    slv_var *acceleration;
    slv_var *outward, *stress; /* for friction alone */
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
    slv_var *surfaces; /* for friction alone */
    particle_fields particles[MAX_MATERIALS];
    node_fields nodes[MAX_MATERIALS];
} scheme;

/* Fills in all that follows `grid`. */
void declare_scheme(scheme *it);

/* A name that lasts until the end of the full expression. */
typedef struct numbered_name {
    char text[64];
} numbered_name;
numbered_name numbered(const char *stem, int number);

/* Declares the variable STEM_NUMBER on the nodes. */
slv_var *node_var(const scheme *it, const char *stem, int number, int components, bool kept);

/* A particle's scatter into the nodes that it reaches. */
slv_use deposits(slv_var *var);

/* Adds a task that is named after its kernel and a material. */
void add_for_material(slv_graph *graph, const char *stem, int m, slv_task_desc task);

/* contact.c: what friction needs to know of the particles, and the contacts themselves. */
void add_surfaces(scheme *it);
void add_contacts(const scheme *it, bool before_forces);

/* output.c */
void choose_fields(const scheme *it, slv_files_desc *files);
void report_totals(app_state *app, const scheme *it);

#endif
