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
};

static const component *read_component(const ups_node *root, const char *app_name)
{
    const ups_node *type = ups_required(ups_required(root, "SimulationComponent"), "type");
    for (size_t n = 0; type && n < sizeof components / sizeof *components; n++) {
        if (strcasecmp(type->text, components[n].name) != 0)
            continue;
        if (strcmp(app_name, components[n].app_name) != 0)
            ups_refuse_value(type, "is run by the app %s, not by %s", components[n].app_name,
                             app_name);
        return &components[n];
    }
    ups_refuse_value(type, "is not supported; the components are poisson1, poisson2 and burger");
    return NULL;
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
    if (!steps && !time)
        ups_refuse(checkpoint, "has no timestepInterval or interval");
    archive->checkpoint = read_interval(steps, time);
    archive->checkpoints_kept = (int)ups_integer(ups_optional(checkpoint, "cycle"), 0, INT_MAX);
}

static void read_archive(const ups_node *archiver, const component *saver, ups_archive *archive)
{
    const ups_node *filebase = ups_required(archiver, "filebase");
    if (filebase && filebase->text_length > 0 && filebase->text_length < UPS_TEXT_SIZE)
        memcpy(archive->filebase, filebase->text, filebase->text_length + 1);
    else
        ups_refuse_value(filebase, "must be a path of 1 to %d bytes", UPS_TEXT_SIZE - 1);

    const ups_node *steps = ups_optional(archiver, "outputTimestepInterval");
    archive->output = read_interval(steps, ups_optional(archiver, "outputInterval"));
    read_checkpoint(ups_optional(archiver, "checkpoint"), archive);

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

static void note_unread(const ups_node *block, ups_problem *problem)
{
    if (block)
        ups_append(problem->unread, "%s<%s>", problem->unread[0] ? ", " : "", block->name);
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

bool ups_read(const char *path, const char *app_name, ups_problem *problem)
{
    *problem = (ups_problem){0};
    ups_node *root = ups_load(path, problem->refusal);
    const component *chosen = root ? read_component(root, app_name) : NULL;
    if (chosen) {
        problem->component = chosen->id;
        problem->component_name = chosen->name;
        for (const ups_node *block = root->first_child; block; block = block->next)
            if (ups_rule_for(block->name)->content == UPS_UNREAD)
                note_unread(ups_optional(root, block->name), problem);

        const ups_node *grid = ups_required(root, "Grid");
        ups_read_level(ups_required(grid, "Level"), problem);
        read_time(ups_required(root, "Time"), problem);
        read_physics(root, grid, problem);
        read_archive(ups_optional(root, "DataArchiver"), chosen, &problem->archive);
    }
    ups_free(root);
    return !problem->refusal[0];
}
