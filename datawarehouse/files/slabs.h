/* A rank's points in pieces of bounded size, and those in the order of a file: components fastest,
 * then x, y and z. */
#ifndef SLV_DATAWAREHOUSE_FILES_SLABS_H
#define SLV_DATAWAREHOUSE_FILES_SLABS_H

#include "datawarehouse/variable.h"

typedef struct slv_slabs {
    slv_box whole;
    int lengths[3];
    int64_t count;
    size_t most_bytes;
} slv_slabs;

/* The variable's points in all this rank's blocks. */
slv_box slv_rank_points(const slv_var *var);

slv_slabs slv_slabs_of(const slv_var *var, slv_box points);

slv_box slv_slab_at(const slv_slabs *slabs, int64_t index);

void slv_slab_pack(const slv_var *var, slv_box slab, void *buffer);
void slv_slab_unpack(const slv_var *var, slv_field *field, slv_box slab, void *buffer);

/* The exclusive or of this over all slabs is zlib's CRC-32 of the whole dataset. */
uint32_t slv_slab_crc(const slv_var *var, slv_box slab, const void *buffer);

#endif
