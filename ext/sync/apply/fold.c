#include "sync/apply/fold.h"

#include "core/key.h"
#include "store/tables/table.h"

/* Not what a reversal may change: the record mode and amounts. */
static bool is_identifier(const sync_plan *plan, int column)
{
    const odp_field *field = &plan->schema.fields[column];
    bool is_amount = field->measure || field->type == ODP_TYPE_DECIMAL || field->type == ODP_TYPE_FLOAT;
    return !field->key && column != plan->record_mode_column && !is_amount &&
           odp_source_key_has(plan->source, field->name);
}

odp_status sync_fold_open(sync_fold *fold, odp_error *err)
{
    const odp_schema *schema = &fold->plan->schema;
    size_t count = (size_t)schema->count;
    fold->copies[0] = odp_batch_new(schema->count);
    fold->copies[1] = odp_batch_new(schema->count);
    fold->result = odp_batch_new(schema->count);
    fold->measures = odp_alloc(count * sizeof *fold->measures);
    fold->totals = odp_alloc(count * sizeof *fold->totals);
    fold->has_total = odp_alloc(count * sizeof *fold->has_total);
    fold->identifiers = odp_alloc(count * sizeof *fold->identifiers);
    if (!fold->copies[0] || !fold->copies[1] || !fold->result || !fold->measures || !fold->totals || !fold->has_total ||
        !fold->identifiers)
        return odp_fail_memory(err);
    for (int column = 0; column < schema->count; column++) {
        const odp_field *field = &schema->fields[column];
        fold->has_dropped_fields |= field->dropped;
        if (fold->plan->apply == SYNC_SUM && field->measure && !field->dropped)
            fold->measures[fold->measure_count++] = column;
        if (fold->checks_own_key && is_identifier(fold->plan, column))
            fold->identifiers[fold->identifier_count++] = column;
    }
    return odp_stream_step(fold->records, &fold->next, err);
}

void sync_fold_close(sync_fold *fold)
{
    odp_batch_free(fold->copies[0]);
    odp_batch_free(fold->copies[1]);
    odp_batch_free(fold->result);
    odp_free(fold->measures);
    odp_free(fold->totals);
    odp_free(fold->has_total);
    odp_free(fold->identifiers);
}

odp_status sync_fail_duplicate(const odp_schema *schema, odp_row row, odp_error *err)
{
    odp_buf key = {0};
    odp_key_describe(schema, row, &key);
    odp_error_set(err, ODP_DECISION, "the key is not unique: SAP sent more than one row for %s", odp_buf_text(&key));
    odp_hint(err, "run odp-mirror set with a --key that tells these rows apart, or with --apply sum or --apply append");
    odp_buf_free(&key);
    return ODP_DECISION;
}

bool sync_rows_equal(const odp_schema *schema, odp_row a, odp_row b)
{
    for (int column = 0; column < schema->count; column++)
        if (!odp_value_equal(odp_row_cell(a, column), odp_row_cell(b, column))) return false;
    return true;
}

static odp_status cannot_add(const sync_fold *fold, odp_row row, int column, odp_error *err)
{
    odp_buf key = {0};
    odp_key_describe(&fold->plan->schema, row, &key);
    odp_error_set(err, ODP_DECISION, "%s cannot be added up exactly for %s", fold->plan->schema.fields[column].name,
                  odp_buf_text(&key));
    odp_hint(err, "leave it out of --sum, or use --apply append");
    odp_buf_free(&key);
    return ODP_DECISION;
}

static odp_status add_measures(sync_fold *fold, odp_row row, odp_error *err)
{
    for (int i = 0; i < fold->measure_count; i++) {
        const odp_value *value = odp_row_cell(row, fold->measures[i]);
        odp_decimal addend;
        if (value->kind == ODP_NULL) continue;
        if (!odp_decimal_from_value(value, &addend) || !odp_decimal_add(&fold->totals[i], &addend))
            return cannot_add(fold, row, fold->measures[i], err);
        fold->has_total[i] = true;
    }
    return ODP_OK;
}

static odp_status set_totals(sync_fold *fold, odp_row stored, odp_row latest, odp_error *err)
{
    for (int i = 0; i < fold->measure_count; i++) {
        int column = fold->measures[i];
        const odp_field *field = &fold->plan->schema.fields[column];
        char text[ODP_DECIMAL_TEXT_BYTES];
        odp_value total = field->type == ODP_TYPE_INTEGER ? odp_int(0) : odp_decimal_to_value(&fold->totals[i], text);
        if (field->type == ODP_TYPE_INTEGER && !odp_decimal_to_int(&fold->totals[i], &total.integer))
            return cannot_add(fold, latest, column, err);
        /* A row that is older than the measure has no total, and differences alone would pass for one. */
        bool is_unknown = field->added_after_load && stored.batch && odp_row_cell(stored, column)->kind == ODP_NULL;
        if (!fold->has_total[i] || is_unknown) total = (odp_value){0};
        odp_batch_set(fold->result, column, &total);
    }
    return ODP_OK;
}

