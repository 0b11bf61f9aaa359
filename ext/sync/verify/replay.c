#include "sync/verify/replay.h"

#include "sync/apply/sap_key.h"

static odp_marks marks_of(const odp_replay *self, odp_row row)
{
    return odp_marks_likely(self->trust, odp_marks_of(self->table_plan, row));
}

static bool has_amounts(const odp_plan *plan, odp_row row)
{
    for (int i = 0; i < plan->amounts.count; i++)
        if (odp_row_cell(row, plan->amounts.items[i])->kind != ODP_NULL) return true;
    return false;
}

/* *only_creates is set if no record of SAP's changes or deletes a row. */
static odp_status scan(odp_replay *self, odp_stream *records, bool *are_images, bool *only_creates, odp_error *err)
{
    bool is_converted = true; /* the rows that an upsert table had come first, with a count and no mode */
    *are_images = *only_creates = true;
    for (odp_row row = {0};;) {
        ODP_TRY(odp_stream_step(records, &row, err));
        if (!row.batch) return ODP_OK;
        if (row.index == 0) ODP_TRY(odp_cancel_check(&self->job->mirror->host.cancel, err));
        odp_marks marks = marks_of(self, row);
        /* Nothing marks where the load ends, but its rows are the ones that may have neither mode nor count. */
        is_converted &= marks.change_mode == ' ' && marks.count == 1;
        if (is_converted || (marks.change_mode == ' ' && marks.count == 0)) continue;
        *are_images &= odp_marks_are_image(marks);
        *only_creates &= marks.change_mode == 'C' || !has_amounts(self->table_plan, row);
        self->has_removals |= odp_marks_image(marks) != ODP_OP_PUT;
    }
}

static bool is_in_every_record(const odp_field *field)
{
    return field->role == ODP_ROLE_DATA && !field->dropped && !field->added_after_load && !field->generated;
}

static bool take_true_key(const odp_source *source, odp_schema *schema)
{
    bool is_whole = source->key_form == ODP_KEY_TRUE;
    for (int i = 0; i < schema->count; i++) schema->fields[i].key = 0;
    for (int i = 0; is_whole && i < source->schema.count; i++) {
        const odp_field *declared = &source->schema.fields[i];
        int at = declared->key ? odp_schema_find(schema, declared->name) : -1;
        if (declared->key) is_whole = at >= 0 && is_in_every_record(&schema->fields[at]);
        if (at >= 0) schema->fields[at].key = declared->key;
    }
    for (int i = 0; !is_whole && i < schema->count; i++) schema->fields[i].key = 0;
    return is_whole;
}

/* Returns whether there are any. */
static bool mark_amounts(odp_schema *schema, odp_columns amounts)
{
    bool has_amounts = false;
    for (int i = 0; i < schema->count; i++) schema->fields[i].measure = false;
    for (int i = 0; i < amounts.count; i++) {
        odp_field *field = &schema->fields[amounts.items[i]];
        field->measure = is_in_every_record(field);
        has_amounts |= field->measure;
    }
    return has_amounts;
}

static void finish_key(odp_replay *self, bool has_true_key)
{
    odp_schema *schema = &self->plan.contract.schema;
    bool has_key = has_true_key;
    for (int i = 0; i < schema->count; i++) {
        odp_field *field = &schema->fields[i];
        int unit = self->way == ODP_REPLAY_TOTALS && field->measure ? odp_schema_find(schema, field->unit) : -1;
        if (unit >= 0 && !schema->fields[unit].key && is_in_every_record(&schema->fields[unit]))
            schema->fields[unit].key = schema->count + unit;
        if (has_true_key || field->measure || !is_in_every_record(field) || i == self->plan.record_mode_column)
            continue;
        field->key = i + 1;
        has_key = true;
    }
    /* Amounts alone make one group: sorting blanks the arrival numbers. */
    if (!has_key) schema->fields[self->plan.arrival_column].key = 1;
}

