/* upsert.c - a record replaces or removes the row with its key. It stops where a record may be a difference, where a
 * record mode's name is all that speaks for a removal, and where a key of the user's does not keep its promise. */
#include "core/key.h"
#include "sync/apply/mode.h"
#include "sync/apply/sap_key.h"

static uint8_t classify_loaded(odp_classifier *classifier, odp_row row, uint8_t image)
{
    if (image == ODP_OP_PUT) return odp_passes_filters(classifier, row, false) ? ODP_OP_PUT : ODP_OP_SKIP;
    classifier->tally.by_record_mode++;
    return ODP_OP_DELETE;
}

static odp_status check_is_image(const odp_plan *plan, odp_row row, odp_marks marks, odp_error *err)
{
    if (odp_marks_are_image(marks)) return ODP_OK;
    if (marks.record_mode == 'A')
        return odp_stop_at(plan, row, ODP_REMEDY_SUM_OR_NO_RECORD_MODE,
                           "holds differences, which would overwrite the totals", err);
    if (marks.count == 0 && plan->contract.settings.apply) return ODP_OK;
    return odp_stop_at(plan, row, ODP_REMEDY_SUM_OR_UPSERT,
                       "does not count as one row, so it may hold differences and not totals", err);
}

/* A delete that has only SAP's key cannot be matched by a key that needs other fields. */
static bool lacks_our_key(const odp_plan *plan, odp_row row)
{
    const odp_schema *schema = &plan->contract.schema;
    for (int i = 0; i < schema->key_count; i++)
        if (!odp_contract_identifies(&plan->contract, &schema->fields[schema->keys[i]]))
            return odp_has_keys_only(plan, row);
    return false;
}

static odp_status note_key(odp_classifier *classifier, odp_row row, odp_error *err)
{
    odp_buf *key = &classifier->text;
    key->size = 0;
    odp_key_encode(&classifier->plan->contract.schema, row, key);
    ODP_TRY(odp_buf_check(key, err));
    return odp_key_map_put(&classifier->touched, classifier->plan->sap_key, row,
                           odp_bytes(ODP_BLOB, key->data, key->size), err);
}

static odp_status classify(odp_classifier *classifier, odp_row row, uint8_t *op, odp_error *err)
{
    const odp_plan *plan = classifier->plan;
    odp_marks marks = odp_marks_of(plan, row);
    ODP_TRY(odp_marks_check(classifier, row, marks, err));
    bool is_marked_alone;
    *op = odp_marks_image(odp_marks_trusted(classifier, marks, &is_marked_alone));
    if (!classifier->is_delta) {
        *op = classify_loaded(classifier, row, *op);
        return ODP_OK;
    }
    classifier->saw_before_image |= marks.count < 0 && marks.change_mode != 'D';
    ODP_TRY(check_is_image(plan, row, marks, err));
    if (*op == ODP_OP_DELETE && lacks_our_key(plan, row))
        return odp_stop_at(plan, row, ODP_REMEDY_SAP_KEY,
                           "is a delete with only SAP's key, which does not say which row is meant", err);
    bool is_creation = marks.change_mode == 'C';
    if (is_marked_alone)
        *op = ODP_OP_MARKED;
    else if (*op == ODP_OP_PUT && odp_passes_filters(classifier, row, false))
        *op = is_creation ? ODP_OP_INSERT : ODP_OP_PUT;
    else if (*op == ODP_OP_PUT)
        *op = is_creation ? ODP_OP_OUTSIDE : ODP_OP_BEFORE;
    return plan->has_own_key && odp_sap_key_identifies(plan) ? note_key(classifier, row, err) : ODP_OK;
}

/* Whether two rows under one of our keys are different rows in SAP, such as one inside the filters and one outside. */
static bool is_other_row(const odp_plan *plan, odp_row held, odp_row record)
{
    for (int i = 0; !plan->key_holds_sap_key && held.batch && i < plan->sap_key.count; i++) {
        int column = plan->sap_key.items[i];
        if (!odp_value_equal(odp_row_cell(held, column), odp_row_cell(record, column))) return true;
    }
    return false;
}

static bool is_unknown(const odp_plan *plan, odp_row held, int column)
{
    const odp_field *field = &plan->contract.schema.fields[column];
    return field->dropped || field->generated ||
           (field->added_after_load && odp_row_cell(held, column)->kind == ODP_NULL);
}

static bool differs_in(const odp_plan *plan, odp_row held, odp_row record, int column)
{
    return !odp_value_equal(odp_row_cell(held, column), odp_row_cell(record, column)) &&
           !is_unknown(plan, held, column) && column != plan->record_mode_column;
}

typedef enum doubt { NO_DOUBT, MAY_BE_DIFFERENCE, MAY_BE_OTHER_ROW, MAY_BE_DATA, MISSES_ITS_ROW, SHARES_ITS_KEY } doubt;

/* A record that creates a row which is there already. A source that sends no deletions does that now and then, but a
 * source of differences does it with every change. */
