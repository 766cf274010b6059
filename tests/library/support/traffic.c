#include "support/traffic.h"

#include "runtime/base/box.h"

#include <mpi.h>

traffic_counts traffic;

int MPI_Send_init(const void *buf, int count, MPI_Datatype datatype, int dest, int tag,
                  MPI_Comm comm, MPI_Request *request)
{
    int size = 0;
    PMPI_Type_size(datatype, &size);
    traffic.sends_opened++;
    traffic.bytes_opened += (int64_t)count * size;
    traffic.receivers |= dest >= 0 ? UINT64_C(1) << dest : 0;
    traffic.largest_send = slv_max(traffic.largest_send, count * size);
    traffic.largest_tag = slv_max(traffic.largest_tag, tag);
    return PMPI_Send_init(buf, count, datatype, dest, tag, comm, request);
}

int MPI_Start(MPI_Request *request)
{
    traffic.starts++;
    return PMPI_Start(request);
}

int MPI_Iallreduce(const void *sendbuf, void *recvbuf, int count, MPI_Datatype datatype, MPI_Op op,
                   MPI_Comm comm, MPI_Request *request)
{
    traffic.all_reduces++;
    return PMPI_Iallreduce(sendbuf, recvbuf, count, datatype, op, comm, request);
}
