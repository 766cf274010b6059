/* The messages of a small all-reduce. These add one rank's rounds, and return where the result is
 * after them. They overwrite what they are given. */
#ifndef SLV_RUNTIME_COMM_RELAY_H
#define SLV_RUNTIME_COMM_RELAY_H

#include "runtime/comm/rounds.h"
#include "runtime/comm/tree.h"

/* Up the leaders' tree from `machine`, whose parts are at `parts`, and down again. The owners below
 * the top exchange what they have, which saves the hop to a root and back. */
char *slv_relay_by_tree(slv_rounds *rounds, const slv_junction *machine, char *parts, size_t bytes);

/* Among all the ranks. */
char *slv_relay_by_doubling(slv_rounds *rounds, char *value, size_t bytes);

#endif
