#include "kernels/base/json.h"

#include <math.h>

#include "kernels/base/text.h"

/* The length of the UTF-8 sequence that starts here, or 0 if it is not a valid one. */
static int sequence_length(const unsigned char *bytes)
{
    static const unsigned smallest[] = {0, 0, 0x80, 0x800, 0x10000};
    if (bytes[0] < 0x80)
        return 1;
    if (bytes[0] < 0xc0 || bytes[0] >= 0xf8)
        return 0;
    int length = 2 + (bytes[0] >= 0xe0) + (bytes[0] >= 0xf0);
    unsigned code = bytes[0] & (0x7fU >> length);
    for (int i = 1; i < length; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return 0;
        code = code << 6 | (bytes[i] & 0x3f);
    }
    bool surrogate = code >= 0xd800 && code <= 0xdfff;
    return code < smallest[length] || code > 0x10ffff || surrogate ? 0 : length;
}

json_t *frt_json_string(const char *text)
{
    if (!text)
        return json_null();
    json_t *value = json_string(text);
    if (value)
        return value;

    frt_text valid = {0};
    while (*text) {
        int length = sequence_length((const unsigned char *)text);
        if (length > 0)
            frt_text_bytes(&valid, text, (size_t)length);
        else
            frt_text_add(&valid, "\xef\xbf\xbd");
        text += length > 0 ? length : 1;
    }
    value = json_string(frt_text_string(&valid));
    frt_text_free(&valid);
    return value;
}

json_t *frt_json_number(double value)
{
    return isfinite(value) ? json_real(value) : json_null();
}

json_t *frt_json_count(double count)
{
    bool whole = count == floor(count) && fabs(count) < 0x1p53;
    return whole ? json_integer((json_int_t)count) : frt_json_number(count);
}
