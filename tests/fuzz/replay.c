/* Stands in for libFuzzer in other builds: it gives a target each file that is named by its full
 * path, and then some inputs of seeded noise. */
#include "target.h"

#include <stdlib.h>

enum {
    NOISY_INPUTS = 60,
    NOISE_BYTES = 24
};

int main(int argc, char **argv)
{
    for (int n = 1; n < argc; n++) {
        size_t size = 0;
        uint8_t *bytes = read_file(argv[n], &size);
        LLVMFuzzerTestOneInput(bytes, size);
        free(bytes);
    }
    unsigned seed = 1;
    for (int n = 0; n < NOISY_INPUTS; n++) {
        uint8_t noise[NOISE_BYTES];
        for (int byte = 0; byte < NOISE_BYTES; byte++)
            noise[byte] = (uint8_t)(rand_r(&seed) >> 8);
        LLVMFuzzerTestOneInput(noise, (size_t)n % NOISE_BYTES);
    }
    return 0;
}
