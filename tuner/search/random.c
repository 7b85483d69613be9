/* The random strategy: draws without repeats. */
#include "tuner/search/strategy.h"

const frt_strategy frt_random_strategy = {
    .name = "random",
    .propose = frt_search_draw,
};
