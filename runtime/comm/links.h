/* The GPUs' own connections to each other, over which they send halos and reductions.
 *
 * A GPU waits for its peers for ever. So a rank that has failed still enqueues its messages. If its
 * GPU is dead it cannot, and it sends a notice by MPI, on which every rank cuts its links. */
#ifndef SLV_RUNTIME_COMM_LINKS_H
#define SLV_RUNTIME_COMM_LINKS_H

#include <selvedge/runtime.h>

/* Sets rt->links if the flags ask for them, or if they can serve. Collective. */
void slv_links_start(slv_runtime *rt);

/* Sends or hears the notice. A rank must call this while it waits within a program. */
void slv_links_attend(slv_runtime *rt);

bool slv_links_are_cut(const slv_runtime *rt);

/* Once all ranks know that one has failed: ends the notice, if there is one. Collective. */
void slv_links_recover(slv_runtime *rt);

#endif
