#include "sync/apply/classify.h"

#include "core/key.h"
#include "odata/read/page.h"
#include "store/tables/table.h"

static odp_status stop_at(const sync_plan *plan, odp_row row, const char *what, const char *hint, odp_error *err)
{
    odp_buf key = {0};
    odp_key_describe(&plan->wire, row, &key);
    odp_error_set(err, ODP_DECISION, "the record for %s %s", odp_buf_text(&key), what);
    odp_hint(err, "%s", hint);
    odp_buf_free(&key);
    return ODP_DECISION;
}

/* Blank for an empty or missing cell, and '?' for anything but one letter. */
static char letter_at(odp_row row, int column)
{
    const odp_value *value = column < 0 ? NULL : odp_row_cell(row, column);
    if (!value || value->kind == ODP_NULL || value->kind == ODP_ABSENT || (value->kind == ODP_TEXT && value->size == 0))
        return ' ';
    return (char)(value->kind == ODP_TEXT && value->size == 1 && value->bytes[0] ? value->bytes[0] : '?');
}

odp_status sync_meaning_image(const sync_meaning *meaning, odp_row row, uint8_t *op, odp_error *err)
{
    const sync_plan *plan = meaning->plan;
    char mode = letter_at(row, plan->mode_column);
    char record_mode = letter_at(row, plan->record_mode_column);
    odp_value counter = plan->counter_column < 0 ? (odp_value){0} : *odp_row_cell(row, plan->counter_column);
    int64_t count = counter.kind == ODP_INT ? counter.integer : 0;
    if (!strchr(" CUD", mode) || counter.kind == ODP_BAD)
        return stop_at(plan, row, "has a change mode or a counter that SAP does not document",
                       "--apply append keeps every record as it comes", err);
    if (!strchr(" NXADR", record_mode))
        return stop_at(plan, row, "has a record mode that is not blank, N, X, A, D or R",
                       "if that field is no record mode, run odp-mirror set with --record-mode none", err);
    if (meaning->is_delta && plan->mode_column >= 0 && odp_row_cell(row, plan->mode_column)->kind == ODP_ABSENT)
        return stop_at(plan, row, "has no change mode", "ask the SAP administrators to regenerate the service", err);
    bool is_delete = mode == 'D' || record_mode == 'D' || record_mode == 'R';
    *op = is_delete ? ODP_OP_DELETE : record_mode == 'X' || count < 0 ? ODP_OP_BEFORE : ODP_OP_PUT;
    if (is_delete || plan->apply != SYNC_UPSERT || !meaning->is_delta) return ODP_OK;
    if (record_mode == 'A')
        return stop_at(plan, row, "holds differences, which would overwrite the totals",
                       "run odp-mirror set with --apply sum", err);
    bool is_image = (count == 1 || (count == -1 && mode != 'C')) || (count == 0 && record_mode != ' ');
    if (is_image || (count == 0 && sync_setting_text(plan->settings, "apply"))) return ODP_OK;
    return stop_at(
        plan, row, "does not count as one row, so it may hold differences and not totals",
        "run odp-mirror set with --apply sum if this source sends differences, or --apply upsert if it sends totals",
        err);
}

static bool is_identifying(const sync_plan *plan, int column)
{
    return sync_is_identifying(plan->source, &plan->wire.fields[column]);
}

/* Where SAP gives no real key, a currency or unit is in ours only to keep totals apart. */
static bool is_added_unit(const sync_plan *plan, int column)
{
    for (int i = 0; plan->source->key_form != ODP_KEY_TRUE && i < plan->schema.count; i++)
        if (strcmp(plan->schema.fields[i].unit, plan->schema.fields[column].name) == 0) return true;
    return false;
}

