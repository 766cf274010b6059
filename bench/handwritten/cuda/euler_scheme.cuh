/* The arithmetic of the euler app's blast, in the app's order so that the bits are the same. */
#ifndef BENCH_EULER_SCHEME_CUH
#define BENCH_EULER_SCHEME_CUH

#include "common/gpu.cuh"

/* The components of a primitive state. A conserved one has momenta and energy in their places. */
enum {
    RHO,
    VX,
    VY,
    VZ,
    P,
    COMPONENTS
};

struct gas_state {
    double of[COMPONENTS];
};

constexpr double gas_gamma = 5.0 / 3;
constexpr double energy_per_pressure = 1 / (gas_gamma - 1);
constexpr double blast_cfl = 0.8;

/* The conserved state at this offset from the centre. */
__device__ __forceinline__ gas_state blast_start(double x, double y, double z)
{
    const bool inside = sqrt(x * x + y * y + z * z) / 0.1 < 1;
    return {{1, 0, 0, 0, energy_per_pressure * (inside ? 10 : 0.1)}};
}

__device__ __forceinline__ double motion_squared(const gas_state &s)
{
    return s.of[VX] * s.of[VX] + s.of[VY] * s.of[VY] + s.of[VZ] * s.of[VZ];
}

__device__ __forceinline__ gas_state to_primitive(const gas_state &u)
{
    const double volume = 1 / u.of[RHO];
    const double heat = u.of[P] - volume * motion_squared(u) / 2;
    return {{u.of[RHO], u.of[VX] * volume, u.of[VY] * volume, u.of[VZ] * volume,
             fmax((gas_gamma - 1) * heat, 1e-12)}};
}

__device__ __forceinline__ double sound_in(const gas_state &w)
{
    return sqrt(gas_gamma * w.of[P] / w.of[RHO]);
}

/* One over the longest stable step. */
__device__ __forceinline__ double crossing_rate(const gas_state &u, double per_spacing)
{
    const gas_state w = to_primitive(u);
    const double sound = sound_in(w);
    return per_spacing * (fabs(w.of[VX]) + sound) + per_spacing * (fabs(w.of[VY]) + sound) +
           per_spacing * (fabs(w.of[VZ]) + sound);
}

/* Half of van Leer's slope. */
__device__ __forceinline__ double half_slope(double below, double here, double above)
{
    const double behind = here - below;
    const double ahead = above - here;
    return behind * ahead > 0 ? behind * ahead / (behind + ahead) : 0;
}

__device__ __forceinline__ double speed_along(const gas_state &w, int axis)
{
    return axis == 0 ? w.of[VX] : axis == 1 ? w.of[VY] : w.of[VZ];
}

__device__ __forceinline__ gas_state hllc(const gas_state &left, const gas_state &right, int axis)
{
    const double v_left = speed_along(left, axis);
    const double v_right = speed_along(right, axis);
    const double c_left = sound_in(left);
    const double c_right = sound_in(right);
    const double slowest = fmin(v_left - c_left, v_right - c_right);
    const double fastest = fmax(v_left + c_left, v_right + c_right);
    const double swept_left = left.of[RHO] * (slowest - v_left);
    const double swept_right = right.of[RHO] * (fastest - v_right);
    const double contact =
        ((right.of[P] - left.of[P]) + (swept_left * v_left - swept_right * v_right)) /
        (swept_left - swept_right);

    const bool from_left = contact >= 0;
    gas_state w;
#pragma unroll
    for (int c = 0; c < COMPONENTS; c++)
        w.of[c] = from_left ? left.of[c] : right.of[c];
    const double wave = from_left ? slowest : fastest;
    const double swept = from_left ? swept_left : swept_right;
    const double normal = speed_along(w, axis);
    const double speed = (wave < 0) == from_left ? contact : normal;
    const double pressure = w.of[P] + swept * (speed - normal);
    const double energy = energy_per_pressure * w.of[P] + w.of[RHO] * motion_squared(w) / 2;
    const double share = speed / (wave - speed);

    gas_state flux;
    flux.of[RHO] = share * swept;
#pragma unroll
    for (int d = 0; d < 3; d++)
        flux.of[VX + d] = d == axis ? flux.of[RHO] * speed + pressure : flux.of[RHO] * w.of[VX + d];
    flux.of[P] = share * (energy * (wave - normal) + pressure * wave - w.of[P] * normal);
    return flux;
}

#endif
