#include "ups/ups.h"

#include <limits.h>
#include <string.h>
#include <strings.h>

#include "ups/grid.h"
#include "ups/schema.h"
#include "ups/values.h"

#define MAX_STEPS INT64_C(1000000000000000)

typedef struct component {
    ups_component id;
    const char *name;
    const char *app_name;
    const char *labels; /* what can be saved */
} component;

static const component components[] = {
    {UPS_POISSON1, "poisson1", "poisson", "phi, residual"},
    {UPS_POISSON2, "poisson2", "poisson", "phi, residual"},
    {UPS_BURGER, "burger", "burgers", "u"},
    {UPS_OWN_COMPONENT, "mpm", "mpm", ""},
};

static const component *find_component(const ups_node *type, const char *app_name,
                                       const component *own)
{
    if (own && strcasecmp(type->text, own->name) == 0)
        return own;
    for (size_t n = 0; n < sizeof components / sizeof *components; n++) {
        if (strcasecmp(type->text, components[n].name) != 0)
            continue;
        if (strcmp(app_name, components[n].app_name) != 0)
            ups_refuse_value(type, "is run by the app %s, not by %s", components[n].app_name,
                             app_name);
        return &components[n];
    }
    ups_refuse_value(type, "is not supported; the components are %s",
                     own ? own->name : "poisson1, poisson2, burger and mpm");
    return NULL;
}

/* This comes first, or another component's file would be refused for one of its blocks. */
static const component *choose_component(const char *path, const char *app_name,
                                         const component *own, char refusal[UPS_TEXT_SIZE])
{
    ups_node *root = ups_load_component(path, refusal);
    const ups_node *type = ups_required(ups_required(root, "SimulationComponent"), "type");
    const component *chosen = type ? find_component(type, app_name, own) : NULL;
    ups_free(root);
    return refusal[0] ? NULL : chosen;
}

static void read_time(const ups_node *time, ups_problem *problem)
{
    problem->start_time = ups_real(ups_required(time, "initTime"), UPS_ANY_SIGN);

    slv_run_desc *run = &problem->run;
    const ups_node *end_time = ups_required(time, "maxTime");
    ups_place(end_time, problem->end_time_place);
    run->end_time = ups_real(end_time, UPS_NOT_NEGATIVE);
    run->max_steps = ups_integer(ups_optional(time, "max_Timesteps"), 0, MAX_STEPS);
    run->max_seconds = ups_real(ups_optional(time, "max_wall_time"), UPS_NOT_NEGATIVE);

    slv_dt_rule *dt = &run->dt;
    dt->factor = ups_real(ups_required(time, "timestep_multiplier"), UPS_POSITIVE);
    dt->max_growth = ups_real(ups_optional(time, "max_delt_increase"), UPS_NOT_NEGATIVE);
    dt->min = ups_real(ups_required(time, "delt_min"), UPS_NOT_NEGATIVE);
    dt->max = ups_real(ups_required(time, "delt_max"), UPS_NOT_NEGATIVE);
    dt->early_max = ups_real(ups_optional(time, "delt_init"), UPS_NOT_NEGATIVE);
    dt->early_until = ups_real(ups_optional(time, "initial_delt_range"), UPS_NOT_NEGATIVE);
    dt->strict_end = true;
    dt->land_on_end = ups_boolean(ups_optional(time, "end_at_max_time_exactly"));
}

static slv_interval read_interval(const ups_node *steps, const ups_node *time)
{
    ups_exclusive(steps, time);
    slv_interval interval = {.steps = ups_integer(steps, 0, MAX_STEPS)};
    interval.time = ups_real(time, UPS_NOT_NEGATIVE);
    return interval;
}

static void read_checkpoint(const ups_node *checkpoint, ups_archive *archive)
{
    const ups_node *steps = ups_optional(checkpoint, "timestepInterval");
    const ups_node *time = ups_optional(checkpoint, "interval");
    if (!steps && !time && !ups_optional(checkpoint, "walltimeInterval") &&
        !ups_optional(checkpoint, "walltimeIntervalHours"))
        ups_refuse(checkpoint, "has no timestepInterval or interval");
    archive->checkpoint = read_interval(steps, time);
    archive->checkpoints_kept = (int)ups_integer(ups_optional(checkpoint, "cycle"), 0, INT_MAX);
}

