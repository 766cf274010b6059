/* What happens to particles: their birth, their projection onto the nodes, and their step. */
#include <selvedge/kernel.h>

#include "mpm/kernels.h"
#include "mpm/models.h"
#include "mpm/weights.h"
#include "ups/shape.h"

/* A grid variable at an slv_weight. */
#define AT_NODE(name, node, c) \
    SLV_AT_N(name, (node).i - SLV_INDEX(0), (node).j - SLV_INDEX(1), (node).k - SLV_INDEX(2), c)

/* Goes through the places of a cell that the bodies fill, up to number `wanted`. Returns how many
 * it passed, and leaves the last in `x` and `filler`. */
OUT_OF_LINE int walk_cell(const filling *plan, const body *bodies, const ups_solid *solids,
                          const int index[3], int wanted, double x[3], const body **filler)
{
    const lattice *mesh = &plan->mesh;
    double low[3];
    double high[3];
    for (int axis = 0; axis < 3; axis++) {
        low[axis] = mesh->lower[axis] + mesh->spacing[axis] * (index[axis] - mesh->extra[axis]);
        high[axis] = low[axis] + mesh->spacing[axis];
    }
    int passed = 0;
    for (const body *each = bodies; each < bodies + plan->body_count; each++) {
        const int *counts = each->resolution;
        const int shape = ups_shape_within(solids, each->shape, low, high);
        *filler = each;
        for (int n = 0; shape != UPS_OUTSIDE && n < counts[0] * counts[1] * counts[2]; n++) {
            const int place[3] = {n % counts[0], n / counts[0] % counts[1],
                                  n / (counts[0] * counts[1])};
            for (int axis = 0; axis < 3; axis++) {
                const double gap = mesh->spacing[axis] / counts[axis];
                x[axis] = low[axis] + gap / 2 + gap * place[axis];
            }
            if (ups_shape_contains(solids, shape, x) && passed++ == wanted)
                return passed;
        }
    }
    return passed;
}

/* The time in which a wave that the particle carries crosses a cell. */
SLV_FUNCTION double crossing_time(const lattice *mesh, double wave_speed, const double velocity[3])
{
    double most = 1e-10;
    for (int axis = 0; axis < 3; axis++) {
        const double rate = (wave_speed + fabs(velocity[axis])) * mesh->per_spacing[axis];
        most = rate > most ? rate : most; /* as in Uintah, a speed that is NaN sets no limit */
    }
    return 1 / most;
}

SLV_KERNEL(count_particles, SLV_TABLE(filling, plan), SLV_TABLE(body, bodies),
           SLV_TABLE(ups_solid, solids), SLV_OUT(int, count))
{
    const int index[3] = {SLV_INDEX(0), SLV_INDEX(1), SLV_INDEX(2)};
    double x[3];
    const body *filler = bodies;
    *count = walk_cell(plan, bodies, solids, index, -1, x, &filler);
}

SLV_PARTICLE_KERNEL(place_particles, SLV_TABLE(filling, plan), SLV_TABLE(body, bodies),
                    SLV_TABLE(ups_solid, solids), SLV_INOUT(double, number),
                    SLV_INOUT_N(double, x, 3), SLV_OUT_N(double, size, 3), SLV_OUT(double, mass),
                    SLV_OUT(double, volume), SLV_OUT_N(double, velocity, 3),
                    SLV_OUT_N(double, deformation, 9), SLV_OUT(double, temperature),
                    SLV_OUT(double, color), SLV_OUT(int, material), SLV_MIN(stable_dt))
{
    const lattice *mesh = &plan->mesh;
    const int index[3] = {SLV_INDEX(0), SLV_INDEX(1), SLV_INDEX(2)};
    const body *filler = bodies;
    walk_cell(plan, bodies, solids, index, (int)*number, x, &filler);
    *number += plan->most_in_a_cell *
               (index[0] + (double)SLV_CELLS(0) * (index[1] + (double)SLV_CELLS(1) * index[2]));
    for (int axis = 0; axis < 3; axis++) {
        size[axis] = 1.0 / filler->resolution[axis];
        velocity[axis] = filler->velocity[axis];
    }
    for (int n = 0; n < 9; n++)
        deformation[n] = n % 4 == 0;
    *volume =
        size[0] * size[1] * size[2] * (mesh->spacing[0] * mesh->spacing[1] * mesh->spacing[2]);
    *mass = plan->density * *volume;
    *temperature = filler->temperature;
    *color = filler->color;
    *material = plan->material;
    *stable_dt = crossing_time(mesh, filler->wave_speed, velocity);
}

