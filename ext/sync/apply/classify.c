#include "sync/apply/classify.h"

#include "core/key.h"
#include "odata/read/page.h"
#include "sync/apply/mode.h"

#define CHANGE_MODES " CUD"
#define RECORD_MODES " NXADR"

odp_status odp_stop_at(const odp_plan *plan, odp_row row, odp_remedy remedy, const char *what, odp_error *err)
{
    odp_buf key = {0};
    const odp_schema *schema = &plan->contract.schema;
    odp_schema named = plan->contract.apply == ODP_APPEND ? odp_schema_keyed_by(schema, plan->sap_key) : *schema;
    odp_buf_puts(&key, named.key_count ? "the record for " : "a record");
    odp_key_describe(&named, row, &key);
    odp_error_set(err, ODP_DECISION, "%s %s", odp_buf_text(&key), what);
    odp_set_remedy(err, remedy);
    odp_buf_free(&key);
    return ODP_DECISION;
}

odp_status odp_stop_at_mark(const odp_plan *plan, odp_row row, odp_error *err)
{
    char what[400];
    sqlite3_snprintf(sizeof what, what, "removes its row if %s is a record mode, and only its name says that it is",
                     plan->contract.record_mode);
    return odp_stop_at(plan, row, ODP_REMEDY_SETTLE_RECORD_MODE, what, err);
}

void odp_doubt(odp_classifier *classifier, odp_row row, odp_remedy remedy, const char *what)
{
    if (classifier->doubt.status == ODP_OK) odp_stop_at(classifier->plan, row, remedy, what, &classifier->doubt);
}

static char letter_at(odp_row row, int column)
{
    const odp_value *value = column < 0 ? NULL : odp_row_cell(row, column);
    if (!value || value->kind == ODP_NULL || value->kind == ODP_ABSENT || (value->kind == ODP_TEXT && value->size == 0))
        return ' ';
    return (char)(value->kind == ODP_TEXT && value->size == 1 && value->bytes[0] ? value->bytes[0] : '?');
}

odp_marks odp_marks_in(odp_row row, int mode_column, int counter_column, int record_mode_column)
{
    odp_value counter = counter_column < 0 ? (odp_value){0} : *odp_row_cell(row, counter_column);
    odp_marks marks = {letter_at(row, mode_column), letter_at(row, record_mode_column),
                       counter.kind == ODP_INT ? counter.integer : 0};
    if (counter.kind == ODP_BAD) marks.change_mode = '?';
    return marks;
}

odp_trust odp_record_mode_trust(const odp_classifier *classifier)
{
    if (classifier->plan->is_record_mode_named) return ODP_TRUST_NAMED;
    return classifier->plan->contract.marks_may_be_data || classifier->tally.marked ? ODP_TRUST_DOUBTED
                                                                                    : ODP_TRUST_GUESSED;
}

static odp_marks without_record_mode(odp_marks marks)
{
    return (odp_marks){marks.change_mode, ' ', marks.count};
}

odp_marks odp_marks_certain(const odp_plan *plan, odp_marks marks)
{
    return plan->is_record_mode_named ? marks : without_record_mode(marks);
}

odp_marks odp_marks_likely(odp_trust trust, odp_marks marks)
{
    return trust == ODP_TRUST_DOUBTED ? without_record_mode(marks) : marks;
}

/* A total takes the record's amounts whatever its mark means. So the mark matters only where the record would otherwise
 * be a whole row, and neither SAP's counter nor the user has said how rows are taken back. */
static bool matters_to_totals(const odp_classifier *classifier, odp_marks pair)
{
    bool is_declared =
        classifier->plan->contract.settings.differences && odp_record_mode_trust(classifier) == ODP_TRUST_DOUBTED;
    return odp_marks_replace(pair) && !classifier->counts_before_images && !is_declared;
}

odp_marks odp_marks_trusted(odp_classifier *classifier, odp_marks marks, bool *is_alone)
{
    odp_marks pair = without_record_mode(marks);
    *is_alone = false;
    classifier->counts_before_images |= (marks.change_mode == 'U' || marks.change_mode == ' ') && marks.count < 0;
    if (marks.record_mode == ' ' || odp_record_mode_trust(classifier) == ODP_TRUST_NAMED) return marks;
    bool differs = odp_marks_image(pair) == ODP_OP_PUT && odp_marks_image(marks) != ODP_OP_PUT;
    bool is_new_row = !classifier->is_delta || marks.change_mode == 'C';
    classifier->tally.marked += (differs || marks.record_mode == 'A') && is_new_row;
    *is_alone =
        differs && !is_new_row && (classifier->plan->contract.apply != ODP_SUM || matters_to_totals(classifier, pair));
    bool is_evidence = marks.record_mode == 'A' || (marks.change_mode == 'D' && marks.record_mode == 'R');
    return is_evidence ? odp_marks_likely(odp_record_mode_trust(classifier), marks) : pair;
}

