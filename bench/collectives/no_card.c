/* Takes the place of card.cu in a build without CUDA, where the options that need it are refused.
 */
#include "collectives/card.h"

#include "common/case.h"

_Noreturn static void refuse(void)
{
    bench_die("this build has no CUDA");
}

/* NOLINTBEGIN(misc-unused-parameters,readability-non-const-parameter) */
#pragma GCC diagnostic ignored "-Wunused-parameter"

void *card_allocate(size_t bytes, bool pinned)
{
    refuse();
}

void card_free(void *memory, bool pinned)
{
    refuse();
}

void card_copy(void *to, const void *from, size_t bytes)
{
    refuse();
}

void card_work(double *array, int64_t size, int intensity, int64_t visits)
{
    refuse();
}

void card_wait(card_lane lane)
{
    refuse();
}
/* NOLINTEND(misc-unused-parameters,readability-non-const-parameter) */