static odp_status compose(sync_fold *fold, odp_row stored, odp_row latest, odp_row *row, odp_error *err)
{
    const odp_schema *schema = &fold->plan->schema;
    odp_batch_clear(fold->result);
    for (int column = 0; column < schema->count; column++) {
        const odp_field *field = &schema->fields[column];
        bool stays =
            stored.batch && (field->dropped || (fold->how == SYNC_FOLD_FILL && field->slot < fold->first_new_slot));
        odp_batch_set(fold->result, column, odp_row_cell(stays ? stored : latest, column));
    }
    ODP_TRY(set_totals(fold, stored, latest, err));
    odp_batch_end_row(fold->result, ODP_OP_PUT);
    *row = (odp_row){fold->result, 0};
    return odp_batch_seal(fold->result, err);
}

/* Moves on one record. *latest is copied first if its batch is about to be replaced. */
static odp_status step(sync_fold *fold, odp_row *latest, odp_error *err)
{
    if (latest->batch == fold->next.batch && fold->next.index + 1 == fold->next.batch->row_count) {
        odp_batch *copy = fold->copies[1];
        fold->copies[1] = fold->copies[0];
        fold->copies[0] = copy;
        odp_batch_clear(copy);
        odp_batch_gather(copy, latest, 1);
        ODP_TRY(odp_batch_seal(copy, err));
        *latest = (odp_row){copy, 0};
    }
    return odp_stream_step(fold->records, &fold->next, err);
}

/* Keys are matched by what SQL sees, and a time's fraction or a date's time of day can hide behind that. */
static bool hide_different_keys(const odp_schema *schema, odp_row a, odp_row b)
{
    for (int i = 0; a.batch && i < schema->key_count; i++)
        if (!odp_value_equal(odp_row_cell(a, schema->keys[i]), odp_row_cell(b, schema->keys[i]))) return true;
    return false;
}

static uint8_t op_of(odp_row row)
{
    return row.batch->ops[row.index];
}

/* Whether the next record is about another of SAP's rows than `held`, such as one outside the filter. */
static bool is_other_row(const sync_fold *fold, odp_row held)
{
    for (int i = 0; held.batch && i < fold->identifier_count; i++) {
        int column = fold->identifiers[i];
        const odp_value *ours = odp_row_cell(held, column);
        const odp_value *theirs = odp_row_cell(fold->next, column);
        bool is_unknown = ours->kind == ODP_NULL || theirs->kind == ODP_NULL;
        if (!is_unknown && !odp_value_equal(ours, theirs)) return true;
    }
    return false;
}

odp_status sync_fold_take(sync_fold *fold, odp_row stored, odp_row *row, odp_error *err)
{
    const odp_schema *schema = &fold->plan->schema;
    bool is_summed = fold->plan->apply == SYNC_SUM;
    memset(fold->totals, 0, (size_t)fold->measure_count * sizeof *fold->totals);
    memset(fold->has_total, 0, (size_t)fold->measure_count * sizeof *fold->has_total);
    if (stored.batch && fold->how == SYNC_FOLD_DELTA) ODP_TRY(add_measures(fold, stored, err));
    odp_row latest = {0};
    bool is_untouched = true;
    do {
        bool is_put = op_of(fold->next) == ODP_OP_PUT;
        if (hide_different_keys(schema, latest.batch || fold->how != SYNC_FOLD_DELTA ? latest : stored, fold->next))
            return sync_fail_duplicate(schema, fold->next, err);
        if (!is_summed && fold->how != SYNC_FOLD_DELTA && is_put && latest.batch && op_of(latest) == ODP_OP_PUT)
            return sync_fail_duplicate(schema, latest, err);
        bool is_other = fold->identifier_count && (is_untouched || op_of(latest) == ODP_OP_PUT) &&
                        is_other_row(fold, is_untouched ? stored : latest);
        if (is_other && is_put) return sync_fail_duplicate(schema, fold->next, err);
        is_untouched &= is_other;
        ODP_TRY(add_measures(fold, fold->next, err));
        if ((!is_summed && !is_other) || is_put || !latest.batch) latest = fold->next;
        ODP_TRY(step(fold, &latest, err));
    } while (fold->next.batch && odp_key_compare(schema, latest, fold->next) == 0);

    bool is_deleted = op_of(latest) == ODP_OP_DELETE;
    *row = is_deleted ? (odp_row){0} : latest;
    if (is_untouched || (fold->how == SYNC_FOLD_FILL && (is_deleted || !stored.batch)))
        *row = stored;
    else if (!is_deleted && (is_summed || fold->how == SYNC_FOLD_FILL || (stored.batch && fold->has_dropped_fields)))
        return compose(fold, stored, stored.batch && op_of(latest) == ODP_OP_BEFORE ? stored : latest, row, err);
    return ODP_OK;
}
