#include "reports/plot/axis.h"

#include <math.h>

/* Beyond these a value is no measurement, and the margins could overflow. */
static const double smallest = 1e-100, largest = 1e100;

bool frt_axis_can_show(const frt_axis *axis, double value)
{
    return value < largest && (value > smallest || (value == 0 && !axis->logarithmic));
}

void frt_axis_include(frt_axis *axis, double value)
{
    if (!frt_axis_can_show(axis, value))
        return;
    axis->low = axis->has_data ? fmin(axis->low, value) : value;
    axis->high = axis->has_data ? fmax(axis->high, value) : value;
    axis->has_data = true;
}

static void add_tick(frt_axis *axis, double value)
{
    if (value >= axis->low && value <= axis->high && axis->nticks < FRT_MAX_TICKS)
        axis->ticks[axis->nticks++] = value;
}

/* Multiples of 1, 2 or 5 times a power of ten. */
static void add_even_ticks(frt_axis *axis, int most_ticks)
{
    double least = (axis->high - axis->low) / most_ticks;
    double power = pow(10, floor(log10(least)));
    double step = least <= power       ? power
                  : least <= 2 * power ? 2 * power
                  : least <= 5 * power ? 5 * power
                                       : 10 * power;
    if (axis->unit == FRT_UNIT_COUNT)
        step = fmax(step, 1);
    double first = ceil(axis->low / step);
    for (int i = 0; i <= most_ticks; i++)
        add_tick(axis, (first + i) * step);
}

/* Powers of the base, thinned out if there are many, and with 2 and 5 between if there is room. */
static void add_power_ticks(frt_axis *axis, double base, int most_ticks)
{
    double low = log(axis->low) / log(base), high = log(axis->high) / log(base);
    int stride = (int)ceil((high - low) / most_ticks);
    bool between = base == 10 && 3 * (high - low) <= most_ticks;
    for (int exponent = (int)floor(low); exponent <= (int)ceil(high); exponent++) {
        if (exponent % stride != 0)
            continue;
        double power = pow(base, exponent);
        add_tick(axis, power);
        if (between) {
            add_tick(axis, 2 * power);
            add_tick(axis, 5 * power);
        }
    }
}

static void settle_logarithmic(frt_axis *axis, int most_ticks)
{
    if (!axis->has_data) {
        axis->low = 1;
        axis->high = 10;
    }
    double least_margin = axis->unit == FRT_UNIT_RATIO ? 1.005 : 1.1;
    double margin = fmax(pow(axis->high / axis->low, 0.04), least_margin);
    axis->low /= margin;
    axis->high *= margin;
    if (axis->high / axis->low < 5 && axis->unit != FRT_UNIT_BYTES)
        add_even_ticks(axis, most_ticks + 1);
    else
        add_power_ticks(axis, axis->unit == FRT_UNIT_BYTES ? 2 : 10, most_ticks);
}

void frt_axis_settle(frt_axis *axis, int most_ticks)
{
    axis->nticks = 0;
    if (axis->rows) {
        axis->low = -0.5;
        axis->high = axis->nrows - 0.5;
        for (int row = 0; row < axis->nrows; row++)
            add_tick(axis, row);
        return;
    }
    if (axis->logarithmic) {
        settle_logarithmic(axis, most_ticks);
        return;
    }
    axis->low = 0;
    axis->high = axis->high > 0 ? 1.04 * axis->high : 1;
    add_even_ticks(axis, most_ticks);
}

double frt_axis_pixel(const frt_axis *axis, double value)
{
    double along = axis->logarithmic ? log(value / axis->low) / log(axis->high / axis->low)
                                     : (value - axis->low) / (axis->high - axis->low);
    if (axis->rows)
        along = 1 - along;
    return axis->from + along * (axis->to - axis->from);
}
