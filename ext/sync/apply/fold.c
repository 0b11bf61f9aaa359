#include "sync/apply/fold.h"

#include "core/key.h"
#include "sync/apply/mode.h"

odp_status odp_fold_open(odp_fold *fold, odp_error *err)
{
    const odp_contract *contract = &fold->plan->contract;
    int count = contract->schema.count;
    fold->copies[0] = odp_batch_new(count);
    fold->copies[1] = odp_batch_new(count);
    fold->result = odp_batch_new(count);
    fold->measures.items = odp_alloc((size_t)count * sizeof *fold->measures.items);
    fold->totals = odp_alloc((size_t)count * sizeof *fold->totals);
    if (!fold->copies[0] || !fold->copies[1] || !fold->result || !fold->measures.items || !fold->totals)
        return odp_fail_memory(err);
    for (int column = 0; column < count; column++) {
        const odp_field *field = &contract->schema.fields[column];
        fold->has_dropped_fields |= field->dropped;
        if (contract->apply == ODP_SUM && field->measure && !field->dropped)
            fold->measures.items[fold->measures.count++] = column;
    }
    return odp_stream_step(fold->records, &fold->next, err);
}

odp_status odp_fold_take(odp_fold *fold, odp_row stored, odp_row *row, odp_error *err)
{
    fold->taken = 0;
    return odp_apply_mode_of(fold->plan)->take(fold, stored, row, err);
}

void odp_fold_close(odp_fold *fold)
{
    odp_batch_free(fold->copies[0]);
    odp_batch_free(fold->copies[1]);
    odp_batch_free(fold->result);
    odp_free(fold->measures.items);
    odp_free(fold->totals);
}

odp_status odp_fold_step(odp_fold *fold, odp_row *kept, bool *is_same_key, odp_error *err)
{
    if (kept->batch == fold->next.batch && fold->next.index + 1 == fold->next.batch->row_count) {
        odp_batch *copy = fold->copies[1];
        fold->copies[1] = fold->copies[0];
        fold->copies[0] = copy;
        odp_batch_clear(copy);
        odp_batch_gather(copy, kept, 1);
        ODP_TRY(odp_batch_seal(copy, err));
        *kept = (odp_row){copy, 0};
    }
    fold->taken++;
    ODP_TRY(odp_stream_step(fold->records, &fold->next, err));
    *is_same_key = fold->next.batch && odp_key_compare(&fold->plan->contract.schema, *kept, fold->next) == 0;
    return *is_same_key ? odp_fold_check_same_key(fold, *kept, err) : ODP_OK;
}

void odp_fold_compose(odp_fold *fold, odp_row stored, odp_row record)
{
    const odp_schema *schema = &fold->plan->contract.schema;
    odp_batch_clear(fold->result);
    for (int column = 0; column < schema->count; column++) {
        const odp_field *field = &schema->fields[column];
        bool stays = field->dropped || (fold->how == ODP_FOLD_FILL && !fold->is_new[column]);
        odp_batch_set(fold->result, column, odp_row_cell(stays && stored.batch ? stored : record, column));
    }
}

odp_status odp_fold_finish_row(odp_fold *fold, odp_row *row, odp_error *err)
{
    odp_batch_end_row(fold->result, ODP_OP_PUT);
    *row = (odp_row){fold->result, 0};
    return odp_batch_seal(fold->result, err);
}

odp_status odp_fold_check_same_key(const odp_fold *fold, odp_row row, odp_error *err)
{
    const odp_schema *schema = &fold->plan->contract.schema;
    for (int i = 0; row.batch && i < schema->key_count; i++)
        if (!odp_value_equal(odp_row_cell(row, schema->keys[i]), odp_row_cell(fold->next, schema->keys[i])))
            return odp_fail_duplicate(schema, fold->next, err);
    return ODP_OK;
}

odp_status odp_fail_duplicate(const odp_schema *schema, odp_row row, odp_error *err)
{
    odp_buf key = {0};
    odp_key_describe(schema, row, &key);
    odp_error_set(err, ODP_DECISION, "the key is not unique: SAP sent more than one row for %s", odp_buf_text(&key));
    odp_set_remedy(err, ODP_REMEDY_UNIQUE_KEY);
    odp_buf_free(&key);
    return ODP_DECISION;
}
