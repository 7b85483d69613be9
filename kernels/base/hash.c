/* FNV-1a with 128 bits (Fowler, Noll and Vo). Databases hold its values: it must not change. */
#include "kernels/base/hash.h"

#include <inttypes.h>
#include <string.h>

#include "kernels/base/random.h"
#include "kernels/base/text.h"

__extension__ typedef unsigned __int128 wide;

frt_hash frt_hash_start(void)
{
    return (frt_hash){.high = 0x6c62272e07bb0142, .low = 0x62b821756295c58d};
}

void frt_hash_bytes(frt_hash *hash, const void *bytes, size_t count)
{
    const wide prime = ((wide)1 << 88) + 0x13b;
    const unsigned char *byte = bytes;
    wide state = (wide)hash->high << 64 | hash->low;
    for (size_t i = 0; i < count; i++)
        state = (state ^ byte[i]) * prime;
    hash->high = (uint64_t)(state >> 64);
    hash->low = (uint64_t)state;
}

void frt_hash_string(frt_hash *hash, const char *text)
{
    frt_hash_bytes(hash, text, strlen(text) + 1);
}

void frt_hash_int(frt_hash *hash, int64_t value)
{
    frt_hash_bytes(hash, &value, sizeof value);
}

void frt_hash_finish(const frt_hash *hash, char text[FRT_HASH_TEXT])
{
    /* Mixed, so that a short prefix of the digits depends on every byte. */
    frt_random mixer = {hash->low};
    uint64_t high = hash->high ^ frt_random_bits(&mixer);
    frt_format(text, FRT_HASH_TEXT, "%016" PRIx64 "%016" PRIx64, high, hash->low);
}
