#include "reports/table.h"

#include <math.h>
#include <stdlib.h>

#include "kernels/base/csv.h"
#include "reports/plot/markup.h"

enum { MOST_COLUMNS = 32 };

typedef struct frt_table_cell cell;

const char *frt_basis_name(frt_column_basis basis)
{
    static const char *const names[] = {[FRT_BASIS_MEASURED] = "measured",
                                        [FRT_BASIS_COUNTED] = "counted",
                                        [FRT_BASIS_MODELLED] = "modelled"};
    return names[basis] ? names[basis] : "";
}

void frt_basis_write_html(const char *name, frt_text *out)
{
    if (*name)
        frt_text_add(out, " <span class=\"basis %s\">%s</span>", name, name);
}

static bool holds_numbers(const frt_column *column)
{
    return column->basis >= FRT_BASIS_GIVEN;
}

static size_t count_columns(const frt_table *table)
{
    size_t count = 1;
    while (table->columns[count].key)
        count++;
    return count;
}

size_t frt_table_rows(const frt_table *table)
{
    return table->count / count_columns(table);
}

static const cell *row_at(const frt_table *table, size_t row)
{
    return &table->cells[row * count_columns(table)];
}

const char *frt_table_text_at(const frt_table *table, size_t row, int column)
{
    return row_at(table, row)[column].text;
}

void frt_table_number_as(frt_table *table, double number, const char *shown_to_people)
{
    cell next = {shown_to_people ? frt_arena_string(&table->arena, shown_to_people) : NULL, number};
    table->failed |= shown_to_people && !next.text;
    table->failed |= FRT_RESERVE(table->cells, table->capacity, table->count + 1, NULL) != FRT_OK;
    if (!table->failed)
        table->cells[table->count++] = next;
}

void frt_table_number(frt_table *table, double number)
{
    frt_table_number_as(table, number, NULL);
}

void frt_table_text(frt_table *table, const char *text)
{
    frt_table_number_as(table, NAN, text);
}

void frt_table_free(frt_table *table)
{
    free(table->cells);
    frt_arena_free(&table->arena);
    *table = (frt_table){.columns = table->columns};
}

/* What people read in the cell. `room` holds it if it is a number. */
static const char *shown(const cell *value, const frt_column *column, frt_phrase *room)
{
    if (value->text)
        return value->text;
    *room = frt_quantity(value->number, column->unit);
    return room->text;
}

static const char *style_of(const frt_column *column)
{
    return holds_numbers(column) ? "number" : column->basis == FRT_BASIS_WORD ? "word" : "text";
}

static void write_html_row(const frt_column *column, const cell *value, frt_text *out)
{
    frt_text_add(out, "<tr>");
    for (frt_phrase room; column->key; column++, value++) {
        if (column->audience > FRT_FOR_PAGE)
            continue;
        frt_text_add(out, "<td class=\"%s\"", style_of(column));
        if (isfinite(value->number))
            frt_text_add(out, " data-value=\"%.6g\"", value->number);
        frt_text_add(out, ">");
        frt_markup_escape(out, shown(value, column, &room));
        frt_text_add(out, "</td>");
    }
    frt_text_add(out, "</tr>\n");
}

void frt_table_write_html(const frt_table *table, frt_text *out)
{
    out->failed |= table->failed;
    frt_text_add(out, "<div class=\"scroll\"><table class=\"sortable\"><thead><tr>");
    for (const frt_column *column = table->columns; column->key; column++) {
        if (column->audience > FRT_FOR_PAGE)
            continue;
        frt_text_add(out, "<th class=\"%s\">%s", style_of(column), column->title);
        frt_basis_write_html(frt_basis_name(column->basis), out);
        frt_text_add(out, "</th>");
    }
    frt_text_add(out, "</tr></thead><tbody>\n");
    for (size_t row = 0; row < frt_table_rows(table); row++)
        write_html_row(table->columns, row_at(table, row), out);
    frt_text_add(out, "</tbody></table></div>\n");
}

/* Row -2 holds the titles, and row -1 their bases. */
static const char *text_at(const frt_table *table, long row, size_t index, frt_phrase *room)
{
    const frt_column *column = &table->columns[index];
    if (row >= 0)
        return shown(&row_at(table, (size_t)row)[index], column, room);
    return row == -2 ? column->title : frt_basis_name(column->basis);
}

void frt_table_write_text(const frt_table *table, frt_text *out)
{
    int widths[MOST_COLUMNS] = {0};
    size_t columns = count_columns(table);
    long rows = (long)frt_table_rows(table);
    frt_phrase room;
    out->failed |= table->failed;
    for (long row = -2; row < rows; row++) {
        for (size_t i = 0; i < columns; i++) {
            int length = frt_markup_length(text_at(table, row, i, &room));
            widths[i] = length > widths[i] ? length : widths[i];
        }
    }
    for (long row = -2; row < rows; row++) {
        int owed = 0; /* blanks, which are written only if something follows them */
        for (size_t i = 0; i < columns; i++) {
            if (table->columns[i].audience > FRT_FOR_TERMINAL)
                continue;
            const char *text = text_at(table, row, i, &room);
            int padding = widths[i] - frt_markup_length(text);
            bool right = holds_numbers(&table->columns[i]);
            owed += 2 + (right ? padding : 0);
            if (*text) {
                frt_text_add(out, "%*s%s", owed, "", text);
                owed = 0;
            }
            owed += right ? 0 : padding;
        }
        frt_text_add(out, "\n");
    }
}

void frt_table_write_csv(const frt_table *table, frt_text *out)
{
    size_t columns = count_columns(table);
    out->failed |= table->failed;
    for (size_t i = 0; i < columns; i++)
        frt_text_add(out, "%s%c", table->columns[i].key, i + 1 < columns ? ',' : '\n');
    for (size_t i = 0; i < table->count; i++) {
        if (holds_numbers(&table->columns[i % columns]))
            frt_csv_number(out, table->cells[i].number);
        else
            frt_csv_text(out, table->cells[i].text);
        frt_text_add(out, "%c", (i + 1) % columns ? ',' : '\n');
    }
}

static json_t *cell_json(const cell *value, const frt_column *column)
{
    if (!holds_numbers(column))
        return frt_json_string(value->text);
    bool whole = value->number == floor(value->number) && fabs(value->number) < 0x1p53;
    if (column->unit == FRT_UNIT_COUNT && whole)
        return json_integer((json_int_t)value->number);
    return frt_json_number(value->number);
}

json_t *frt_table_json(const frt_table *table)
{
    json_t *rows = json_array();
    int failed = table->failed;
    for (size_t row = 0; row < frt_table_rows(table); row++) {
        json_t *object = json_object();
        const cell *value = row_at(table, row);
        for (const frt_column *column = table->columns; column->key; column++, value++)
            failed |= json_object_set_new_nocheck(object, column->key, cell_json(value, column));
        failed |= json_array_append_new(rows, object);
    }
    if (!failed)
        return rows;
    json_decref(rows);
    return NULL;
}

json_t *frt_table_basis_json(const frt_table *table)
{
    json_t *object = json_object();
    for (const frt_column *column = table->columns; column->key; column++)
        if (column->basis > FRT_BASIS_GIVEN)
            json_object_set_new(object, column->key, json_string(frt_basis_name(column->basis)));
    return object;
}
