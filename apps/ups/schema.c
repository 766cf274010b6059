#include "ups/schema.h"

#include <string.h>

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
    {"Meta", UPS_UNREAD, "", ""},
    {"PhysicalConstants", UPS_UNREAD, "", ""},
    {"Scheduler", UPS_UNREAD, "", ""},
    {"LoadBalancer", UPS_UNREAD, "", ""},
};

const ups_rule *ups_rule_for(const char *element)
{
    static const ups_rule any_other = {"", UPS_VALUE, "", ""};
    for (size_t n = 0; n < sizeof rules / sizeof *rules; n++)
        if (strcmp(rules[n].name, element) == 0)
            return &rules[n];
    return &any_other;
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
