/* A kernel's body as link-time IR, which the runtime links into fused kernels. Not for direct use.
 *
 * A file of kernels is compiled for the GPU twice: with SLV_MAKING_IR into a file, and then into an
 * object that embeds the file which SLV_IR_FILE names. */
#ifndef SELVEDGE_DETAIL_GPU_POINT_CUH
#define SELVEDGE_DETAIL_GPU_POINT_CUH

#include <selvedge/detail/arguments.h>

#ifdef SLV_IR_FILE
#ifndef __CUDA_ARCH__
asm(".pushsection .rodata\n.balign 16\nslv_ir_:\n.incbin \"" SLV_IR_FILE "\"\n"
    "slv_ir_end_:\n.popsection");
#endif
extern "C" __attribute__((visibility("hidden"))) const char slv_ir_[], slv_ir_end_[];
#define SLV_IR_ slv_ir_, slv_ir_end_
#else
#define SLV_IR_ nullptr, nullptr
#endif

#ifdef __inline_hint__
#define SLV_INLINE_HINT_ __inline_hint__
#else
#define SLV_INLINE_HINT_
#endif

/* clang-format off */
#define SLV_POINT_VIEW_IN(type, name, n) SLV_COPY_POINT_(type, name, n, (const type *)name##_view_.data)
#define SLV_POINT_VIEW_OUT(type, name, n) \
    type *const name##_local_[1] = {(type *)slv_views_[name##_number_].data};
#define SLV_POINT_VIEW_INOUT SLV_POINT_VIEW_OUT
#define SLV_POINT_VIEW_TERM  SLV_POINT_VIEW_OUT
#define SLV_POINT_VIEW_SCALAR(type, name, n)
#define SLV_POINT_VIEW_CONSTANT(type, name, n)
#define SLV_POINT_VIEW_SCATTER(type, name, n)

#define SLV_AT_POINT_(name, ...)                                                                 \
    extern "C" __device__ SLV_INLINE_HINT_ void name##_at_point_(                                \
        const void *slv_geometry_, int slv_i_, int slv_j_, int slv_k_, const void *slv_args_)    \
    {                                                                                            \
        enum { SLV_EACH_(SLV_NUMBER, __VA_ARGS__) slv_count_ };                                  \
        const int slv_p_ SLV_MAY_IDLE_ = 0;                                                      \
        const slv_placing *const slv_placing_ SLV_MAY_IDLE_ = nullptr;                           \
        slv_view slv_views_[slv_count_] = {};                                                    \
        SLV_EACH_COMPONENT_(slv_count_) {                                                        \
            const slv_point_arg slv_arg_ = ((const slv_point_arg *)slv_args_)[slv_c_];           \
            slv_views_[slv_c_].data = slv_arg_.data;                                             \
            slv_views_[slv_c_].strides = {slv_arg_.row, slv_arg_.plane, slv_arg_.component};     \
            slv_views_[slv_c_].components = slv_arg_.components;                                 \
        }                                                                                        \
        SLV_EACH_(SLV_FETCH, __VA_ARGS__)                                                        \
        SLV_EACH_(SLV_POINT_VIEW, __VA_ARGS__)                                                   \
        name##_body_((const slv_geometry *)slv_geometry_, slv_i_, slv_j_, slv_k_                 \
                     SLV_EACH_(SLV_PASS, __VA_ARGS__));                                          \
    }
/* clang-format on */

#endif
