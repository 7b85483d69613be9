#include "tuner/budget.h"

#include <math.h>
#include <string.h>

#include "kernels/base/text.h"

frt_status frt_budget_parse(const char *text, frt_budget *out, frt_error *err)
{
    static const struct {
        const char *name;
        double seconds;
    } units[] = {{"s", 1}, {"m", 60}, {"min", 60}, {"h", 3600}};

    *out = (frt_budget){0};
    if (frt_parse_int(text, &out->trials) && out->trials > 0)
        return FRT_OK;
    out->trials = 0;

    char *unit = NULL;
    double amount = frt_strtod(text, &unit);
    for (int i = 0; i < FRT_COUNT(units); i++) {
        if (isfinite(amount) && amount > 0 && strcmp(unit, units[i].name) == 0) {
            out->seconds = amount * units[i].seconds;
            return FRT_OK;
        }
    }
    return frt_fail(err, FRT_EINPUT,
                    "'%s' is neither a count of trials above 0 (200) nor a time (30s, 5m, 1h)",
                    text);
}
