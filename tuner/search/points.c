#include "tuner/search/points.h"

#include <stdlib.h>
#include <string.h>

#include "kernels/base/memory.h"

static const uint16_t *row(const frt_points *set, int index)
{
    return set->levels + (size_t)index * set->width;
}

static size_t first_slot(const frt_points *set, const uint16_t *levels)
{
    uint64_t hash = 0;
    for (int p = 0; p < set->width; p++)
        hash = (hash + levels[p]) * 0x9e3779b97f4a7c15;
    return (hash >> 32) & (set->nslots - 1);
}

static void enter(frt_points *set, int index)
{
    size_t slot = first_slot(set, row(set, index));
    while (set->slots[slot] != 0)
        slot = (slot + 1) & (set->nslots - 1);
    set->slots[slot] = index + 1;
}

frt_status frt_points_index(frt_points *set, frt_error *err)
{
    size_t nslots = 64;
    while (nslots <= 2 * (size_t)set->count)
        nslots *= 2;
    int32_t *slots = NULL;
    FRT_TRY(FRT_ALLOC(slots, nslots, err));
    free(set->slots);
    set->slots = slots;
    set->nslots = nslots;
    for (int i = 0; i < set->count; i++)
        enter(set, i);
    return FRT_OK;
}

frt_status frt_points_append(frt_points *set, const frt_point *point, frt_error *err)
{
    size_t used = (size_t)set->count * set->width;
    FRT_TRY(FRT_RESERVE(set->levels, set->capacity, used + FRT_MAX_PARAMETERS, err));
    memcpy(set->levels + used, point->levels, sizeof point->levels);
    set->count++;
    return FRT_OK;
}

frt_status frt_points_add(frt_points *set, const frt_point *point, int *index, frt_error *err)
{
    int place = frt_points_find(set, point);
    if (place < 0) {
        if (2 * (size_t)set->count >= set->nslots)
            FRT_TRY(frt_points_index(set, err));
        place = set->count;
        FRT_TRY(frt_points_append(set, point, err));
        enter(set, place);
    }
    if (index)
        *index = place;
    return FRT_OK;
}

int frt_points_find(const frt_points *set, const frt_point *point)
{
    if (set->nslots == 0)
        return -1;
    size_t slot = first_slot(set, point->levels);
    for (; set->slots[slot] != 0; slot = (slot + 1) & (set->nslots - 1)) {
        int index = set->slots[slot] - 1;
        if (memcmp(row(set, index), point->levels, set->width * sizeof *set->levels) == 0)
            return index;
    }
    return -1;
}

frt_point frt_points_at(const frt_points *set, int index)
{
    frt_point point = {0};
    memcpy(point.levels, row(set, index), set->width * sizeof *set->levels);
    return point;
}

void frt_points_clear(frt_points *set)
{
    set->count = 0;
    if (set->slots)
        memset(set->slots, 0, set->nslots * sizeof *set->slots);
}

void frt_points_free(frt_points *set)
{
    free(set->levels);
    free(set->slots);
    *set = (frt_points){.width = set->width};
}
