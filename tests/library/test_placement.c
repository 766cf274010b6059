/* Cores and GPUs are shared out, on machines that hwloc makes up. */
#include "runtime/host/free_memory.h"
#include "support/capture.h"
#include "support/folder.h"
#include "support/harness.h"
#include "support/models.h"

#include "runtime/start.h"

#include <ctype.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>

enum {
    MOST_RANKS = 8
};

typedef struct node {
    hwloc_cpuset_t sets[MOST_RANKS];
    int count;
} node;

/* The list ends in NULL. */
static node sets_of(const char *const *lists)
{
    node made = {0};
    for (; *lists; lists++) {
        made.sets[made.count] = hwloc_bitmap_alloc();
        assert_int_equal(hwloc_bitmap_list_sscanf(made.sets[made.count++], *lists), 0);
    }
    return made;
}

#define SETS(...) sets_of((const char *const[]){__VA_ARGS__, NULL})

static void free_sets(node *sets)
{
    while (sets->count > 0)
        hwloc_bitmap_free(sets->sets[--sets->count]);
}

static double quota;

static slv_placement place(const char *machine, node ranks, int me, int threads)
{
    slv_placement placement = {.allowed = hwloc_bitmap_dup(ranks.sets[me]), .quota = quota};
    assert_int_equal(hwloc_topology_init(&placement.topology), 0);
    assert_int_equal(hwloc_topology_set_synthetic(placement.topology, machine), 0);
    assert_int_equal(hwloc_topology_load(placement.topology), 0);
    assert_true(slv_share_cores(&placement, ranks.sets, ranks.count, me, threads));
    free_sets(&ranks);
    return placement;
}

static void assert_seat(const slv_placement *placement, int worker, const char *expected)
{
    char list[64];
    assert_non_null(placement->pinnings);
    hwloc_bitmap_list_snprintf(list, sizeof list, placement->pinnings[worker]);
    assert_string_equal(list, expected);
}

static void unbound_ranks_divide_the_cores(void)
{
    slv_placement second = place("pack:2 core:4 pu:2", SETS("0-15", "0-15"), 1, 0);
    assert_int_equal(second.threads, 4);
    assert_false(second.crowded);
    assert_seat(&second, 0, "8-9");
    assert_seat(&second, 3, "14-15");
    slv_placement_free(&second);
}

static void a_bound_rank_stays_in_its_own_cores(void)
{
    slv_placement first = place("pack:2 core:4 pu:1", SETS("5-7", "0-3"), 0, 0);
    assert_int_equal(first.threads, 3);
    assert_seat(&first, 0, "5");
    assert_seat(&first, 2, "7");
    slv_placement_free(&first);
}

static void ranks_that_outnumber_the_cores_yield(void)
{
    slv_placement last = place("core:2 pu:1", SETS("0-1", "0-1", "0-1", "0-1", "0-1"), 4, 0);
    assert_int_equal(last.threads, 1);
    assert_true(last.crowded);
    assert_null(last.pinnings);
    slv_placement_free(&last);
}

static void threads_that_outnumber_the_cores_yield(void)
{
    for (int threads = 1; threads <= 4; threads++) {
        slv_placement only = place("core:4 pu:1", SETS("0-3", "0-3"), 0, threads);
        assert_int_equal(only.threads, threads);
        assert_int_equal(only.crowded, threads > 2);
        assert_int_equal(only.pinnings != NULL, threads == 2);
        slv_placement_free(&only);
    }
}

static void one_hardware_thread_of_a_core_counts_as_the_core(void)
{
    slv_placement first = place("core:4 pu:2", SETS("0,2,4", "6"), 0, 0);
    assert_int_equal(first.threads, 3);
    assert_false(first.crowded);
    assert_seat(&first, 2, "4");
    slv_placement_free(&first);
}

