#include "tuner/cli/db_selection.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "kernels/base/text.h"
#include "tuner/cli/output.h"

const char *frt_format_device(const frt_db_device *device, char text[FRT_DEVICE_TEXT])
{
    if (device->threads > 0)
        frt_format(text, FRT_DEVICE_TEXT, "%s %s, %d thread%s", device->backend, device->hardware,
                   device->threads, device->threads == 1 ? "" : "s");
    else
        frt_format(text, FRT_DEVICE_TEXT, "%s %s", device->backend, device->hardware);
    return text;
}

static bool is_on_device(const frt_db_device *device, const char *wanted)
{
    static const char *const backends[] = {"cpu", "cuda", "opencl"};
    size_t length = strcspn(wanted, ":");
    for (int i = 0; i < FRT_COUNT(backends); i++)
        if (strlen(backends[i]) == length && strncmp(backends[i], wanted, length) == 0)
            return strcmp(device->backend, backends[i]) == 0;
    return strcasestr(device->hardware, wanted) != NULL;
}

static bool passes_options(const frt_cli *cli, const frt_db_key *key)
{
    return (!cli->device || is_on_device(&key->device, cli->device)) &&
           (!frt_cli_given(cli, "precision") || key->precision == cli->precision) &&
           (cli->n == 0 || key->size_class == frt_db_size_class(cli->n));
}

static bool has_name(const frt_db_key *key, const char *name)
{
    return !name || strcmp(name, key->name) == 0 || fnmatch(name, key->name, 0) == 0;
}

/* A name comes before a number or a file that is spelt the same. */
static void keep_records(const frt_cli *cli, frt_db_selection *it)
{
    bool by_name = !it->name;
    for (int i = 0; i < it->count; i++)
        by_name |= has_name(&it->records[i].key, it->name);
    int64_t id = 0;
    char file[PATH_MAX];
    bool by_number = !by_name && frt_parse_int(it->name, &id);
    bool by_file = !by_name && realpath(it->name, file);

    int kept = 0;
    for (const frt_db_record *record = it->records; record < it->records + it->count; record++) {
        bool wanted = (by_name && has_name(&record->key, it->name)) ||
                      (by_number && record->id == id) ||
                      (by_file && strcmp(record->file, file) == 0);
        if (wanted && passes_options(cli, &record->key))
            it->records[kept++] = *record;
    }
    it->count = kept;
}

frt_status frt_cli_select(const frt_cli *cli, const char *path, frt_db_mode mode, const char *name,
                          frt_db_selection *out, frt_error *err)
{
    int nruns = 0;
    out->name = name;
    FRT_TRY(frt_db_open(path, mode, &out->db, err));
    FRT_TRY(frt_db_records(out->db, NULL, &out->arena, &out->records, &out->count, err));
    FRT_TRY(frt_db_runs(out->db, &out->arena, &out->runs, &nruns, err));
    keep_records(cli, out);
    for (int i = 0; i < nruns; i++)
        if (has_name(&out->runs[i].key, name) && passes_options(cli, &out->runs[i].key))
            out->runs[out->nruns++] = out->runs[i];
    return FRT_OK;
}

void frt_db_selection_free(frt_db_selection *selection)
{
    frt_db_close(selection->db);
    frt_arena_free(&selection->arena);
    *selection = (frt_db_selection){0};
}

frt_status frt_cli_with_selection(frt_cli *cli, frt_db_mode mode, frt_selection_user *use,
                                  frt_error *err)
{
    frt_db_selection selection = {0};
    const char *name = cli->noperands > 0 ? cli->operands[0] : NULL;
    frt_status st = frt_cli_select(cli, cli->db, mode, name, &selection, err);
    if (st == FRT_OK)
        st = use(cli, &selection, err);
    frt_db_selection_free(&selection);
    return st;
}

frt_status frt_db_selection_require(frt_db_selection *selection, frt_error *err)
{
    const char *path = frt_db_path(selection->db);
    if (selection->count > 0 || selection->nruns > 0)
        return FRT_OK;
    if (!frt_db_exists(selection->db))
        return frt_fail(err, FRT_EINPUT, "%s: there is no database; 'frtune tune' makes one", path);
    if (!selection->name)
        return frt_fail(err, FRT_EINPUT, "%s has no such record", path);

    frt_db_record *all = NULL;
    const char **names = NULL;
    int count = 0;
    FRT_TRY(frt_db_records(selection->db, NULL, &selection->arena, &all, &count, err));
    FRT_TRY(FRT_ARENA_ALLOC(&selection->arena, names, count, err));
    for (int i = 0; i < count; i++)
        names[i] = all[i].key.name;
    const char *nearest = frt_nearest_word(selection->name, names, count);
    if (nearest && strcmp(nearest, selection->name) != 0)
        return frt_fail(err, FRT_EINPUT, "%s has no record of '%s'; did you mean '%s'?", path,
                        selection->name, nearest);
    return frt_fail(err, FRT_EINPUT, "%s has no record of '%s'%s; see 'frtune db list'", path,
                    selection->name, nearest ? " that fits the options" : "");
}

frt_status frt_cli_single_record(const frt_cli *cli, frt_db_selection *selection,
                                 const frt_db_record **out, frt_error *err)
{
    selection->nruns = 0;
    FRT_TRY(frt_db_selection_require(selection, err));
    const frt_db_record *latest = selection->records;
    for (int i = 1; i < selection->count; i++) {
        const frt_db_record *record = &selection->records[i];
        if (strcmp(record->key.name, latest->key.name) != 0)
            return frt_fail(err, FRT_EINPUT, "name one kernel: '%s' and '%s' both fit",
                            latest->key.name, record->key.name);
        if (isnan(latest->best.seconds) ||
            (!isnan(record->best.seconds) && record->best.time > latest->best.time))
            latest = record;
    }
    char device[FRT_DEVICE_TEXT];
    if (selection->count > 1)
        frt_cli_note(cli,
                     "%d records fit. This is the latest, number %" PRId64 " (%s, %s); choose "
                     "another by its number, or with --device, --precision or --n.",
                     selection->count, latest->id, frt_format_device(&latest->key.device, device),
                     frt_precision_name(latest->key.precision));
    *out = latest;
    return FRT_OK;
}
