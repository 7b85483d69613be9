#include "solver/flow/eddies.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "solver/flow/flow_parts.h"
#include "solver/parallel/comm.h"

enum {
    GENERATIONS = 3, /* an eddy is felt from half a period before it enters until it leaves */
    EDDY_NUMBERS = 6,
    MOST_EDDIES = 1024,
    FIRST_SIGN_BIT = 5,
};

/* Random numbers: O'Neill's PCG RXS-M-XS on 32 bits, from PyFR's seed. */

static uint32_t word_at(uint64_t draw)
{
    uint32_t state = 42, factor = 747796405U, increment = 2891336453U;
    for (; draw > 0; draw >>= 1) { /* the step, squared again and again */
        if (draw & 1)
            state = factor * state + increment;
        increment *= factor + 1;
        factor *= factor;
    }
    uint32_t mixed = 277803737U * (state ^ state >> (4 + (state >> 28)));
    return mixed ^ mixed >> 22;
}

static double number_at(uint64_t draw)
{
    return ldexp(word_at(draw) >> 8, -24);
}

typedef struct eddy {
    double numbers[EDDY_NUMBERS];
} eddy;

static eddy make_eddy(const frt_case *setup, int64_t generation, int64_t slot)
{
    const frt_eddy_setup *it = &setup->eddies;
    uint64_t draw = it->slots + 2 * ((uint64_t)generation * it->slots + slot);
    eddy out = {{setup->tstart + it->period * (number_at(slot) + (double)generation)}};
    for (int k = 0; k < 2; k++)
        out.numbers[1 + k] = it->widths[k] * (number_at(draw + k) - 0.5);
    for (int k = 0; k < 3; k++)
        out.numbers[3 + k] = word_at(draw + 1) >> (FIRST_SIGN_BIT + k) & 1 ? -1 : 1;
    return out;
}

/* Elements in the slab */

/* Three rows of the element's points. */
static void place_in_frame(const frt_eddy_setup *it, const frt_domain *domain, frt_shape shape,
                           int64_t element, double *rows)
{
    size_t count = domain->elements[shape].nupts;
    frt_geometry_metrics(domain->geometry[shape], element, &(frt_metrics){.upts = rows});
    for (size_t p = 0; p < count; p++) {
        double x[3];
        for (size_t k = 0; k < 3; k++)
            x[k] = rows[k * count + p] - it->origin[k];
        for (size_t k = 0; k < 3; k++)
            rows[k * count + p] =
                it->axes[3 * k] * x[0] + it->axes[3 * k + 1] * x[1] + it->axes[3 * k + 2] * x[2];
    }
}

/* Where, across the stream, an eddy that reaches an element can be. */
typedef struct catchment {
    double low[2], high[2];
} catchment;

static catchment catchment_of(const frt_eddy_setup *it, const frt_domain *domain, frt_shape shape,
                              int64_t element)
{
    double rows[3 * FRT_MAX_RULE_POINTS];
    int count = domain->elements[shape].nupts;
    catchment out = {{INFINITY, INFINITY}, {-INFINITY, -INFINITY}};
    place_in_frame(it, domain, shape, element, rows);
    for (int p = 0; p < count; p++) {
        for (int k = 0; k < 2 && fabs(rows[p]) < it->reach; k++) {
            double across = rows[(k + 1) * count + p];
            out.low[k] = fmin(out.low[k], fmax(across - it->reach, -it->widths[k] / 2));
            out.high[k] = fmax(out.high[k], fmin(across + it->reach, it->widths[k] / 2));
        }
    }
    return out;
}

/* Of all eddies, those that fall there. */
static double share_of(const frt_eddy_setup *it, const catchment *area)
{
    return fmax(area->high[0] - area->low[0], 0) / it->widths[0] *
           fmax(area->high[1] - area->low[1], 0) / it->widths[1];
}

