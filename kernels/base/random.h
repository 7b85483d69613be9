/* Seeded random numbers that are the same everywhere: SplitMix64 (Steele, Lea and Flood). */
#ifndef FRT_BASE_RANDOM_H
#define FRT_BASE_RANDOM_H

#include <stdint.h>

/* Starts as {seed}. */
typedef struct frt_random {
    uint64_t state;
} frt_random;

static inline uint64_t frt_random_bits(frt_random *random)
{
    random->state += 0x9e3779b97f4a7c15;
    uint64_t bits = random->state;
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
    return bits ^ (bits >> 31);
}

/* In [0, count). */
static inline uint64_t frt_random_below(frt_random *random, uint64_t count)
{
    return frt_random_bits(random) % count;
}

/* In [low, high). */
static inline double frt_random_between(frt_random *random, double low, double high)
{
    return low + (high - low) * (double)(frt_random_bits(random) >> 11) * 0x1p-53;
}

#endif
