/* --bc: rules such as x-=neumann:0, in flags of their own or between commas. Later ones win. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "poisson/poisson.h"

static const char *const kinds[] = {
    [SLV_NO_CONDITION] = "periodic", [SLV_DIRICHLET] = "dirichlet", [SLV_NEUMANN] = "neumann"};

static char *trim(char *text)
{
    text += strspn(text, " \t");
    for (size_t length = strlen(text); length > 0 && strchr(" \t", text[length - 1]);)
        text[--length] = '\0';
    return text;
}

static bool names_side(const char *word, int side)
{
    const char axis[] = {slv_side_name(side)[0], '\0'};
    return !strcasecmp(word, slv_side_name(side)) || !strcasecmp(word, axis) ||
           !strcasecmp(word, "all");
}

/* Returns what is wrong with the rule, or NULL. */
static const char *apply_rule(char *rule, slv_wall_desc *walls)
{
    const char *where = trim(strsep(&rule, "="));
    if (!rule)
        return "a rule is WALL=KIND or WALL=KIND:VALUE, such as x-=neumann:0";
    const char *kind = trim(strsep(&rule, ":"));

    slv_wall_desc wall = {0};
    while (wall.kind <= SLV_NEUMANN && strcasecmp(kind, kinds[wall.kind]) != 0)
        wall.kind++;
    if (wall.kind > SLV_NEUMANN)
        return "the kinds are dirichlet, neumann and periodic";
    if (rule) {
        char *end = NULL;
        wall.value = strtod(trim(rule), &end);
        if (wall.kind == SLV_NO_CONDITION)
            return "a periodic wall takes no value";
        if (*end || !*trim(rule) || !isfinite(wall.value))
            return "the value must be a finite number";
    }

    bool known = false;
    for (int side = 0; side < SLV_EVERY_WALL; side++) {
        if (names_side(where, side)) {
            walls[side] = wall;
            known = true;
        }
    }
    return known ? NULL : "the walls are x-, x+, y-, y+, z- and z+, or x, y, z and all";
}

static void apply_flag(slv_runtime *rt, const char *flag, slv_wall_desc *walls)
{
    char *copy = strdup(flag);
    if (!copy)
        slv_fail(rt, SLV_NO_MEMORY, "out of memory for --bc");
    for (char *rest = copy; rest;) {
        const char *mistake = apply_rule(strsep(&rest, ","), walls);
        if (mistake)
            slv_fail(rt, SLV_BAD_INPUT, "--bc \"%s\": %s", flag, mistake);
    }
    free(copy);
}

void read_walls(slv_runtime *rt, void *flags, slv_grid_desc *grid)
{
    poisson_flags *given = flags;
    for (int side = 0; side < SLV_EVERY_WALL; side++)
        given->walls[side] = (slv_wall_desc){.kind = SLV_DIRICHLET};
    for (int n = 0; n < MOST_WALL_FLAGS && given->bc[n]; n++)
        apply_flag(rt, given->bc[n], given->walls);

    for (int side = 0; side < SLV_EVERY_WALL; side++) {
        grid->periodic[side / 2] = given->walls[side].kind == SLV_NO_CONDITION;
        if (grid->periodic[side / 2] && given->walls[side ^ 1].kind != SLV_NO_CONDITION)
            slv_fail(rt, SLV_BAD_INPUT, "--bc: %s is periodic, but %s is not; give %c=periodic",
                     slv_side_name(side), slv_side_name(side ^ 1), slv_side_name(side)[0]);
    }
}

void describe_walls(app_state *app, const poisson_flags *flags)
{
    char text[SLV_EVERY_WALL * 48];
    int length = 0;
    for (int side = 0; side < SLV_EVERY_WALL; side++) {
        const slv_wall_desc *wall = &flags->walls[side];
        length += snprintf(text + length, sizeof text - (size_t)length,
                           wall->kind == SLV_NO_CONDITION ? "%s%s=%s" : "%s%s=%s:%.17g",
                           side ? "," : "", slv_side_name(side), kinds[wall->kind], wall->value);
    }
    summary_setting_word(app->summary, "bc", text);
}
