/* What the two halves of the generator share. */
#ifndef TESTS_PROPERTY_GENERATOR_H
#define TESTS_PROPERTY_GENERATOR_H

#include "property/kernels.h"
#include "property/scenario.h"
#include "support/random.h"

typedef struct generator {
    scenario *s;
    dice dice;
    bool kernels_only;    /* so that loops stay on the GPU */
    bool subcycles;       /* most graphs are to allow that */
    bool conserves;       /* it has variables that suit slv_graph_conserve */
    bool is_uneven;       /* it may have edges, and ratios that differ by axis */
    variable_set claimed; /* temporaries that some graph computes */
} generator;

/* The grids, the levels and the variables. */
void generate_data(generator *g);

static inline bool is_for_tiles(const scenario *s)
{
    return s->kind == SKEWABLE || s->is_fusible;
}

static inline bool suits_kernels(const scenario *s, int variable)
{
    const slv_var_desc *desc = &s->variables[variable].desc;
    return !is_per_patch(s, variable) && desc->components == COMPONENTS_OF(desc->type);
}

#endif