frt_status frt_eddies_mark(const frt_case *setup, frt_domain *domain, frt_error *err)
{
    const frt_eddy_setup *it = &setup->eddies;
    double largest = 0;
    for (frt_shape shape = 0; shape < (int)FRT_ELEMENT_SHAPES && it->slots > 0; shape++) {
        int64_t count = domain->mesh->blocks[shape].count;
        FRT_TRY(FRT_ARENA_ALLOC(&domain->arena, domain->is_forced[shape], count, err));
#pragma omp parallel for schedule(static) reduction(max : largest) if (count > 256)
        for (int64_t e = 0; e < count; e++) {
            catchment area = catchment_of(it, domain, shape, e);
            domain->is_forced[shape][e] = share_of(it, &area) > 0;
            largest = fmax(largest, share_of(it, &area));
        }
    }
    /* By Bernstein's inequality, a list is longer than this less than once in 1e15 times. */
    double all = GENERATIONS * (double)it->slots, usual = largest * all;
    double most = fmin(all, 8 * ceil((usual + 12 + sqrt(144 + 70 * usual)) / 8));
    if (most > MOST_EDDIES)
        return frt_fail(err, FRT_EINPUT,
                        "%s: an element in the turbulence's slab is as wide as %.0f eddies, and "
                        "cannot resolve them",
                        setup->name, sqrt(usual / GENERATIONS));
    domain->most_eddies = (int)most;
    return FRT_OK;
}

bool frt_eddies_reach_mesh(const frt_flow *flow)
{
    int64_t reaches = 0;
    for (int g = 0; g < flow->domain->ngroups; g++)
        reaches |= flow->domain->groups[g].is_forced;
    frt_comm_reduce_int(&reaches, 1, FRT_COMM_MAX);
    return reaches;
}

/* The fields */

typedef struct listing {
    const frt_flow *flow;
    const frt_group *group;
    const eddy *eddies;
    int64_t count;
    bool *overflows;
} listing;

static void provide_frame(const void *context, int64_t member, double *values)
{
    const listing *it = context;
    place_in_frame(&it->flow->plan->setup->eddies, it->flow->domain, it->group->shape,
                   it->group->elements[member], values);
}

static void provide_eddies(const void *context, int64_t member, double *values)
{
    const listing *it = context;
    size_t room = it->flow->domain->most_eddies, listed = 0;
    catchment area = catchment_of(&it->flow->plan->setup->eddies, it->flow->domain,
                                  it->group->shape, it->group->elements[member]);
    memset(values, 0, EDDY_NUMBERS * room * sizeof *values);
    for (const eddy *one = it->eddies; one < it->eddies + it->count; one++) {
        const double *at = one->numbers + 1;
        if (at[0] < area.low[0] || at[0] > area.high[0] || at[1] < area.low[1] ||
            at[1] > area.high[1])
            continue;
        if (listed == room) {
#pragma omp atomic write
            *it->overflows = true;
            return;
        }
        for (size_t i = 0; i < EDDY_NUMBERS; i++)
            values[i * room + listed] = one->numbers[i];
        listed++;
    }
}

static frt_status fill_groups(frt_flow *flow, const eddy *eddies, int64_t count, frt_error *err)
{
    bool overflows = false;
    FRT_TRY(frt_device_finish(flow->device, err));
    for (int g = 0; g < flow->domain->ngroups; g++) {
        listing it = {flow, &flow->domain->groups[g], eddies, count, &overflows};
        if (!it.group->is_forced)
            continue;
        if (isnan(flow->eddy_period))
            FRT_TRY(frt_flow_fill(flow, frt_flow_find_array(flow, g, "frame"), provide_frame, &it,
                                  err));
        FRT_TRY(
            frt_flow_fill(flow, frt_flow_find_array(flow, g, "eddies"), provide_eddies, &it, err));
    }
    if (overflows)
        return frt_fail(err, FRT_EINPUT, "%s: more than %d eddies reach one element",
                        flow->plan->setup->name, flow->domain->most_eddies);
    return frt_device_finish(flow->device, err);
}

frt_status frt_eddies_renew(frt_flow *flow, double t, frt_error *err)
{
    const frt_case *setup = flow->plan->setup;
    if (setup->eddies.slots == 0)
        return FRT_OK;
    double period = floor((t - setup->tstart) / setup->eddies.period);
    if (period == flow->eddy_period)
        return FRT_OK;

    eddy *eddies = NULL;
    int64_t count = 0;
    FRT_TRY(FRT_ALLOC(eddies, GENERATIONS * setup->eddies.slots, err));
    for (int i = 0; i < GENERATIONS; i++) {
        double generation = period - 1 + i;
        bool is_in_run =
            generation >= 0 && generation * setup->eddies.period <= setup->tend - setup->tstart;
        for (int64_t slot = 0; is_in_run && slot < setup->eddies.slots; slot++) {
            eddies[count] = make_eddy(setup, (int64_t)generation, slot);
            count += eddies[count].numbers[0] <= setup->tend;
        }
    }
    frt_status st = fill_groups(flow, eddies, count, err);
    flow->eddy_period = st == FRT_OK ? period : NAN;
    free(eddies);
    return st;
}
