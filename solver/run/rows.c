#include "solver/run/rows.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <string.h>
#include <unistd.h>

#include "kernels/base/csv.h"
#include "solver/parallel/comm.h"

void frt_add_shortest(frt_text *text, double value)
{
    char digits[32];
    int precision = 15;
    do
        frt_format(digits, sizeof digits, "%.*g", precision++, isnan(value) ? NAN : value);
    while (precision <= 17 && frt_strtod(digits, NULL) != value);
    frt_text_add(text, "%s%s", digits, strpbrk(digits, ".en") ? "" : ".0");
}

static bool start_cell(frt_rows *rows)
{
    if (rows->setup && rows->in_row)
        frt_text_add(&rows->pending, ",");
    rows->in_row = true;
    return rows->setup != NULL;
}

void frt_rows_number(frt_rows *rows, double value)
{
    if (start_cell(rows))
        frt_add_shortest(&rows->pending, value);
}

void frt_rows_word(frt_rows *rows, const char *word)
{
    if (start_cell(rows))
        frt_csv_text(&rows->pending, word);
}

frt_status frt_rows_end(frt_rows *rows, frt_error *err)
{
    rows->in_row = false;
    if (!rows->setup)
        return FRT_OK;
    frt_text_add(&rows->pending, "\n");
    return ++rows->npending >= rows->setup->flush_rows ? frt_rows_flush(rows, err) : FRT_OK;
}

frt_status frt_rows_flush(frt_rows *rows, frt_error *err)
{
    size_t length = rows->pending.length;
    if (!rows->setup || length == 0)
        return FRT_OK;
    FRT_TRY(frt_text_status(&rows->pending, err));
    rows->pending.length = 0;
    rows->npending = 0;

    off_t size = lseek(rows->file, 0, SEEK_END);
    for (size_t done = 0; done < length;) {
        ssize_t count = write(rows->file, rows->pending.data + done, length - done);
        if (count >= 0) {
            done += (size_t)count;
        } else if (errno != EINTR) {
            int failure = errno;
            bool whole = done == 0 || ftruncate(rows->file, size) == 0;
            return frt_fail(err, FRT_EIO, "%s: cannot write: %s%s", rows->setup->file,
                            strerror(failure), whole ? "" : "; its last row is cut short");
        }
    }
    return FRT_OK;
}

frt_status frt_rows_open(frt_rows *rows, const frt_plugin_setup *setup, frt_error *err)
{
    if (frt_comm_rank() != 0)
        return FRT_OK;
    rows->file = open(setup->file, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
    if (rows->file < 0)
        return frt_fail(err, FRT_EIO, "%s: cannot write: %s", setup->file, strerror(errno));
    rows->setup = setup;
    if (!setup->header || lseek(rows->file, 0, SEEK_END) > 0)
        return FRT_OK;
    for (int i = 0; i < setup->ncolumns; i++)
        frt_rows_word(rows, setup->columns[i]);
    FRT_TRY(frt_rows_end(rows, err));
    return frt_rows_flush(rows, err);
}

void frt_rows_close(frt_rows *rows)
{
    frt_rows_flush(rows, NULL);
    if (rows->setup)
        close(rows->file);
    frt_text_free(&rows->pending);
    *rows = (frt_rows){0};
}