/* A rank's string has a letter for each card that it sees, a capital for a near one. */
static void assert_gpus(const char *const *seen, const char *expected, int most_users)
{
    slv_gpus_seen ranks[MOST_RANKS] = {{0}};
    const int count = (int)strlen(expected);
    for (int rank = 0; rank < count; rank++) {
        for (const char *card = seen[rank]; *card; card++) {
            ranks[rank].near[ranks[rank].count] = isupper(*card);
            ranks[rank].cards[ranks[rank].count++] = (uint64_t)tolower(*card);
        }
    }
    assert_int_equal(slv_choose_gpus(ranks, count), most_users);
    for (int rank = 0; rank < count; rank++)
        assert_int_equal(ranks[rank].cards[ranks[rank].chosen], expected[rank]);
}

#define SEEN(...) ((const char *const[]){__VA_ARGS__})

static void each_rank_gets_a_near_gpu_of_its_own(void)
{
    assert_gpus(SEEN("abCD", "ABcd", "abCD", "ABcd"), "cadb", 1);
    assert_gpus(SEEN("Ab", "Ab"), "ab", 1);
    assert_gpus(SEEN("Ab", "aB", "aB", "Ab"), "abba", 2);
    assert_gpus(SEEN("a", "a", "a"), "aaa", 3);
}

static void ranks_that_see_different_gpus_take_different_cards(void)
{
    assert_gpus(SEEN("AB", "CD", "AB", "CD"), "acbd", 1);
    assert_gpus(SEEN("A", "B", "C"), "abc", 1);
    assert_gpus(SEEN("AB", "A"), "ba", 1);
}

static bool one_address(int index, char *address, int size)
{
    return snprintf(address, (size_t)size, "0000:7f:0%d.0", index) > 0;
}

static void ranks_that_share_a_gpu_say_so_once(void)
{
    slv_driver driver = test_driver;
    driver.pci_address = one_address;
    const slv_runtime_desc desc = command_line("test", "--threads 1 --device gpu");
    begin_capture(stderr);
    slv_runtime *rt = slv_start_with(&desc, &driver);
    const char *printed = end_capture();
    assert_int_equal(count_in(printed, "2 ranks share one GPU"),
                     here.rank == 0 && rt->placement.shares_gpus);
    assert_true(here.real_gpu || rt->placement.shares_gpus);
    finish(rt);
}

static void threads_bound_to_one_core_get_a_warning(void)
{
    cpu_set_t before;
    cpu_set_t one;
    assert_int_equal(sched_getaffinity(0, sizeof before, &before), 0);
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    assert_int_equal(sched_setaffinity(0, sizeof one, &one), 0);
    begin_capture(stderr);
    slv_runtime *rt = start("--threads 4");
    const char *printed = end_capture();
    const bool has_more =
        hwloc_bitmap_weight(hwloc_topology_get_topology_cpuset(rt->placement.topology)) > 1;
    assert_int_equal(count_in(printed, "warning: 4 threads share the 1 processor"), has_more);
    assert_int_equal(count_in(printed, "--bind-to none"), has_more);
    assert_true(rt->placement.crowded);
    finish(rt);
    assert_int_equal(sched_setaffinity(0, sizeof before, &before), 0);
}

static void a_run_gives_the_caller_its_binding_back(void)
{
    cpu_set_t before;
    cpu_set_t after;
    assert_int_equal(sched_getaffinity(0, sizeof before, &before), 0);
    slv_runtime *rt = slv_start(&(slv_runtime_desc){.device = SLV_DEVICE_CPU, .comm = &here.comm});
    give_numbers(VARIABLE(GRID(rt, .cells = {8}), "u"));
    assert_int_equal(sched_getaffinity(0, sizeof after, &after), 0);
    assert_true(CPU_EQUAL(&before, &after));
    finish(rt);
}

