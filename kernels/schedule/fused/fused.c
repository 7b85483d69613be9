#include "kernels/schedule/fused/passes.h"

static const struct {
    const char *name;
    void (*run)(frt_worklist *w);
} passes[] = {
    {"place values", frt_place_values},
    {"order acts", frt_order_acts},
    {"place barriers", frt_place_barriers},
    {"park values", frt_park_values},
    {"hoist loads", frt_hoist_loads},
    {"avoid conflicts", frt_avoid_conflicts},
    {"share buffers", frt_share_buffers},
    {"place barriers for shared buffers", frt_place_barriers},
};

void frt_schedule_fused(frt_schedule *s)
{
    frt_worklist *w = FRT_TAKE(s, frt_worklist, 1);
    *w = (frt_worklist){.s = s, .graph = s->graph};
    frt_read_options(w);
    frt_check_relay(w);
    frt_find_stages(w);
    for (int i = 0; i < FRT_COUNT(passes); i++) {
        passes[i].run(w);
        if (s->trace) {
            frt_line(s->trace, "== %s", passes[i].name);
            frt_list_acts(w, s->trace);
        }
    }
    frt_lower_acts(w);
}
