#include "runtime/comm/message.h"

#include "runtime/runtime.h"

slv_message slv_message_open_on(slv_runtime *rt, slv_arena *arena, slv_direction direction,
                                void *buffer, size_t bytes, int peer, slv_channel channel)
{
    const size_t most = (size_t)rt->options.max_message_bytes;
    peer = rt->dry ? MPI_PROC_NULL : peer;
    slv_message message = {SLV_NEW(arena, MPI_Request, bytes / most + 1), 0};
    for (size_t done = 0; done < bytes || done == 0; done += most) {
        char *start = (char *)buffer + done;
        const int size = (int)(bytes - done < most ? bytes - done : most);
        MPI_Request *part = &message.parts[message.part_count++];
        if (direction == SLV_SEND)
            SLV_MPI(MPI_Send_init(start, size, MPI_BYTE, peer, channel.tag, channel.comm, part));
        else
            SLV_MPI(MPI_Recv_init(start, size, MPI_BYTE, peer, channel.tag, channel.comm, part));
    }
    return message;
}

slv_message slv_message_open(slv_runtime *rt, slv_arena *arena, slv_direction direction,
                             void *buffer, size_t bytes, int peer, int tag)
{
    if (bytes == 0)
        return (slv_message){0};
    return slv_message_open_on(rt, arena, direction, buffer, bytes, peer,
                               (slv_channel){rt->comm, tag});
}

void slv_message_start(slv_message *message)
{
    /* MPI_Startall may start them in any order. */
    for (int part = 0; part < message->part_count; part++)
        SLV_MPI(MPI_Start(&message->parts[part]));
}

bool slv_message_done(slv_message *message)
{
    int done = 1;
    for (int part = 0; part < message->part_count && done; part++)
        SLV_MPI(MPI_Test(&message->parts[part], &done, MPI_STATUS_IGNORE));
    return done != 0;
}

void slv_message_close(slv_message *message)
{
    while (message->part_count > 0)
        SLV_MPI(MPI_Request_free(&message->parts[--message->part_count]));
}
