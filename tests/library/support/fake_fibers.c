#include "support/fake_fibers.h"

#include "support/fake_memory.h"

#include <selvedge/core.h>
#include <ucontext.h>

enum {
    MOST_FIBERS = 768,
    STACK_BYTES = 256 << 10
};

typedef void *saved_place[5];

static struct {
    saved_place caller, places[MOST_FIBERS];
    bool is_started[MOST_FIBERS];
    int present;
    void (*work)(void);
    _Alignas(64) char stacks[MOST_FIBERS][STACK_BYTES];
} fibers;

/* swapcontext makes a system call, and the sanitizers let longjmp leave no stack for another. */
#define SWITCHES __attribute__((noinline, no_sanitize("address", "thread")))

SWITCHES static void jump_to(saved_place place)
{
    __builtin_longjmp(place, 1);
}

SWITCHES void fake_yield(void)
{
    if (!__builtin_setjmp(fibers.places[fibers.present]))
        jump_to(fibers.caller);
}

SWITCHES static void serve(void)
{
    for (;;) {
        fibers.work();
        fake_yield();
    }
}

SWITCHES static void start(int fiber)
{
    ucontext_t context;
    if (getcontext(&context) == 0) {
        context.uc_stack = (stack_t){fibers.stacks[fiber], .ss_size = STACK_BYTES};
        makecontext(&context, serve, 0);
        fibers.is_started[fiber] = true;
        setcontext(&context);
    }
    fake_misuse("a fiber cannot be started");
}

SWITCHES void fake_resume_fiber(int fiber, void (*work)(void))
{
    fibers.present = fiber;
    fibers.work = work;
    if (__builtin_setjmp(fibers.caller))
        return;
    if (fibers.is_started[fibers.present])
        jump_to(fibers.places[fibers.present]);
    start(fibers.present);
}
