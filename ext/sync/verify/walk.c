#include "sync/verify/walk.h"

#include "core/collector.h"
#include "core/key.h"

enum { KEYS_BETWEEN_REPORTS = 256 };

typedef struct walker {
    odp_stream unique; /* SAP's records, less the further rows for a key */
    const sync_walk *walk;
    const odp_schema *schema;
    bool is_summed;
    sync_diagnosis *diagnosis;
    sync_fold folds[SYNC_SIDES];
    odp_buf text;

    odp_collector collector;
    odp_buf key, last_put_key;
} walker;

bool sync_inside_load_filter(const sync_plan *plan, odp_row row)
{
    for (int i = plan->filter_count; i < plan->selection_count; i++) {
        const odp_value *value = odp_row_cell(row, plan->selections[i].column);
        if (value->kind != ODP_BAD && !sync_selection_matches(&plan->selections[i], value)) return false;
    }
    return true;
}

static const char *keep_text(walker *self)
{
    odp_arena *arena = &self->diagnosis->arena;
    const char *kept = odp_arena_text(arena, odp_buf_text(&self->text));
    arena->failed |= self->text.failed;
    self->text.size = 0;
    return kept;
}

/* Counts a finding. NULL once there are enough examples. */
static sync_example *find(walker *self, sync_finding finding, odp_row row)
{
    sync_diagnosis *diagnosis = self->diagnosis;
    diagnosis->findings[finding]++;
    diagnosis->differs = true;
    if (diagnosis->example_count == SYNC_EXAMPLES) return NULL;
    sync_example *example = &diagnosis->examples[diagnosis->example_count++];
    odp_key_describe(self->schema, row, &self->text);
    *example = (sync_example){.finding = finding, .key = keep_text(self)};
    return example;
}

/* A row that is older than a field never had a value for it. */
static bool is_unknown(const walker *self, odp_row stored, int column)
{
    return self->schema->fields[column].added_after_load && stored.batch &&
           odp_row_cell(stored, column)->kind == ODP_NULL;
}

/* A sum table's other fields are those of whichever record came last. */
static bool is_compared(const walker *self, const odp_field *field)
{
    return field->role == ODP_ROLE_DATA && !field->dropped && (!self->is_summed || field->measure);
}

static bool is_empty_group(const walker *self, odp_row row)
{
    const sync_fold *fold = &self->folds[SYNC_IN_SAP];
    for (int i = 0; i < fold->measure_count; i++)
        if (!odp_value_is_initial(odp_row_cell(row, fold->measures[i]))) return false;
    return self->is_summed;
}

static odp_status count_row(walker *self, sync_side side, odp_row row, odp_row stored, odp_error *err)
{
    sync_totals *totals = &self->diagnosis->totals;
    if (!row.batch || is_empty_group(self, row)) return ODP_OK;
    self->diagnosis->rows[side]++;
    for (size_t i = 0; i < totals->count; i++)
        if (!is_unknown(self, stored, totals->amounts[i].column))
            ODP_TRY(sync_totals_add(totals, &totals->amounts[i], side, row, err));
    return ODP_OK;
}

static odp_status take_unless_duplicate(walker *self, odp_row row, odp_error *err)
{
    self->key.size = 0;
    if (row.batch->ops[row.index] == ODP_OP_PUT) odp_key_encode(self->schema, row, &self->key);
    ODP_TRY(odp_buf_check(&self->key, err));
    odp_buf last = self->last_put_key;
    self->last_put_key = self->key;
    self->key = last;
    if (!last.size || odp_bytes_compare(last.data, last.size, self->last_put_key.data, self->last_put_key.size)) {
        odp_collector_add(&self->collector, row);
        return ODP_OK;
    }
    find(self, SYNC_DUPLICATE, row);
    return count_row(self, SYNC_IN_SAP, row, (odp_row){0}, err);
}

static odp_status unique_next(odp_stream *stream, const odp_batch **batch, odp_error *err)
{
    walker *self = (walker *)stream;
    odp_stream *from = self->walk->records[SYNC_IN_SAP];
    do {
        ODP_TRY(from->next(from, batch, err));
        if (!*batch) return ODP_OK;
        for (int row = 0; row < (*batch)->row_count; row++)
            ODP_TRY(take_unless_duplicate(self, (odp_row){*batch, row}, err));
        if (self->collector.count == (*batch)->row_count) {
            self->collector.count = 0;
        } else {
            odp_batch_clear(self->collector.batch);
            ODP_TRY(odp_collector_finish(&self->collector, batch, err));
        }
    } while (!*batch);
    return ODP_OK;
}

static void add_field(walker *self, sync_example *example, const odp_row *rows, int column)
{
    int at = example->field_count++;
    if (at >= SYNC_EXAMPLE_FIELDS) return;
    example->fields[at].name = odp_arena_text(&self->diagnosis->arena, self->schema->fields[column].name);
    for (int side = 0; side < SYNC_SIDES; side++) {
        odp_value_describe(odp_row_cell(rows[side], column), &self->text);
        example->fields[at].values[side] = keep_text(self);
    }
}

