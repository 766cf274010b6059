#include "collectives/slow_wire.h"

#include <stdatomic.h>

#include "common/ranks.h"

enum {
    MOST_REQUESTS = 64,
    MOST_TAGS = 8
};

typedef struct message {
    MPI_Request request;
    _Atomic double *sent_at;
    bool is_send;
} message;

static MPI_Win window;
static _Atomic double (*sent_at)[MOST_TAGS]; /* by sender and tag */
static message messages[MOST_REQUESTS];
static int message_count;
static double delay;

void wire_open(void)
{
    MPI_Aint size = 2 * sizeof *sent_at;
    int unit = 0;
    if (ranks_count() != 2)
        bench_die("messages can be delayed between 2 ranks, not %d", ranks_count());
    CHECK_MPI(MPI_Win_allocate_shared(size, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &sent_at, &window));
    CHECK_MPI(MPI_Win_shared_query(window, 0, &size, &unit, &sent_at));
}

void wire_close(void)
{
    CHECK_MPI(MPI_Win_free(&window));
    message_count = 0;
}

void wire_set_delay(double seconds)
{
    delay = seconds;
}

static message *find(MPI_Request request)
{
    for (int n = 0; n < message_count; n++)
        if (messages[n].request == request)
            return &messages[n];
    return NULL;
}

/* MPI gives out the handles of freed requests again. */
static void remember(MPI_Request request, int sender, int tag, bool is_send)
{
    if (message_count == MOST_REQUESTS || tag >= MOST_TAGS)
        bench_die("there are too many messages to delay");
    message *known = find(request);
    *(known ? known : &messages[message_count++]) =
        (message){request, &sent_at[sender][tag], is_send};
}

int MPI_Send_init(const void *buf, int count, MPI_Datatype datatype, int dest, int tag,
                  MPI_Comm comm, MPI_Request *request)
{
    const int error = PMPI_Send_init(buf, count, datatype, dest, tag, comm, request);
    remember(*request, 1 - dest, tag, true);
    return error;
}

int MPI_Recv_init(void *buf, int count, MPI_Datatype datatype, int source, int tag, MPI_Comm comm,
                  MPI_Request *request)
{
    const int error = PMPI_Recv_init(buf, count, datatype, source, tag, comm, request);
    remember(*request, source, tag, false);
    return error;
}

int MPI_Start(MPI_Request *request)
{
    const message *it = find(*request);
    if (it && it->is_send)
        atomic_store(it->sent_at, bench_now());
    return PMPI_Start(request);
}

/* A persistent request that is done tests as done until it is started again. */
int MPI_Test(MPI_Request *request, int *flag, MPI_Status *status)
{
    const message *it = find(*request);
    const int error = PMPI_Test(request, flag, status);
    if (*flag && it && !it->is_send && delay > 0)
        *flag = bench_now() >= atomic_load(it->sent_at) + delay;
    return error;
}