static bool has_keys_only(const sync_plan *plan, odp_row row)
{
    for (int column = 0; column < plan->schema.count; column++) {
        const odp_field *field = &plan->schema.fields[column];
        if (field->role == ODP_ROLE_DATA && column != plan->record_mode_column &&
            !odp_value_is_initial(odp_row_cell(row, column)) &&
            (!is_identifying(plan, column) || is_added_unit(plan, column)))
            return false;
    }
    return true;
}

/* A delete that has only SAP's key cannot be matched by a --key that needs other fields. */
static bool lacks_our_key(const sync_plan *plan, odp_row row)
{
    if (!json_object_get(plan->settings, "key")) return false;
    for (int i = 0; i < plan->schema.key_count; i++)
        if (!is_identifying(plan, plan->schema.keys[i])) return has_keys_only(plan, row);
    return false;
}

/* A delete is judged by the filters on its key alone where its other fields may be blank. */
static bool passes_filters(const sync_meaning *meaning, odp_row row, bool keys_only)
{
    const sync_plan *plan = meaning->plan;
    int count = meaning->is_delta || meaning->ignores_load_filter ? plan->filter_count : plan->selection_count;
    for (const sync_selection *selection = plan->selections; selection < plan->selections + count; selection++) {
        const odp_value *value = odp_row_cell(row, selection->column);
        /* A value that does not parse cannot be judged: its row stays, to be stopped at or let through as the user
         * chose. */
        if (value->kind == ODP_BAD || value->kind == ODP_ABSENT ||
            (keys_only && !is_identifying(plan, selection->column)))
            continue;
        if (!sync_selection_matches(selection, value)) return false;
    }
    return true;
}

static odp_status find_op(const sync_meaning *meaning, odp_row row, uint8_t *op, odp_error *err)
{
    const sync_plan *plan = meaning->plan;
    if (plan->apply == SYNC_APPEND) {
        bool keys_only = letter_at(row, plan->mode_column) == 'D' && has_keys_only(plan, row);
        *op = passes_filters(meaning, row, keys_only) ? ODP_OP_PUT : ODP_OP_SKIP;
        return ODP_OK;
    }
    ODP_TRY(sync_meaning_image(meaning, row, op, err));
    if (plan->apply == SYNC_UPSERT) {
        if (*op == ODP_OP_DELETE && meaning->is_delta && lacks_our_key(plan, row))
            return stop_at(plan, row, "is a delete with only SAP's key, which does not say which row is meant",
                           "go back to SAP's key: run odp-mirror set with --unset key --reload", err);
        if (*op != ODP_OP_PUT || !passes_filters(meaning, row, false))
            *op = *op != ODP_OP_PUT || meaning->is_delta ? ODP_OP_DELETE : ODP_OP_SKIP;
        return ODP_OK;
    }
    bool keys_only = *op == ODP_OP_DELETE && meaning->is_delta && has_keys_only(plan, row);
    if (!passes_filters(meaning, row, keys_only))
        *op = ODP_OP_SKIP;
    else if (keys_only)
        return stop_at(plan, row, "is a delete without amounts, so there is nothing to subtract",
                       "load the totals again with odp-mirror sync --reload", err);
    else if (*op == ODP_OP_DELETE)
        *op = ODP_OP_BEFORE;
    return ODP_OK;
}