static void compare_fields(walker *self, const odp_row *rows)
{
    sync_example *example = NULL;
    for (int column = 0; column < self->schema->count; column++) {
        const odp_value *stored = odp_row_cell(rows[SYNC_IN_MIRROR], column);
        const odp_value *sent = odp_row_cell(rows[SYNC_IN_SAP], column);
        if (odp_value_equal(stored, sent) || !is_compared(self, &self->schema->fields[column]) ||
            is_unknown(self, rows[SYNC_IN_MIRROR], column) ||
            (self->is_summed && odp_value_is_initial(stored) && odp_value_is_initial(sent)))
            continue;
        if (!example) example = find(self, SYNC_CHANGED, rows[SYNC_IN_SAP]);
        if (!example) return;
        add_field(self, example, rows, column);
    }
}

static odp_status compare_rows(walker *self, const odp_row *rows, odp_error *err)
{
    odp_row stored = rows[SYNC_IN_MIRROR];
    odp_row sent = rows[SYNC_IN_SAP];
    if (stored.batch && sent.batch) {
        compare_fields(self, rows);
    } else if (stored.batch) {
        if (is_empty_group(self, stored) || !sync_inside_load_filter(self->walk->plan, stored)) return ODP_OK;
        find(self, SYNC_ONLY_IN_MIRROR, stored);
    } else if (sent.batch && !is_empty_group(self, sent)) {
        find(self, SYNC_ONLY_IN_SAP, sent);
    }
    ODP_TRY(count_row(self, SYNC_IN_MIRROR, stored, stored, err));
    return count_row(self, SYNC_IN_SAP, sent, stored, err);
}

static odp_status compare_all(walker *self, odp_error *err)
{
    sync_fold *stored = &self->folds[SYNC_IN_MIRROR];
    sync_fold *sent = &self->folds[SYNC_IN_SAP];
    for (int64_t keys = 0; stored->next.batch || sent->next.batch; keys++) {
        if (keys % KEYS_BETWEEN_REPORTS == 0) {
            sync_progress(&self->walk->job->watcher, "comparing", keys);
            ODP_TRY(odp_cancel_check(&self->walk->job->mirror->host.cancel, err));
        }
        odp_row rows[SYNC_SIDES] = {0};
        int order = !stored->next.batch ? 1
                    : !sent->next.batch ? -1
                                        : odp_key_compare(self->schema, stored->next, sent->next);
        if (order <= 0) ODP_TRY(sync_fold_take(stored, (odp_row){0}, &rows[SYNC_IN_MIRROR], err));
        if (order >= 0) ODP_TRY(sync_fold_take(sent, (odp_row){0}, &rows[SYNC_IN_SAP], err));
        ODP_TRY(compare_rows(self, rows, err));
    }
    return self->diagnosis->arena.failed ? odp_fail_memory(err) : ODP_OK;
}

static odp_status start(walker *self, odp_error *err)
{
    for (int column = 0; column < self->schema->count; column++) {
        const odp_field *field = &self->schema->fields[column];
        bool is_amount =
            field->type == ODP_TYPE_DECIMAL || (field->type == ODP_TYPE_INTEGER && (field->measure || *field->unit));
        if (is_amount && is_compared(self, field))
            ODP_TRY(sync_totals_include(&self->diagnosis->totals, self->schema, column, err));
    }
    self->collector.batch = odp_batch_new(self->schema->count);
    if (!self->collector.batch) return odp_fail_memory(err);
    for (int side = 0; side < SYNC_SIDES; side++) {
        bool is_unique = side == SYNC_IN_SAP && !self->is_summed && !self->walk->allows_duplicates;
        self->folds[side] = (sync_fold){.plan = self->walk->plan,
                                        .records = is_unique ? &self->unique : self->walk->records[side],
                                        .how = SYNC_FOLD_DELTA};
        ODP_TRY(sync_fold_open(&self->folds[side], err));
    }
    return ODP_OK;
}

odp_status sync_walk_compare(const sync_walk *walk, sync_diagnosis *diagnosis, odp_error *err)
{
    walker self = {.unique = {.schema = &walk->plan->schema, .next = unique_next},
                   .walk = walk,
                   .schema = &walk->plan->schema,
                   .is_summed = walk->plan->apply == SYNC_SUM,
                   .diagnosis = diagnosis};
    odp_status rc = start(&self, err);
    if (rc == ODP_OK) rc = compare_all(&self, err);
    for (int side = 0; side < SYNC_SIDES; side++) sync_fold_close(&self.folds[side]);
    odp_batch_free(self.collector.batch);
    odp_buf_free(&self.text);
    odp_buf_free(&self.key);
    odp_buf_free(&self.last_put_key);
    return rc;
}