/* slv_deposit, or with a `coarser` resolution only what that has rounded off. */
SLV_FUNCTION void deposit(slv_target target, const slv_axis_weights along[3], const double *amounts,
                          int count, const double *vectors, int vector_count, double coarser)
{
    if (coarser == 0) {
        slv_deposit(target, along, amounts, count, vectors, vector_count);
        return;
    }
    FOR_NODES (along, a, b, c) {
        const slv_weight node = slv_weight_at(along, a, b, c);
        double terms[7];
        UNROLLED for (int n = 0; n < count + vector_count; n++)
        {
            const double term = slv_deposit_term(node, n, amounts, count, vectors);
            terms[n] = term - rint(term / coarser) * coarser;
        }
        slv_add_all(target, node.i, node.j, node.k, terms, count + vector_count);
    }
}

/* The momentum, the mass and the force. */
SLV_FUNCTION void deposit_motion(slv_target sums, const slv_axis_weights along[3], double mass,
                                 double volume, const double velocity[3], const double stress[6],
                                 double viscosity, double coarser)
{
    const double amounts[4] = {mass * velocity[0], mass * velocity[1], mass * velocity[2], mass};
    const tensor load = in_full(scaled(plus_identity(symmetric_of(stress), -viscosity), -volume));
    deposit(sums, along, amounts, 4, load.at, 3, coarser);
}

SLV_PARTICLE_KERNEL(project_particles, SLV_CONSTANT(coarser_sums, coarser),
                    SLV_TABLE(lattice, mesh), SLV_IN_N(double, x, 3), SLV_IN_N(double, size, 3),
                    SLV_IN(double, mass), SLV_IN(double, volume), SLV_IN_N(double, velocity, 3),
                    SLV_IN_N(double, stress, 6), SLV_IN(double, viscosity),
                    SLV_SCATTER_N(double, sums, 7))
{
    slv_axis_weights along[3];
    weigh(mesh, SLV_INDEX(0), SLV_INDEX(1), SLV_INDEX(2), x, size, along);
    deposit_motion(sums, along, *mass, *volume, velocity, stress, *viscosity,
                   coarser.resolution[0]);
}

/* The same with what friction needs too. `outward` is minus the gradient of the mass. */
SLV_PARTICLE_KERNEL(project_with_surface, SLV_CONSTANT(coarser_sums, coarser),
                    SLV_TABLE(lattice, mesh), SLV_IN_N(double, x, 3), SLV_IN_N(double, size, 3),
                    SLV_IN(double, mass), SLV_IN(double, volume), SLV_IN_N(double, velocity, 3),
                    SLV_IN_N(double, stress, 6), SLV_IN(double, viscosity),
                    SLV_SCATTER_N(double, sums, 7), SLV_SCATTER_N(double, outward, 3),
                    SLV_SCATTER_N(double, node_stress, 6))
{
    slv_axis_weights along[3];
    weigh(mesh, SLV_INDEX(0), SLV_INDEX(1), SLV_INDEX(2), x, size, along);
    deposit_motion(sums, along, *mass, *volume, velocity, stress, *viscosity,
                   coarser.resolution[0]);
    const double by_mass[9] = {*mass, 0, 0, 0, *mass, 0, 0, 0, *mass};
    deposit(outward, along, NULL, 0, by_mass, 3, coarser.resolution[1]);
    deposit(node_stress, along, stress, 6, NULL, 0, coarser.resolution[2]);
}

