/* One Runge-Kutta stage on one of many ranks, whose halo travels while its interior is computed. */
#ifndef FRT_MODELS_SCALING_H
#define FRT_MODELS_SCALING_H

#include "models/calibration.h"

/* Between two ranks: seconds for a message, and bytes a second each way. */
typedef struct frt_network {
    double latency, bandwidth;
} frt_network;

typedef struct frt_rank_load {
    double compute_seconds;
    double border_share; /* of its elements, that must wait for the halo */
    double halo_bytes;   /* sent, and as many received, in one exchange */
    int neighbours;
    int exchanges; /* in a stage */
} frt_rank_load;

/* All of a stage's exchanges. On a GPU they pass through pinned memory. */
double frt_exchange_seconds(const frt_calibration *calibration, const frt_network *network,
                            const frt_rank_load *load);
double frt_stage_seconds(const frt_calibration *calibration, const frt_network *network,
                         const frt_rank_load *load);

#endif
