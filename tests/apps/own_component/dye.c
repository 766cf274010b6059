/* A component outside the project, which reads its input with the installed reader. */
#include <stdio.h>

#include <ups/shapes.h>
#include <ups/values.h>

typedef struct dye {
    double diffusivity;
    ups_shapes shapes;
    int blot;
} dye;

static const ups_rule rules[] = {
    {UPS_ROOT, UPS_ELEMENTS, "", "SimulationComponent, Grid, Time, DataArchiver, Dye"},
    {"Dye", UPS_ELEMENTS, "", "diffusivity, " UPS_SHAPE_NAMES},
    {0},
};

static void read_dye(const ups_node *root, ups_problem *problem, void *user)
{
    (void)problem;
    dye *read = user;
    const ups_node *block = ups_required(root, "Dye");
    read->diffusivity = ups_real(ups_required(block, "diffusivity"), UPS_POSITIVE);
    read->blot = ups_read_shape(block, &read->shapes);
}

int main(int argc, char **argv)
{
    static const ups_own_component component = {"dye", rules, read_dye};
    static ups_problem problem;
    dye read = {0};
    const bool good = argc == 2 && ups_read_own(argv[1], &component, &read, &problem);
    if (good)
        printf("%d cells, diffusivity %g, origin dyed %d\n", problem.grid.cells[0],
               read.diffusivity,
               ups_shape_contains(read.shapes.solids, read.blot, problem.grid.lower));
    else
        (void)fprintf(stderr, "%s\n", argc == 2 ? problem.refusal : "usage: dye INPUT.ups");
    ups_free_shapes(&read.shapes);
    return !good;
}