static void free_memory_is_the_least_of_the_machine_and_its_control_groups(void)
{
    const char *machine = make_folder("machine");
    const slv_runtime rt = {.system_root = machine};
    assert_exactly(slv_host_bytes_free(&rt), HUGE_VAL);
    write_text_in(machine, "proc/meminfo", "MemTotal: 99 kB\nMemAvailable:    8 kB\n");
    assert_exactly(slv_host_bytes_free(&rt), 8192);
    write_text_in(machine, "sys/fs/cgroup/memory.max", "7000\n");
    assert_exactly(slv_host_bytes_free(&rt), 7000);
    write_text_in(machine, "proc/self/cgroup", "1:cpu:/other\n0::/job/step/task\n");
    write_text_in(machine, "sys/fs/cgroup/job/step/task/memory.max", "max\n");
    write_text_in(machine, "sys/fs/cgroup/job/memory.max", "6000\n");
    write_text_in(machine, "sys/fs/cgroup/job/memory.stat", "anon_thp 1\nanon 1000\nfile 4000\n");
    assert_exactly(slv_host_bytes_free(&rt), 5000);

    write_text_in(machine, "proc/self/cgroup", "5:cpuset:/x\n4:memory:/slurm/job/step\n0::/\n");
    write_text_in(machine, "sys/fs/cgroup/memory/memory.limit_in_bytes", "9223372036854771712\n");
    assert_exactly(slv_host_bytes_free(&rt), 8192);
    write_text_in(machine, "sys/fs/cgroup/memory/slurm/job/memory.limit_in_bytes", "4000\n");
    write_text_in(machine, "sys/fs/cgroup/memory/slurm/job/memory.stat", "rss 1\ntotal_rss 300\n");
    assert_exactly(slv_host_bytes_free(&rt), 3700);
    remove_folder(machine);
}

static void a_cpu_quota_limits_the_threads(void)
{
    const char *machine = make_folder("machine");
    const slv_runtime rt = {.system_root = machine};
    write_text_in(machine, "sys/fs/cgroup/cpu.max", "max 100000\n");
    assert_exactly(slv_cpu_quota(&rt), HUGE_VAL);
    write_text_in(machine, "sys/fs/cgroup/cpu.max", "250000 100000\n");
    assert_exactly(slv_cpu_quota(&rt), 2.5);
    write_text_in(machine, "proc/self/cgroup", "5:cpuset:/x\n3:cpu,cpuacct:/docker/abc\n");
    write_text_in(machine, "sys/fs/cgroup/cpu/cpu.cfs_quota_us", "-1\n");
    write_text_in(machine, "sys/fs/cgroup/cpu/cpu.cfs_period_us", "50000\n");
    assert_exactly(slv_cpu_quota(&rt), HUGE_VAL);
    write_text_in(machine, "sys/fs/cgroup/cpu/cpu.cfs_quota_us", "175000\n");
    assert_exactly(slv_cpu_quota(&rt), 3.5);
    remove_folder(machine);

    quota = 3.5;
    slv_placement only = place("core:8 pu:1", SETS("0-7"), 0, 0);
    quota = 0;
    assert_int_equal(only.threads, 3);
    assert_null(only.pinnings);
    slv_placement_free(&only);
}

SUITE(placement) = {
    TEST(free_memory_is_the_least_of_the_machine_and_its_control_groups, 1, CPU),
    TEST(unbound_ranks_divide_the_cores, 1, CPU),
    TEST(a_bound_rank_stays_in_its_own_cores, 1, CPU),
    TEST(ranks_that_outnumber_the_cores_yield, 1, CPU),
    TEST(threads_that_outnumber_the_cores_yield, 1, CPU),
    TEST(each_rank_gets_a_near_gpu_of_its_own, 1, CPU),
    TEST(one_hardware_thread_of_a_core_counts_as_the_core, 1, CPU),
    TEST(a_cpu_quota_limits_the_threads, 1, CPU),
    TEST(ranks_that_see_different_gpus_take_different_cards, 1, CPU),
    TEST(ranks_that_share_a_gpu_say_so_once, 2, GPU),
    TEST(threads_bound_to_one_core_get_a_warning, 1, CPU),
    TEST(a_run_gives_the_caller_its_binding_back, 1, CPU),
    {0},
};
