/* mpm against exact solutions, and against itself on other layouts. */
#include <math.h>
#include <stdlib.h>

#include "support/launch.h"

#define BAR_SPEED 0.001
#define MODEL "\"comp_neo_hook\"...</shear_modulus>"

static void assert_bar_momentum(double part, double tolerance)
{
    const double found = summary_number("totals.momentum.0") / -BAR_SPEED;
    if (fabs(found - part) > tolerance)
        fail_msg("the bar has %g of its first momentum, not %g", found, part);
}

/* A wave stops the bar, and on its way back reverses it. At time 2.5 it has stopped half again. */
static void a_bar_vibrates_with_the_period_of_its_waves(void **state)
{
    (void)state;
    use_input("bar");
    edit_input("<maxTime>0.5", "<maxTime>2.5");
    edit_input("label=\"Symmetric\" var=\"symmetry\"",
               "label=\"Velocity\" var=\"Dirichlet\" value=\"[0,0,0]\"");
    run_app(2, "mpm in.ups");
    assert_bar_momentum(-0.5, 0.01);
    const double energy =
        summary_number("totals.kinetic_energy") + summary_number("totals.strain_energy");
    assert_true(fabs(energy / (BAR_SPEED * BAR_SPEED / 2) - 1) < 0.03);
}

static void each_model_has_its_wave_speed(void **state)
{
    (void)state;
    static const char *const models[] = {
        "'hypo_elastic'><K>0.6</K><G>0.3</G>",
        "'water'><bulk_modulus>0.25</bulk_modulus><gamma>4</gamma><viscosity>0</viscosity>",
        ("'comp_mooney_rivlin'><he_constant_1>0.1</he_constant_1>"
         "<he_constant_2>0.025</he_constant_2><he_PR>0.333333333</he_PR>"),
    };
    for (size_t n = 0; n < COUNT(models); n++) {
        use_input("bar");
        edit_input(MODEL, models[n]);
        edit_input("gimp", n == 0 ? "linear" : "gimp");
        edit_input("multiplier>0.4", "multiplier>0.2");
        run_app(1, "mpm in.ups");
        assert_bar_momentum(0.5, 0.005);
    }
}

/* The elastic wave carries the elastic limit, and a slower one takes the rest of the speed. */
static void a_bar_that_yields_sends_two_waves(void **state)
{
    (void)state;
    use_input("bar");
    edit_input(MODEL, "'comp_neo_hook_plastic'><bulk_modulus>0.6</bulk_modulus>"
                      "<shear_modulus>0.3</shear_modulus><yield_stress>1.5e-4</yield_stress>"
                      "<hardening_modulus>0</hardening_modulus>");
    run_app(1, "mpm in.ups --cells 500,1,1"); /* the fronts converge slowly */
    const double limit = 1.5e-4 / (2 * 0.3);
    assert_bar_momentum(1 - 0.5 * (limit + sqrt(0.6) * (BAR_SPEED - limit)) / BAR_SPEED, 0.007);
}

/* Its sound then has speed 1 in place of the root of 2. The temperature rises evenly as the whole
 * bar shortens, which adds the speed times 1 - exp(-t) to the force on the wall. */
static void a_gas_that_conducts_well_is_evenly_warm(void **state)
{
    (void)state;
    use_input("bar");
    edit_input(MODEL, "'ideal_gas'><gamma>2</gamma><specific_heat>1</specific_heat><Pref>1</Pref>");
    edit_input("<thermal_conductivity>0", "<thermal_conductivity>4");
    edit_input("<delt_max>1", "<delt_max>1e-4");
    run_app(2, "mpm in.ups --cells 20,1,1");
    assert_bar_momentum(1 - exp(-0.5), 0.01);
}

/* A piston of next to no mass pushes the bar with a force that is equal to its speed. */
static void a_master_drives_another_material_until_it_stops(void **state)
{
    (void)state;
    use_input("bar");
    edit_input("<min>[0,0,0]...</max>", "<min>[0.1,0,0]</min><max>[1.1,1,1]</max>");
    edit_input("[-0.001,0,0]", "[0,0,0]");
    edit_input("</material>",
               "</material><material><density>1e-6</density><constitutive_model "
               "type='hypo_elastic'><K>0</K><G>0</G></constitutive_model><thermal_conductivity>0"
               "</thermal_conductivity><specific_heat>1</specific_heat><geom_object><box><min>"
               "[1.1,0,0]</min><max>[1.2,1,1]</max></box><res>[2,1,1]</res><velocity>[-0.001,0,0]"
               "</velocity><temperature>1</temperature></geom_object></material><contact><type>"
               "specified</type><materials>[0]</materials><master_material>1</master_material>"
               "<direction>[1,0,0]</direction><stop_time>0.25</stop_time></contact>");
    run_app(1, "mpm in.ups");
    assert_bar_momentum(0.25, 0.01);

    write_file("path", "0 0 0 0\n0.1 -0.001 0 0\n0.2 -0.003 0 0\n");
    edit_input("<stop_time>", "<filename>path</filename><stop_time>");
    run_app(1, "mpm in.ups");
    assert_bar_momentum(0.05 + 0.2 + 0.15, 0.01);
}

