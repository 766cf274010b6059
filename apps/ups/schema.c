#include "ups/schema.h"

#include <string.h>

#include "ups/shapes.h"

static const ups_rule rules[] = {
    {UPS_ROOT, UPS_ELEMENTS, "",
     "SimulationComponent, Grid, Time, Poisson, Burger, DataArchiver, Meta, PhysicalConstants, "
     "Scheduler, LoadBalancer"},
    {"include", UPS_ELEMENTS, "href", ""},
    {"SimulationComponent", UPS_ELEMENTS, "type", ""},
    {"Grid", UPS_ELEMENTS, "", "Level, BoundaryConditions"},
    {"Level", UPS_ELEMENTS, "", "Box, spacing, periodic"},
    {"Box", UPS_ELEMENTS, "label", "lower, upper, resolution, patches, autoPatch, extraCells"},
    {"BoundaryConditions", UPS_ELEMENTS, "", "Face"},
    {"Face", UPS_ELEMENTS, "side", "BCType"},
    {"BCType", UPS_ELEMENTS, "id, label, var, value", "value"},
    {"Time", UPS_ELEMENTS, "",
     "initTime, maxTime, delt_min, delt_max, timestep_multiplier, max_Timesteps, max_wall_time, "
     "delt_init, initial_delt_range, max_delt_increase, end_at_max_time_exactly"},
    {"Poisson", UPS_ELEMENTS, "", "delt, maxresidual"},
    {"Burger", UPS_ELEMENTS, "", "delt"},
    {"DataArchiver", UPS_ELEMENTS, "",
     "filebase, outputTimestepInterval, outputInterval, save, checkpoint"},
    {"save", UPS_ELEMENTS, "label", ""},
    {"checkpoint", UPS_ELEMENTS, "cycle, timestepInterval, interval", ""},
    {"box", UPS_ELEMENTS, "label, name", "min, max"},
    {"sphere", UPS_ELEMENTS, "label, name", "origin, center, radius"},
    {"cylinder", UPS_ELEMENTS, "label, name", "bottom, top, radius"},
    {"ellipsoid", UPS_ELEMENTS, "label, name", "origin, rx, ry, rz, v1, v2, v3"},
    {"union", UPS_ELEMENTS, "label, name", UPS_SHAPE_NAMES},
    {"difference", UPS_ELEMENTS, "label, name", UPS_SHAPE_NAMES},
    {"intersection", UPS_ELEMENTS, "label, name", UPS_SHAPE_NAMES},
    {"Meta", UPS_UNREAD, "", ""},
    {"PhysicalConstants", UPS_UNREAD, "", ""},
    {"Scheduler", UPS_UNREAD, "", ""},
    {"LoadBalancer", UPS_UNREAD, "", ""},
    {0},
};

static const ups_rule *find(const ups_rule *rule, const char *parent, const char *element)
{
    for (; rule && rule->name; rule++) {
        const char *slash = strchr(rule->name, '/');
        const size_t length = slash ? (size_t)(slash - rule->name) : 0;
        if (slash &&
            (!parent || strlen(parent) != length || memcmp(parent, rule->name, length) != 0))
            continue;
        if (strcmp(slash ? slash + 1 : rule->name, element) == 0)
            return rule;
    }
    return NULL;
}

const ups_rule *ups_rule_for(const ups_rule *own, const char *parent, const char *element)
{
    static const ups_rule any_other = {"", UPS_VALUE, "", ""};
    const ups_rule *rule = find(own, parent, element);
    if (!rule)
        rule = find(rules, parent, element);
    return rule ? rule : &any_other;
}

bool ups_list_has(const char *list, const char *name)
{
    while (*list) {
        const size_t length = strcspn(list, ",");
        if (length == strlen(name) && strncmp(list, name, length) == 0)
            return true;
        list += length;
        list += strspn(list, ", ");
    }
    return false;
}
