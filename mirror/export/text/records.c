#include "export/text/records.h"

#include "export/row_plan.h"

enum { FLUSH_BYTES = 256 << 10 };

typedef struct writer {
    export_job *job;
    const export_syntax *syntax;
    export_row_plan plan;
    odp_buf out;
    bool wrote_row;
} writer;

static void add_lead(void *context, int column, odp_buf *out)
{
    const writer *self = context;
    self->syntax->lead(self->job, column, out);
}

static bool add_cell(void *context, int column, const odp_value *value, odp_buf *out)
{
    const writer *self = context;
    return self->syntax->cell(self->job, &self->job->rows->schema->fields[column], value, out);
}

static odp_status write_rows(writer *self, odp_error *err)
{
    for (;;) {
        const odp_batch *batch;
        ODP_TRY(self->job->rows->next(self->job->rows, &batch, err));
        if (!batch) return ODP_OK;
        ODP_TRY(export_row_plan_make(&self->plan, batch, self->job->rows->schema->count, err));
        for (int row = 0; row < batch->row_count; row++) {
            odp_buf_puts(&self->out, self->wrote_row ? self->syntax->row_start : self->syntax->first_row_start);
            self->job->guarded_cells += export_row_plan_write(&self->plan, row, &self->out);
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
    self.plan = (export_row_plan){.context = &self, .lead = add_lead, .cell = add_cell, .row_end = syntax->row_end};
    odp_status rc = write_rows(&self, err);
    odp_buf_puts(&self.out, footer);
    if (rc == ODP_OK) rc = export_flush(job, &self.out, err);
    export_row_plan_free(&self.plan);
    odp_buf_free(&self.out);
    return rc;
}
