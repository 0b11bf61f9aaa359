/* Each value that a batch lists is spelled once. All that is the same in every row, constant columns included, is
 * joined into runs, so a row costs two copies per column that varies. */
#include "export/text/records.h"

enum {
    FLUSH_BYTES = 256 << 10,
    SHORT_BYTES = 32, /* spans up to here are copied at this fixed size, which needs no call */
};

/* A part of the plan's text. */
typedef struct span {
    size_t start;
    uint32_t size;
    uint32_t guarded;
} span;

typedef struct varying_column {
    span run; /* what comes between the varying column before it and this one */
    const uint16_t *codes;
    size_t first_value; /* in the plan's values */
} varying_column;

/* How to write the rows of one batch. */
typedef struct plan {
    odp_buf text;
    span *values;
    size_t value_count;
    size_t value_capacity;
    varying_column *columns;
    int column_count;
    span last_run;
    size_t longest_row_bytes;
    int guarded_constants;
} plan;

typedef struct writer {
    export_job *job;
    const export_syntax *syntax;
    plan plan;
    odp_buf out;
    bool wrote_row;
} writer;

static span span_since(const odp_buf *text, size_t start)
{
    return (span){.start = start, .size = (uint32_t)(text->size - start)};
}

static odp_status plan_values(writer *self, const odp_field *field, const odp_column *cells, odp_error *err)
{
    plan *rows = &self->plan;
    size_t needed = rows->value_count + (size_t)cells->value_count;
    if (!odp_grow(&rows->values, &rows->value_capacity, needed, sizeof *rows->values)) return odp_fail_memory(err);
    uint32_t longest = 0;
    for (int i = 0; i < cells->value_count; i++) {
        size_t start = rows->text.size;
        bool guarded = self->syntax->cell(self->job, field, &cells->values[i], &rows->text);
        span value = span_since(&rows->text, start);
        value.guarded = guarded;
        if (value.size > longest) longest = value.size;
        rows->values[rows->value_count++] = value;
    }
    rows->longest_row_bytes += longest;
    return ODP_OK;
}

static odp_status plan_batch(writer *self, const odp_batch *batch, odp_error *err)
{
    const odp_schema *schema = self->job->rows->schema;
    plan *rows = &self->plan;
    rows->text.size = rows->value_count = rows->longest_row_bytes = 0;
    rows->column_count = rows->guarded_constants = 0;
    size_t run_start = 0;
    for (int i = 0; i < schema->count; i++) {
        const odp_column *cells = &batch->columns[i];
        self->syntax->lead(self->job, i, &rows->text);
        if (cells->value_count == 1) {
            rows->guarded_constants += self->syntax->cell(self->job, &schema->fields[i], cells->values, &rows->text);
            continue;
        }
        span run = span_since(&rows->text, run_start);
        rows->columns[rows->column_count++] = (varying_column){run, cells->codes, rows->value_count};
        rows->longest_row_bytes += run.size;
        ODP_TRY(plan_values(self, &schema->fields[i], cells, err));
        run_start = rows->text.size;
    }
    odp_buf_puts(&rows->text, self->syntax->row_end);
    rows->last_run = span_since(&rows->text, run_start);
    rows->longest_row_bytes += rows->last_run.size;
    odp_buf_room(&rows->text, SHORT_BYTES);
    ODP_TRY(odp_buf_check(&rows->text, err));
    return rows->text.size <= UINT32_MAX ? ODP_OK : odp_fail(err, ODP_ERROR, "a row is too large to export");
}

/* Both sides have SHORT_BYTES to spare. */
static inline char *copy_span(char *to, const char *text, span part)
{
    if (part.size <= SHORT_BYTES)
        memcpy(to, text + part.start, SHORT_BYTES);
    else
        memcpy(to, text + part.start, part.size);
    return to + part.size;
}

/* Returns how many of its cells are guarded. */
static int add_row(const plan *rows, int row, odp_buf *out)
{
    char *at = odp_buf_room(out, rows->longest_row_bytes + SHORT_BYTES);
    if (!at) return 0;
    const char *text = rows->text.data;
    const span *values = rows->values;
    int guarded = rows->guarded_constants;
    for (const varying_column *column = rows->columns, *end = column + rows->column_count; column < end; column++) {
        span value = values[column->first_value + column->codes[row]];
        at = copy_span(copy_span(at, text, column->run), text, value);
        guarded += (int)value.guarded;
    }
    out->size = (size_t)(copy_span(at, text, rows->last_run) - out->data);
    return guarded;
}

static odp_status write_rows(writer *self, odp_error *err)
{
    for (;;) {
        const odp_batch *batch;
        ODP_TRY(self->job->rows->next(self->job->rows, &batch, err));
        if (!batch) return ODP_OK;
        ODP_TRY(plan_batch(self, batch, err));
        for (int row = 0; row < batch->row_count; row++) {
            odp_buf_puts(&self->out, self->wrote_row ? self->syntax->row_start : self->syntax->first_row_start);
            self->job->guarded_cells += add_row(&self->plan, row, &self->out);
            self->wrote_row = true;
            if (self->out.size >= FLUSH_BYTES || self->out.failed) ODP_TRY(export_flush(self->job, &self->out, err));
        }
    }
}

odp_status export_records(export_job *job, const export_syntax *syntax, odp_buf *header, const char *footer,
                          odp_error *err)
{
    writer self = {.job = job, .syntax = syntax, .out = *header};
    *header = (odp_buf){0};
    self.plan.columns = odp_alloc((size_t)job->rows->schema->count * sizeof *self.plan.columns);
    odp_status rc = self.plan.columns ? write_rows(&self, err) : odp_fail_memory(err);
    odp_buf_puts(&self.out, footer);
    if (rc == ODP_OK) rc = export_flush(job, &self.out, err);
    odp_free(self.plan.columns);
    odp_free(self.plan.values);
    odp_buf_free(&self.plan.text);
    odp_buf_free(&self.out);
    return rc;
}