odp_status odp_marks_check(const odp_classifier *classifier, odp_row row, odp_marks marks, odp_error *err)
{
    const odp_plan *plan = classifier->plan;
    if (!strchr(CHANGE_MODES, marks.change_mode))
        return odp_stop_at(plan, row, ODP_REMEDY_APPEND, "has a change mode or a counter that SAP does not document",
                           err);
    if (!strchr(RECORD_MODES, marks.record_mode))
        return odp_stop_at(plan, row, ODP_REMEDY_NO_RECORD_MODE, "has a record mode that is not blank, N, X, A, D or R",
                           err);
    if (!classifier->is_delta || plan->mode_column < 0 || odp_row_cell(row, plan->mode_column)->kind != ODP_ABSENT)
        return ODP_OK;
    odp_stop_at(plan, row, ODP_REMEDY_NONE, "has no change mode", err);
    return odp_hint(err, "ask the SAP administrators to regenerate the service");
}

uint8_t odp_marks_image(odp_marks marks)
{
    if (marks.change_mode == 'D' || marks.record_mode == 'D' || marks.record_mode == 'R') return ODP_OP_DELETE;
    return marks.record_mode == 'X' || marks.count < 0 ? ODP_OP_BEFORE : ODP_OP_PUT;
}

bool odp_marks_are_image(odp_marks marks)
{
    if (!strchr(CHANGE_MODES, marks.change_mode) || !strchr(RECORD_MODES, marks.record_mode)) return false;
    if (odp_marks_image(marks) == ODP_OP_DELETE) return true;
    if (marks.count == 0) return marks.record_mode != ' ' && marks.record_mode != 'A';
    return marks.record_mode != 'A' && (marks.count == 1 || (marks.count == -1 && marks.change_mode != 'C'));
}

bool odp_marks_replace(odp_marks marks)
{
    return marks.change_mode != 'C' && marks.count == 1 && marks.record_mode != 'A' &&
           odp_marks_image(marks) == ODP_OP_PUT;
}

static bool is_amount_or_unit(const odp_plan *plan, int column)
{
    const odp_schema *schema = &plan->contract.schema;
    for (int i = 0; i < plan->amounts.count; i++)
        if (plan->amounts.items[i] == column) return true;
    for (int i = 0; i < schema->count; i++)
        if (strcmp(schema->fields[i].unit, schema->fields[column].name) == 0) return true;
    return schema->fields[column].measure;
}

/* Without SAP's key, an upsert table has the user's word for it. Elsewhere any field may be part of the real one. */
static bool may_be_key(const odp_plan *plan, int column)
{
    const odp_contract *contract = &plan->contract;
    const odp_field *field = &contract->schema.fields[column];
    if (contract->sap_key.count) return odp_contract_identifies(contract, field);
    return (field->key || contract->apply != ODP_UPSERT) && !is_amount_or_unit(plan, column);
}

/* A record mode that nobody has named is filled in a delete that brings nothing else. */
static bool may_be_removal_mark(const odp_field *field, odp_row row, int column)
{
    return field->length == 1 && strchr("DRX", letter_at(row, column));
}

bool odp_has_keys_only(const odp_plan *plan, odp_row row)
{
    const odp_contract *contract = &plan->contract;
    for (int column = 0; column < contract->schema.count; column++) {
        const odp_field *field = &contract->schema.fields[column];
        if (field->role == ODP_ROLE_DATA && column != plan->record_mode_column && !field->generated &&
            !odp_value_is_initial(odp_row_cell(row, column)) && !may_be_key(plan, column) &&
            !may_be_removal_mark(field, row, column))
            return false;
    }
    return true;
}

