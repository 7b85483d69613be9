#include "models/scaling.h"

#include <math.h>

#include "models/transfer.h"

double frt_exchange_seconds(const frt_calibration *calibration, const frt_network *network,
                            const frt_rank_load *load)
{
    double wire = load->neighbours * network->latency + load->halo_bytes / network->bandwidth;
    double bus = frt_transfer_seconds(calibration, FRT_DOWNLOAD, true, load->halo_bytes) +
                 frt_transfer_seconds(calibration, FRT_UPLOAD, true, load->halo_bytes);
    return load->exchanges * (wire + fmax(bus, 0));
}

/* A halo also splits each kernel that waits for it into two launches. */
double frt_stage_seconds(const frt_calibration *calibration, const frt_network *network,
                         const frt_rank_load *load)
{
    if (load->neighbours == 0)
        return load->compute_seconds;
    double border = load->border_share * load->compute_seconds;
    double interior = load->compute_seconds - border;
    return fmax(interior, frt_exchange_seconds(calibration, network, load)) + border +
           load->exchanges * fmax(calibration->launch.value, 0);
}
