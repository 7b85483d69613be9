#include "kernels/base/csv.h"

#include <math.h>
#include <string.h>

void frt_csv_text(frt_text *out, const char *text)
{
    const char *quote = strpbrk(text, ",;\"\t\r\n") ? "\"" : "";
    char first = text[strspn(text, " \t\r\n")];
    frt_text_add(out, "%s%s", quote, first && strchr("=+-@", first) ? "'" : "");
    while (*text) {
        size_t plain = strcspn(text, "\"");
        frt_text_bytes(out, text, plain);
        text += plain;
        if (*text == '"') {
            frt_text_add(out, "\"\"");
            text++;
        }
    }
    frt_text_add(out, "%s", quote);
}

void frt_csv_number(frt_text *out, double value)
{
    if (!isfinite(value))
        return;
    char digits[32];
    frt_format(digits, sizeof digits, "%.15g", value);
    if (frt_strtod(digits, NULL) != value)
        frt_format(digits, sizeof digits, "%.17g", value);
    frt_text_add(out, "%s", digits);
}
