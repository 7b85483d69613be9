/* The report as JSON, as CSV tables and as single SVG figures. */
#include <ctype.h>
#include <string.h>

#include "kernels/base/file.h"
#include "reports/assets.h"
#include "reports/topics/topics.h"

enum { MOST_NAMES = 32, LONGEST_STEM = 60 };

static frt_status unknown_name(const char *what, const char *name, const char *const *names,
                               int count, frt_error *err)
{
    frt_text list = {0};
    for (int i = 0; i < count; i++)
        frt_text_add(&list, "%s%s", i ? ", " : "", names[i]);
    frt_error_set(err, "unknown %s '%s'; use one of %s", what, name, frt_text_string(&list));
    frt_text_free(&list);
    return FRT_EINPUT;
}

/* Returns its rows. */
static size_t write_csv(const frt_report_table *kind, const frt_report *report, frt_text *out)
{
    frt_table table = {.columns = kind->columns};
    frt_table_fill_all(kind, report, &table);
    frt_table_write_csv(&table, out);
    size_t rows = frt_table_rows(&table);
    frt_table_free(&table);
    return rows;
}

frt_status frt_report_csv(const frt_report *report, const char *table, frt_text *out,
                          frt_error *err)
{
    const char *names[MOST_NAMES];
    int count = 0;
    for (const frt_report_table *const *kind = frt_report_tables; *kind; kind++) {
        if (strcmp((*kind)->name, table) == 0) {
            write_csv(*kind, report, out);
            return frt_text_status(out, err);
        }
        names[count++] = (*kind)->name;
    }
    return unknown_name("table", table, names, count, err);
}

/* A figure on its own carries its style sheet. Returns whether it has anything to show. */
static bool write_svg(const frt_report_figure *figure, const frt_subject *subject, frt_text *out)
{
    frt_text drawing = {0};
    figure->draw(subject, &drawing);
    const char *content = strchr(frt_text_string(&drawing), '>');
    if (content)
        frt_text_add(
            out, "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n%.*s>\n<style>\n%s</style>%s",
            (int)(content - drawing.data), drawing.data, frt_asset_figure_css, content + 1);
    bool drawn = content || drawing.failed;
    out->failed |= drawing.failed;
    frt_text_free(&drawing);
    return drawn;
}

frt_status frt_report_svg(const frt_report *report, const char *figure, frt_text *out,
                          frt_error *err)
{
    const char *names[MOST_NAMES];
    int count = 0;
    for (const frt_report_figure *const *kind = frt_report_figures; *kind; kind++) {
        names[count++] = (*kind)->name;
        if (strcmp((*kind)->name, figure) != 0)
            continue;
        for (frt_subject subject = {.report = report}; frt_subject_next(&subject, (*kind)->scope);)
            if (write_svg(*kind, &subject, out))
                return frt_text_status(out, err);
        return frt_fail(err, FRT_EINPUT, "%s has nothing for the %s figure", report->source,
                        figure);
    }
    return unknown_name("figure", figure, names, count, err);
}

json_t *frt_report_json(const frt_report *report)
{
    json_t *object = json_pack("{s:i, s:s, s:o, s:o, s:{}}", "format", FRT_REPORT_VERSION, "frtune",
                               FRT_VERSION, "database", frt_json_string(report->source),
                               "last_measured", frt_json_number(report->latest), "basis");
    json_t *basis = json_object_get(object, "basis");
    int failed = 0;
    for (const frt_report_table *const *kind = frt_report_tables; *kind; kind++) {
        frt_table table = {.columns = (*kind)->columns};
        frt_table_fill_all(*kind, report, &table);
        failed |= json_object_set_new(object, (*kind)->name, frt_table_json(&table));
        failed |= json_object_set_new(basis, (*kind)->name, frt_table_basis_json(&table));
        frt_table_free(&table);
    }
    if (!failed)
        return object;
    json_decref(object);
    return NULL;
}

/* A user's name, as a part of a file's: letters and digits, with dashes for all else. */
static void add_stem(frt_text *path, const char *name)
{
    for (int i = 0; name[i] && i < LONGEST_STEM; i++)
        frt_text_add(path, "%c", isascii(name[i]) && isalnum(name[i]) ? name[i] : '-');
}

/* Numbers keep apart the views, cases and kernels whose names come out the same. */
static void add_figure_name(frt_text *path, const char *figure, const frt_subject *subject)
{
    const frt_report_view *view = subject->view;
    frt_text_add(path, "%td-", view - subject->report->views + 1);
    add_stem(path, view->device->info.backend);
    frt_text_add(path, "-%s-%s", frt_precision_name(view->precision), figure);
    if (subject->flow) {
        frt_text_add(path, "-%td-", subject->flow - view->cases + 1);
        add_stem(path, subject->flow->runs[0]->key.name);
    }
    if (subject->kernel) {
        frt_text_add(path, "-%td-", subject->kernel - view->kernels + 1);
        add_stem(path, subject->kernel->record->key.name);
    }
    frt_text_add(path, ".svg");
}

/* Writes the file if it is `wanted`, and releases both texts. */
static frt_status save(frt_text *path, frt_text *content, bool wanted, int *files, frt_error *err)
{
    frt_status st = path->failed || content->failed ? frt_no_memory(err) : FRT_OK;
    if (st == FRT_OK && wanted)
        st = frt_file_write(path->data, content->data, content->length, err);
    *files += st == FRT_OK && wanted;
    frt_text_free(path);
    frt_text_free(content);
    return st;
}

frt_status frt_report_export(const frt_report *report, const char *folder, int *files,
                             frt_error *err)
{
    *files = 0;
    FRT_TRY(frt_make_folders(folder, err));
    for (const frt_report_table *const *kind = frt_report_tables; *kind; kind++) {
        frt_text path = {0}, content = {0};
        frt_text_add(&path, "%s/%s.csv", folder, (*kind)->name);
        FRT_TRY(save(&path, &content, write_csv(*kind, report, &content) > 0, files, err));
    }
    for (const frt_report_figure *const *kind = frt_report_figures; *kind; kind++) {
        for (frt_subject each = {.report = report}; frt_subject_next(&each, (*kind)->scope);) {
            frt_text path = {0}, content = {0};
            frt_text_add(&path, "%s/", folder);
            add_figure_name(&path, (*kind)->name, &each);
            FRT_TRY(save(&path, &content, write_svg(*kind, &each, &content), files, err));
        }
    }
    return FRT_OK;
}