/* `heat` gets the mass times the temperature, and its rate of change. */
SLV_PARTICLE_KERNEL(project_heat, SLV_CONSTANT(coarser_sums, coarser), SLV_TABLE(lattice, mesh),
                    SLV_TABLE(double, conductance), SLV_IN_N(double, x, 3),
                    SLV_IN_N(double, size, 3), SLV_IN(double, mass), SLV_IN(double, volume),
                    SLV_IN(double, temperature), SLV_IN_N(double, gradient, 3),
                    SLV_SCATTER_N(double, heat, 2))
{
    slv_axis_weights along[3];
    weigh(mesh, SLV_INDEX(0), SLV_INDEX(1), SLV_INDEX(2), x, size, along);
    const double content = *temperature * *mass;
    const double factor = -*conductance * *volume;
    const double flow[3] = {factor * gradient[0], factor * gradient[1], factor * gradient[2]};
    deposit(heat, along, &content, 1, flow, 1, coarser.resolution[0]);
}

SLV_PARTICLE_KERNEL(conduct_heat, SLV_TABLE(lattice, mesh), SLV_SCALAR(dt), SLV_IN_N(double, x, 3),
                    SLV_IN_N(double, size, 3), SLV_IN(double, node_mass), SLV_IN_N(double, heat, 2),
                    SLV_OUT(double, warming), SLV_OUT_N(double, gradient, 3))
{
    slv_axis_weights along[3];
    weigh(mesh, SLV_INDEX(0), SLV_INDEX(1), SLV_INDEX(2), x, size, along);
    *warming = gradient[0] = gradient[1] = gradient[2] = 0;
    FOR_NODES (along, a, b, c) {
        const slv_weight node = slv_weight_at(along, a, b, c);
        const double per_mass = 1 / (AT_NODE(node_mass, node, 0) + mesh->empty_mass);
        const double change = AT_NODE(heat, node, 1) * per_mass * dt;
        const double temperature = AT_NODE(heat, node, 0) * per_mass + change;
        *warming += change * node.value;
        for (int axis = 0; axis < 3; axis++)
            gradient[axis] += temperature * node.gradient[axis];
    }
}

/* Sets all that follows from the velocity's gradient. A violent step is cut into parts. */
SLV_FUNCTION void deform(const material_law *law, tensor gradient, tensor before,
                         material_point *point)
{
    double square = 0;
    for (int n = 0; n < 9; n++)
        square += gradient.at[n] * gradient.at[n];
    int parts = (int)law->least_subcycles;
    double dt = point->dt;
    if (__builtin_expect(parts > 1 || square * dt * dt > 0.99, 0)) {
        const double wanted = 2 * floor(sqrt(square) * dt);
        parts = wanted > parts ? (int)fmin(wanted, 10000) : parts;
        dt /= parts;
    }
    tensor part;
    for (int n = 0; n < 9; n++)
        part.at[n] = (n % 4 == 0) + gradient.at[n] * dt;
    point->increment = part;
    ROLLED for (int n = 1; n < parts; n++) point->increment = product(part, point->increment);

    point->deformation = product(point->increment, before);
    point->rate = symmetric_part(gradient);
    point->old_jacobian = determinant(before);
    point->jacobian = determinant(point->deformation);
    point->density = law->density / point->jacobian;
    point->volume *= point->jacobian / point->old_jacobian;
}

