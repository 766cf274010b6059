/* A portion in slabs of bounded size, and those in the order of a file: components fastest, then x,
 * y and z. */
#ifndef SLV_DATAWAREHOUSE_FILES_SLABS_H
#define SLV_DATAWAREHOUSE_FILES_SLABS_H

#include "datawarehouse/files/portions.h"

typedef struct slv_slabs {
    slv_portion whole;
    int lengths[3];
    int64_t count;
    size_t most_bytes;
} slv_slabs;

slv_slabs slv_slabs_of(const slv_var *var, slv_portion portion);

/* A part of the portion that `slabs` were made for. */
slv_portion slv_slab_at(const slv_slabs *slabs, int64_t index);

/* How many points of the dataset come before the slab's first. */
int64_t slv_slab_start(slv_portion slab);

void slv_slab_pack(const slv_var *var, slv_portion slab, void *buffer);
void slv_slab_unpack(const slv_var *var, slv_field *field, slv_portion slab, void *buffer);

/* The exclusive or of this over all slabs is zlib's CRC-32 of the dataset, which has `bytes`. */
uint32_t slv_slab_crc(const slv_var *var, slv_portion slab, const void *buffer, int64_t bytes);

#endif