bool odp_passes_filters(odp_classifier *classifier, odp_row row, bool keys_only)
{
    const odp_contract *contract = &classifier->plan->contract;
    int end =
        classifier->is_delta || classifier->ignores_load_filter ? contract->filter_count : contract->load_filter_end;
    const odp_row_filter *failed = end ? odp_plan_failed_filter(classifier->plan, 0, end, row, keys_only) : NULL;
    if (!failed) return true;
    ++*(failed < contract->filters + contract->filter_count ? &classifier->tally.by_filter
                                                            : &classifier->tally.by_load_filter);
    return false;
}

static odp_status check_cell(const odp_classifier *classifier, odp_row row, int column, odp_error *err)
{
    const odp_plan *plan = classifier->plan;
    const odp_field *field = &plan->wire.fields[column];
    odp_apply apply = plan->contract.apply;
    odp_kind kind = odp_row_cell(row, column)->kind;
    uint8_t op = row.batch->ops[row.index];
    bool is_vital = field->key || (apply == ODP_SUM && field->measure);
    bool is_removal = apply == ODP_APPEND
                          ? op == ODP_OP_OUTSIDE || (kind == ODP_ABSENT && letter_at(row, plan->mode_column) == 'D')
                          : apply == ODP_UPSERT && op != ODP_OP_PUT && op != ODP_OP_INSERT;
    if (kind < ODP_BAD || op == ODP_OP_SKIP || (is_removal && !field->key)) return ODP_OK;
    if (kind == ODP_ABSENT && classifier->is_delta && (classifier->select_has_grown || field->added_after_load))
        return odp_fail_remedy(err, ODP_DECISION, ODP_REMEDY_RELOAD_OR_FEWER_FIELDS,
                               "SAP does not deliver %s on the existing subscription", field->name);
    if (!is_vital && plan->contract.settings.ignore_unexpected) return ODP_OK;
    odp_page_check_cell(&plan->wire, row, column, err);
    return is_vital ? odp_hint(err, "a key or a summed field must have a value: have it corrected in SAP")
                    : odp_set_remedy(err, ODP_REMEDY_IGNORE_UNEXPECTED);
}

static odp_status check_column(const odp_classifier *classifier, odp_batch *batch, int column, odp_error *err)
{
    const odp_contract *contract = &classifier->plan->contract;
    odp_column *cells = &batch->columns[column];
    bool is_clean = true;
    for (int i = 0; i < cells->value_count; i++) is_clean &= cells->values[i].kind < ODP_BAD;
    if (is_clean) return ODP_OK;
    const odp_field *field = &contract->schema.fields[column];
    for (int row = 0; !field->dropped && field->role == ODP_ROLE_DATA && row < batch->row_count; row++)
        ODP_TRY(check_cell(classifier, (odp_row){batch, row}, column, err));
    /* A missing value that was let through is counted like any other unexpected one. */
    bool is_expected = field->dropped || contract->apply == ODP_APPEND || !contract->settings.ignore_unexpected;
    for (int i = 0; i < cells->value_count; i++)
        if (cells->values[i].kind == ODP_ABSENT)
            cells->values[i] = is_expected ? (odp_value){0} : odp_bytes(ODP_BAD, "", 0);
    return ODP_OK;
}

odp_status odp_number_arrivals(const odp_plan *plan, odp_batch *batch, int64_t before, odp_error *err)
{
    odp_value *numbers = odp_batch_own_column(batch, plan->arrival_column);
    if (!numbers) return odp_fail_memory(err);
    for (int row = 0; row < batch->row_count; row++) numbers[row] = odp_int(before += batch->ops[row] != ODP_OP_SKIP);
    return ODP_OK;
}

odp_status odp_classify(odp_classifier *classifier, odp_batch *batch, odp_error *err)
{
    const odp_plan *plan = classifier->plan;
    const odp_apply_mode *mode = odp_apply_mode_of(plan);
    odp_tally *tally = &classifier->tally;
    for (int row = 0; row < batch->row_count; row++)
        ODP_TRY(mode->classify(classifier, (odp_row){batch, row}, &batch->ops[row], err));
    if (plan->arrival_column >= 0)
        ODP_TRY(odp_number_arrivals(plan, batch, classifier->rows_before + tally->kept, err));
    for (int column = 0; column < plan->contract.schema.count; column++)
        ODP_TRY(check_column(classifier, batch, column, err));
    for (int row = 0; row < batch->row_count; row++) tally->kept += batch->ops[row] != ODP_OP_SKIP;
    return ODP_OK;
}

void odp_classifier_free(odp_classifier *classifier)
{
    odp_key_map_free(&classifier->touched);
    odp_buf_free(&classifier->text);
}