static doubt judge_creation(const odp_fold *fold, odp_row held, odp_row record)
{
    const odp_plan *plan = fold->plan;
    bool differs = false;
    bool has_amount = false;
    bool has_other_amount = false;
    for (int column = 0; column < plan->contract.schema.count; column++)
        differs |= differs_in(plan, held, record, column);
    for (int i = 0; i < plan->amounts.count; i++) {
        has_amount |= !odp_value_is_initial(odp_row_cell(record, plan->amounts.items[i]));
        has_other_amount |= differs_in(plan, held, record, plan->amounts.items[i]);
    }
    if (!plan->contract.settings.apply && (has_other_amount || (has_amount && !differs && !fold->facts.may_repeat)))
        return MAY_BE_DIFFERENCE;
    return differs && plan->has_own_key && !odp_sap_key_identifies(plan) ? MAY_BE_OTHER_ROW : NO_DOUBT;
}

static bool reverses(const odp_plan *plan, odp_row held, odp_row record)
{
    for (int i = 0; i < plan->amounts.count; i++) {
        odp_decimal sum;
        odp_decimal addend;
        if (odp_decimal_from_value(odp_row_cell(held, plan->amounts.items[i]), &sum) && !odp_decimal_is_zero(&sum) &&
            odp_decimal_from_value(odp_row_cell(record, plan->amounts.items[i]), &addend) &&
            odp_decimal_add(&sum, &addend) && odp_decimal_is_zero(&sum))
            return true;
    }
    return false;
}

static bool is_put(odp_row record)
{
    return odp_op_of(record) == ODP_OP_PUT || odp_op_of(record) == ODP_OP_INSERT;
}

static bool is_inside_filters(const odp_plan *plan, odp_row record)
{
    return !odp_plan_failed_filter(plan, 0, plan->contract.filter_count, record, false);
}

/* Whether the table should hold the row that a record removes. */
static bool should_be_held(const odp_fold *fold, odp_row record)
{
    const odp_contract *contract = &fold->plan->contract;
    return !fold->facts.may_repeat && contract->load_filter_end == contract->filter_count &&
           is_inside_filters(fold->plan, record);
}

static bool has_amount_in_key(const odp_plan *plan)
{
    for (int i = 0; i < plan->amounts.count; i++)
        if (plan->contract.schema.fields[plan->amounts.items[i]].key) return true;
    return false;
}

/* Rows outside the filters share SAP's key, and the record does not show that it is about the one inside. */
static bool may_remove_other_row(const odp_plan *plan, odp_row record)
{
    return plan->contract.sap_key_is == ODP_REPEATED && !plan->has_own_key && !is_put(record) &&
           (!is_inside_filters(plan, record) || odp_has_keys_only(plan, record));
}

/* Only what stands at the end counts: a later whole row or real deletion leaves the same row in any case. */
static doubt judge(const odp_fold *fold, odp_row held, doubt earlier)
{
    odp_row record = fold->next;
    if (held.batch && may_remove_other_row(fold->plan, record)) return SHARES_ITS_KEY;
    switch (odp_op_of(record)) {
    case ODP_OP_INSERT:
    case ODP_OP_OUTSIDE: return earlier || !held.batch ? earlier : judge_creation(fold, held, record);
    case ODP_OP_MARKED:
        if (held.batch) return reverses(fold->plan, held, record) ? earlier : MAY_BE_DATA;
        return is_inside_filters(fold->plan, record) ? MAY_BE_DATA : earlier;
    case ODP_OP_PUT: return NO_DOUBT;
    default:
        return !held.batch && has_amount_in_key(fold->plan) && should_be_held(fold, record) ? MISSES_ITS_ROW : NO_DOUBT;
    }
}

static odp_status stop(const odp_plan *plan, odp_row record, doubt found, odp_error *err)
{
    switch (found) {
    case MAY_BE_DIFFERENCE:
        return odp_stop_at(plan, record, ODP_REMEDY_SUM_OR_UPSERT,
                           "creates a row that is already there, so it may hold differences and not totals", err);
    case MAY_BE_DATA: return odp_stop_at_mark(plan, record, err);
    case MISSES_ITS_ROW:
        return odp_stop_at(plan, record, ODP_REMEDY_KEY_WITHOUT_IT,
                           "removes a row that is not there: the key holds an amount, which reversals negate", err);
    case SHARES_ITS_KEY:
        return odp_stop_at(plan, record, ODP_REMEDY_UNIQUE_KEY,
                           "may be about another row, since the key is not unique outside the filters", err);
    default: return odp_fail_duplicate(&plan->contract.schema, record, err);
    }
}

/* A row that follows under the same key is a new one. */
static bool ends_row(const odp_plan *plan, odp_row record)
{
    return odp_op_of(record) == ODP_OP_DELETE ||
           (odp_op_of(record) == ODP_OP_MARKED &&
            odp_marks_in(record, -1, -1, plan->record_mode_column).record_mode != 'X');
}

