#include "odata/metadata/hidden.h"

#include "odata/metadata/fields.h"
#include "odata/read/page.h"

static bool is_in_doubt(const odp_field *field)
{
    return field->hidden && !field->key;
}

/* *batch is NULL if the set has no rows. */
static odp_status read_first_rows(odp_client *client, const odp_source *source, const char *select, odp_batch **batch,
                                  odp_error *err)
{
    odp_read read = {.root = source->root,
                     .set = source->set,
                     .binding = &source->binding,
                     .schema = &source->schema,
                     .select = select,
                     .top = 1};
    *batch = NULL;
    for (int failures = 1;; failures++) {
        odp_page *page;
        odp_status rc = odp_page_open(client, &read, NULL, &page, err);
        if (rc == ODP_OK) rc = odp_page_next(page, batch, err);
        odp_page_close(page);
        if (rc == ODP_OK) return ODP_OK;
        ODP_TRY(odp_client_back_off(client, failures, err));
    }
}

static odp_status ask_by_name(odp_client *client, const odp_source *source, bool *is_rejected, odp_error *err)
{
    odp_buf select = {0};
    odp_batch *batch = NULL;
    for (const odp_field *field = source->schema.fields; field < source->schema.fields + source->schema.count; field++)
        if (is_in_doubt(field))
            odp_buf_printf(&select, "%s%.*s", select.size ? "," : "", (int)strcspn(field->path, "/"), field->path);
    odp_status rc = odp_buf_check(&select, err);
    if (rc == ODP_OK) rc = read_first_rows(client, source, odp_buf_text(&select), &batch, err);
    *is_rejected = rc == ODP_ERROR && err->cause == ODP_CAUSE_REJECTED;
    odp_batch_free(batch);
    odp_buf_free(&select);
    return *is_rejected ? ODP_OK : rc;
}

odp_status odp_hidden_omit_unsent(odp_client *client, odp_source *source, odp_error *err)
{
    odp_schema *schema = &source->schema;
    int in_doubt = 0;
    for (int i = 0; i < schema->count; i++) in_doubt += is_in_doubt(&schema->fields[i]);
    if (source->is_odp || in_doubt == 0 || in_doubt == schema->count) return ODP_OK;
    odp_batch *batch;
    bool is_rejected = false;
    odp_status rc = read_first_rows(client, source, NULL, &batch, err);
    if (rc == ODP_OK && !batch) rc = ask_by_name(client, source, &is_rejected, err);
    for (int i = schema->count - 1; rc == ODP_OK && i >= 0; i--) {
        bool is_unsent = batch ? odp_batch_cell(batch, i, 0)->kind == ODP_ABSENT : is_rejected;
        if (is_unsent && is_in_doubt(&schema->fields[i])) rc = odp_fields_omit(source, i, "SAP does not send it", err);
    }
    odp_batch_free(batch);
    /* A set that wants a filter shows nothing here. It keeps its fields, and a read that lacks one fails by name. */
    return rc == ODP_ERROR ? ODP_OK : rc;
}
