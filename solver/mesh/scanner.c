#include "solver/mesh/scanner.h"

#include <inttypes.h>
#include <string.h>

#include "kernels/base/text.h"

void frt_scan_fail(frt_scanner *in, const char *format, ...)
{
    if (in->status != FRT_OK)
        return;
    char message[2 * FRT_SCAN_LINE];
    va_list args;
    va_start(args, format);
    frt_vformat(message, sizeof message, format, args);
    va_end(args);
    in->status = frt_fail(in->err, FRT_EINPUT, "%s", message);
}

static bool is_line_end(char c)
{
    return c == '\n' || c == '\r';
}

static bool is_blank(char c)
{
    return c == ' ' || c == '\t';
}

static void skip_space(frt_scanner *in)
{
    while (is_blank(*in->at) || (is_line_end(*in->at) && !in->in_record))
        in->at++;
}

static char printable(char c)
{
    return (char)(((unsigned char)c < ' ' && c != '\t') || c == '\x7f' ? '?' : c);
}

bool frt_scan_line(frt_scanner *in, char line[FRT_SCAN_LINE])
{
    line[0] = '\0';
    if (in->status != FRT_OK)
        return false;
    skip_space(in);
    if (in->at == in->end)
        return false;
    int length = 0;
    for (; in->at < in->end && !is_line_end(*in->at); in->at++) {
        if (length < FRT_SCAN_LINE - 1)
            line[length++] = printable(*in->at);
    }
    while (length > 0 && is_blank(line[length - 1]))
        length--;
    line[length] = '\0';
    return true;
}

static void fail_cut_off(frt_scanner *in, const char *what)
{
    frt_scan_fail(in, "the file is cut off: it ends where %s should be", what);
}

static bool read_binary(frt_scanner *in, void *out, size_t size, const char *what)
{
    if ((size_t)(in->end - in->at) < size)
        fail_cut_off(in, what);
    if (in->status != FRT_OK)
        return false;
    memcpy(out, in->at, size);
    for (size_t i = 0; in->swapped && i < size; i++)
        ((char *)out)[i] = in->at[size - 1 - i];
    in->at += size;
    return true;
}

static bool find_word(frt_scanner *in, const char *what)
{
    if (in->status != FRT_OK)
        return false;
    skip_space(in);
    if (in->at == in->end)
        fail_cut_off(in, what);
    else if (is_line_end(*in->at))
        frt_scan_fail(in, "the line ends where %s should be", what);
    return in->status == FRT_OK;
}

/* Steps over a number that reaches to `end`, if that is where the word ends. */
static bool end_word(frt_scanner *in, const char *end, const char *what)
{
    if (end > in->at && (is_blank(*end) || is_line_end(*end))) {
        in->at = end;
        return true;
    }
    char word[41] = "";
    size_t length = strcspn(in->at, " \t\r\n");
    for (size_t i = 0; i < length && i < sizeof word - 1; i++)
        word[i] = printable(in->at[i]);
    if (in->at + length == in->end)
        frt_scan_fail(in, "the file is cut off in the middle of %s", what);
    else
        frt_scan_fail(in, "expected %s, found '%s'", what, word);
    return false;
}

static int64_t read_text_int(frt_scanner *in, const char *what)
{
    if (!find_word(in, what))
        return 0;
    bool negative = *in->at == '-';
    const char *digits = in->at + (negative || *in->at == '+');
    const char *end = digits;
    int64_t value = 0;
    for (; *end >= '0' && *end <= '9'; end++) {
        if (__builtin_mul_overflow(value, 10, &value) ||
            __builtin_add_overflow(value, *end - '0', &value))
            break;
    }
    if (!end_word(in, end == digits ? in->at : end, what))
        return 0;
    return negative ? -value : value;
}

int64_t frt_scan_int(frt_scanner *in, const char *what)
{
    if (!in->binary)
        return read_text_int(in, what);
    int32_t value = 0;
    read_binary(in, &value, sizeof value, what);
    return value;
}

int64_t frt_scan_size(frt_scanner *in, const char *what)
{
    if (!in->binary)
        return read_text_int(in, what);
    if (in->size_bytes == 4)
        return (uint32_t)frt_scan_int(in, what);
    int64_t value = 0;
    read_binary(in, &value, sizeof value, what);
    return value;
}

double frt_scan_real(frt_scanner *in, const char *what)
{
    double value = 0;
    if (in->binary) {
        read_binary(in, &value, sizeof value, what);
        return value;
    }
    if (!find_word(in, what))
        return 0;
    char *end = NULL;
    value = frt_strtod(in->at, &end);
    return end_word(in, end, what) ? value : 0;
}

int64_t frt_scan_check_count(frt_scanner *in, int64_t count, int numbers_each, const char *things)
{
    int64_t shortest = (int64_t)numbers_each * (in->binary ? 4 : 2);
    if (count < 0)
        frt_scan_fail(in, "the number of %s is negative", things);
    else if (count > (in->end - in->at) / shortest)
        frt_scan_fail(in, "the file is cut off: it is too short for the %" PRId64 " %s announced",
                      count, things);
    return in->status == FRT_OK ? count : 0;
}

void frt_scan_begin_record(frt_scanner *in)
{
    if (in->binary || in->status != FRT_OK)
        return;
    skip_space(in);
    in->in_record = true;
}

void frt_scan_end_record(frt_scanner *in, const char *what)
{
    if (!in->in_record)
        return;
    skip_space(in);
    in->in_record = false;
    if (in->at < in->end && !is_line_end(*in->at))
        frt_scan_fail(in, "extra text after %s", what);
}

int64_t frt_scan_line_number(const frt_scanner *in)
{
    int64_t line = 1;
    for (const char *c = in->start; c < in->at && c + 1 < in->end; c++)
        line += *c == '\n' || (*c == '\r' && c[1] != '\n');
    return line;
}
