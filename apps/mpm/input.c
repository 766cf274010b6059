/* Reads an input file's switches, walls and saved labels. docs/reference/mpm.md lists the elements.
 */
#include <stdlib.h>
#include <string.h>

#include "mpm/problem.h"
#include "ups/grid.h"

#define SWITCHES_THAT_MUST_BE_OFF                                                                \
    "axisymmetric, use_load_curves, use_cohesive_zones, do_contact_friction_heating, XPIC2, "    \
    "DoPressureStabilization, DoImplicitHeatConduction, UseGradientEnhancedVelocityProjection, " \
    "UsePrescribedDeformation, InsertParticles, refine_particles, UseMomentumForm, AMR, "        \
    "restartOnLargeNodalVelocity, DoGranularMPM, DoCapDensity, do_scalar_diffusion, "            \
    "coupled_flow_analysis, exactDeformation, use_CBDI_boundary_condition"

#define BY_WALL_TIME "walltimeInterval, walltimeStart, walltimeIntervalHours, walltimeStartHours"

#define TOTALS "TotalMass, KineticEnergy, StrainEnergy, TotalMomentum, CenterOfMassPosition"

static const ups_rule rules[] = {
    {UPS_ROOT, UPS_ELEMENTS, "",
     "SimulationComponent, Grid, Time, MPM, PhysicalConstants, MaterialProperties, PhysicalBC, "
     "DataArchiver, DataAnalysis, Meta, Scheduler, LoadBalancer"},
    {"MaterialProperties", UPS_ELEMENTS, "", "MPM"},
    {"MaterialProperties/MPM", UPS_ELEMENTS, "", "material, contact"},
    {"PhysicalBC", UPS_ELEMENTS, "", "MPM"},
    {"PhysicalBC/MPM", UPS_ELEMENTS, "", ""},
    {"MPM", UPS_ELEMENTS, "",
     "time_integrator, interpolator, artificial_damping_coeff, artificial_viscosity, "
     "artificial_viscosity_coeff1, artificial_viscosity_coeff2, artificial_viscosity_heating, "
     "DoExplicitHeatConduction, minimum_particle_mass, minimum_mass_for_acc, "
     "minimum_subcycles_for_F, computeColinearNormals, withColor, do_grid_reset, "
     "computeNodalHeatFlux, DeleteGeometryObjects, maximum_particle_velocity, testForNegTemps_mpm, "
     "dynamic, solver, convergence_criteria_disp, convergence_criteria_energy, "
     "boundary_traction_faces, " SWITCHES_THAT_MUST_BE_OFF},
    {"PhysicalConstants", UPS_ELEMENTS, "", "gravity, reference_pressure"},
    {"material", UPS_ELEMENTS, "name",
     "density, constitutive_model, thermal_conductivity, specific_heat, geom_object, is_rigid, "
     "room_temp, melt_temp, erosion"},
    {"erosion", UPS_ELEMENTS, "algorithm", ""},
    {"constitutive_model", UPS_UNCHECKED_ELEMENTS, "type", ""},
    {"geom_object", UPS_ELEMENTS, "", "res, velocity, temperature, color, " UPS_SHAPE_NAMES},
    {"contact", UPS_ELEMENTS, "",
     "type, materials, mu, master_material, direction, stop_time, velocity_after_stop, "
     "filename, OneOrTwoStep, volume_constraint, normal_only, vel_fields"},
    {"DataArchiver", UPS_ELEMENTS, "type",
     "filebase, outputTimestepInterval, outputInterval, save, checkpoint, compression, "
     "outputInitTimestep, outputLastTimestep, outputDoubleAsFloat, frequency, onTimeStep, "
     "simTime, timeStep, PIDX"},
    {"save", UPS_ELEMENTS, "label, material, levels, table_lookup", ""},
    {"checkpoint", UPS_ELEMENTS, "cycle, timestepInterval, interval, lastTimestep, " BY_WALL_TIME,
     ""},
    {"DataAnalysis", UPS_UNREAD, "", ""},
    {"boundary_traction_faces", UPS_UNREAD, "", ""},
    {"artificial_viscosity_heating", UPS_UNREAD, "", ""}, /* none of these models has it */
    {"dynamic", UPS_UNREAD, "", ""},                      /* these four are for implicit steps */
    {"solver", UPS_UNREAD, "", ""},
    {"convergence_criteria_disp", UPS_UNREAD, "", ""},
    {"convergence_criteria_energy", UPS_UNREAD, "", ""},
    {"maximum_particle_velocity", UPS_UNREAD, "", ""}, /* Uintah's MPM ignores these two */
    {"testForNegTemps_mpm", UPS_UNREAD, "", ""},
    {"DeleteGeometryObjects", UPS_UNREAD, "", ""},
    {"computeNodalHeatFlux", UPS_UNREAD, "", ""},
    {"reference_pressure", UPS_UNREAD, "", ""},
    {"compression", UPS_UNREAD, "", ""},
    {"outputInitTimestep", UPS_UNREAD, "", ""},
    {"outputLastTimestep", UPS_UNREAD, "", ""},
    {"outputDoubleAsFloat", UPS_UNREAD, "", ""},
    {"frequency", UPS_UNREAD, "", ""},
    {"onTimeStep", UPS_UNREAD, "", ""},
    {"simTime", UPS_UNREAD, "", ""},
    {"timeStep", UPS_UNREAD, "", ""},
    {"PIDX", UPS_UNREAD, "", ""},
    {0},
};

