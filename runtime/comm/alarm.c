#include "runtime/comm/alarm.h"

#include "runtime/runtime.h"

static slv_alarm_news receive_news(slv_alarm *alarm)
{
    slv_alarm_news news;
    SLV_MPI(MPI_Recv(&news, sizeof news, MPI_BYTE, MPI_ANY_SOURCE, alarm->channel.tag,
                     alarm->channel.comm, MPI_STATUS_IGNORE));
    alarm->heard++;
    return news;
}

static void spread(slv_alarm *alarm, slv_alarm_news news)
{
    const int64_t me = alarm->rt->rank;
    const int64_t neighbours[SLV_ALARM_NEIGHBOURS] = {(me + 1) / 2 - 1, 2 * me + 1, 2 * me + 2};
    alarm->news = news;
    atomic_store(&alarm->raised, true);
    for (int n = 0; n < SLV_ALARM_NEIGHBOURS; n++)
        if (neighbours[n] >= 0 && neighbours[n] < alarm->rt->ranks && !alarm->rt->dry)
            SLV_MPI(MPI_Isend(&alarm->news, sizeof news, MPI_BYTE, (int)neighbours[n],
                              alarm->channel.tag, alarm->channel.comm,
                              &alarm->sends[alarm->sent++]));
}

void slv_alarm_listen(slv_alarm *alarm)
{
    int told = 0; /* probing also moves this rank's own sends along */
    SLV_MPI(MPI_Iprobe(MPI_ANY_SOURCE, alarm->channel.tag, alarm->channel.comm, &told,
                       MPI_STATUS_IGNORE));
    const slv_status status = slv_failure(alarm->rt);
    if (!atomic_load(&alarm->raised) && (status || told))
        spread(alarm,
               status ? (slv_alarm_news){(int)status, alarm->rt->rank} : receive_news(alarm));
}

void slv_alarm_reset(slv_alarm *alarm)
{
    slv_alarm_listen(alarm);
    while (alarm->heard < alarm->sent)
        receive_news(alarm);
    for (int n = 0; n < alarm->sent; n++)
        SLV_MPI(MPI_Wait(&alarm->sends[n], MPI_STATUS_IGNORE));
    alarm->heard = alarm->sent = 0;
    atomic_store(&alarm->raised, false);
    /* No rank may raise the next alarm while another still counts this one's messages. */
    SLV_MPI(MPI_Barrier(alarm->channel.comm));
}
