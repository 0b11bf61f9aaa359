#include "sync/apply/restage.h"

#include "odata/read/page.h"
#include "store/tables/projection.h"
#include "sync/apply/classify.h"

/* Values that do not parse may have been let through in a field that was no key then. */
static odp_status check_keys(const odp_schema *schema, const odp_batch *batch, odp_error *err)
{
    for (int i = 0; i < schema->key_count; i++)
        for (int row = 0; row < batch->row_count; row++)
            if (odp_page_check_cell(schema, (odp_row){batch, row}, schema->keys[i], err) != ODP_OK)
                return odp_hint(err, "a key must have a value: choose another, or have it corrected in SAP and sync");
    return ODP_OK;
}

static odp_status make_first_records(const odp_plan *plan, odp_batch *batch, int64_t before, odp_error *err)
{
    if (plan->mode_column >= 0) batch->columns[plan->mode_column].values[0] = odp_text("");
    if (plan->counter_column >= 0) batch->columns[plan->counter_column].values[0] = odp_int(1);
    return odp_number_arrivals(plan, batch, before, err);
}

static odp_status add_all(const odp_plan *plan, odp_stream *rows, bool become_records, odp_sorter *sorter,
                          bool *lacks_key, odp_error *err)
{
    const odp_batch *batch;
    for (int64_t number = 0;; number += batch->row_count) {
        odp_batch *copy;
        ODP_TRY(rows->next(rows, &batch, err));
        if (!batch) return ODP_OK;
        odp_status rc = check_keys(rows->schema, batch, err);
        if (lacks_key) *lacks_key = rc == ODP_ERROR;
        ODP_TRY(rc);
        ODP_TRY(odp_batch_copy(batch, rows->schema->count, &copy, err));
        rc = become_records ? make_first_records(plan, copy, number, err) : ODP_OK;
        if (rc != ODP_OK) odp_batch_free(copy);
        ODP_TRY(rc == ODP_OK ? odp_sorter_take(sorter, copy, err) : rc);
    }
}

odp_status odp_restage(const odp_plan *plan, odp_stream *rows, odp_sorter *sorter, bool *lacks_key, odp_error *err)
{
    odp_stream *projected;
    bool become_records = plan->arrival_column >= 0 && odp_schema_find_role(rows->schema, ODP_ROLE_ARRIVAL) < 0;
    ODP_TRY(odp_projection_open(rows, &plan->contract.schema, &projected, err));
    odp_status rc = add_all(plan, projected, become_records, sorter, lacks_key, err);
    odp_stream_close(projected);
    return rc;
}
