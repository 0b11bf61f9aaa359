/* aligned.c - a table for people to read. Widths come from the rows seen so far, so that memory stays bounded; when a
 * later batch changes them, the heading is shown again. Shown vertically, each row is a small table of its own. */
#include <limits.h>

#include "export/export.h"
#include "export/spell.h"
#include "export/unicode.h"

enum {
    GAP = 2,
    NARROWEST_CUT = 12, /* a column is left out rather than cut shorter */
    WIDEST_PADDING = 200,
    FLUSH_BYTES = 64 << 10,
};

#define ELLIPSIS "\xE2\x80\xA6"

typedef struct column {
    int needed;        /* by its name and its cells */
    int widest_number; /* numbers are never cut */
    bool has_text;
    int label_width;
    int width;
} column;

typedef struct table {
    export_job *job;
    const odp_schema *schema;
    column *columns;
    int shown_count;
    odp_buf cell;
    odp_buf out;
    int owed_blanks; /* written only once text follows, so that no line ends in blanks */
} table;

static int larger(int a, int b)
{
    return a > b ? a : b;
}

static int smaller(int a, int b)
{
    return a < b ? a : b;
}

static void set_text(table *self, const char *text)
{
    self->cell.size = 0;
    odp_add_printable(text, strlen(text), false, &self->cell);
}

/* Returns whether it is a number. */
static bool set_value(table *self, int index, const odp_value *value)
{
    self->cell.size = 0;
    return export_spell_printable(&self->schema->fields[index], value, &self->cell);
}

static int cell_width(table *self)
{
    int width;
    export_fit_columns(odp_buf_text(&self->cell), self->cell.size, INT_MAX / 2, &width);
    return width;
}

static void measure_headings(table *self)
{
    for (int i = 0; i < self->schema->count; i++) {
        set_text(self, self->schema->fields[i].name);
        self->columns[i].needed = larger(cell_width(self), 1);
        set_text(self, self->schema->fields[i].label);
        self->columns[i].label_width = cell_width(self);
    }
}

static void measure_batch(table *self, const odp_batch *batch)
{
    for (int i = 0; i < self->schema->count; i++) {
        column *measured = &self->columns[i];
        for (int code = 0; code < batch->columns[i].value_count; code++) {
            const odp_value *value = &batch->columns[i].values[code];
            bool is_number = set_value(self, i, value);
            int width = cell_width(self);
            measured->needed = larger(measured->needed, width);
            if (is_number) measured->widest_number = larger(measured->widest_number, width);
            measured->has_text |= !is_number && value->kind != ODP_NULL;
        }
    }
}

static int cut_width(const column *measured, int cut)
{
    return smaller(measured->needed, larger(cut, measured->widest_number));
}

static int line_width(const table *self, int count, int cut)
{
    int width = GAP * (count - 1);
    for (int i = 0; i < count; i++) width += cut_width(&self->columns[i], cut);
    return width;
}

/* Shows as many columns as fit, cuts them as little as possible, and gives the rest of the line to labels.
 * Returns whether that changed anything. */
static bool lay_out(table *self)
{
    int limit = self->job->terminal_columns ? self->job->terminal_columns : INT_MAX;
    int count = 1;
    while (count < self->schema->count && line_width(self, count + 1, NARROWEST_CUT) <= limit) count++;
    int cut = self->job->terminal_columns ? limit : WIDEST_PADDING;
    while (cut > 1 && line_width(self, count, cut) > limit) cut--;
    int spare = larger(limit - line_width(self, count, cut), 0);
    bool changed = count != self->shown_count;
    for (int i = 0; i < count; i++) {
        column *shown = &self->columns[i];
        int width = cut_width(shown, cut);
        int for_label = smaller(larger(shown->label_width - width, 0), spare);
        spare -= for_label;
        changed |= shown->width != width + for_label;
        shown->width = width + for_label;
    }
    self->shown_count = count;
    self->job->hidden_columns = self->schema->count - count;
    return changed;
}

static void pay_blanks(table *self)
{
    for (; self->cell.size && self->owed_blanks; self->owed_blanks--) odp_buf_byte(&self->out, ' ');
}

static void end_line(table *self)
{
    odp_buf_byte(&self->out, '\n');
    self->owed_blanks = 0;
}

static void add_cell(table *self, int index)
{
    const column *shown = &self->columns[index];
    const char *text = odp_buf_text(&self->cell);
    size_t size = self->cell.size;
    int width = cell_width(self);
    bool is_cut = width > shown->width && self->job->terminal_columns;
    if (is_cut) size = export_fit_columns(text, size, shown->width - 1, &width);
    int padding = larger(shown->width - width - is_cut, 0);
    bool at_right = odp_field_is_numeric(&self->schema->fields[index]) || (shown->widest_number && !shown->has_text);
    if (at_right) self->owed_blanks += padding;
    pay_blanks(self);
    odp_buf_add(&self->out, text, size);
    if (is_cut) odp_buf_puts(&self->out, ELLIPSIS);
    self->owed_blanks += GAP + (at_right ? 0 : padding);
    if (index == self->shown_count - 1) end_line(self);
}