static odp_status check_cell(const sync_meaning *meaning, odp_row row, int column, odp_error *err)
{
    const sync_plan *plan = meaning->plan;
    const odp_field *field = &plan->wire.fields[column];
    odp_kind kind = odp_row_cell(row, column)->kind;
    uint8_t op = row.batch->ops[row.index];
    bool is_vital = field->key || (plan->apply == SYNC_SUM && field->measure);
    bool is_deleted = op == ODP_OP_DELETE ||
                      (plan->apply == SYNC_APPEND && kind == ODP_ABSENT && letter_at(row, plan->mode_column) == 'D');
    if (kind < ODP_BAD || op == ODP_OP_SKIP || (is_deleted && !field->key) ||
        (kind == ODP_ABSENT && field->added_after_load))
        return ODP_OK;
    if (kind == ODP_ABSENT && meaning->select_has_grown)
        return odp_fail_hint(
            err, ODP_DECISION,
            "a reload is needed: run odp-mirror sync --reload, or take the field out with set --fields",
            "SAP does not deliver %s on the existing subscription", field->name);
    if (!is_vital && sync_setting_flag(plan->settings, "ignore-unexpected")) return ODP_OK;
    odp_page_check_cell(&plan->wire, row, column, err);
    return odp_hint(err, "%s",
                    is_vital ? "a key or a summed field must have a value: have it corrected in SAP"
                             : "have it corrected in SAP, or run odp-mirror set with --ignore-unexpected to store NULL "
                               "and keep the text");
}

static odp_status check_column(const sync_meaning *meaning, odp_batch *batch, int column, odp_error *err)
{
    odp_column *cells = &batch->columns[column];
    bool is_clean = true;
    for (int i = 0; i < cells->value_count; i++) is_clean &= cells->values[i].kind < ODP_BAD;
    if (is_clean) return ODP_OK;
    const odp_field *field = &meaning->plan->wire.fields[column];
    for (int row = 0; !field->dropped && field->role == ODP_ROLE_DATA && row < batch->row_count; row++)
        ODP_TRY(check_cell(meaning, (odp_row){batch, row}, column, err));
    /* A missing value that was let through is counted like any other unexpected one. */
    bool is_expected = field->added_after_load || field->dropped || meaning->plan->apply == SYNC_APPEND ||
                       !sync_setting_flag(meaning->plan->settings, "ignore-unexpected");
    for (int i = 0; i < cells->value_count; i++)
        if (cells->values[i].kind == ODP_ABSENT)
            cells->values[i] = is_expected ? (odp_value){0} : odp_bytes(ODP_BAD, "", 0);
    return ODP_OK;
}

static odp_status number_arrivals(const sync_meaning *meaning, odp_batch *batch, odp_error *err)
{
    odp_value *numbers = odp_arena_alloc(&batch->arena, (size_t)batch->row_count * sizeof *numbers);
    uint16_t *codes = odp_arena_alloc(&batch->arena, (size_t)batch->row_count * sizeof *codes);
    if (!numbers || !codes) return odp_fail_memory(err);
    int64_t number = meaning->rows_before + meaning->kept;
    for (int row = 0; row < batch->row_count; row++) {
        number += batch->ops[row] != ODP_OP_SKIP;
        numbers[row] = odp_int(number);
        codes[row] = (uint16_t)row;
    }
    batch->columns[meaning->plan->arrival_column] =
        (odp_column){.values = numbers, .codes = codes, .value_count = batch->row_count};
    return ODP_OK;
}

odp_status sync_meaning_read(sync_meaning *meaning, odp_batch *batch, odp_error *err)
{
    const sync_plan *plan = meaning->plan;
    for (int row = 0; row < batch->row_count; row++)
        ODP_TRY(find_op(meaning, (odp_row){batch, row}, &batch->ops[row], err));
    if (plan->arrival_column >= 0) ODP_TRY(number_arrivals(meaning, batch, err));
    for (int column = 0; column < plan->schema.count; column++) ODP_TRY(check_column(meaning, batch, column, err));
    for (int row = 0; row < batch->row_count; row++) meaning->kept += batch->ops[row] != ODP_OP_SKIP;
    return ODP_OK;
}

odp_status sync_meaning_adopt(const sync_plan *plan, odp_batch *batch, int64_t before, odp_error *err)
{
    if (plan->mode_column >= 0) batch->columns[plan->mode_column].values[0] = odp_text("");
    if (plan->counter_column >= 0) batch->columns[plan->counter_column].values[0] = odp_int(1);
    return number_arrivals(&(sync_meaning){.plan = plan, .rows_before = before}, batch, err);
}
