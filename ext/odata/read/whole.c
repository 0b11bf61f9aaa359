#include "odata/read/whole.h"

#include "sql.h"

static odp_status fail_to_resume(odp_whole *self, odp_error *err)
{
    odp_error_set(err, ODP_LATER, "the read cannot be shown to go on where it paused");
    err->cause = ODP_CAUSE_PAGE_GONE;
    self->must_start_over = true;
    return odp_hint(err, "it has to start over; try again");
}

odp_status odp_whole_open(odp_whole *self, odp_client *client, const odp_read *read, const char *next, odp_error *err)
{
    odp_windows *windows = &self->windows;
    odp_bookmark from = {0};
    *windows = (odp_windows){.client = client, .read = read};
    self->is_resumed = *next;
    ODP_TRY(odp_windows_open(windows, err));
    if (self->is_resumed && !(windows->key_count && odp_bookmark_read(next, &from))) return fail_to_resume(self, err);
    windows->form = from.form;
    windows->has_answered = self->is_resumed;
    ODP_TRY(odp_db_open_scratch(&self->scratch, err));
    ODP_TRY(odp_db_exec(self->scratch, err, "%s", odp_sql_whole_schema));
    /* A query that wants only the first rows should not wait for all. */
    if (self->is_resumed || (!self->must_reread && (windows->key_count || read->top)))
        return odp_overlap_open(windows, self->scratch, self->is_resumed ? &from : NULL, &self->overlap, err);
    return odp_reread_open(windows, self->scratch, &self->reread, err);
}

void odp_whole_close(odp_whole *self)
{
    odp_overlap_close(self->overlap);
    odp_reread_close(self->reread);
    sqlite3_close(self->scratch);
    odp_windows_close(&self->windows);
}

static odp_status step_overlap(odp_whole *self, odp_batch **batch, odp_buf *next, bool *stands, odp_error *err)
{
    odp_overlap_step step;
    odp_bookmark bookmark;
    ODP_TRY(odp_overlap_next(self->overlap, &step, batch, err));
    *stands = step == ODP_OVERLAP_MAY_PAUSE || step == ODP_OVERLAP_PROVEN;
    if (*stands) next->size = 0;
    switch (step) {
    case ODP_OVERLAP_MAY_PAUSE:
        odp_overlap_bookmark(self->overlap, &bookmark);
        odp_bookmark_write(&bookmark, next);
        return odp_buf_check(next, err);
    case ODP_OVERLAP_UNPROVEN:
        self->must_reread = true;
        /* What was handed out before a pause is no longer known, so it could not be left out. */
        return self->is_resumed ? fail_to_resume(self, err)
                                : odp_reread_open(&self->windows, self->scratch, &self->reread, err);
    case ODP_OVERLAP_LOST: return fail_to_resume(self, err);
    default: return ODP_OK;
    }
}

static odp_status step_reread(odp_whole *self, odp_batch **batch, odp_buf *next, bool *stands, odp_error *err)
{
    odp_status rc = odp_reread_next(self->reread, batch, stands, err);
    self->must_start_over = rc != ODP_OK && err->cause == ODP_CAUSE_PAGE_GONE;
    if (*stands) next->size = 0;
    return rc;
}

odp_status odp_whole_next(odp_whole *self, odp_batch **batch, odp_buf *next, odp_error *err)
{
    bool stands = false;
    for (*batch = NULL; !*batch && !stands;)
        ODP_TRY((self->reread ? step_reread : step_overlap)(self, batch, next, &stands, err));
    return ODP_OK;
}
