#include "runtime/comm/notice.h"

#include "runtime/runtime.h"

static slv_notice_news receive_news(slv_notice *notice)
{
    slv_notice_news news;
    SLV_MPI(MPI_Recv(&news, sizeof news, MPI_BYTE, MPI_ANY_SOURCE, notice->channel.tag,
                     notice->channel.comm, MPI_STATUS_IGNORE));
    notice->heard++;
    return news;
}

static void send_news(slv_notice *notice, slv_notice_news news)
{
    const int64_t me = notice->rt->rank;
    const int64_t neighbours[SLV_NOTICE_NEIGHBOURS] = {(me + 1) / 2 - 1, 2 * me + 1, 2 * me + 2};
    notice->news = news;
    atomic_store(&notice->raised, true);
    for (int n = 0; n < SLV_NOTICE_NEIGHBOURS; n++)
        if (neighbours[n] >= 0 && neighbours[n] < notice->rt->ranks && !notice->rt->dry)
            SLV_MPI(MPI_Isend(&notice->news, sizeof news, MPI_BYTE, (int)neighbours[n],
                              notice->channel.tag, notice->channel.comm,
                              &notice->sends[notice->sent++]));
}

void slv_notice_listen(slv_notice *notice, slv_status own)
{
    int told = 0; /* probing also moves this rank's own sends along */
    SLV_MPI(MPI_Iprobe(MPI_ANY_SOURCE, notice->channel.tag, notice->channel.comm, &told,
                       MPI_STATUS_IGNORE));
    if (!atomic_load(&notice->raised) && (own || told))
        send_news(notice,
                  own ? (slv_notice_news){(int)own, notice->rt->rank} : receive_news(notice));
}

void slv_notice_heed(const slv_notice *notice)
{
    if (!atomic_load(&notice->raised) || slv_failure(notice->rt))
        return;
    atomic_store(&notice->rt->failure.hearsay, true);
    slv_fail(notice->rt, (slv_status)notice->news.status, "rank %d has failed; slv_agree tells why",
             notice->news.rank);
}

void slv_notice_reset(slv_notice *notice, slv_status agreed)
{
    slv_notice_listen(notice, agreed);
    while (notice->heard < notice->sent)
        receive_news(notice);
    for (int n = 0; n < notice->sent; n++)
        SLV_MPI(MPI_Wait(&notice->sends[n], MPI_STATUS_IGNORE));
    notice->heard = notice->sent = 0;
    atomic_store(&notice->raised, false);
    /* No rank may raise the next notice while another still counts this one's messages. */
    SLV_MPI(MPI_Barrier(notice->channel.comm));
}
