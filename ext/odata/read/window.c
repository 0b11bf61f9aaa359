#include "odata/read/window.h"

#include "core/key.h"

enum { LONGEST_ORDER_BYTES = 700, MODEST_TOP = 1000 };

/* From the most useful to the bare request. */
static const struct {
    int64_t most_top;
    bool has_order, has_count;
} forms[ODP_WINDOW_FORMS] = {
    {ODP_ALL_ROWS, true, true},
    {ODP_ALL_ROWS, false, true},
    {ODP_ALL_ROWS, true, false},
    {ODP_ALL_ROWS, false, false},
    {MODEST_TOP, true, true},
    {0, true, true},
    {0, false, true},
    {0, true, false},
    {0, false, false},
};
enum { BARE_FORM = ODP_WINDOW_FORMS - 1 };

static void add_to_order(odp_windows *self, const odp_field *field)
{
    if (self->orders[true].size + strlen(field->path) > LONGEST_ORDER_BYTES) return;
    const char *comma = self->orders[false].size ? "," : "";
    odp_buf_printf(&self->orders[false], "%s%s", comma, field->path);
    odp_buf_printf(&self->orders[true], "%s%s desc", comma, field->path);
}

odp_status odp_windows_open(odp_windows *self, odp_error *err)
{
    const odp_source *source = self->read->source;
    const odp_schema *declared = &source->schema;
    const odp_schema *schema = self->read->schema;
    if (!(self->keys = odp_alloc((size_t)(declared->key_count + 1) * sizeof *self->keys))) return odp_fail_memory(err);
    self->page_size = self->read->page_size > 0 ? self->read->page_size : ODP_DEFAULT_PAGE_SIZE;
    /* A single row without a link is taken for the whole set, so we must not be the ones who cut a reply to that. */
    if (self->page_size == 1) self->page_size = 2;
    bool has_key = source->key_form == ODP_KEY_TRUE;
    for (int i = 0; has_key && i < declared->key_count; i++)
        has_key = (self->keys[i] = odp_schema_find(schema, declared->fields[declared->keys[i]].name)) >= 0;
    self->key_count = has_key ? declared->key_count : 0;
    for (int i = 0; i < self->key_count; i++) add_to_order(self, &declared->fields[declared->keys[i]]);
    for (int i = 0; !self->key_count && i < schema->count; i++) {
        int at = odp_schema_find(declared, schema->fields[i].name);
        if (at >= 0) add_to_order(self, &declared->fields[at]);
    }
    ODP_TRY(odp_buf_check(&self->orders[false], err));
    return odp_buf_check(&self->orders[true], err);
}

void odp_windows_drop(odp_windows *self)
{
    odp_page_close(self->page);
    self->page = NULL;
}

void odp_windows_close(odp_windows *self)
{
    odp_windows_drop(self);
    odp_free(self->keys);
    odp_buf_free(&self->link);
    odp_buf_free(&self->name);
    odp_buf_free(&self->clear_name);
    odp_buf_free(&self->orders[false]);
    odp_buf_free(&self->orders[true]);
}

static odp_status send_in_form(odp_windows *self, odp_window window, int form, odp_error *err)
{
    odp_read read = *self->read;
    odp_buf *order = &self->orders[window.is_reversed];
    if (window.filter) read.filter = window.filter;
    read.skip = window.skip;
    read.top = window.top < forms[form].most_top ? window.top : forms[form].most_top;
    read.order = forms[form].has_order && order->size ? odp_buf_text(order) : NULL;
    read.wants_count = forms[form].has_count;
    read.page_size = window.top > self->page_size && window.top != ODP_ALL_ROWS ? window.top : self->page_size;
    odp_windows_drop(self);
    self->reply = (odp_reply){.skip = read.skip, .top = read.top, .count = -1};
    self->requests++;
    return odp_page_open(self->client, &read, window.link, &self->page, err);
}

bool odp_windows_is_refusal(const odp_error *err)
{
    return err->cause == ODP_CAUSE_REJECTED || err->cause == ODP_CAUSE_DUMP || err->cause == ODP_CAUSE_NOT_FOUND;
}

static odp_status find_form(odp_windows *self, odp_window window, odp_error *err)
{
    ODP_TRY(send_in_form(self, window, BARE_FORM, err)); /* or else none of our options is the cause */
    for (self->form = 0;; self->form++) {
        odp_status rc = send_in_form(self, window, self->form, err);
        if (rc == ODP_OK || !odp_windows_is_refusal(err) || self->form == BARE_FORM) return rc;
    }
}

