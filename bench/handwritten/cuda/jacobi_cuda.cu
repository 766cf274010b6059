/* The hand-written GPU programs, in one process because each start costs a second. */
#include "handwritten/cuda/variants.cuh"

static bench_result measure(const bench_case *given)
{
    if (bench_is(given, "") || bench_is(given, "single"))
        return measure_single_array(*given);
    if (given->variables != 1)
        bench_die("only the variant single takes several variables");
    if (bench_is(given, "launches"))
        return measure_patch_launches(*given);
    if (bench_is(given, "batched"))
        return measure_patch_arrays(*given);
    if (bench_is(given, "copy"))
        return measure_copy(*given);
    bench_die("the variants are single, launches, batched and copy, not \"%s\"", given->variant);
}

int main(int argc, char **argv)
{
    bench_each_case(argc, argv, [](const bench_case *given) {
        const bench_result result = measure(given);
        bench_report(&result);
    });
    return 0;
}
