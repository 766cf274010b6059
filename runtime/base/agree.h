/* Makes one rank's failure that of all, and refuses ranks that make different collective calls. */
#ifndef SLV_RUNTIME_BASE_AGREE_H
#define SLV_RUNTIME_BASE_AGREE_H

#include <selvedge/runtime.h>

/* A public call, as every rank must make it. */
typedef struct slv_public_call {
    const char *name;
    const char *subject;   /* the name of its variable or graph; may be NULL */
    const void *arguments; /* without padding; may be NULL */
    size_t size;
    const char *difference; /* words for different arguments, after "ranks 0 and 1"; may be NULL */
} slv_public_call;

/* Such as: slv_run on "step". */
void slv_word_call(const slv_public_call *call, char *text, size_t size);

/* slv_agree_on, which compares the arguments too. It is the first thing that a public collective
 * call communicates. It sends what slv_agree does, so a rank can meet it from any other call. */
slv_status slv_begin_call(slv_runtime *rt, slv_public_call call);

/* The same for the calls that communicate even after an agreed failure. Those must go no further
 * unless this is true, which says that every rank is in them. */
bool slv_all_ranks_call(slv_runtime *rt, const char *name);

#endif