SLV_FUNCTION void respond(const material_law *law, material_point *point)
{
#define RESPOND(name)               \
    if (law->model == MODEL_##name) \
        name##_respond(law->given, point);
    FOR_EACH_MODEL(RESPOND)
}

SLV_FUNCTION bool has_left(const lattice *mesh, const double x[3])
{
    bool left = false;
    for (int axis = 0; axis < 3; axis++)
        left = left || (!mesh->periodic[axis] &&
                        (x[axis] < mesh->lower[axis] ||
                         x[axis] >= mesh->lower[axis] + mesh->spacing[axis] * mesh->cells[axis]));
    return left;
}

SLV_PARTICLE_KERNEL(advance_particles, SLV_TABLE(lattice, mesh), SLV_TABLE(material_law, law),
                    SLV_SCALAR(dt), SLV_IN_N(double, velocity_star, 3),
                    SLV_IN_N(double, node_velocity, 3), SLV_IN_N(double, size, 3),
                    SLV_IN(double, mass), SLV_IN(double, warming), SLV_INOUT_N(double, x, 3),
                    SLV_INOUT_N(double, velocity, 3), SLV_INOUT_N(double, deformation, 9),
                    SLV_INOUT(double, volume), SLV_INOUT_N(double, stress, 6),
                    SLV_INOUT(double, viscosity), SLV_INOUT(double, temperature),
                    SLV_INOUT_N(double, history, HISTORY_LENGTH), SLV_OUT(int, alive),
                    SLV_MIN(stable_dt), SLV_MAX(inverted), SLV_SUM(total_mass),
                    SLV_SUM(kinetic_energy), SLV_SUM(strain_energy), SLV_SUM(momentum_x),
                    SLV_SUM(momentum_y), SLV_SUM(momentum_z), SLV_SUM(moment_x), SLV_SUM(moment_y),
                    SLV_SUM(moment_z))
{
    slv_axis_weights along[3];
    weigh(mesh, SLV_INDEX(0), SLV_INDEX(1), SLV_INDEX(2), x, size, along);
    double drift[3] = {0};
    double old_drift[3] = {0}; /* before the forces */
    tensor gradient = {{0}};
    FOR_ROWS (along, b, c) {
        slv_weight row = row_at(along, b, c);
        double sums[3][3] = {{0}}; /* the velocity, its slope along x, and the old velocity */
        for (int a = 0; a < 3; a++) {
            for (int i = 0; i < 3 && (a < 2 || along[0].count == 3); i++) {
                const double speed = AT_NODE(velocity_star, row, i);
                sums[0][i] += speed * along[0].value[a];
                sums[1][i] += speed * along[0].slope[a];
                sums[2][i] += AT_NODE(node_velocity, row, i) * along[0].value[a];
            }
            row.i++;
        }
        for (ptrdiff_t i = 0; i < 3; i++) {
            drift[i] += sums[0][i] * row.value;
            old_drift[i] += sums[2][i] * row.value;
            gradient.at[3 * i] += sums[1][i] * row.value;
            gradient.at[3 * i + 1] += sums[0][i] * row.gradient[1];
            gradient.at[3 * i + 2] += sums[0][i] * row.gradient[2];
        }
    }

    material_point point;
    memset(&point, 0, sizeof point);
    point.dt = dt;
    point.volume = *volume;
    point.cell_width = (mesh->spacing[0] + mesh->spacing[1] + mesh->spacing[2]) / 3;
    point.viscous = law->viscous;
    point.viscosity_factors[0] = law->viscosity_factors[0];
    point.viscosity_factors[1] = law->viscosity_factors[1];
    point.stress = symmetric_of(stress);
    point.temperature = *temperature;
    for (int n = 0; n < HISTORY_LENGTH; n++)
        point.history[n] = history[n];
    deform(law, gradient, tensor_of(deformation), &point);
    respond(law, &point);

    *stable_dt = crossing_time(mesh, point.wave_speed, velocity); /* the old one, as in Uintah */
    for (int axis = 0; axis < 3; axis++) {
        x[axis] += drift[axis] * dt;
        velocity[axis] += drift[axis] - old_drift[axis];
    }
    for (int n = 0; n < 9; n++)
        deformation[n] = point.deformation.at[n];
    for (int n = 0; n < 6; n++)
        stress[n] = point.stress.at[n];
    for (int n = 0; n < HISTORY_LENGTH; n++)
        history[n] = point.history[n];
    *volume = point.volume;
    *viscosity = point.viscous_pressure;
    *temperature = point.temperature + *warming;
    *alive = !(point.removed || *mass <= law->least_mass || *temperature < 0 || has_left(mesh, x));

    *inverted = point.inverted;
    *total_mass = *mass;
    *kinetic_energy = *mass * dot(velocity, velocity) / 2;
    *strain_energy = point.strain_energy;
    *momentum_x = *mass * velocity[0];
    *momentum_y = *mass * velocity[1];
    *momentum_z = *mass * velocity[2];
    *moment_x = *mass * x[0];
    *moment_y = *mass * x[1];
    *moment_z = *mass * x[2];
}