odp_status odp_replay_choose(odp_replay *self, odp_stream *records, odp_error *err)
{
    bool are_images;
    bool only_creates;
    bool repeats = false;
    odp_schema *schema = &self->plan.contract.schema;
    self->plan = *self->table_plan;
    *schema = (odp_schema){0};
    ODP_TRY(odp_schema_copy(schema, &self->table_plan->contract.schema, err));
    ODP_TRY(scan(self, records, &are_images, &only_creates, err));
    /* Differences can be marked like new rows, and then show only in creating one row with several amounts. */
    bool may_be_differences = are_images && only_creates && self->plan.sap_key.count && self->plan.amounts.count;
    if (may_be_differences)
        ODP_TRY(odp_sap_key_repeats(self->job->table, self->table_plan, true, &self->job->mirror->host.cancel, &repeats,
                                    err));
    bool has_true_key = take_true_key(self->plan.source, schema);
    if (has_true_key && are_images && !repeats)
        self->way = ODP_REPLAY_IMAGES;
    else if (mark_amounts(schema, self->plan.amounts))
        self->way = ODP_REPLAY_TOTALS;
    else
        self->way = has_true_key ? ODP_REPLAY_IMAGES : ODP_REPLAY_VALUES;
    self->copies_may_add_up = may_be_differences && self->way == ODP_REPLAY_IMAGES;
    finish_key(self, has_true_key);
    self->plan.contract.apply = self->way == ODP_REPLAY_TOTALS ? ODP_SUM : ODP_UPSERT;
    /* Totals are filtered record by record, before they are added up. */
    if (self->way == ODP_REPLAY_TOTALS) self->plan.contract.load_filter_end = self->plan.contract.filter_count;
    return odp_schema_index_keys(schema, err);
}

static void prepare(odp_replay *self, odp_batch *batch)
{
    bool is_summed = self->way == ODP_REPLAY_TOTALS;
    for (odp_row row = {batch, 0}; row.index < batch->row_count; row.index++) {
        uint8_t op = is_summed ? ODP_OP_PUT : odp_marks_image(marks_of(self, row));
        self->removed += op != ODP_OP_PUT;
        batch->ops[row.index] = is_summed && !odp_plan_is_inside_load_filter(self->table_plan, row) ? ODP_OP_SKIP : op;
    }
    for (int column = 0; is_summed && column < batch->column_count; column++) {
        odp_column *cells = &batch->columns[column];
        for (int i = 0; self->plan.contract.schema.fields[column].measure && i < cells->value_count; i++)
            if (cells->values[i].kind == ODP_BAD) cells->values[i] = (odp_value){0};
    }
    odp_column *arrivals = &batch->columns[self->plan.arrival_column];
    for (int i = 0; i < arrivals->value_count; i++) arrivals->values[i] = (odp_value){0};
}

odp_status odp_replay_sort(odp_replay *self, odp_stream *records, odp_sorter **sorter, odp_stream **sorted,
                           odp_error *err)
{
    self->removed = 0;
    ODP_TRY(odp_sorter_open(NULL, 0, &self->plan.contract.schema, sorter, err));
    for (int64_t seen = 0;;) {
        const odp_batch *batch;
        odp_batch *copy;
        ODP_TRY(records->next(records, &batch, err));
        if (!batch) return odp_sorter_finish(*sorter, sorted, NULL, err);
        ODP_TRY(odp_batch_copy(batch, self->plan.contract.schema.count, &copy, err));
        prepare(self, copy);
        ODP_TRY(odp_sorter_take(*sorter, copy, err));
        seen += batch->row_count;
        odp_progress(self->job->watcher, "replaying", seen);
        ODP_TRY(odp_cancel_check(&self->job->mirror->host.cancel, err));
    }
}

void odp_replay_close(odp_replay *self)
{
    odp_schema_free(&self->plan.contract.schema);
}
