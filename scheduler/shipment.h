/* A collective in a plan, with the buffers that variables are packed into and unpacked from. */
#ifndef SLV_SCHEDULER_SHIPMENT_H
#define SLV_SCHEDULER_SHIPMENT_H

#include "runtime/comm/courier.h"
#include "runtime/memory.h"

/* A collective's two uses, and their buffers. */
enum {
    SLV_FROM,
    SLV_TO,
    SLV_ENDS
};

typedef struct slv_shipment {
    slv_courier courier;
    int tag;
    size_t bytes[SLV_ENDS]; /* 0 if this rank has no use for the buffer */
    void *buffers[SLV_ENDS];
    struct slv_buffer *received; /* the compiler's */
} slv_shipment;

static inline slv_space slv_shipment_space(const slv_shipment *shipment)
{
    return shipment->courier.desc.on_gpu ? SLV_GPU : SLV_HOST;
}

void slv_shipment_open(slv_runtime *rt, slv_arena *arena, slv_shipment *shipment);
void slv_shipment_close(slv_runtime *rt, slv_shipment *shipment);

#endif
