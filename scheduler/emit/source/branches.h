/* Cuts a group's members into branches, which different threads take. */
#ifndef SLV_SCHEDULER_EMIT_SOURCE_BRANCHES_H
#define SLV_SCHEDULER_EMIT_SOURCE_BRANCHES_H

#include "scheduler/execute/group.h"
#include "scheduler/ir/compiler.h"

/* The member after each branch. The first starts after any producers. */
typedef SLV_LIST(int) slv_branch_ends;

/* A branch has whole components, and several only if they come to `most` members or fewer. */
slv_branch_ends slv_cut_into_branches(slv_compiler *c, const slv_group *group, int most);

#endif
