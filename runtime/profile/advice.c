#include "runtime/profile/advice.h"

#include "runtime/base/arena.h"
#include "runtime/runtime.h"

typedef enum condition {
    ALWAYS,
    WITH_RANKS,
    WITH_THREADS,
    WITH_PARTICLES,
    WITH_GPU,
    WITH_PROTECTION
} condition;

/* Each loss has a remedy that always applies. */
static const struct {
    slv_activity loss;
    condition when;
    const char *text;
} remedies[] = {
    {SLV_DOING_SCHEDULING, ALWAYS, "merge small tasks, or give patch functions any_box"},
    {SLV_DOING_SCHEDULING, WITH_THREADS, "use fewer threads"},
    {SLV_DOING_HALOS, ALWAYS,
     "read fewer ghosts, leave out corners, limit tasks to the interior, or give refined levels "
     "larger patches"},
    {SLV_DOING_PACKING, WITH_RANKS, "use fewer ranks with more threads each"},
    {SLV_DOING_PACKING, WITH_PARTICLES, "move particles less often"},
    {SLV_DOING_PACKING, ALWAYS, "read fewer ghosts"},
    {SLV_DOING_MESSAGES, WITH_RANKS,
     "use fewer ranks with more threads each, or patches that divide evenly among the ranks"},
    {SLV_DOING_MESSAGES, ALWAYS, "send less in each step"},
    {SLV_DOING_REDUCTIONS, WITH_RANKS,
     "even out the ranks' patches, since all wait for the slowest"},
    {SLV_DOING_REDUCTIONS, ALWAYS, "read fewer reductions within a step"},
    {SLV_DOING_TRANSFERS, ALWAYS, "give the CPU-only tasks a GPU body, or run them less often"},
    {SLV_DOING_LAUNCHES, ALWAYS,
     "merge small kernels, or make GPU patch functions replayable or any_box"},
    {SLV_DOING_NOTHING, WITH_THREADS, "use fewer threads, or more patches"},
    {SLV_DOING_NOTHING, WITH_GPU, "let the host wait for the GPU less often"},
    {SLV_DOING_NOTHING, ALWAYS, "use a larger grid"},
    {SLV_DOING_REGRIDS, ALWAYS,
     "regrid less often with a wider buffer, or give refined levels larger patches"},
    {SLV_DOING_BALANCING, ALWAYS, "review the balance less often, or use larger patches"},
    {SLV_DOING_COMPILING, ALWAYS,
     "profile a longer run, and declare nothing between steps, since that compiles graphs again"},
    {SLV_DOING_FILES, WITH_PROTECTION,
     "profile a longer run, since a protected one begins with a copy of its state"},
    {SLV_DOING_FILES, ALWAYS, "write fewer fields, or write output and checkpoints less often"},
    {SLV_DOING_CALLBACKS, ALWAYS, "raise callback_every, or move the callback's work into tasks"},
};

void slv_advise(const slv_runtime *rt, slv_activity loss, char *text, size_t size)
{
    const bool holds[] = {true,
                          rt->ranks > 1,
                          rt->placement.threads > 1,
                          rt->particles != NULL,
                          rt->device != NULL,
                          rt->options.protect != 0};
    text[0] = '\0';
    for (int n = 0; n < SLV_LENGTH(remedies); n++)
        if (remedies[n].loss == loss && holds[remedies[n].when])
            slv_append_text(text, size, "%s%s", text[0] ? "; " : "", remedies[n].text);
}
