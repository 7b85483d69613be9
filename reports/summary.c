/* The report as short text for a terminal. */
#include <string.h>

#include "reports/plot/markup.h"
#include "reports/topics/topics.h"

enum { LINE_WIDTH = 100, ANSWER_COLUMN = 27, MOST_KERNELS = 30 };

/* Carries on a paragraph whose cursor is at `*column`. */
static void write_wrapped(const char *text, int *column, frt_text *out)
{
    while (*(text += strspn(text, " \n"))) {
        char word[FRT_LABEL_SIZE];
        frt_format(word, sizeof word, "%.*s", (int)strcspn(text, " \n"), text);
        int length = frt_markup_length(word);
        if (*column > ANSWER_COLUMN && *column + 1 + length > LINE_WIDTH) {
            frt_text_add(out, "\n");
            *column = 0;
        }
        int gap = *column < ANSWER_COLUMN ? ANSWER_COLUMN - *column : 1;
        frt_text_add(out, "%*s%s", gap, "", word);
        *column += gap + length;
        text += strlen(word);
    }
}

static void write_verdict(const frt_subject *subject, frt_text *out)
{
    frt_table findings = {.columns = frt_verdict_table.columns};
    frt_verdict_table.fill(subject, &findings);
    const char *asked = "";
    for (size_t row = 0; row < frt_table_rows(&findings); row++) {
        const char *question = frt_table_text_at(&findings, row, FRT_FINDING_QUESTION);
        const char *basis = frt_table_text_at(&findings, row, FRT_FINDING_BASIS);
        const char *heading = strcmp(question, asked) == 0 ? "" : question;
        frt_text_add(out, "\n  %s", heading);
        int column = 2 + frt_markup_length(heading);
        asked = question;
        write_wrapped(frt_table_text_at(&findings, row, FRT_FINDING_ANSWER), &column, out);
        char label[16];
        frt_format(label, sizeof label, "[%s]", basis);
        write_wrapped(*basis ? label : "", &column, out);
    }
    frt_text_add(out, "\n");
    out->failed |= findings.failed;
    frt_table_free(&findings);
}

static void write_table(const frt_report_table *kind, const frt_subject *subject, frt_text *out)
{
    frt_table table = {.columns = kind->columns};
    kind->fill(subject, &table);
    if (frt_table_rows(&table) > 0) {
        frt_text_add(out, "\n");
        frt_table_write_text(&table, out);
    }
    frt_table_free(&table);
}

static void write_view(frt_subject subject, frt_text *out)
{
    const frt_report_view *view = subject.view;
    frt_text_add(out, "%s, %s", view->device->label, frt_precision_name(view->precision));
    write_verdict(&subject, out);
    if (view->ncases) {
        subject.flow = view->cases;
        write_table(&frt_plans_table, &subject, out);
    }
    if (view->nkernels <= MOST_KERNELS)
        write_table(&frt_kernels_table, &subject, out);
}

void frt_report_text(const frt_report *report, frt_text *out)
{
    if (report->nviews == 0)
        frt_text_add(out, "%s is empty: run frtune tune first.\n", report->source);
    for (frt_subject subject = {.report = report}; frt_subject_next(&subject, FRT_OF_VIEW);) {
        frt_text_add(out, "%s", subject.view == report->views ? "" : "\n");
        write_view(subject, out);
    }
}
