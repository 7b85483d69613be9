#include "tuner/search/space.h"

#include <stdlib.h>
#include <string.h>

#include "kernels/base/text.h"
#include "tuner/search/rules.h"

void frt_space_free(frt_space *space)
{
    if (!space)
        return;
    frt_rules_free(space->rules);
    for (int p = 0; p < space->size.nparameters; p++)
        frt_parameter_free(&space->parameters[p]);
    frt_points_free(&space->list);
    free(space);
}

const frt_space_size *frt_space_get_size(const frt_space *space)
{
    return &space->size;
}

const char *frt_space_parameter_name(const frt_space *space, int parameter)
{
    return space->parameters[parameter].name;
}

int frt_space_value_count(const frt_space *space, int parameter)
{
    return space->parameters[parameter].count;
}

const char *frt_space_value(const frt_space *space, int parameter, int index)
{
    return space->parameters[parameter].values[index].text;
}

int frt_space_find_parameter(const frt_space *space, const char *name)
{
    for (int p = 0; p < space->size.nparameters; p++)
        if (strcmp(space->parameters[p].name, name) == 0)
            return p;
    return -1;
}

frt_status frt_space_add_parameter(frt_space *space, const char *name, int *parameter,
                                   frt_error *err)
{
    if (space->size.nparameters == FRT_MAX_PARAMETERS)
        return frt_fail(err, FRT_EINPUT, "a space has at most %d parameters", FRT_MAX_PARAMETERS);
    frt_variant holder = {0};
    if (frt_variant_set(&holder, name, "0", NULL) != FRT_OK)
        return frt_fail(err, FRT_EINPUT,
                        "'%s': a parameter's name takes 1 to %d letters, digits or any of _ . + -",
                        name, FRT_WORD_SIZE - 1);
    *parameter = space->size.nparameters++;
    frt_format(space->parameters[*parameter].name, FRT_WORD_SIZE, "%s", name);
    space->list.width = space->size.nparameters;
    return FRT_OK;
}

void frt_space_decode(const frt_space *space, const frt_point *point, frt_variant *variant)
{
    memset(variant, 0, sizeof *variant);
    for (int p = 0; p < space->size.nparameters; p++) {
        if (point->levels[p] == FRT_ABSENT)
            continue;
        const frt_parameter *parameter = &space->parameters[p];
        memcpy(variant->settings[variant->count].name, parameter->name, FRT_WORD_SIZE);
        memcpy(variant->settings[variant->count].value,
               parameter->values[point->levels[p] - 1].text, FRT_WORD_SIZE);
        variant->count++;
    }
}

frt_point frt_space_approximate(const frt_space *space, const frt_variant *variant)
{
    frt_point point = {0};
    for (int i = 0; i < variant->count; i++) {
        int p = frt_space_find_parameter(space, variant->settings[i].name);
        if (p >= 0)
            point.levels[p] =
                (uint16_t)frt_parameter_closest(&space->parameters[p], variant->settings[i].value);
    }
    return point;
}

static bool encode(const frt_space *space, const frt_variant *variant, frt_point *point)
{
    *point = (frt_point){0};
    for (int i = 0; i < variant->count; i++) {
        int p = frt_space_find_parameter(space, variant->settings[i].name);
        if (p < 0)
            return false;
        point->levels[p] =
            (uint16_t)frt_parameter_find(&space->parameters[p], variant->settings[i].value);
        if (point->levels[p] == FRT_ABSENT)
            return false;
    }
    return true;
}

frt_status frt_space_locate(frt_space *space, const frt_variant *variant, frt_point *point,
                            bool *inside, frt_error *err)
{
    if (!space->listed)
        return frt_rules_locate(space->rules, variant, point, inside, err);
    *inside = encode(space, variant, point) && frt_points_find(&space->list, point) >= 0;
    return FRT_OK;
}

frt_status frt_space_admit(frt_space *space, frt_variant *variant, bool *inside, frt_error *err)
{
    frt_point point;
    FRT_TRY(frt_space_locate(space, variant, &point, inside, err));
    if (*inside)
        frt_space_decode(space, &point, variant);
    return FRT_OK;
}
