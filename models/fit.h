/* Fits that a few wild measurements do not move. */
#ifndef FRT_MODELS_FIT_H
#define FRT_MODELS_FIT_H

#include <stdbool.h>

#include "kernels/base/status.h"

typedef struct frt_estimate {
    double value;     /* NaN if it was not measured */
    double low, high; /* a 95% interval */
    double residual;  /* the median distance of the data from the fit, relative to the fit */
    int samples;
} frt_estimate;

frt_estimate frt_estimate_unknown(void);
frt_estimate frt_estimate_given(double value); /* with no data behind it */

/* Both sort `values`. `share` is from 0 to 1. */
double frt_quantile(double *values, int count, double share);
frt_estimate frt_fit_quantile(double *values, int count, double share);

/* Cuts a falling curve of rates into at most `most` plateaus, and returns how many. Plateau i runs
   from point first[i] to last[i]; the points between two plateaus are on the slope. */
int frt_fit_plateaus(const double *rates, int count, int most, int *first, int *last);

/* seconds = latency + bytes / bandwidth, with errors taken relative to each time. */
void frt_fit_cost(const double *bytes, const double *seconds, int count, frt_estimate *latency,
                  frt_estimate *bandwidth);

/* Huber's regression with a ridge: `rows` holds `count` rows of `width` features. Residuals past
   `scale` count linearly, and `ridge` has each weight's pull towards 0. */
typedef struct frt_regression {
    const double *rows, *targets, *ridge;
    int count, width;
    double scale;
} frt_regression;

frt_status frt_fit_regression(const frt_regression *problem, double *weights, frt_error *err);

#endif