static void read_archive(const ups_node *archiver, ups_archive *archive)
{
    const ups_node *filebase = ups_required(archiver, "filebase");
    if (filebase && filebase->text_length > 0 && filebase->text_length < UPS_TEXT_SIZE)
        memcpy(archive->filebase, filebase->text, filebase->text_length + 1);
    else
        ups_refuse_value(filebase, "must be a path of 1 to %d bytes", UPS_TEXT_SIZE - 1);

    const ups_node *steps = ups_optional(archiver, "outputTimestepInterval");
    archive->output = read_interval(steps, ups_optional(archiver, "outputInterval"));
    read_checkpoint(ups_optional(archiver, "checkpoint"), archive);
}

static void read_saves(const ups_node *archiver, const component *saver, ups_archive *archive)
{
    for (const ups_node *save = NULL; (save = ups_next(archiver, "save", save));) {
        const ups_node *label = ups_required(save, "label");
        if (!label || !ups_list_has(saver->labels, label->text))
            ups_refuse_value(label, "is no variable of %s, which has %s", saver->name,
                             saver->labels);
        else if (strcmp(label->text, "residual") == 0)
            archive->saves_residual = true;
        else
            archive->saves_field = true;
    }
}

void ups_note_unread(ups_problem *problem, const char *what)
{
    if (!ups_list_has(problem->unread, what))
        ups_append(problem->unread, "%s%s", problem->unread[0] ? ", " : "", what);
}

static void note_unread(const ups_node *block, ups_problem *problem)
{
    if (!block)
        return;
    char element[UPS_TEXT_SIZE] = "";
    ups_append(element, "<%s>", block->name);
    ups_note_unread(problem, element);
}

static void note_unread_within(const ups_node *parent, ups_problem *problem)
{
    for (const ups_node *each = parent ? parent->first_child : NULL; each; each = each->next) {
        if (each->is_unread)
            note_unread(ups_optional(parent, each->name), problem);
        note_unread_within(each, problem);
    }
}

static void read_physics(const ups_node *root, const ups_node *grid, ups_problem *problem)
{
    const bool poisson = problem->component != UPS_BURGER;
    const ups_node *block = ups_required(root, poisson ? "Poisson" : "Burger");
    note_unread(ups_optional(root, poisson ? "Burger" : "Poisson"), problem);
    problem->run.dt.value = ups_real(ups_required(block, "delt"), UPS_POSITIVE);
    if (poisson) {
        problem->max_residual = ups_real(ups_required(block, "maxresidual"), UPS_NOT_NEGATIVE);
        ups_read_walls(grid, problem);
    } else {
        note_unread(ups_optional(grid, "BoundaryConditions"), problem);
    }
}

/* Loads the file and reads what all components share. The caller frees the tree. */
static ups_node *read_common(const char *path, const component *chosen, const ups_rule *rules,
                             ups_problem *problem)
{
    ups_node *root = ups_load(path, rules, problem->refusal);
    problem->component = chosen->id;
    problem->component_name = chosen->name;
    note_unread_within(root, problem);
    ups_read_level(ups_required(ups_required(root, "Grid"), "Level"), problem);
    read_time(ups_required(root, "Time"), problem);
    read_archive(ups_optional(root, "DataArchiver"), &problem->archive);
    return root;
}

bool ups_read(const char *path, const char *app_name, ups_problem *problem)
{
    *problem = (ups_problem){0};
    const component *chosen = choose_component(path, app_name, NULL, problem->refusal);
    if (!chosen)
        return false;
    ups_node *root = read_common(path, chosen, NULL, problem);
    read_physics(root, ups_required(root, "Grid"), problem);
    read_saves(ups_optional(root, "DataArchiver"), chosen, &problem->archive);
    ups_free(root);
    return !problem->refusal[0];
}

bool ups_read_own(const char *path, const ups_own_component *own, void *user, ups_problem *problem)
{
    *problem = (ups_problem){0};
    const component wanted = {UPS_OWN_COMPONENT, own->name, own->name, ""};
    if (!choose_component(path, own->name, &wanted, problem->refusal))
        return false;
    ups_node *root = read_common(path, &wanted, own->rules, problem);
    if (!problem->refusal[0])
        own->read(root, problem, user);
    ups_free(root);
    return !problem->refusal[0];
}
