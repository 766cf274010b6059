/* Fibers, in which the threads of a fake GPU's block take turns between barriers. */
#ifndef TESTS_SUPPORT_FAKE_FIBERS_H
#define TESTS_SUPPORT_FAKE_FIBERS_H

/* Goes on with a fiber until it yields or `work` returns. After a return, `work` begins anew. */
void fake_resume_fiber(int fiber, void (*work)(void));

void fake_yield(void);

#endif
