/* The CUDA kernel that a kernel's body is inlined into. Not for direct use. */
#ifndef SELVEDGE_DETAIL_GPU_LOOP_CUH
#define SELVEDGE_DETAIL_GPU_LOOP_CUH

#include <selvedge/detail/arguments.h>
#include <selvedge/detail/gpu_check.cuh>
#include <selvedge/detail/gpu_launch.cuh>
#include <selvedge/detail/gpu_point.cuh>
#include <selvedge/detail/scatter_argument.h>

/* clang-format off */
#define SLV_BODY_SPECIFIERS_ static __device__ __forceinline__ SLV_MAY_IDLE_ /* in a particle kernel's IR */

#define SLV_EACH_POINT_ _Pragma("unroll") for (int slv_p_ = 0; slv_p_ < Rows * Planes; slv_p_++)
#define SLV_EACH_COMPONENT_(n) _Pragma("unroll") for (int slv_c_ = 0; slv_c_ < (n); slv_c_++)

/* Component c of the tile's point slv_p_. */
#define SLV_IN_TILE_(name, c)                                                                      \
    name##_at_[slv_p_ % Rows * name##_view_.strides.row + slv_p_ / Rows * name##_view_.strides.plane + \
               (c) * name##_view_.strides.component]

/* The same for an input that may lie on another grid. */
#define SLV_ANCHOR_(type, name) \
    (const type *)name##_view_.data + slv_aim_(&name##_view_, -1, slv_i_, slv_j_ + slv_p_ % Rows, slv_k_ + slv_p_ / Rows)

#define SLV_OPEN_IN(type, name, n)
#define SLV_OPEN_OUT(type, name, n) type name##_local_[Rows * Planes][SLV_COMPONENTS_(n)] = {};
#define SLV_OPEN_INOUT SLV_OPEN_OUT
#define SLV_OPEN_TERM(type, name, n) \
    double name##_local_[Rows * Planes][1] = {}, name##_partial_ SLV_MAY_IDLE_ = slv_identity(n);
#define SLV_OPEN_SCALAR(type, name, n)
#define SLV_OPEN_CONSTANT(type, name, n)

#define SLV_LOAD_IN(type, name, n) \
    SLV_COPY_POINT_(type, name, n, (n) > 0 ? &SLV_IN_TILE_(name, 0) : SLV_ANCHOR_(type, name))
