#include "kernels/base/status.h"

#include "kernels/base/text.h"

void frt_error_set(frt_error *err, const char *format, ...)
{
    if (!err)
        return;
    frt_error fresh; /* an argument may point into `err` */
    va_list args;
    va_start(args, format);
    frt_vformat(fresh.message, sizeof fresh.message, format, args);
    va_end(args);
    *err = fresh;
}

void frt_error_prefix(frt_error *err, const char *format, ...)
{
    if (!err)
        return;
    frt_error context;
    va_list args;
    va_start(args, format);
    frt_vformat(context.message, sizeof context.message, format, args);
    va_end(args);
    frt_error_set(err, "%s: %s", context.message, err->message);
}

void frt_warn(const frt_warnings *warnings, const char *format, ...)
{
    if (!warnings || !warnings->write)
        return;
    frt_error warning;
    va_list args;
    va_start(args, format);
    frt_vformat(warning.message, sizeof warning.message, format, args);
    va_end(args);
    warnings->write(warnings->context, warning.message);
}
