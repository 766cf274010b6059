#include "scheduler/diagnostics/flags.h"

#include "datawarehouse/particles/set.h"
#include "scheduler/diagnostics/extracts.h"
#include "scheduler/diagnostics/probes.h"
#include "scheduler/graph/graph.h"

#include <stdlib.h>

typedef struct search {
    const char *name;
    size_t length;
    slv_var **fields;
    int count;
    bool found;
} search;

static void look_at(search *it, slv_var *var)
{
    if (strncmp(var->name, it->name, it->length) != 0 || var->name[it->length])
        return;
    it->found = true;
    for (int n = 0; n < it->count; n++)
        if (it->fields[n] == var)
            return;
    if (var->centering == SLV_PER_PATCH)
        slv_fail(var->grid->rt, SLV_BAD_INPUT,
                 "--output-fields: \"%s\" has a value for each patch, and cannot be written",
                 var->name);
    else if (it->count == SLV_MAX_OUTPUT_FIELDS)
        slv_fail(var->grid->rt, SLV_BAD_INPUT, "--output-fields takes at most %d variables",
                 SLV_MAX_OUTPUT_FIELDS);
    else
        it->fields[it->count++] = var;
}

static void look_everywhere(search *it, const slv_runtime *rt)
{
    for (const slv_graph *graph = rt->graphs; graph; graph = graph->next)
        for (const slv_task *task = graph->first; task; task = task->next)
            for (int n = 0; n < task->use_count; n++)
                if (task->desc.uses[n].var)
                    look_at(it, task->desc.uses[n].var);
    for (const slv_particles *set = rt->particles; set; set = set->next)
        for (int n = 0; n < set->var_count; n++)
            look_at(it, set->vars[n]);
}

void slv_apply_field_flag(slv_runtime *rt, slv_var *fields[SLV_MAX_OUTPUT_FIELDS + 1])
{
    search it = {rt->options.files.fields, .fields = fields};
    for (; it.name; it.name = it.name[it.length] ? it.name + it.length + 1 : NULL) {
        it.length = strcspn(it.name, ",");
        it.found = false;
        look_everywhere(&it, rt);
        if (!it.found)
            slv_fail(rt, SLV_BAD_INPUT, "--output-fields: no task uses a variable \"%.*s\"",
                     (int)it.length, it.name);
        fields[it.count] = NULL;
    }
}

/* Returns the end of so many numbers with commas between them, or NULL. */
static const char *scan_numbers(const char *text, double *numbers, int count)
{
    for (int n = 0; n < count; n++) {
        char *end = NULL;
        numbers[n] = slv_read_number(text, &end);
        if (end == text || (n + 1 < count && *end != ','))
            return NULL;
        text = end + (n + 1 < count);
    }
    return text;
}

static slv_diagnostic *add_probe(slv_grid *grid, const char *text, slv_vars fields)
{
    const int dimensions = grid->info.dimensions;
    slv_probes_desc desc = {0};
    double points = 1;
    const char *rest = scan_numbers(text, desc.at, dimensions);
    if (rest && *rest == ':') {
        rest = scan_numbers(rest + 1, desc.to, dimensions);
        rest = rest && *rest == ':' ? scan_numbers(rest + 1, &points, 1) : NULL;
        rest = points >= 2 && points <= INT_MAX && points == trunc(points) ? rest : NULL;
    }
    if (!rest || *rest) {
        const int letters = 2 * dimensions - 1;
        slv_fail(grid->rt, SLV_BAD_INPUT,
                 "--probe takes %.*s or %.*s:%.*s:N on a %d-D grid, with N from 2, not \"%s\"",
                 letters, "X,Y,Z", letters, "X,Y,Z", letters, "X,Y,Z", dimensions, text);
        return NULL;
    }
    desc.points = (int)points;
    return (slv_diagnostic *)slv_declare_probes(grid, &desc, fields, "--probe");
}

static slv_diagnostic *add_slice(slv_grid *grid, const char *text)
{
    slv_slice_desc desc = {.axis = text[0] - 'x'};
    const char *rest = desc.axis >= 0 && desc.axis < 3 && text[1] == '='
                           ? scan_numbers(text + 2, &desc.position, 1)
                           : NULL;
    if (rest && !*rest)
        return slv_declare_slice(grid, &desc, "--slice");
    slv_fail(grid->rt, SLV_BAD_INPUT,
             "--slice takes an axis and a position, such as z=0.5, not \"%s\"", text);
    return NULL;
}

static bool are_declared(const slv_grid *grid, slv_vars fields)
{
    const slv_diagnostic *first = grid->rt->diagnostics;
    while (first && !first->from_flag)
        first = first->next;
    if (!first || first->grid != grid)
        return false;
    return first->kind != SLV_PROBE_KIND ||
           (first->fields.count == fields.count &&
            memcmp((const void *)first->fields.items, (const void *)fields.items,
                   (size_t)fields.count * sizeof(slv_var *)) == 0);
}

static void mark(slv_diagnostic *added)
{
    if (added)
        added->from_flag = true;
}

void slv_apply_diagnostic_flags(slv_grid *grid, slv_vars fields)
{
    slv_runtime *rt = grid->rt;
    if (are_declared(grid, fields))
        return;
    for (slv_diagnostic **link = &rt->diagnostics; *link;)
        if ((*link)->from_flag)
            *link = (*link)->next;
        else
            link = &(*link)->next;
    const slv_file_options *flags = &rt->options.files;
    for (int n = 0; n < SLV_MAX_PROBE_FLAGS && flags->probes[n]; n++)
        mark(add_probe(grid, flags->probes[n], fields));
    for (int n = 0; n < SLV_MAX_SLICE_FLAGS && flags->slices[n]; n++)
        mark(add_slice(grid, flags->slices[n]));
    const int *ratio = flags->coarsen;
    if (ratio[0])
        mark(slv_declare_coarsened(
            grid, &(slv_coarsened_desc){.ratio = {ratio[0], ratio[1], ratio[2]}}, "--coarsen"));
}
