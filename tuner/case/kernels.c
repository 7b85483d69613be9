/* Shares a case's tuning effort out among the kernels of its plans. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "kernels/base/clock.h"
#include "solver/parallel/comm.h"
#include "tuner/case/internal.h"

enum {
    FULLY_TUNED = 5,    /* kernels of one plan that can each have a whole round */
    FLOPS_PER_BYTE = 8, /* roughly, on any device: for telling which kernels matter */
};

static const double MINOR_SHARE = 0.02;   /* of a stage's work */
static const double LEAST_SECONDS = 1e-3; /* of a budget, since 0 would lift it */

static double work_of(const frt_plan_kernel *kernel)
{
    frt_counts counts = {0};
    const frt_graph *graph = &kernel->description.graph;
    /* A trial gives it work in every element, and so says little of one that skips most. */
    if (frt_graph_common_flag(graph) || frt_graph_count(graph, &counts, NULL) != FRT_OK)
        return 0;
    double bytes = counts.bytes_read + counts.bytes_written;
    return kernel->visits * (counts.flops + FLOPS_PER_BYTE * bytes);
}

/* Distinct kernels to tune together. */
typedef struct batch {
    int count;
    size_t capacity;
    frt_problem *problems;
} batch;

static bool is_same_record(const frt_problem *a, const frt_problem *b,
                           const frt_device_info *device)
{
    frt_graph_key first;
    frt_graph_key second;
    if (strcmp(a->description->graph.name, b->description->graph.name) != 0)
        return false;
    frt_graph_key_make(&a->description->graph, device, a->extent.elements, &first);
    frt_graph_key_make(&b->description->graph, device, b->extent.elements, &second);
    return strcmp(first.hash, second.hash) == 0 && strcmp(first.layout, second.layout) == 0 &&
           first.key.size_class == second.key.size_class;
}

/* Adds the plan's kernels that matter to its speed, or else its others. */
static frt_status add_kernels(const frt_case_tuner *t, const frt_plan_candidate *it, bool major,
                              batch *to, frt_error *err)
{
    const frt_plan *plan = it->selection.plan;
    double total = 0;
    for (int k = 0; k < frt_plan_kernel_count(plan); k++)
        total += work_of(frt_plan_kernel_at(plan, k));
    for (int k = 0; k < frt_plan_kernel_count(plan); k++) {
        const frt_plan_kernel *kernel = frt_plan_kernel_at(plan, k);
        frt_problem problem = {.description = &kernel->description, .extent = kernel->extent};
        memcpy(problem.links, kernel->links, sizeof problem.links);
        bool wanted = (work_of(kernel) >= MINOR_SHARE * total) == major;
        for (int i = 0; i < to->count && wanted; i++)
            wanted = !is_same_record(&to->problems[i], &problem,
                                     frt_device_describe(t->context->device));
        if (!wanted)
            continue;
        FRT_TRY(FRT_RESERVE(to->problems, to->capacity, to->count + 1, err));
        to->problems[to->count++] = problem;
    }
    return FRT_OK;
}

/* A kernel that is tuned in several rounds keeps one entry. */
static frt_status keep_result(frt_case_tuner *t, frt_tune_result result, frt_error *err)
{
    frt_case_results *all = t->results;
    int i = 0;
    while (i < all->nkernels && (result.record == 0 || all->kernels[i].record != result.record))
        i++;
    if (i < all->nkernels) {
        result.reused = all->kernels[i].reused;
        result.evaluated += all->kernels[i].evaluated;
        result.screened += all->kernels[i].screened;
        result.failed += all->kernels[i].failed;
    } else {
        FRT_TRY(FRT_RESERVE(all->kernels, t->results_capacity, ++all->nkernels, err));
    }
    all->kernels[i] = result;
    return FRT_OK;
}

/* Takes the batch. With a budget in seconds it gets `share` of what is left, and no set trials. */
static frt_status tune_batch(frt_case_tuner *t, batch *it, int trials, double share, frt_error *err)
{
    frt_tune_options options = t->tuning->options;
    options.usual_trials = trials;
    options.strategy = options.strategy ? options.strategy : t->effort.strategy;
    if (share == 0)
        options.budget = (frt_budget){0};
    else if (options.budget.seconds > 0)
        options.budget.seconds = fmax(share * (t->deadline - frt_now()), LEAST_SECONDS);
    if (share == 0)
        options.strategy = NULL; /* an exhaustive one would not stop at `trials` */
    else if (options.final_seconds == 0)
        options.final_seconds = t->effort.kernel_seconds;

    frt_tune_result *results = NULL;
    if (!t->session)
        it->count = 0;
    frt_status st = FRT_ALLOC(results, it->count, err);
    if (st == FRT_OK && it->count > 0)
        st = frt_tune(t->session, it->problems, it->count, &options, results, err);
    for (int i = 0; i < it->count && (st == FRT_OK || st == FRT_ERUN); i++) {
        if (keep_result(t, results[i], err) != FRT_OK)
            st = FRT_ENOMEM;
    }
    free(results);
    free(it->problems);
    return frt_comm_agree(st, err);
}

frt_status frt_case_first_round(frt_case_tuner *t, const frt_plan_candidate *first,
                                const frt_plan_candidate *second, frt_error *err)
{
    batch minor = {0};
    batch major = {0};
    frt_status st = FRT_OK;
    const frt_plan_candidate *both[] = {first, second};
    for (int i = 0; i < FRT_COUNT(both) && both[i] && st == FRT_OK; i++) {
        st = add_kernels(t, both[i], false, &minor, err);
        if (st == FRT_OK)
            st = add_kernels(t, both[i], true, &major, err);
    }
    st = frt_comm_agree(st, err);
    if (st == FRT_OK)
        st = tune_batch(t, &minor, 1, 0, err);
    else
        free(minor.problems);
    if (st == FRT_OK)
        return tune_batch(t, &major, t->effort.first_trials, 0.3, err);
    free(major.problems);
    return st;
}

frt_status frt_case_tune_plan(frt_case_tuner *t, const frt_plan_candidate *it, int trials,
                              double share, frt_error *err)
{
    batch major = {0};
    frt_status st = frt_comm_agree(it ? add_kernels(t, it, true, &major, err) : FRT_OK, err);
    /* A mesh with many groups spreads the effort over them. */
    if (major.count > FULLY_TUNED)
        trials = (int)fmax(t->effort.first_trials, (double)trials * FULLY_TUNED / major.count);
    if (st == FRT_OK)
        return tune_batch(t, &major, trials, share, err);
    free(major.problems);
    return st;
}