static const char *const label_names[LABEL_COUNT] = {
    [P_X] = "p.x",
    [P_MASS] = "p.mass",
    [P_VOLUME] = "p.volume",
    [P_VELOCITY] = "p.velocity",
    [P_STRESS] = "p.stress",
    [P_DEFORMATION] = "p.deformationMeasure",
    [P_TEMPERATURE] = "p.temperature",
    [P_COLOR] = "p.color",
    [P_ID] = "p.particleID",
    [G_MASS] = "g.mass",
    [G_VELOCITY] = "g.velocity",
    [G_VELOCITY_STAR] = "g.velocity_star",
    [G_ACCELERATION] = "g.acceleration",
};

void require_false(const ups_node *node)
{
    if (ups_boolean(node))
        ups_refuse_value(node, "is not supported");
}

void require_zero(const ups_node *node)
{
    if (ups_real(node, UPS_ANY_SIGN) != 0)
        ups_refuse_value(node, "is not supported; it must be 0");
}

double real_or(const ups_node *node, ups_sign sign, double otherwise)
{
    return node ? ups_real(node, sign) : otherwise;
}

bool boolean_or(const ups_node *node, bool otherwise)
{
    return node ? ups_boolean(node) : otherwise;
}

static bool says(const ups_node *node, const char *word)
{
    return node && strcmp(node->text, word) == 0;
}

static material_law read_switches(const ups_node *mpm, mpm_problem *problem)
{
    for (const ups_node *each = mpm ? mpm->first_child : NULL; each; each = each->next)
        if (ups_list_has(SWITCHES_THAT_MUST_BE_OFF, each->name))
            require_false(each);
    const ups_node *reset = ups_optional(mpm, "do_grid_reset");
    if (!boolean_or(reset, true))
        ups_refuse_value(reset, "is not supported");
    const ups_node *integrator = ups_optional(mpm, "time_integrator");
    if (!says(integrator, "explicit"))
        ups_refuse_value(integrator, "is not supported; it must be explicit");
    const ups_node *interpolator = ups_optional(mpm, "interpolator");
    problem->mesh.gimp = says(interpolator, "gimp");
    if (!problem->mesh.gimp && !says(interpolator, "linear"))
        ups_refuse_value(interpolator, "is not supported; the interpolators are linear and gimp");
    ups_boolean(ups_optional(mpm, "withColor")); /* checked only: every particle has a color */

    problem->forces.damping =
        ups_real(ups_optional(mpm, "artificial_damping_coeff"), UPS_NOT_NEGATIVE);
    problem->forces.least_mass =
        ups_real(ups_optional(mpm, "minimum_mass_for_acc"), UPS_NOT_NEGATIVE);

    material_law law = {.viscous = ups_boolean(ups_optional(mpm, "artificial_viscosity"))};
    law.viscosity_factors[0] =
        real_or(ups_optional(mpm, "artificial_viscosity_coeff1"), UPS_NOT_NEGATIVE, 0.2);
    law.viscosity_factors[1] =
        real_or(ups_optional(mpm, "artificial_viscosity_coeff2"), UPS_NOT_NEGATIVE, 2);
    law.least_mass = real_or(ups_optional(mpm, "minimum_particle_mass"), UPS_NOT_NEGATIVE, 3e-15);
    const ups_node *subcycles = ups_optional(mpm, "minimum_subcycles_for_F");
    law.least_subcycles = subcycles ? ups_integer(subcycles, 1, 10000) : 1;
    return law;
}

