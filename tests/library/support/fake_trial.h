/* The turns of a protected group on the fake device, as slv_source describes them. */
#ifndef TESTS_SUPPORT_FAKE_TRIAL_H
#define TESTS_SUPPORT_FAKE_TRIAL_H

#define FAKE_TRIAL_CALLS                                                            \
    void (*open)(void *room, const void *guard, float share);                       \
    int (*begin)(void *room, int thread);                                           \
    void (*strike)(void *room, void *value, int size, long long point, int number); \
    void (*sign)(void *room, const void *value, int size);                          \
    int (*end)(void *room, void (*sync)(void));

#define FAKE_QUOTED(...) #__VA_ARGS__
#define FAKE_EXPANDED(...) FAKE_QUOTED(__VA_ARGS__)
#define FAKE_TRIAL_TEXT FAKE_EXPANDED(FAKE_TRIAL_CALLS)

extern const struct fake_trial_calls {
    FAKE_TRIAL_CALLS
} fake_trial;

#endif
