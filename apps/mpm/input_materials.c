/* Reads an input file's materials and their contacts. */
#include <errno.h>
#include <float.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "mpm/models.h"
#include "mpm/problem.h"

/* Keeps a cell's count of particles within an int. */
#define MAX_IN_A_CELL 1e9

typedef struct model {
    const char *name;
    model_parameter parameters[MAX_PARAMETERS + 1];
} model;

#define DESCRIBE(name) {#name, {name##_PARAMETERS}},
static const model models[MODEL_COUNT] = {FOR_EACH_MODEL(DESCRIBE)};

double first_wave_speed(const material_law *law, double temperature)
{
    const material_point point = {.density = law->density, .temperature = temperature};
#define FIRST_SPEED(name)           \
    if (law->model == MODEL_##name) \
        return name##_first_speed(law->given, &point);
    FOR_EACH_MODEL(FIRST_SPEED)
    return NAN;
}

static void read_parameters(const ups_node *block, const model *chosen, double *given)
{
    static const ups_sign signs[] = {[ANY_NUMBER] = UPS_ANY_SIGN,
                                     [AT_LEAST_ZERO] = UPS_NOT_NEGATIVE,
                                     [ABOVE_ZERO] = UPS_POSITIVE,
                                     [ONLY_ZERO] = UPS_ANY_SIGN};
    char names[UPS_TEXT_SIZE] = "";
    for (const model_parameter *each = chosen->parameters; each->name; each++)
        ups_append(names, "%s, ", each->name);
    ups_append(names, "useModifiedEOS"); /* which only Uintah's coupling to fluids reads */
    ups_allow_only(block, names);

    for (const model_parameter *each = chosen->parameters; each->name; each++) {
        const ups_node *value = (each->optional ? ups_optional : ups_required)(block, each->name);
        *given++ = real_or(value, signs[each->range], each->otherwise);
        if (each->range == ONLY_ZERO)
            require_zero(value);
    }
}

static void read_model(const ups_node *block, material_law *law)
{
    const ups_node *type = ups_required(block, "type");
    char names[UPS_TEXT_SIZE] = "";
    for (int n = 0; type && n < MODEL_COUNT; n++) {
        if (strcmp(type->text, models[n].name) == 0) {
            law->model = n;
            read_parameters(block, &models[n], law->given);
            return;
        }
        ups_append(names, "%s%s", n ? ", " : "", models[n].name);
    }
    ups_refuse_value(type, "is not supported; the models are %s", names);
}

static void read_body(const ups_node *object, ups_shapes *shapes, const material_law *law,
                      body *made)
{
    made->shape = ups_read_shape(object, shapes);
    ups_integers(ups_required(object, "res"), 1, 1000, made->resolution);
    ups_reals(ups_required(object, "velocity"), UPS_ANY_SIGN, made->velocity);
    made->temperature = ups_real(ups_required(object, "temperature"), UPS_NOT_NEGATIVE);
    made->color = ups_real(ups_optional(object, "color"), UPS_ANY_SIGN);
    made->wave_speed = first_wave_speed(law, made->temperature);
}

static void read_bodies(const ups_node *block, ups_shapes *shapes, material *made)
{
    size_t count = 0;
    for (const ups_node *object = NULL; (object = ups_next(block, "geom_object", object));)
        count++;
    made->bodies = calloc(count + 1, sizeof *made->bodies);
    if (!made->bodies) {
        ups_refuse(block, "does not fit in memory");
        return;
    }
    double in_a_cell = 0;
    for (const ups_node *object = NULL; (object = ups_next(block, "geom_object", object));) {
        body *each = &made->bodies[made->body_count++];
        read_body(object, shapes, &made->law, each);
        if (!isfinite(each->wave_speed))
            ups_refuse(ups_optional(block, "constitutive_model"), "gives waves no finite speed");
        in_a_cell += (double)each->resolution[0] * each->resolution[1] * each->resolution[2];
        if (in_a_cell > MAX_IN_A_CELL)
            ups_refuse(object, "could put more than %g particles in a cell", MAX_IN_A_CELL);
    }

    /* The material takes its solids, and the labels stay for the next. */
    made->solids = shapes->solids;
    made->solid_count = shapes->count;
    shapes->solids = NULL;
    shapes->count = 0;
}

/* Materials exchange no heat, so one that starts evenly warm stays so unless its model heats it. */
static bool can_be_uneven(const material *made)
{
    bool uneven = made->law.model == MODEL_ideal_gas;
    for (int n = 1; n < made->body_count; n++)
        uneven = uneven || made->bodies[n].temperature != made->bodies[0].temperature;
    return uneven;
}

static void read_material(const ups_node *block, bool conducts, ups_shapes *shapes, material *made)
{
    made->law.density = ups_real(ups_required(block, "density"), UPS_POSITIVE);
    read_model(ups_required(block, "constitutive_model"), &made->law);
    made->is_rigid = ups_boolean(ups_optional(block, "is_rigid"));
    const ups_node *erosion = ups_optional(ups_optional(block, "erosion"), "algorithm");
    if (erosion && strcmp(erosion->text, "none") != 0)
        ups_refuse_value(erosion, "is not supported; it must be none");
    read_bodies(block, shapes, made);

    const double conductivity =
        ups_real(ups_required(block, "thermal_conductivity"), UPS_NOT_NEGATIVE);
    const double specific_heat = ups_real(ups_required(block, "specific_heat"), UPS_POSITIVE);
    if (conducts && specific_heat > 0 && can_be_uneven(made))
        made->conductance = conductivity / specific_heat;
}

/* Returns how many waypoints there are, or -1 if the text is anything else. */
static int parse_path(const char *text, waypoint *path)
{
    int count = 0;
    for (; text[strspn(text, UPS_BLANKS)]; count++) {
        double row[4];
        for (int n = 0; n < 4; n++) {
            char *end = NULL;
            row[n] = strtod(text, &end);
            if (end == text || !isfinite(row[n]))
                return -1;
            text = end;
        }
        if (count > 0 && row[0] <= path[count - 1].time)
            return -1;
        path[count] = (waypoint){row[0], {row[1], row[2], row[3]}};
    }
    return count;
}

/* As in Uintah, the name counts from the working folder. */
static void read_path(const ups_node *name, contact *made)
{
    struct stat about;
    if (stat(name->text, &about) != 0) {
        ups_refuse_value(name, "cannot be read: %s", strerror(errno));
        return;
    }
    if (!S_ISREG(about.st_mode) || about.st_size > UPS_MAX_TOTAL_BYTES) {
        ups_refuse_value(name, "must be a file of at most %d MiB", UPS_MAX_TOTAL_BYTES >> 20);
        return;
    }
    const size_t size = (size_t)about.st_size;
    char *text = calloc(size + 1, 1);
    made->path = calloc(size / 4 + 1, sizeof *made->path);
    FILE *file = text && made->path ? fopen(name->text, "r") : NULL;
    if (file && fread(text, 1, size, file) == size)
        made->guide.waypoint_count = parse_path(text, made->path);
    else
        ups_refuse_value(name, "cannot be read: %s", strerror(errno));
    if (made->guide.waypoint_count < 2)
        ups_refuse_value(name,
                         "must hold two or more rows of time, vx, vy and vz, at rising times");
    if (file)
        fclose(file);
    free(text);
}

static void read_guidance(const ups_node *block, int material_count, contact *made)
{
    made->master = (int)ups_integer(ups_optional(block, "master_material"), 0, material_count - 1);
    made->includes[made->master] = true;
    const ups_node *direction = ups_optional(block, "direction");
    ups_integers(direction, -1, 1, made->guide.along);
    if (!direction)
        made->guide.along[2] = 1;
    made->guide.stop_time = real_or(ups_optional(block, "stop_time"), UPS_ANY_SIGN, DBL_MAX);
    ups_reals(ups_optional(block, "velocity_after_stop"), UPS_ANY_SIGN,
              made->guide.velocity_after_stop);
    require_false(ups_optional(block, "normal_only"));
    const ups_node *file = ups_optional(block, "filename");
    if (file && file->text[0])
        read_path(file, made);
}

static void read_contact(const ups_node *block, bool colinear, mpm_problem *problem)
{
    const ups_node *type = ups_optional(block, "type");
    if (!type || strcmp(type->text, "null") == 0)
        return;
    if (problem->contact_count == MAX_CONTACTS) {
        ups_refuse(block, "is past the limit of %d contacts", MAX_CONTACTS);
        return;
    }
    contact *made = &problem->contacts[problem->contact_count++];
    if (strcmp(type->text, "single_velocity") == 0) {
        made->kind = SINGLE_VELOCITY;
    } else if (ups_list_has("rigid, specified, specified_velocity", type->text)) {
        made->kind = SPECIFIED;
        read_guidance(block, problem->material_count, made);
    } else if (strcmp(type->text, "friction_bard") == 0) {
        made->kind = FRICTION;
        made->law =
            (friction){ups_real(ups_required(block, "mu"), UPS_NOT_NEGATIVE), .colinear = colinear};
    } else {
        ups_refuse_value(type, "is not supported; the contacts are null, single_velocity, rigid, "
                               "specified and friction_bard");
    }
    require_zero(ups_optional(block, "volume_constraint"));
    const ups_node *steps = ups_optional(block, "OneOrTwoStep");
    made->before_forces = steps ? ups_integer(steps, 1, 2) == 2 : made->kind != SPECIFIED;

    /* As in Uintah, a list may name materials that do not exist. Without one, a specified contact
     * has only its master. */
    const ups_node *list = ups_optional(block, "materials");
    ups_indices(list, MAX_MATERIALS, made->includes);
    for (int m = 0; !list && made->kind != SPECIFIED && m < problem->material_count; m++)
        made->includes[m] = true;
}

void read_materials(const ups_node *root, const material_law *common, mpm_problem *problem)
{
    const ups_node *switches = ups_optional(root, "MPM");
    const bool conducts = boolean_or(ups_optional(switches, "DoExplicitHeatConduction"), true);
    const bool colinear = boolean_or(ups_optional(switches, "computeColinearNormals"), true);
    const ups_node *all = ups_required(ups_required(root, "MaterialProperties"), "MPM");

    ups_shapes shapes = {0};
    for (const ups_node *block = NULL; (block = ups_next(all, "material", block));) {
        if (problem->material_count == MAX_MATERIALS) {
            ups_refuse(block, "is past the limit of %d materials", MAX_MATERIALS);
            break;
        }
        material *made = &problem->materials[problem->material_count++];
        made->law = *common;
        read_material(block, conducts, &shapes, made);
    }
    ups_free_shapes(&shapes);
    if (problem->material_count == 0)
        ups_refuse(all, "has no material");
    for (const ups_node *block = NULL; (block = ups_next(all, "contact", block));)
        read_contact(block, colinear, problem);
}

void free_problem(mpm_problem *problem)
{
    for (int m = 0; m < problem->material_count; m++) {
        free(problem->materials[m].bodies);
        free(problem->materials[m].solids);
    }
    for (int n = 0; n < problem->contact_count; n++)
        free(problem->contacts[n].path);
}
