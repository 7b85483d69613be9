#include "reports/plot/markup.h"

#include <ctype.h>
#include <string.h>

#define REPLACEMENT "\xef\xbf\xbd"
#define ELLIPSIS "…"

static bool is_continuation(char byte)
{
    return ((unsigned char)byte & 0xc0) == 0x80;
}

/* The length of the character at `text`, or 0 if XML may not hold it. */
static int printable_bytes(const char *text)
{
    static const uint32_t least[] = {0, 0, 0xa0, 0x800, 0x10000};
    unsigned char first = (unsigned char)text[0];
    if (first < 0x80)
        return (first >= ' ' && first != 0x7f) || first == '\n';
    if (first < 0xc0 || first > 0xf4)
        return 0;
    int count = first < 0xe0 ? 2 : first < 0xf0 ? 3 : 4;
    uint32_t code = first & (0x7fU >> count);
    for (int i = 1; i < count; i++) {
        if (!is_continuation(text[i]))
            return 0;
        code = code << 6 | ((unsigned char)text[i] & 0x3fU);
    }
    bool surrogate = code >= 0xd800 && code <= 0xdfff;
    bool reserved = code == 0xfffe || code == 0xffff || code > 0x10ffff;
    return code < least[count] || surrogate || reserved ? 0 : count;
}

static const char *entity(char character)
{
    switch (character) {
    case '&':
        return "&amp;";
    case '<':
        return "&lt;";
    case '>':
        return "&gt;";
    case '"':
        return "&quot;";
    case '\'':
        return "&#39;";
    default:
        return NULL;
    }
}

void frt_markup_escape(frt_text *out, const char *text)
{
    while (*text) {
        int count = printable_bytes(text);
        const char *instead = count ? entity(*text) : REPLACEMENT;
        if (instead)
            frt_text_bytes(out, instead, strlen(instead));
        else
            frt_text_bytes(out, text, (size_t)count);
        text += count ? count : 1;
    }
}

void frt_markup_element(frt_text *out, const char *tag, const char *style, const char *format, ...)
{
    frt_text content = {0};
    va_list args;
    va_start(args, format);
    frt_text_vadd(&content, format, args);
    va_end(args);

    if (style)
        frt_text_add(out, "<%s class=\"%s\">", tag, style);
    else
        frt_text_add(out, "<%s>", tag);
    frt_markup_escape(out, frt_text_string(&content));
    frt_text_add(out, "</%s>", tag);
    out->failed |= content.failed;
    frt_text_free(&content);
}

/* In ems, rounded up from DejaVu Sans, the widest of those fonts. A character of several bytes
   counts at its first. */
static double byte_width(char byte)
{
    unsigned char code = (unsigned char)byte;
    if (code >= 0x80)
        return is_continuation(byte) ? 0 : code < 0xe0 ? 0.85 : 1.05;
    if (code < ' ' || strchr("mwMW%@", byte))
        return 1.0;
    if (strchr(" iljIJ.,:;'|/\\", byte))
        return 0.34;
    if (strchr("frt-()[]!", byte))
        return 0.42;
    return islower(code) || isdigit(code) || byte == '_' ? 0.64 : 0.84;
}

double frt_markup_width(const char *text, double font_size)
{
    double ems = 0;
    for (; *text; text++)
        ems += byte_width(*text);
    return ems * font_size;
}

/* How many bytes fit in `ems`, walking from `from` by `step`. */
static int bytes_within(const char *from, int step, int most, double ems)
{
    int count = 0;
    while (count < most && (ems -= byte_width(from[count * step])) >= 0)
        count++;
    return count;
}

const char *frt_markup_shorten(const char *text, double font_size, double width,
                               char out[FRT_LABEL_SIZE])
{
    size_t length = strlen(text);
    if (length < FRT_LABEL_SIZE && frt_markup_width(text, font_size) <= width)
        return memcpy(out, text, length + 1);

    double ems = (width / font_size - byte_width(ELLIPSIS[0])) / 2;
    int most = (int)(length < FRT_LABEL_SIZE ? length : FRT_LABEL_SIZE) / 2 - (int)sizeof ELLIPSIS;
    int head = bytes_within(text, 1, most, ems);
    while (head > 0 && is_continuation(text[head]))
        head--;
    const char *tail = text + length - bytes_within(text + length - 1, -1, most, ems);
    while (is_continuation(*tail))
        tail++;
    frt_format(out, FRT_LABEL_SIZE, "%.*s" ELLIPSIS "%s", head, text, tail);
    return out;
}

int frt_markup_length(const char *text)
{
    int count = 0;
    for (; *text; text++)
        count += !is_continuation(*text);
    return count;
}
