/* The rules of the Time block, from the file to the summary. */
#include <stdlib.h>

#include "support/launch.h"

#define ELEMENT(name, value) "<" #name ">" #value "</" #name ">"

typedef struct time_case {
    double start, end, delt, multiplier, min, max;
    const char *optional;
    const char *flags;

    int steps;
    double time;
    const char *stop_reason;
} time_case;

static void check(time_case given)
{
    char *blocks = text_of(
        "<Time><initTime>%g</initTime><maxTime>%g</maxTime><delt_min>%g</delt_min>"
        "<delt_max>%g</delt_max><timestep_multiplier>%g</timestep_multiplier>%s</Time>"
        "<Burger><delt>%g</delt></Burger>",
        given.start, given.end, given.min, given.max, given.multiplier > 0 ? given.multiplier : 1,
        given.optional ? given.optional : "", given.delt);
    use_input("burger_v1");
    edit_input("<Time>...</Burger>", blocks);
    free(blocks);

    /* One interior node, which the walls copy, is steady at any time step. */
    char *command = text_of("burgers in.ups --cells 2%s", given.flags ? given.flags : "");
    run_app(1, command);
    free(command);
    assert_summary_near("steps", given.steps, 0);
    assert_summary_near("time", given.time, 0);
    assert_summary_text("stop_reason", given.stop_reason ? given.stop_reason : "end_time");
}

static void the_end_time_has_no_tolerance(void **state)
{
    (void)state;
    check((time_case){.end = 1, .delt = 0.1, .steps = 11, .time = 1.0999999999999999});
    check((time_case){.start = -1, .end = 1, .delt = 0.25, .steps = 8, .time = 1});
    check((time_case){.start = 2, .end = 1, .delt = 0.25, .steps = 0, .time = 2});
}

static void the_step_is_multiplied_then_raised_then_cut(void **state)
{
    (void)state;
    check(
        (time_case){.end = 1, .delt = 1, .multiplier = 0.125, .min = 0.25, .steps = 4, .time = 1});
    check((time_case){.end = 1, .delt = 0.125, .min = 0.5, .max = 0.25, .steps = 4, .time = 1});
}

/* Steps of 1/8 start at 0, 1/8 and 1/4. Then come 1/4, 1/2, 1 and 1. */
static void early_steps_are_short_and_then_grow(void **state)
{
    (void)state;
    check((time_case){.end = 3,
                      .delt = 1,
                      .optional = ELEMENT(delt_init, 0.125) ELEMENT(initial_delt_range, 0.25)
                          ELEMENT(max_delt_increase, 1),
                      .steps = 7,
                      .time = 3.125});
}

static void the_last_step_lands_on_the_end_if_asked(void **state)
{
    (void)state;
    check((time_case){.end = 1,
                      .delt = 0.75,
                      .min = 0.5,
                      .optional = ELEMENT(end_at_max_time_exactly, true),
                      .steps = 2,
                      .time = 1});
}

static void a_limit_of_zero_is_no_limit(void **state)
{
    (void)state;
    check((time_case){.delt = 2,
                      .optional = ELEMENT(max_Timesteps, 3),
                      .steps = 3,
                      .time = 6,
                      .stop_reason = "max_steps"});

    edit_input(ELEMENT(max_Timesteps, 3), ELEMENT(max_wall_time, 0.01));
    run_app(2, "burgers in.ups --cells 2");
    assert_summary_text("stop_reason", "wall_time");

    edit_input(ELEMENT(max_wall_time, 0.01), ELEMENT(max_Timesteps, 0));
    assert_refused(1, "burgers in.ups", "in.ups:15: <maxTime> is 0, so the run would never end");
}

static void flags_override_the_file(void **state)
{
    (void)state;
    check((time_case){.end = 1,
                      .delt = 0.5,
                      .optional = ELEMENT(max_Timesteps, 1) ELEMENT(end_at_max_time_exactly, true),
                      .flags = " --steps 5",
                      .steps = 5,
                      .time = 2.5,
                      .stop_reason = "max_steps"});
    check((time_case){.end = 1, .delt = 0.5, .flags = " --end-time 2", .steps = 4, .time = 2});
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_end_time_has_no_tolerance),
        cmocka_unit_test(the_step_is_multiplied_then_raised_then_cut),
        cmocka_unit_test(early_steps_are_short_and_then_grow),
        cmocka_unit_test(the_last_step_lands_on_the_end_if_asked),
        cmocka_unit_test(a_limit_of_zero_is_no_limit),
        cmocka_unit_test(flags_override_the_file),
    };
    return cmocka_run_group_tests(tests, enter_scratch_folder, leave_scratch_folder);
}
