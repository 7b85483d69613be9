/* What the host reads from a flow, and writes to it. */
#include <stdlib.h>

#include "solver/flow/flow_parts.h"

static bool holds_shape(const frt_group *group, frt_shape shape)
{
    return !group->is_patch && group->shape == shape;
}

static frt_status read_group(frt_flow *flow, int g, const frt_selection *elements, double *values,
                             frt_error *err)
{
    const frt_array *solution = frt_flow_find_array(flow, g, "z");
    int64_t rows = (int64_t)solution->shape.components * solution->shape.points;
    frt_field_part part = {0};
    FRT_TRY(frt_field_part_create(solution, 0, flow->domain->groups[g].count, &part, err));
    frt_status st = frt_field_part_download(flow, &part, err);
    for (int64_t i = 0; i < elements->count && st == FRT_OK; i++) {
        frt_place place = flow->domain->places[elements->shape][frt_selected(elements, i)];
        if (place.group == g)
            frt_field_part_get(&part, place.index, values + i * rows);
    }
    free(part.data);
    return st;
}

frt_status frt_flow_read(frt_flow *flow, const frt_selection *elements, double *values,
                         frt_error *err)
{
    for (int g = 0; g < flow->domain->ngroups; g++) {
        if (holds_shape(&flow->domain->groups[g], elements->shape))
            FRT_TRY(read_group(flow, g, elements, values, err));
    }
    return FRT_OK;
}

static frt_status write_group(frt_flow *flow, int g, const char *name, const double *values,
                              frt_error *err)
{
    const frt_group *group = &flow->domain->groups[g];
    const frt_array *solution = frt_flow_find_array(flow, g, name);
    int64_t rows = (int64_t)solution->shape.components * solution->shape.points;
    frt_field_part part = {0};
    FRT_TRY(frt_field_part_create(solution, 0, group->count, &part, err));
    for (int64_t i = 0; i < group->count; i++)
        frt_field_part_set(&part, i, values + group->elements[i] * rows);
    frt_status st = frt_field_part_upload(flow, &part, err);
    free(part.data);
    return st;
}

frt_status frt_flow_write_field(frt_flow *flow, const char *name, frt_shape shape,
                                const double *values, frt_error *err)
{
    for (int g = 0; g < flow->domain->ngroups; g++) {
        if (holds_shape(&flow->domain->groups[g], shape))
            FRT_TRY(write_group(flow, g, name, values, err));
    }
    return FRT_OK;
}

frt_status frt_flow_write(frt_flow *flow, frt_shape shape, const double *values, frt_error *err)
{
    FRT_TRY(frt_flow_write_field(flow, "z", shape, values, err));
    return frt_flow_refresh(flow, err);
}
