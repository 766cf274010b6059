/* Keeps what is slow to find between runs, in a folder that any number of processes may share. */
#ifndef SLV_RUNTIME_HOST_CACHE_H
#define SLV_RUNTIME_HOST_CACHE_H

#include <selvedge/core.h>

typedef struct slv_bytes {
    char *data; /* from malloc */
    size_t size;
} slv_bytes;

/* Without data if there is no whole entry of this user for exactly this key. */
slv_bytes slv_cache_get(const slv_runtime *rt, const char *key);

/* If that cannot be done, the run goes on, and says so once. */
void slv_cache_put(slv_runtime *rt, const char *key, slv_bytes value);

#endif
