#include "tuner/search/parameter.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "kernels/base/memory.h"
#include "kernels/base/text.h"

static frt_value make_value(const char *text)
{
    frt_value value = {0};
    frt_format(value.text, sizeof value.text, "%s", text);
    if (!frt_parse_double(text, &value.number) || !isfinite(value.number))
        value.number = NAN;
    return value;
}

static bool comes_before(const frt_value *a, const frt_value *b)
{
    if (!isnan(a->number) && a->number != b->number)
        return isnan(b->number) || a->number < b->number;
    if (isnan(a->number) && !isnan(b->number))
        return false;
    return strcmp(a->text, b->text) < 0;
}

static const frt_value *value_at_rank(const frt_parameter *parameter, int rank)
{
    return &parameter->values[parameter->sorted[rank] - 1];
}

/* The rank that the value has, or would get. */
static int rank_of(const frt_parameter *parameter, const frt_value *value)
{
    int low = 0, high = parameter->count;
    while (low < high) {
        int middle = (low + high) / 2;
        if (comes_before(value_at_rank(parameter, middle), value))
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

int frt_parameter_rank(const frt_parameter *parameter, int level)
{
    return rank_of(parameter, &parameter->values[level - 1]);
}

int frt_parameter_find(const frt_parameter *parameter, const char *text)
{
    frt_value value = make_value(text);
    int rank = rank_of(parameter, &value);
    bool found = rank < parameter->count && strcmp(value_at_rank(parameter, rank)->text, text) == 0;
    return found ? parameter->sorted[rank] : FRT_ABSENT;
}

frt_status frt_parameter_intern(frt_parameter *parameter, const char *text, int *level,
                                frt_error *err)
{
    *level = frt_parameter_find(parameter, text);
    if (*level != FRT_ABSENT)
        return FRT_OK;

    frt_variant holder;
    holder.count = 0;
    FRT_TRY(frt_variant_set(&holder, parameter->name, text, err));
    if (parameter->count == FRT_MAX_LEVELS)
        return frt_fail(err, FRT_EINPUT, "'%s' has more than %d values", parameter->name,
                        FRT_MAX_LEVELS);
    FRT_TRY(FRT_RESERVE(parameter->values, parameter->capacity, parameter->count + 1, err));
    FRT_TRY(FRT_RESERVE(parameter->sorted, parameter->sorted_capacity, parameter->count + 1, err));

    frt_value value = make_value(text);
    int rank = rank_of(parameter, &value);
    uint16_t *place = parameter->sorted + rank;
    memmove(place + 1, place, (size_t)(parameter->count - rank) * sizeof *place);
    parameter->values[parameter->count++] = value;
    *level = parameter->count;
    *place = (uint16_t)*level;
    return FRT_OK;
}

static double between_numbers(double a, double b)
{
    if (isnan(a) || isnan(b))
        return 1;
    return a == b ? 0 : 0.9 * fabs(a - b) / (fabs(a) + fabs(b));
}

int frt_parameter_closest(const frt_parameter *parameter, const char *text)
{
    int closest = frt_parameter_find(parameter, text);
    if (closest != FRT_ABSENT)
        return closest;
    frt_value value = make_value(text);
    int above = rank_of(parameter, &value);
    double least = 1;
    for (int rank = above > 0 ? above - 1 : 0; rank <= above && rank < parameter->count; rank++) {
        double distance = between_numbers(value.number, value_at_rank(parameter, rank)->number);
        if (distance < least) {
            least = distance;
            closest = parameter->sorted[rank];
        }
    }
    return closest;
}

double frt_parameter_distance(const frt_parameter *parameter, int a, int b)
{
    if (a == b)
        return 0;
    if (a == FRT_ABSENT || b == FRT_ABSENT)
        return 1;
    return between_numbers(parameter->values[a - 1].number, parameter->values[b - 1].number);
}

void frt_parameter_free(frt_parameter *parameter)
{
    free(parameter->values);
    free(parameter->sorted);
    *parameter = (frt_parameter){0};
}