#define SLV_LOAD_OUT(type, name, n)
#define SLV_LOAD_INOUT(type, name, n) \
    SLV_FOR_COPIED_(name, n, name##_local_[slv_p_][slv_c_] = SLV_IN_TILE_(name, slv_c_))
#define SLV_LOAD_TERM(type, name, n) name##_local_[slv_p_][0] = slv_identity(n);
#define SLV_LOAD_SCALAR(type, name, n)
#define SLV_LOAD_CONSTANT(type, name, n)

#define SLV_PASS_OUT(type, name, n)    , name##_local_[slv_p_], SLV_COUNT_IN_(name##_view_, n)
#define SLV_PASS_INOUT                 SLV_PASS_OUT
#define SLV_PASS_TERM(type, name, n)   , name##_local_[slv_p_]
#define SLV_PASS_SCALAR(type, name, n) , name##_value_
#define SLV_PASS_CONSTANT              SLV_PASS_SCALAR

#define SLV_GATHER_IN(type, name, n)
#define SLV_GATHER_OUT(type, name, n)
#define SLV_GATHER_INOUT(type, name, n)
#define SLV_GATHER_TERM(type, name, n) \
    name##_partial_ = slv_merge(n, name##_partial_, slv_own_ >> slv_p_ & 1 ? name##_local_[slv_p_][0] : slv_identity(n));
#define SLV_GATHER_SCALAR(type, name, n)
#define SLV_GATHER_CONSTANT(type, name, n)

#define SLV_STORE_IN(type, name, n)
#define SLV_STORE_OUT(type, name, n) \
    if constexpr (!SLV_VARIES_(n)) {                                                          \
        slv_gpu::store_tile<Rows>(name##_at_, name##_view_.strides, name##_local_, slv_stored_); \
    } else if (slv_stored_) {                                                                 \
        SLV_FOR_COPIED_(name, n, name##_at_[slv_c_ * name##_view_.strides.component] = name##_local_[0][slv_c_]) \
    }
#define SLV_STORE_INOUT SLV_STORE_OUT
#define SLV_STORE_TERM(type, name, n)
#define SLV_STORE_SCALAR(type, name, n)
#define SLV_STORE_CONSTANT(type, name, n)

#define SLV_CLOSE_IN(type, name, n)
#define SLV_CLOSE_OUT(type, name, n)
#define SLV_CLOSE_INOUT(type, name, n)
#define SLV_CLOSE_TERM(type, name, n)                                                    \
    slv_gpu::fold_block<n, name##_number_>(name##_partial_,                              \
        (double *)slv_views_[name##_number_].data + slv_all_.first_partial + blockIdx.x, \
        !slv_halted_);
#define SLV_CLOSE_SCALAR(type, name, n)
#define SLV_CLOSE_CONSTANT(type, name, n)

#define SLV_VISIT_IN(type, name, n)
#define SLV_VISIT_OUT(type, name, n) slv_visitor_(name##_local_);
#define SLV_VISIT_INOUT SLV_VISIT_OUT
#define SLV_VISIT_TERM  SLV_VISIT_OUT
#define SLV_VISIT_SCALAR(type, name, n)
#define SLV_VISIT_CONSTANT(type, name, n)

#define SLV_SETTLE_IN(type, name, n)
#define SLV_SETTLE_OUT(type, name, n)
#define SLV_SETTLE_INOUT(type, name, n)
#define SLV_SETTLE_TERM(type, name, n)                                                     \
    slv_gpu::settle_terms<n, name##_number_>(name##_local_, slv_stored_, slv_part_,        \
        slv_all_.binned >> name##_number_ & 1, slv_partials_[name##_number_],              \
        slv_views_[name##_number_].data, slv_all_.first_partial + blockIdx.x);
#define SLV_SETTLE_SCALAR(type, name, n)
#define SLV_SETTLE_CONSTANT(type, name, n)

#define SLV_PREFETCH_IN(type, name, n) \
    if ((n) == 1) slv_gpu::prefetch_tile<Rows, Planes, type>(name##_view_, slv_next_);
#define SLV_PREFETCH_OUT(type, name, n)
#define SLV_PREFETCH_INOUT SLV_PREFETCH_IN
#define SLV_PREFETCH_TERM(type, name, n)
#define SLV_PREFETCH_SCALAR(type, name, n)
#define SLV_PREFETCH_CONSTANT(type, name, n)

#define SLV_MODIFY_IN(type, name, n)
#define SLV_MODIFY_OUT(type, name, n)
#define SLV_MODIFY_INOUT(type, name, n) || true
#define SLV_MODIFY_TERM(type, name, n)
#define SLV_MODIFY_SCALAR(type, name, n)
#define SLV_MODIFY_CONSTANT(type, name, n)

#define SLV_OR_SUMS_IN(type, name, n)
#define SLV_OR_SUMS_OUT(type, name, n)
#define SLV_OR_SUMS_INOUT(type, name, n)
#define SLV_OR_SUMS_TERM(type, name, n) || (n) == SLV_REDUCE_SUM
#define SLV_OR_SUMS_SCALAR(type, name, n)
#define SLV_OR_SUMS_CONSTANT(type, name, n)

#define SLV_WEIGH_IN(type, name, n)
#define SLV_WEIGH_OUT(type, name, n) + SLV_COMPONENTS_(n) * sizeof(type)
#define SLV_WEIGH_INOUT SLV_WEIGH_OUT
#define SLV_WEIGH_TERM(type, name, n) + sizeof(type)
#define SLV_WEIGH_SCALAR(type, name, n)
#define SLV_WEIGH_CONSTANT(type, name, n)

#define SLV_GPU_KERNEL_(kernel, ...)                                                             \
    template <int Rows, int Planes, bool Listed, bool Binned = false>                            \
    static __global__ void                                                                       \
    __launch_bounds__(slv_gpu::block_threads, slv_gpu::blocks_per_processor)                     \
    kernel(const __grid_constant__ slv_gpu::table<SLV_COUNT_(__VA_ARGS__)> slv_all_)

/* Unless nvcc sees the null placing at once, it orders the loads worse: by 10% for Jacobi. */
#define SLV_FIND_PIECE_                                                                          \
    const auto &slv_piece_ = slv_gpu::find_piece<Listed>(slv_all_);                              \
    const slv_view *const slv_views_ = slv_gpu::views_of(slv_all_, slv_piece_);                  \
    const slv_placing *const slv_placing_ SLV_MAY_IDLE_ =                                        \
        Listed ? slv_gpu::placing_of(slv_piece_) : nullptr;

#define SLV_POINT_(name, ...)                                                                    \
    SLV_EACH_(SLV_LOAD, __VA_ARGS__)                                                             \
    name##_body_(&slv_all_.geometry, slv_i_, slv_j_ + slv_p_ % Rows,                             \
                 slv_k_ + slv_p_ / Rows SLV_EACH_(SLV_PASS, __VA_ARGS__));

/* Computes a part until it is verified. The turns are a real loop, with a different thread's points
 * in each, so no compiler can merge them. A kernel that scatters is verified point by point. */
#define SLV_CAREFUL_PART_(name, ...)                                                             \
    const slv_guard slv_no_guard_ = {};                                                          \
    constexpr bool slv_scatters_ = SLV_SCATTERS_(__VA_ARGS__);                                   \
    slv_gpu::trial slv_trial_(slv_scatters_ ? slv_no_guard_ : slv_all_.guard, slv_all_.warp_share); \
    _Pragma("unroll 1") for (;;) {                                                               \
        const slv_gpu::place slv_at_ = slv_gpu::part_of<Rows, Planes>(                           \
            slv_gpu::find_place(slv_piece_, slv_shape_, slv_trial_.begin()), slv_shape_,         \
            slv_part_.number);                                                                   \
        /* A thread outside the box repeats its edge. That is quicker than clearing its results. */ \
        const int slv_i_ = min(max(slv_at_.i, slv_piece_.box.lo[0]), slv_piece_.box.hi[0] - 1);  \
        const int slv_j_ = slv_at_.j, slv_k_ = slv_at_.k;                                        \
        const unsigned slv_own_ = slv_gpu::own_points<Rows, Planes>(slv_at_);                    \
        SLV_EACH_(SLV_OPEN, __VA_ARGS__)                                                         \
        SLV_EACH_(SLV_FETCH, __VA_ARGS__)                                                        \
        SLV_EACH_(SLV_AIM, __VA_ARGS__)                                                          \
        if (Rows > 1 && slv_trial_.is_second_turn()) {                                           \
            const auto slv_next_ =                                                               \
                slv_gpu::find_place(slv_piece_, slv_shape_, threadIdx.x, slv_all_.blocks_ahead); \
            if (slv_next_.inside && slv_next_.skip_planes < Planes) {                            \
                SLV_EACH_(SLV_PREFETCH, __VA_ARGS__)                                             \
            }                                                                                    \
        }                                                                                        \
        if constexpr (!slv_scatters_) {                                                          \
            SLV_EACH_POINT_ {                                                                    \
                SLV_POINT_(name, __VA_ARGS__)                                                    \
            }                                                                                    \
        } else if (slv_at_.inside) {                                                             \
            constexpr int slv_p_ = 0;                                                            \
            SLV_ATTEMPTS_(slv_guard_is_active(&slv_all_.guard) ? &slv_all_.guard : nullptr,      \
                          slv_gpu::number_from(slv_piece_, slv_at_).first) {                     \
                SLV_EACH_(SLV_DIVERT, __VA_ARGS__)                                               \
                SLV_POINT_(name, __VA_ARGS__)                                                    \
                SLV_VERIFY_(__VA_ARGS__)                                                         \
                break;                                                                           \
            }                                                                                    \
        }                                                                                        \
        const auto slv_visit_ = [&](auto &slv_visitor_) { SLV_EACH_(SLV_VISIT, __VA_ARGS__) };   \
        if (!slv_scatters_ && slv_all_.guard.injections.count)                                   \
            slv_gpu::inject<Rows, Planes>(slv_trial_, slv_all_.guard.injections, slv_piece_,        \
                                          slv_at_, slv_own_, slv_visit_);                        \
        /* Another thread may be modifying the points that this one repeats. */                  \
        slv_gpu::signer slv_signer_ = {false SLV_EACH_(SLV_MODIFY, __VA_ARGS__) ? slv_own_ : ~0U}; \
        if (slv_trial_.verifies())                                                               \
            slv_visit_(slv_signer_);                                                             \
        if (!slv_trial_.end(slv_signer_.signature))                                              \
            continue;                                                                            \
        const unsigned slv_stored_ SLV_MAY_IDLE_ = slv_trial_.verified ? slv_own_ : 0;           \
        SLV_EACH_(SLV_STORE, __VA_ARGS__)                                                        \
        SLV_EACH_(SLV_SETTLE, __VA_ARGS__)                                                       \
        break;                                                                                   \
    }

/* The loop that verifies, injects faults and bins sums. Rows and Planes are those of a part. */
#define SLV_CAREFUL_LOOP_(name, ...)                                                             \
    SLV_GPU_KERNEL_(name##_carefully_, __VA_ARGS__)                                              \
    {                                                                                            \
        enum { SLV_EACH_(SLV_NUMBER, __VA_ARGS__) };                                             \
        SLV_FIND_PIECE_                                                                          \
        const slv_gpu::tile slv_shape_ = Rows > 1 ? slv_gpu::tile{Rows, Planes} : slv_all_.shape; \
        const int slv_parts_ = slv_shape_.rows * slv_shape_.planes / (Rows * Planes);            \
        double slv_partials_[SLV_COUNT_(__VA_ARGS__)] SLV_MAY_IDLE_ = {};                        \
        slv_gpu::follow_previous_launch();                                                       \
        slv_gpu::stamp_start(slv_all_.first_partial ? nullptr : slv_all_.stamps);                \
        if (slv_all_.halted && *slv_all_.halted)                                                 \
            return slv_gpu::stamp_end(slv_all_.stamps);                                          \
        _Pragma("unroll 1") for (int slv_n_ = 0; slv_n_ < slv_parts_; slv_n_++) {                \
            const slv_gpu::part slv_part_ = {slv_n_, slv_n_ + 1 == slv_parts_};                  \
            SLV_CAREFUL_PART_(name, __VA_ARGS__)                                                 \
        }                                                                                        \
        slv_gpu::stamp_end(slv_all_.stamps);                                                     \
    }

/* A halted sweep computes but does not store: waiting for the flag first would delay every load. */
#define SLV_GPU_LOOP_(name, ...)                                                                  \
    SLV_CAREFUL_LOOP_(name, __VA_ARGS__)                                                         \
    SLV_GPU_KERNEL_(name##_on_gpu_, __VA_ARGS__)                                                 \
    {                                                                                            \
        enum { SLV_EACH_(SLV_NUMBER, __VA_ARGS__) };                                             \
        SLV_FIND_PIECE_                                                                          \
        const auto slv_at_ = slv_gpu::find_place(slv_piece_, {Rows, Planes}, threadIdx.x);       \
        const int slv_i_ = slv_at_.i, slv_j_ = slv_at_.j, slv_k_ = slv_at_.k;                    \
        slv_gpu::follow_previous_launch();                                                       \
        const int slv_halted_ = slv_all_.halted ? *slv_all_.halted : 0;                          \
        slv_gpu::stamp_start(slv_all_.first_partial ? nullptr : slv_all_.stamps);                \
        SLV_EACH_(SLV_OPEN, __VA_ARGS__)                                                         \
        if (slv_at_.inside && !(SLV_SCATTERS_(__VA_ARGS__) && slv_halted_)) {                    \
            const unsigned slv_own_ = slv_gpu::own_points<Rows, Planes>(slv_at_);                \
            SLV_EACH_(SLV_FETCH, __VA_ARGS__)                                                    \
            if (Rows == 1 && Planes > 1 && slv_all_.prefetches) {                                \
                const auto slv_next_ SLV_MAY_IDLE_ = slv_at_;                                    \
                SLV_EACH_(SLV_PREFETCH, __VA_ARGS__)                                             \
            }                                                                                    \
            SLV_EACH_(SLV_AIM, __VA_ARGS__)                                                      \
            SLV_EACH_POINT_ {                                                                    \
                SLV_POINT_(name, __VA_ARGS__)                                                    \
                SLV_EACH_(SLV_GATHER, __VA_ARGS__)                                               \
            }                                                                                    \
            const unsigned slv_stored_ SLV_MAY_IDLE_ = slv_halted_ ? 0 : slv_own_;               \
            SLV_EACH_(SLV_STORE, __VA_ARGS__)                                                    \
        }                                                                                        \
        if constexpr (Binned) {                                                                  \
            const unsigned slv_stored_ SLV_MAY_IDLE_ = slv_gpu::own_points<Rows, Planes>(slv_at_); \
            const slv_gpu::part slv_part_ SLV_MAY_IDLE_ = {0, !slv_halted_};                     \
            double slv_partials_[SLV_COUNT_(__VA_ARGS__)] SLV_MAY_IDLE_ = {};                    \
            SLV_EACH_(SLV_SETTLE, __VA_ARGS__)                                                   \
        } else {                                                                                 \
            SLV_EACH_(SLV_CLOSE, __VA_ARGS__)                                                    \
        }                                                                                        \
        slv_gpu::stamp_end(slv_all_.stamps);                                                     \
    }                                                                                            \
    namespace {                                                                                  \
    struct name##_loop_ {                                                                        \
        static constexpr int args = SLV_COUNT_(__VA_ARGS__);                                     \
        enum { result_bytes = 0 SLV_EACH_(SLV_WEIGH, __VA_ARGS__) };                             \
        static constexpr bool scatters = SLV_SCATTERS_(__VA_ARGS__);                             \
        static constexpr bool results_vary = SLV_RESULTS_VARY_(__VA_ARGS__);                     \
        enum { sums = false SLV_EACH_(SLV_OR_SUMS, __VA_ARGS__) };                               \
        template <int Rows, int Planes, bool Listed = false, bool Binned = false>                \
        static auto kernel()                                                                     \
        {                                                                                        \
            return name##_on_gpu_<Rows, Planes, Listed, Binned>;                                 \
        }                                                                                        \
        template <int Rows, int Planes, bool Listed = false> static auto careful()               \
        {                                                                                        \
            return name##_carefully_<Rows, Planes, Listed>;                                      \
        }                                                                                        \
    };                                                                                           \
    }                                                                                            \
    SLV_GPU_CHECK_(name, __VA_ARGS__)                                                            \
    extern "C" const slv_gpu_loop name##_gpu_loop_ = {                                           \
        slv_gpu::launcher<name##_loop_>::count_blocks, slv_gpu::launcher<name##_loop_>::launch, \
        slv_gpu::launch_check<SLV_COUNT_(__VA_ARGS__), name##_check_on_gpu_>,                    \
        slv_gpu::launcher<name##_loop_>::count_registers, SLV_IR_};

#ifdef SLV_MAKING_IR
#define SLV_LOOP_ SLV_AT_POINT_
#else
#define SLV_LOOP_ SLV_GPU_LOOP_
#endif
/* clang-format on */

#endif