odp_status odp_windows_ask(odp_windows *self, odp_window window, odp_error *err)
{
    if (send_in_form(self, window, self->form, err) != ODP_OK) {
        if (self->has_answered || !odp_windows_is_refusal(err)) return err->status;
        if (find_form(self, window, err) != ODP_OK) {
            self->form = 0;
            return err->status;
        }
    }
    if (!self->has_answered) self->answered_at = odp_client_server_time_ms(self->client);
    self->has_answered = true;
    return ODP_OK;
}

static void write_key(const odp_windows *self, odp_row row, bool in_clear, odp_buf *key)
{
    key->size = 0;
    for (int i = 0; i < self->key_count; i++) {
        const odp_value *cell = in_clear ? odp_row_clear_cell(row, self->keys[i]) : odp_row_cell(row, self->keys[i]);
        odp_value exact = odp_value_is_inexact(cell) ? odp_value_raw(cell) : *cell;
        odp_key_add_value(&exact, key);
    }
}

const odp_buf *odp_windows_rank(odp_windows *self, odp_row row)
{
    if (!row.batch->clear || !self->key_count) return &self->name;
    write_key(self, row, true, &self->clear_name);
    return &self->clear_name;
}

odp_status odp_windows_identify(odp_windows *self, odp_row row, odp_row_id *id, odp_error *err)
{
    id->content = 0;
    for (int column = 0; column < row.batch->column_count; column++) {
        const odp_value *cell = odp_row_cell(row, column);
        id->content = odp_hash_word(odp_value_hash(id->content, cell), cell->kind);
    }
    write_key(self, row, false, &self->name);
    id->name = self->key_count ? odp_hash_word(odp_hash_bytes(0, self->name.data, self->name.size), 0) : id->content;
    return odp_buf_check(&self->name, err);
}

static odp_status note_rows(odp_windows *self, const odp_batch *batch, odp_error *err)
{
    odp_row_id id;
    ODP_TRY(odp_windows_identify(self, (odp_row){batch, 0}, &id, err));
    if (self->reply.rows == 0) self->reply.first = id.name;
    ODP_TRY(odp_windows_identify(self, (odp_row){batch, batch->row_count - 1}, &id, err));
    self->reply.last = id.name;
    self->reply.rows += batch->row_count;
    return ODP_OK;
}

static odp_status note_ending(odp_windows *self, odp_error *err)
{
    const odp_page_end *ending = odp_page_ending(self->page);
    self->replies_ended++;
    self->reply.count = ending->count;
    self->reply.has_link = ending->next != NULL;
    self->count_is_total |= ending->count > self->reply.rows;
    self->link.size = 0;
    if (ending->next) odp_buf_puts(&self->link, ending->next);
    return odp_buf_check(&self->link, err);
}

odp_status odp_windows_next(odp_windows *self, odp_batch **batch, odp_error *err)
{
    odp_status rc = odp_page_next(self->page, batch, err);
    if (rc == ODP_OK) rc = *batch ? note_rows(self, *batch, err) : note_ending(self, err);
    if (rc != ODP_OK) {
        odp_batch_free(*batch);
        *batch = NULL;
    }
    if (!*batch) odp_windows_drop(self);
    return rc;
}

/* Reads only the start of a reply, since a service that ignores $top sends all that it has. */
static odp_status peek(odp_windows *self, odp_error *err)
{
    odp_batch *batch;
    ODP_TRY(odp_windows_next(self, &batch, err));
    odp_batch_free(batch);
    odp_windows_drop(self);
    return ODP_OK;
}

odp_status odp_windows_try_skip(odp_windows *self, odp_error *err)
{
    if (self->skip_works || self->skip_fails) return ODP_OK;
    if (odp_windows_ask(self, (odp_window){.skip = ODP_ALL_ROWS, .top = 1}, err) != ODP_OK) {
        self->skip_fails = odp_windows_is_refusal(err);
        return self->skip_fails ? ODP_OK : err->status;
    }
    ODP_TRY(peek(self, err));
    self->skip_fails = self->reply.rows > 0 || self->reply.has_link;
    self->skip_works = !self->skip_fails;
    return ODP_OK;
}

odp_status odp_windows_find_last(odp_windows *self, int64_t top, uint64_t *name, odp_error *err)
{
    if (!forms[self->form].has_order) return ODP_OK;
    if (odp_windows_ask(self, (odp_window){.top = top, .is_reversed = true}, err) != ODP_OK)
        return err->cause == ODP_CAUSE_REJECTED ? ODP_OK : err->status;
    ODP_TRY(peek(self, err));
    if (self->reply.rows) *name = self->reply.first;
    return ODP_OK;
}
