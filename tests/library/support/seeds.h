/* Runs the cases of a property test. PROPERTY_SEED sets the first seed, and PROPERTY_CASES their
 * number. */
#ifndef TESTS_SUPPORT_SEEDS_H
#define TESTS_SUPPORT_SEEDS_H

/* Each case finds its seed in `here`. A real GPU gets fewer. */
void for_each_seed(int usual_cases, void (*check)(void));

#endif