/* Of the exact solution, over a unit of area, for a pressure and a density of 1 against 0.5. */
static double kinetic_energy_in_tube(double time)
{
    const double gamma = 1.4;
    const double sound = sqrt(gamma);
    double low = 0.5;
    double high = 1;
    double speed = 0;
    for (int n = 0; n < 60; n++) {
        const double pressure = (low + high) / 2;
        const double behind_shock =
            (pressure - 0.5) / sqrt(0.25 * ((gamma + 1) * pressure + (gamma - 1) * 0.5));
        speed = 2 * sound / (gamma - 1) * (1 - pow(pressure, (gamma - 1) / (2 * gamma)));
        *(speed > behind_shock ? &low : &high) = pressure;
    }

    /* The shock sweeps up mass at a steady rate. In the fan, each speed has its own share. */
    double energy = (low - 0.5) / speed * speed * speed / 2;
    for (int n = 0; n < 1000; n++) {
        const double power = (gamma + 1) / (gamma - 1);
        const double u = speed * (n + 0.5) / 1000;
        energy += sound * pow(1 - (gamma - 1) / 2 * u / sound, power) * u * speed / 1000;
    }
    return energy * time;
}

static void a_shock_tube_has_the_exact_energy(void **state)
{
    (void)state;
    use_input("tube");
    run_app(3, "mpm in.ups");
    const double area = 0.005 * 0.005;
    const double time = 0.25 - 0.4 * 0.005 / sqrt(1.4); /* the first step starts without stress */
    assert_summary_near("totals.momentum.0", 0.5 * time * area, 1e-6);
    assert_summary_near("totals.kinetic_energy", kinetic_energy_in_tube(time) * area, 0.04);
}

/* Friction slows its centre by mu, and spins its surface up by 5/2 mu. */
static void a_sphere_slips_down_an_incline(void **state)
{
    (void)state;
    use_input("incline");
    run_app(2, "mpm in.ups --threads 2");
    const double mass = summary_number("totals.mass") - 1000 * 3 * 1.25 * 0.25;
    const double speed = (1 - 0.1) * 0.4;
    const double spin = 2.5 * 0.1 * 0.4;
    assert_summary_near("totals.kinetic_energy", mass / 2 * (speed * speed + 0.4 * spin * spin),
                        0.03);
}

static void particles_cross_a_periodic_wall_and_leave_by_a_free_one(void **state)
{
    (void)state;
    use_input("bar");
    edit_input("[-0.001,0,0]", "[-1,0,0]");
    edit_input("<Face side=\"x-\">...</Face>", "");
    run_app(1, "mpm in.ups");
    assert_true(summary_number("totals.particles") == 100);
    assert_true(summary_number("particles_removed") == 100);

    edit_input("</Box>", "</Box><periodic>[1,0,0]</periodic>");
    run_app(2, "mpm in.ups");
    assert_summary_near("totals.momentum.0", -1, 1e-12);
    assert_summary_near("totals.mass_moment.0", 0.5 * 0.25 + 0.5 * 1, 1e-9);
}

static void the_spheres_collide_alike_after_a_restart_on_other_ranks(void **state)
{
    (void)state;
    run_app(1, "mpm --cells 10");
    const double kinetic = summary_number("totals.kinetic_energy");
    const double strain = summary_number("totals.strain_energy");
    assert_true(strain > 0.1 * kinetic);

    allow_files();
    assert_int_equal(launch(3, "mpm --cells 10 --patch 4 --output cut --max-wall-time 1e-9"), 75);
    run_app(2, "mpm --cells 10 --patch 6 --restart cut");
    assert_summary_near("totals.kinetic_energy", kinetic, 1e-6);
    assert_summary_near("totals.strain_energy", strain, 1e-6);
}

/* The incline has two materials, with friction. */
static void neither_layouts_nor_faults_change_a_reproducible_run(void **state)
{
    (void)state;
    use_input("incline");
    run_app(1, "mpm in.ups --steps 8");
    const double rounded = summary_number("totals.kinetic_energy");
    run_app(1, "mpm in.ups --steps 8 --reproducible");
    assert_summary_near("totals.kinetic_energy", rounded, 1e-10);
    const double kinetic = summary_number("totals.kinetic_energy");
    const double strain = summary_number("totals.strain_energy");
    run_app(2,
            "mpm in.ups --steps 8 --reproducible --threads 2 --protect partial --inject-faults 60");
    assert_true(summary_number("faults.recovered") > 30);
    assert_true(summary_number("totals.kinetic_energy") == kinetic);
    assert_true(summary_number("totals.strain_energy") == strain);
}

static void a_crushed_particle_ends_the_run(void **state)
{
    (void)state;
    use_input("bar");
    edit_input("[-0.001,0,0]", "[-1,0,0]");
    edit_input("<delt_min>...</delt_max>", "<delt_min>50</delt_min><delt_max>50</delt_max>");
    assert_refused(2, "mpm in.ups --steps 2", "a particle was crushed");
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_bar_vibrates_with_the_period_of_its_waves),
        cmocka_unit_test(each_model_has_its_wave_speed),
        cmocka_unit_test(a_bar_that_yields_sends_two_waves),
        cmocka_unit_test(a_gas_that_conducts_well_is_evenly_warm),
        cmocka_unit_test(a_master_drives_another_material_until_it_stops),
        cmocka_unit_test(a_shock_tube_has_the_exact_energy),
        cmocka_unit_test(a_sphere_slips_down_an_incline),
        cmocka_unit_test(particles_cross_a_periodic_wall_and_leave_by_a_free_one),
        cmocka_unit_test(neither_layouts_nor_faults_change_a_reproducible_run),
        cmocka_unit_test(a_crushed_particle_ends_the_run),
        cmocka_unit_test(the_spheres_collide_alike_after_a_restart_on_other_ranks),
    };
    if (!choose_device(argc, argv))
        return EXIT_SKIPPED;
    return cmocka_run_group_tests(tests, enter_scratch_folder, leave_scratch_folder);
}