/* Returns -1 for all. */
static int read_material_number(const ups_node *node, const mpm_problem *problem)
{
    return !node || says(node, "all") ? -1 : (int)ups_integer(node, 0, problem->material_count - 1);
}

static void read_condition(const ups_node *condition, int side, wall_set *walls)
{
    const ups_node *label = ups_required(condition, "label");
    const ups_node *kind = ups_required(condition, "var");
    if (says(label, "Symmetric")) {
        if (!says(kind, "symmetry"))
            ups_refuse_value(kind, "must be \"symmetry\" for the label Symmetric");
        walls->symmetry[side] = true;
    } else if (says(label, "Velocity")) {
        /* Uintah's MPM leaves a wall with a Neumann velocity free. */
        walls->moves[side] = says(kind, "Dirichlet");
        if (walls->moves[side])
            ups_reals(ups_required(condition, "value"), UPS_ANY_SIGN, walls->velocity[side]);
        else if (!says(kind, "Neumann"))
            ups_refuse_value(kind, "is not supported; a velocity is Dirichlet or Neumann");
    } else {
        ups_refuse_value(label, "is not supported; the labels are Velocity and Symmetric");
    }
}

/* A material's own conditions override those for all. */
static void read_face(const ups_node *face, int side, mpm_problem *problem)
{
    for (int own = 0; own < 2; own++)
        for (const ups_node *each = NULL; (each = ups_next(face, "BCType", each));) {
            const int named = read_material_number(ups_required(each, "id"), problem);
            for (int m = 0; m < problem->material_count; m++)
                if (named == (own ? m : -1))
                    read_condition(each, side, &problem->materials[m].walls);
        }
}

static void read_walls(const ups_node *conditions, mpm_problem *problem)
{
    const ups_node *faces[SLV_EVERY_WALL];
    ups_find_faces(conditions, faces);
    for (int side = 0; side < SLV_EVERY_WALL; side++)
        read_face(faces[side], side, problem);
}

static void read_save(const ups_node *save, ups_problem *ups, mpm_problem *problem)
{
    const ups_node *name = ups_required(save, "label");
    if (!name || ups_list_has(TOTALS, name->text))
        return;
    int label = 0;
    while (label < LABEL_COUNT && !says(name, label_names[label]))
        label++;
    if (label == LABEL_COUNT) {
        ups_note_unread(ups, name->text);
        return;
    }
    /* A range or a list of materials is taken for all of them. */
    const ups_node *which = ups_optional(save, "material");
    const bool is_one = which && which->text[0] && !which->text[strspn(which->text, "0123456789")];
    for (int m = 0; m < problem->material_count; m++)
        if (!is_one || strtol(which->text, NULL, 10) == m)
            problem->materials[m].saves[label] = ups->archive.saves_field = true;
}

static void read_problem(const ups_node *root, ups_problem *ups, void *user)
{
    mpm_problem *problem = user;
    const material_law common = read_switches(ups_optional(root, "MPM"), problem);
    ups_reals(ups_required(ups_optional(root, "PhysicalConstants"), "gravity"), UPS_ANY_SIGN,
              problem->forces.gravity);
    read_materials(root, &common, problem);
    read_walls(ups_optional(ups_required(root, "Grid"), "BoundaryConditions"), problem);
    const ups_node *archiver = ups_optional(root, "DataArchiver");
    for (const ups_node *save = NULL; (save = ups_next(archiver, "save", save));)
        read_save(save, ups, problem);
    const ups_node *checkpoint = ups_optional(archiver, "checkpoint");
    for (const ups_node *each = checkpoint ? checkpoint->first_child : NULL; each;
         each = each->next)
        if (ups_list_has(BY_WALL_TIME, each->name))
            ups_note_unread(ups, "checkpoints by wall time");
}

const ups_own_component mpm_component = {"mpm", rules, read_problem};