static odp_status take_changes(odp_fold *fold, odp_row stored, odp_row *row, odp_error *err)
{
    const odp_plan *plan = fold->plan;
    odp_row latest = fold->next;
    bool is_untouched = true;
    bool keeps_dropped = fold->has_dropped_fields && stored.batch;
    doubt found = NO_DOUBT;
    ODP_TRY(odp_fold_check_same_key(fold, stored, err));
    for (bool more = true; more;) {
        odp_row held = is_untouched ? stored : is_put(latest) ? latest : (odp_row){0};
        fold->has_strays |= !stored.batch || is_other_row(plan, stored, fold->next);
        if (!is_other_row(plan, held, fold->next)) {
            found = judge(fold, held, found);
            keeps_dropped &= !ends_row(plan, fold->next);
            /* What passes for the same row again may have been a difference of the same size. */
            bool may_be_difference = plan->contract.settings.apply || odp_op_of(fold->next) == ODP_OP_INSERT;
            fold->has_overwritten |= held.batch && (!is_untouched || (may_be_difference && plan->amounts.count));
            is_untouched = false;
            latest = fold->next;
        } else if (is_put(fold->next)) {
            return odp_fail_duplicate(&plan->contract.schema, fold->next, err);
        }
        ODP_TRY(odp_fold_step(fold, &latest, &more, err));
    }
    if (found) return stop(plan, latest, found, err);
    *row = is_untouched ? stored : is_put(latest) ? latest : (odp_row){0};
    if (is_untouched || !row->batch || !keeps_dropped || is_other_row(plan, stored, latest)) return ODP_OK;
    odp_fold_compose(fold, stored, latest);
    return odp_fold_finish_row(fold, row, err);
}

static odp_status take_rows(odp_fold *fold, odp_row stored, odp_row *row, odp_error *err)
{
    odp_row latest = fold->next;
    fold->row_copies = 0;
    for (bool more = true; more;) {
        bool removes_other = is_put(latest) && !is_put(fold->next) && is_other_row(fold->plan, latest, fold->next);
        if (!removes_other) fold->row_copies = is_put(fold->next) ? fold->row_copies + 1 : 0;
        if (fold->taken && fold->how != ODP_FOLD_REPLAY && is_put(latest) && is_put(fold->next))
            return odp_fail_duplicate(&fold->plan->contract.schema, latest, err);
        if (!removes_other) latest = fold->next;
        ODP_TRY(odp_fold_step(fold, &latest, &more, err));
    }
    bool is_fill = fold->how == ODP_FOLD_FILL;
    *row = is_fill ? stored : is_put(latest) ? latest : (odp_row){0};
    if (!stored.batch || !is_put(latest)) return ODP_OK;
    if (!is_fill && (!fold->has_dropped_fields || is_other_row(fold->plan, stored, latest))) return ODP_OK;
    odp_fold_compose(fold, stored, latest);
    return odp_fold_finish_row(fold, row, err);
}

static odp_status take(odp_fold *fold, odp_row stored, odp_row *row, odp_error *err)
{
    return (fold->how == ODP_FOLD_DELTA ? take_changes : take_rows)(fold, stored, row, err);
}

static odp_status fail_moved(const odp_narrow_reader *reader, odp_row row, odp_error *err)
{
    odp_buf keys = {0};
    odp_schema by_sap_key = odp_schema_keyed_by(&reader->schema, reader->sap_key);
    odp_key_describe(&by_sap_key, row, &keys);
    odp_buf_puts(&keys, " is stored under ");
    odp_key_describe(&reader->schema, row, &keys);
    odp_error_set(err, ODP_DECISION,
                  "a field of the table's key has changed: SAP's row %s, and now comes under another",
                  odp_buf_text(&keys));
    odp_set_remedy(err, ODP_REMEDY_RELOAD_OR_SAP_KEY);
    odp_buf_free(&keys);
    return ODP_DECISION;
}

/* Whether the row has moved or SAP's key has stopped being unique, a delta cannot tell. */
static odp_status find_moved_row(odp_classifier *delta, odp_narrow_reader *reader, odp_error *err)
{
    odp_buf *key = &delta->text;
    for (odp_row row = {0};;) {
        odp_value latest;
        ODP_TRY(odp_narrow_reader_step(reader, &row, err));
        if (!row.batch) return ODP_OK;
        ODP_TRY(odp_key_map_get(&delta->touched, reader->sap_key, row, &latest, err));
        if (latest.kind == ODP_NULL) continue;
        key->size = 0;
        odp_key_encode(&reader->schema, row, key);
        ODP_TRY(odp_buf_check(key, err));
        if (odp_bytes_compare(key->data, key->size, latest.bytes, latest.size)) return fail_moved(reader, row, err);
    }
}

static odp_status check(const odp_application *application, const odp_fold *fold, odp_error *err)
{
    if (!application->delta || !application->delta->touched.db || !fold->has_strays) return ODP_OK;
    odp_narrow_reader reader = {.cancel = application->cancel};
    odp_status rc = odp_narrow_reader_open(&reader, application->table, application->plan, false, err);
    if (rc == ODP_OK) rc = find_moved_row(application->delta, &reader, err);
    odp_narrow_reader_close(&reader);
    return rc;
}

const odp_apply_mode odp_upsert_mode = {.classify = classify, .take = take, .check = check};
