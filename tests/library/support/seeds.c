#include "support/seeds.h"

#include "support/harness.h"

enum {
    FEWER_ON_A_REAL_GPU = 4
};

void for_each_seed(int usual_cases, void (*check)(void))
{
    const long cases =
        setting("PROPERTY_CASES", usual_cases / (here.real_gpu ? FEWER_ON_A_REAL_GPU : 1));
    const long first = setting("PROPERTY_SEED", 1000000L * (100 * here.ranks + (int)here.device));
    for (long n = 0; n < cases; n++) {
        here.seed = (uint64_t)(first + n);
        check();
    }
}
