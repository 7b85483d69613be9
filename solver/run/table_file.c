#include "solver/run/table_file.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "kernels/base/csv.h"
#include "solver/output/staged_file.h"

typedef struct table {
    const frt_plugin_setup *setup;
    frt_text header;
    int file;
    size_t kept; /* how many of its first bytes this run goes on from */
} table;

static frt_status cannot_write(const char *path, frt_error *err)
{
    return frt_fail(err, FRT_EIO, "%s: cannot write: %s", path, strerror(errno));
}

frt_status frt_table_append(int file, const char *path, const char *rows, size_t length,
                            frt_error *err)
{
    off_t size = lseek(file, 0, SEEK_END);
    for (size_t done = 0; done < length;) {
        ssize_t count = write(file, rows + done, length - done);
        if (count >= 0) {
            done += (size_t)count;
        } else if (errno != EINTR) {
            int failure = errno;
            bool whole = done == 0 || ftruncate(file, size) == 0;
            return frt_fail(err, FRT_EIO, "%s: cannot write: %s%s", path, strerror(failure),
                            whole ? "" : "; its last row is cut short");
        }
    }
    return FRT_OK;
}

void frt_table_mark(const frt_plugin_setup *setup, const char *row, size_t length,
                    char mark[FRT_HASH_TEXT])
{
    frt_hash hash = frt_hash_start();
    for (int i = 0; i < setup->ncolumns; i++)
        frt_hash_string(&hash, setup->columns[i]);
    frt_hash_bytes(&hash, row, length);
    frt_hash_finish(&hash, mark);
}

/* The number that starts the line, or NaN if it is no row of this table. */
static double first_cell(const table *own, const char *line)
{
    int cells = 1;
    for (const char *at = line; *at; at++)
        cells += *at == ',';
    char *end = NULL;
    double value = frt_strtod(line, &end);
    return cells == own->setup->ncolumns && end != line && *end == ',' ? value : NAN;
}

/* How many of the first bytes are the header and the rows of `past`. That is none unless the whole
   file is one table of these columns, in order. A last line that is cut short does not count.
   Steering has the times of stages, which go back and forth, so only its mark says where to end. */
static size_t find_past(const table *own, FILE *lines, const frt_table_past *past,
                        char mark[FRT_HASH_TEXT])
{
    char *line = NULL;
    size_t capacity = 0;
    size_t kept = 0;
    ssize_t length = getline(&line, &capacity, lines);
    bool has_header = length > 0 && strcmp(line, frt_text_string(&own->header)) == 0;
    if (has_header) {
        kept = (size_t)length;
        length = getline(&line, &capacity, lines);
    }
    bool sound = has_header || !own->setup->header || *past->mark;
    bool is_ordered = own->setup->kind != FRT_PLUGIN_STEERING;
    bool is_over = false;
    for (double before = -INFINITY; sound && length > 0 && line[length - 1] == '\n';) {
        double first = first_cell(own, line);
        sound = first >= before;
        before = is_ordered ? first : before;
        is_over |= is_ordered || !*past->mark ? first > past->until : strcmp(mark, past->mark) == 0;
        if (!is_over) {
            kept += (size_t)length;
            frt_table_mark(own->setup, line, (size_t)length, mark);
        }
        length = getline(&line, &capacity, lines);
    }
    free(line);
    return sound && (!*past->mark || strcmp(mark, past->mark) == 0) ? kept : 0;
}

/* Through the table's own descriptor: under NFS, closing another would drop the lock. */
static ssize_t read_table(void *file, char *bytes, size_t count)
{
    return read(*(int *)file, bytes, count);
}

static frt_status read_past(table *own, const frt_table_past *past, char mark[FRT_HASH_TEXT],
                            frt_error *err)
{
    FILE *lines = fopencookie(&own->file, "r", (cookie_io_functions_t){.read = read_table});
    if (!lines)
        return frt_no_memory(err);
    own->kept = find_past(own, lines, past, mark);
    bool failed = ferror(lines);
    fclose(lines);
    return failed ? frt_fail(err, FRT_EIO, "%s: cannot read its rows", own->setup->file) : FRT_OK;
}

static void copy_kept(const table *own, frt_staged_file *copy)
{
    char chunk[1 << 16];
    for (size_t done = 0; done < own->kept && copy->failure == 0;) {
        size_t wanted = own->kept - done < sizeof chunk ? own->kept - done : sizeof chunk;
        ssize_t count = pread(own->file, chunk, wanted, (off_t)done);
        if (count <= 0) {
            copy->failure = count < 0 ? errno : EIO;
            return;
        }
        frt_staged_write(copy, done, chunk, (size_t)count);
        done += (size_t)count;
    }
}

/* Puts a new file with the kept bytes in the table's place, which a symbolic link may point to. */
static frt_status start_afresh(table *own, const frt_keeping *keeping, frt_error *err)
{
    const char *path = own->setup->file;
    char target[PATH_MAX];
    struct stat facts;
    if (lstat(path, &facts) == 0 && S_ISLNK(facts.st_mode) && realpath(path, target))
        path = target;
    frt_staged_file copy;
    frt_staged_open(path, false, &copy);
    copy_kept(own, &copy);
    close(own->file);
    own->file = fcntl(copy.descriptor, F_DUPFD_CLOEXEC, 0); /* which keeps its lock */
    if (own->file < 0 && copy.failure == 0)
        copy.failure = errno;
    return frt_staged_commit(&copy, keeping, err);
}

static frt_status take_file(table *own, const frt_table_past *past, const frt_keeping *keeping,
                            char mark[FRT_HASH_TEXT], frt_error *err)
{
    const char *path = own->setup->file;
    if (frt_is_stream(path)) {
        own->file = open(path, O_WRONLY | O_CLOEXEC);
        return own->file < 0 ? cannot_write(path, err) : FRT_OK;
    }
    own->file = open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    bool is_new = own->file >= 0;
    if (!is_new)
        own->file = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    if (own->file < 0)
        return cannot_write(path, err);
    bool alone = flock(own->file, LOCK_EX | LOCK_NB) == 0 || (is_new && errno != EWOULDBLOCK);
    if (past)
        FRT_TRY(read_past(own, past, mark, err));
    if (alone && lseek(own->file, 0, SEEK_END) == (off_t)own->kept)
        return FRT_OK;
    return start_afresh(own, keeping, err);
}

frt_status frt_table_open(const frt_plugin_setup *setup, const frt_table_past *past,
                          const frt_keeping *keeping, int *file, char mark[FRT_HASH_TEXT],
                          frt_error *err)
{
    table own = {.setup = setup, .file = -1};
    for (int i = 0; i < setup->ncolumns; i++) {
        frt_csv_text(&own.header, setup->columns[i]);
        frt_text_add(&own.header, i + 1 < setup->ncolumns ? "," : "\n");
    }
    frt_table_mark(setup, "", 0, mark);
    frt_status st = frt_text_status(&own.header, err);
    if (st == FRT_OK)
        st = take_file(&own, past, keeping, mark, err);
    if (own.kept == 0)
        frt_table_mark(setup, "", 0, mark);
    if (st == FRT_OK && own.kept == 0 && setup->header)
        st = frt_table_append(own.file, setup->file, own.header.data, own.header.length, err);
    if (st != FRT_OK && own.file >= 0)
        close(own.file);
    frt_text_free(&own.header);
    *file = own.file;
    return st;
}
