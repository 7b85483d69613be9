#include "tuner/search/recorded.h"

#include <math.h>
#include <stdlib.h>

#include "kernels/base/memory.h"
#include "tuner/search/moves.h"

/* Adds a parameter, which the rows so far lack. */
static frt_status widen(frt_space *space, const char *name, int *parameter, frt_error *err)
{
    frt_points narrow = space->list;
    FRT_TRY(frt_space_add_parameter(space, name, parameter, err));
    space->list = (frt_points){.width = space->size.nparameters};
    frt_status st = FRT_OK;
    for (int i = 0; i < narrow.count && st == FRT_OK; i++) {
        frt_point point = frt_points_at(&narrow, i);
        st = frt_points_add(&space->list, &point, NULL, err);
    }
    frt_points_free(&narrow);
    return st;
}

frt_status frt_recorded_add(frt_recorded *table, const frt_variant *variant, double milliseconds,
                            int *row, frt_error *err)
{
    if (!table->space)
        FRT_TRY(FRT_ALLOC(table->space, 1, err));
    frt_space *space = table->space;
    frt_point point = {0};
    for (int i = 0; i < variant->count; i++) {
        int p = frt_space_find_parameter(space, variant->settings[i].name), level = 0;
        if (p < 0)
            FRT_TRY(widen(space, variant->settings[i].name, &p, err));
        FRT_TRY(
            frt_parameter_intern(&space->parameters[p], variant->settings[i].value, &level, err));
        point.levels[p] = (uint16_t)level;
    }
    FRT_TRY(FRT_RESERVE(table->milliseconds, table->capacity, table->rows + 1, err));
    FRT_TRY(frt_points_add(&space->list, &point, row, err));
    if (*row == table->rows)
        table->milliseconds[table->rows++] = milliseconds;
    space->listed = space->size.exact = true;
    space->size.points = space->size.combinations = table->rows;
    return FRT_OK;
}

void frt_recorded_variant(const frt_recorded *table, int row, frt_variant *out)
{
    frt_point point = frt_points_at(&table->space->list, row);
    frt_space_decode(table->space, &point, out);
}

int frt_recorded_fastest(const frt_recorded *table)
{
    int best = -1;
    for (int row = 0; row < table->rows; row++)
        if (table->milliseconds[row] < (best < 0 ? INFINITY : table->milliseconds[best]))
            best = row;
    return best;
}

void frt_recorded_free(frt_recorded *table)
{
    frt_space_free(table->space);
    free(table->milliseconds);
    *table = (frt_recorded){0};
}
