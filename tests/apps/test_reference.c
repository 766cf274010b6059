/* Uintah's components, against Uintah's results and against plain loops. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "support/launch.h"

static void check_input(const char *app, const char *name)
{
    use_input(name);
    char *command = text_of("%s in.ups --threads 2", app);
    run_app(1, command);
    assert_uintah_result(name);
    free(command);

    command = text_of("%s in.ups --patch 8,5,7", app);
    run_app(3, command);
    assert_uintah_result(name);
    free(command);
}

static void poisson1_has_uintahs_bits(void **state)
{
    (void)state;
    check_input("poisson", "poisson1_v1");
    check_input("poisson", "poisson1_v2");
}

static void poisson2_has_uintahs_bits(void **state)
{
    (void)state;
    check_input("poisson", "poisson2_v1");
    check_input("poisson", "poisson2_v2");
}

static void burger_has_uintahs_bits(void **state)
{
    (void)state;
    check_input("burgers", "burger_v1");
    check_input("burgers", "burger_v2");
}

/* The nodes of 6 x 5 x 4 cells that are periodic in y and z. */
enum {
    NX = 7,
    NY = 5,
    NZ = 4,
    NODES = NX * NY * NZ,
    STEPS = 9
};

static void use_periodic_input(const char *name)
{
    use_input(name);
    edit_input("<Level>", "<Level><periodic>[0,1,1]</periodic>");
    edit_input("[37,23,19]", "[6,5,4]");
}

static double near(const double *field, int n, int dj, int dk)
{
    const int j = (n / NX + dj + NY) % NY;
    const int k = (n / (NX * NY) + dk + NZ) % NZ;
    return field[n % NX + NX * (j + NY * k)];
}

static bool is_on_wall(int n)
{
    return n % NX == 0 || n % NX == NX - 1;
}

static uint64_t checksum_of(const double *field)
{
    uint64_t sum = 0;
    for (uint64_t n = 0; n < NODES; n++) {
        uint64_t bits = 0;
        memcpy(&bits, &field[n], sizeof bits);
        sum += (bits ^ (bits >> 32)) * (2 * n + 1);
    }
    return sum;
}

static void periodic_poisson_equals_plain_loops(void **state)
{
    (void)state;
    double phi[NODES] = {0};
    for (int n = 0; n < NODES; n += NX) {
        phi[n] = 1;
        phi[n + NX - 1] = -0.5;
    }
    for (int step = 0; step < STEPS; step++) {
        double old[NODES];
        memcpy(old, phi, sizeof phi);
        for (int n = 0; n < NODES; n++)
            if (!is_on_wall(n))
                phi[n] =
                    (1.0 / 6) * (old[n + 1] + old[n - 1] + near(old, n, 1, 0) +
                                 near(old, n, -1, 0) + near(old, n, 0, 1) + near(old, n, 0, -1));
    }
    use_periodic_input("poisson1_v1");
    run_app(2, "poisson in.ups --steps 9");
    assert_int_equal(summary_checksum("phi"), checksum_of(phi));
}

static void periodic_burger_equals_plain_loops(void **state)
{
    (void)state;
    const double p = 3.14159265358;
    const double h[3] = {1.0 / 6, 1.0 / 5, 1.0 / 4};
    double u[NODES];
    for (int n = 0; n < NODES; n++) {
        const int at[3] = {n % NX, n / NX % NY, n / (NX * NY)};
        u[n] = sin(h[0] * at[0] * p) + sin(h[1] * at[1] * 2 * p) + sin(h[2] * at[2] * 3 * p);
    }
    for (int step = 0; step < STEPS; step++) {
        double old[NODES];
        memcpy(old, u, sizeof u);
        for (int n = 0; n < NODES; n++)
            if (!is_on_wall(n))
                u[n] +=
                    (-old[n] * 0.0001) * ((old[n + 1] - old[n - 1]) / (2 * h[0]) +
                                          (near(old, n, 1, 0) - near(old, n, -1, 0)) / (2 * h[1]) +
                                          (near(old, n, 0, 1) - near(old, n, 0, -1)) / (2 * h[2]));
        for (int n = 0; n < NODES; n += NX) {
            u[n] = u[n + 1];
            u[n + NX - 1] = u[n + NX - 2];
        }
    }
    use_periodic_input("burger_v1");
    run_app(2, "burgers in.ups --steps 9");
    assert_int_equal(summary_checksum("u"), checksum_of(u));
}

int main(int argc, char **argv)
{
    if (!choose_device(argc, argv))
        return EXIT_SKIPPED;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(poisson1_has_uintahs_bits),
        cmocka_unit_test(poisson2_has_uintahs_bits),
        cmocka_unit_test(burger_has_uintahs_bits),
        cmocka_unit_test(periodic_poisson_equals_plain_loops),
        cmocka_unit_test(periodic_burger_equals_plain_loops),
    };
    return cmocka_run_group_tests(tests, enter_scratch_folder, leave_scratch_folder);
}
