#include "kernels/base/text.h"

#include <ctype.h>
#include <errno.h>
#include <locale.h>
#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { INDENT_WIDTH = 4, LONGEST_WORD = 64 };

static locale_t c_locale;

static void create_c_locale(void)
{
    c_locale = newlocale(LC_ALL_MASK, "C", (locale_t)0);
}

/* Returns the thread's locale, to be put back with uselocale. */
static locale_t enter_c_locale(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, create_c_locale);
    return uselocale(c_locale);
}

int frt_vformat(char *out, size_t size, const char *format, va_list args)
{
    locale_t previous = enter_c_locale();
    int length = vsnprintf(out, size, format, args);
    uselocale(previous);
    return length;
}

int frt_format(char *out, size_t size, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    int length = frt_vformat(out, size, format, args);
    va_end(args);
    return length;
}

double frt_strtod(const char *text, char **end)
{
    locale_t previous = enter_c_locale();
    double value = strtod(text, end);
    uselocale(previous);
    return value;
}

bool frt_parse_double(const char *text, double *value)
{
    char *end = NULL;
    *value = frt_strtod(text, &end);
    return end != text && *end == '\0' && isfinite(*value);
}

bool frt_parse_int(const char *text, int64_t *value)
{
    char *end = NULL;
    errno = 0;
    *value = strtoll(text, &end, 10);
    return end != text && *end == '\0' && errno == 0;
}

/* Levenshtein distance, ignoring case. Both words are shorter than LONGEST_WORD. */
static int edit_distance(const char *a, const char *b)
{
    int length = (int)strlen(b);
    int row[LONGEST_WORD] = {0};
    for (int j = 0; j <= length; j++)
        row[j] = j;
    for (int i = 0; a[i]; i++) {
        int diagonal = row[0];
        row[0] = i + 1;
        for (int j = 1; j <= length; j++) {
            bool differ = tolower((unsigned char)a[i]) != tolower((unsigned char)b[j - 1]);
            int best = diagonal + differ;
            diagonal = row[j];
            if (row[j] + 1 < best)
                best = row[j] + 1;
            if (row[j - 1] + 1 < best)
                best = row[j - 1] + 1;
            row[j] = best;
        }
    }
    return row[length];
}

const char *frt_nearest_word(const char *word, const char *const *choices, int count)
{
    if (strlen(word) >= LONGEST_WORD)
        return NULL;
    const char *nearest = NULL;
    int least = (int)strlen(word) / 2 + 2;
    for (int i = 0; i < count; i++) {
        if (strlen(choices[i]) >= LONGEST_WORD)
            continue;
        int distance = edit_distance(word, choices[i]);
        if (distance < least) {
            least = distance;
            nearest = choices[i];
        }
    }
    return nearest;
}

static bool reserve(frt_text *text, size_t extra)
{
    if (text->failed)
        return false;
    size_t needed = text->length + extra + 1;
    if (needed <= text->capacity)
        return true;
    size_t capacity = needed > 2 * text->capacity ? needed + 256 : 2 * text->capacity;
    char *data = realloc(text->data, capacity);
    if (!data) {
        text->failed = true;
        return false;
    }
    text->data = data;
    text->capacity = capacity;
    return true;
}

void frt_text_bytes(frt_text *text, const void *bytes, size_t count)
{
    if (!reserve(text, count))
        return;
    if (count > 0)
        memcpy(text->data + text->length, bytes, count);
    text->length += count;
    text->data[text->length] = '\0';
}

void frt_text_vadd(frt_text *text, const char *format, va_list args)
{
    char small[256];
    va_list again;
    va_copy(again, args);
    int length = frt_vformat(small, sizeof small, format, args);
    if (length < 0)
        text->failed = true;
    else if ((size_t)length < sizeof small)
        frt_text_bytes(text, small, (size_t)length);
    else if (reserve(text, (size_t)length))
        text->length += frt_vformat(text->data + text->length, (size_t)length + 1, format, again);
    va_end(again);
}

void frt_text_add(frt_text *text, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    frt_text_vadd(text, format, args);
    va_end(args);
}

const char *frt_text_string(const frt_text *text)
{
    return text->data ? text->data : "";
}

frt_status frt_text_status(const frt_text *text, frt_error *err)
{
    return text->failed ? frt_fail(err, FRT_ENOMEM, "out of memory while writing text") : FRT_OK;
}

void frt_text_free(frt_text *text)
{
    free(text->data);
    *text = (frt_text){0};
}

static void add_line(frt_text *text, const char *ending, const char *format, va_list args)
{
    frt_text_add(text, "%*s", text->indent * INDENT_WIDTH, "");
    frt_text_vadd(text, format, args);
    frt_text_bytes(text, ending, strlen(ending));
}

void frt_line(frt_text *text, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    add_line(text, "\n", format, args);
    va_end(args);
}

void frt_blank_line(frt_text *text)
{
    frt_text_bytes(text, "\n", 1);
}

void frt_open(frt_text *text, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    add_line(text, " {\n", format, args);
    va_end(args);
    text->indent++;
}

void frt_open_scope(frt_text *text)
{
    frt_line(text, "{");
    text->indent++;
}

void frt_close(frt_text *text)
{
    text->indent--;
    frt_line(text, "}");
}
