#include "tuner/ranks.h"

#include <omp.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "kernels/base/file.h"
#include "solver/parallel/comm.h"

static bool bound_by_default(void)
{
    static const char *const choices[] = {
        "OMPI_MCA_hwloc_base_binding_policy", "OMPI_MCA_hwloc_base_cpu_set",
        "OMPI_MCA_hwloc_base_cpu_list",       "OMPI_MCA_rmaps_base_mapping_policy",
        "OMPI_MCA_rmaps_base_cpus_per_rank",  "OMPI_MCA_orte_rankfile"};
    for (int i = 0; i < FRT_COUNT(choices); i++) {
        if (getenv(choices[i]))
            return false;
    }
    return getenv("OMPI_MCA_orte_bound_at_launch") && omp_get_num_places() == 0;
}

static long topology_number(int cpu, const char *name, long fallback)
{
    char path[128];
    frt_text text = {0};
    frt_format(path, sizeof path, "/sys/devices/system/cpu/cpu%d/topology/%s", cpu, name);
    bool found = frt_file_read(path, 1 << 16, &text, NULL) == FRT_OK;
    long number = found ? strtol(frt_text_string(&text), NULL, 10) : fallback;
    frt_text_free(&text);
    return number;
}

static int by_value(const void *a, const void *b)
{
    return (*(const int64_t *)a > *(const int64_t *)b) -
           (*(const int64_t *)a < *(const int64_t *)b);
}

/* This rank's slice of the launcher's processors, taken by socket and then by core. */
static cpu_set_t share_of(const cpu_set_t *all)
{
    int64_t keys[CPU_SETSIZE];
    int count = 0;
    for (int cpu = 0; cpu < CPU_SETSIZE; cpu++) {
        if (!CPU_ISSET(cpu, all))
            continue;
        int64_t socket = labs(topology_number(cpu, "physical_package_id", 0));
        int64_t core = topology_number(cpu, "thread_siblings_list", cpu);
        keys[count++] = (socket * CPU_SETSIZE + core) * CPU_SETSIZE + cpu;
    }
    qsort(keys, (size_t)count, sizeof *keys, by_value);
    cpu_set_t own;
    CPU_ZERO(&own);
    int each = count / frt_comm_node_size();
    for (int i = 0; i < each; i++)
        CPU_SET(keys[frt_comm_node_rank() * each + i] % CPU_SETSIZE, &own);
    return own;
}

static void take_share_of_cores(void)
{
    cpu_set_t now;
    cpu_set_t launchers;
    if (!bound_by_default() || sched_getaffinity(0, sizeof now, &now) != 0 ||
        sched_getaffinity(getppid(), sizeof launchers, &launchers) != 0)
        return;
    cpu_set_t share = share_of(&launchers);
    if (CPU_COUNT(&share) <= CPU_COUNT(&now) || sched_setaffinity(0, sizeof share, &share) != 0)
        return;
    if (!getenv("OMP_NUM_THREADS"))
        omp_set_num_threads(CPU_COUNT(&share));
}

frt_status frt_ranks_start(frt_error *err)
{
    FRT_TRY(frt_comm_start(err));
    take_share_of_cores();
    return FRT_OK;
}

int frt_ranks_leader(const frt_device_info *device)
{
    frt_db_device kind = frt_db_device_of(device);
    frt_hash own = frt_hash_start();
    frt_hash_string(&own, kind.backend);
    frt_hash_string(&own, kind.hardware);
    frt_hash_int(&own, kind.threads);

    /* In each round the lowest rank without a leader becomes one. */
    for (int leader = -1;;) {
        int64_t next = leader < 0 ? frt_comm_rank() : frt_comm_size();
        frt_comm_reduce_int(&next, 1, FRT_COMM_MIN);
        if (next == frt_comm_size())
            return leader;
        frt_hash theirs = own;
        frt_comm_broadcast(&theirs, sizeof theirs, (int)next);
        if (theirs.high == own.high && theirs.low == own.low)
            leader = (int)next;
    }
}

/* Names run "hex-p3-residual-...". Kernels that agree up to the stage share its elements. */
static bool same_stage(const char *a, const char *b)
{
    size_t length = 0;
    for (int word = 0; word < 3 && a[length]; word++)
        length += 1 + strcspn(a + length + 1, "-");
    return strncmp(a, b, length) == 0 && (b[length] == '-' || b[length] == '\0');
}

static void add_costs(const frt_db_run *run, double *costs)
{
    for (int k = 0; k < run->nkernels; k++) {
        const char *name = run->kernels[k].name;
        char first_word[8];
        frt_shape shape = FRT_LINE;
        frt_format(first_word, sizeof first_word, "%.*s", (int)strcspn(name, "-"), name);
        double elements = 0;
        for (int other = 0; other < run->nkernels; other++) {
            if (same_stage(name, run->kernels[other].name))
                elements += (double)run->kernels[other].elements;
        }
        if (frt_shape_from_name(first_word, &shape) && shape != FRT_LINE && elements > 0)
            costs[shape] += run->kernels[k].seconds / elements;
    }
}

frt_status frt_ranks_element_costs(const frt_case_context *context,
                                   double costs[FRT_ELEMENT_SHAPES], frt_error *err)
{
    memset(costs, 0, FRT_ELEMENT_SHAPES * sizeof *costs);
    if (!context->db)
        return FRT_OK;
    frt_arena arena = {0};
    frt_db_match *matches = NULL;
    int count = 0;
    frt_status st = frt_case_winners(context, &arena, &matches, &count, err);
    if (st == FRT_OK && count > 0)
        add_costs(matches->run, costs);
    frt_arena_free(&arena);
    return st;
}
