/* A table of results, filled once and written as HTML, CSV, JSON or text. */
#ifndef FRT_REPORTS_TABLE_H
#define FRT_REPORTS_TABLE_H

#include "kernels/base/json.h"
#include "kernels/base/memory.h"
#include "kernels/base/text.h"
#include "reports/plot/units.h"

/* Where a column's values come from. The first two are text: a word never wraps. */
typedef enum frt_column_basis {
    FRT_BASIS_TEXT,
    FRT_BASIS_WORD,
    FRT_BASIS_GIVEN, /* a setting, such as a size */
    FRT_BASIS_MEASURED,
    FRT_BASIS_COUNTED,
    FRT_BASIS_MODELLED
} frt_column_basis;

/* Who sees a column. Each audience also sees the columns of those before it. */
typedef enum frt_audience { FRT_FOR_TERMINAL, FRT_FOR_PAGE, FRT_FOR_DATA } frt_audience;

typedef struct frt_column {
    const char *key; /* in CSV and JSON; NULL ends a list */
    const char *title;
    frt_column_basis basis;
    frt_unit unit;
    frt_audience audience;
} frt_column;

/* Starts as {.columns = }. Running out of memory is remembered, and passed on to the output. */
typedef struct frt_table {
    const frt_column *columns;
    struct frt_table_cell {
        const char *text;
        double number;
    } * cells;
    size_t count, capacity;
    frt_arena arena;
    bool failed;
} frt_table;

/* Each adds the next cell, row by row. Text is copied. NaN is a number that is not known. */
void frt_table_text(frt_table *table, const char *text);
void frt_table_number(frt_table *table, double number);
void frt_table_number_as(frt_table *table, double number, const char *shown_to_people);

size_t frt_table_rows(const frt_table *table);
const char *frt_table_text_at(const frt_table *table, size_t row, int column);
void frt_table_free(frt_table *table);

void frt_table_write_html(const frt_table *table, frt_text *out);
void frt_table_write_text(const frt_table *table, frt_text *out);
void frt_table_write_csv(const frt_table *table, frt_text *out);

/* A list of objects, and an object that gives each key's basis. NULL if memory ran out. */
json_t *frt_table_json(const frt_table *table);
json_t *frt_table_basis_json(const frt_table *table);

/* "measured", "counted" or "modelled"; "" for text and settings. */
const char *frt_basis_name(frt_column_basis basis);

/* One of those names as the label that the page puts beside a number. */
void frt_basis_write_html(const char *name, frt_text *out);

#endif