static void add_heading(table *self)
{
    bool has_labels = false;
    for (int i = 0; i < self->shown_count; i++) {
        set_text(self, self->schema->fields[i].name);
        add_cell(self, i);
        has_labels |= self->columns[i].label_width > 0;
    }
    for (int i = 0; has_labels && i < self->shown_count; i++) {
        set_text(self, self->schema->fields[i].label);
        add_cell(self, i);
    }
    for (int i = 0; i < self->shown_count; i++) {
        self->cell.size = 0;
        for (int dashes = 0; dashes < self->columns[i].width; dashes++) odp_buf_byte(&self->cell, '-');
        add_cell(self, i);
    }
}

static odp_status flush(table *self, odp_error *err)
{
    ODP_TRY(odp_buf_check(&self->cell, err));
    return export_flush(self->job, &self->out, err);
}

static odp_status write_table(table *self, odp_error *err)
{
    measure_headings(self);
    for (bool is_first = true;; is_first = false) {
        const odp_batch *batch;
        ODP_TRY(self->job->rows->next(self->job->rows, &batch, err));
        if (batch) measure_batch(self, batch);
        if (lay_out(self)) {
            if (!is_first) odp_buf_byte(&self->out, '\n');
            add_heading(self);
        }
        for (int row = 0; batch && row < batch->row_count; row++) {
            for (int i = 0; i < self->shown_count; i++) {
                set_value(self, i, odp_batch_cell(batch, i, row));
                add_cell(self, i);
            }
            if (self->out.size >= FLUSH_BYTES) ODP_TRY(flush(self, err));
        }
        ODP_TRY(flush(self, err));
        if (!batch) return ODP_OK;
    }
}

static void add_padded(table *self, const char *text, int width)
{
    set_text(self, text);
    pay_blanks(self);
    int used;
    size_t size = export_fit_columns(odp_buf_text(&self->cell), self->cell.size, width, &used);
    bool is_cut = size < self->cell.size;
    if (is_cut) size = export_fit_columns(self->cell.data, size, width - 1, &used);
    odp_buf_add(&self->out, self->cell.data, size);
    if (is_cut) odp_buf_puts(&self->out, ELLIPSIS);
    self->owed_blanks += width - used - is_cut + GAP;
}

/* Values are never cut: a long one runs on into the next line of the terminal. */
static void add_vertical_row(table *self, odp_row row, int64_t number, int name_width, int label_width)
{
    odp_buf_printf(&self->out, "%s-- row %lld\n", number > 1 ? "\n" : "", (long long)number);
    for (int i = 0; i < self->schema->count; i++) {
        add_padded(self, self->schema->fields[i].name, name_width);
        if (label_width) add_padded(self, self->schema->fields[i].label, label_width);
        set_value(self, i, odp_row_cell(row, i));
        pay_blanks(self);
        odp_buf_add(&self->out, self->cell.data, self->cell.size);
        end_line(self);
    }
}

static odp_status write_vertically(table *self, odp_error *err)
{
    int name_width = 0;
    int label_width = 0;
    measure_headings(self);
    for (int i = 0; i < self->schema->count; i++) {
        name_width = larger(name_width, self->columns[i].needed);
        label_width = larger(label_width, self->columns[i].label_width);
    }
    if (self->job->terminal_columns)
        label_width = smaller(label_width, larger((self->job->terminal_columns - name_width) / 2, NARROWEST_CUT));
    odp_row row = {0};
    for (int64_t number = 1;; number++) {
        ODP_TRY(odp_stream_step(self->job->rows, &row, err));
        if (!row.batch) return ODP_OK;
        add_vertical_row(self, row, number, name_width, label_width);
        if (self->out.size >= FLUSH_BYTES || row.index + 1 == row.batch->row_count) ODP_TRY(flush(self, err));
    }
}

odp_status export_aligned(export_job *job, odp_error *err)
{
    table self = {.job = job, .schema = job->rows->schema};
    self.columns = odp_alloc((size_t)self.schema->count * sizeof *self.columns);
    odp_status rc = self.columns ? (job->vertical ? write_vertically : write_table)(&self, err) : odp_fail_memory(err);
    odp_free(self.columns);
    odp_buf_free(&self.cell);
    odp_buf_free(&self.out);
    return rc;
}
