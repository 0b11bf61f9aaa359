/* sum.c - a record adds its measures to the row with its key, in exact decimals. That is right only if SAP sends
 * differences, or negates what it takes back, so a record that looks like a whole row needs evidence of that. */
#include "sync/apply/mode.h"

static bool has_amounts(const odp_plan *plan, odp_row row)
{
    const odp_schema *schema = &plan->contract.schema;
    for (int column = 0; column < schema->count; column++)
        if (schema->fields[column].measure && !odp_value_is_initial(odp_row_cell(row, column))) return true;
    return false;
}

/* Whether a total is one of SAP's rows, so that deleting the row has to leave zero. */
static bool totals_are_rows(const odp_plan *plan)
{
    return plan->key_holds_sap_key && plan->contract.load_filter_end == plan->contract.filter_count;
}

/* Only a record mode's name says that the record takes a row back. Bringing that row's total to zero proves it. */
static odp_status classify_marked(odp_classifier *classifier, odp_row row, uint8_t *op, odp_error *err)
{
    bool keys_only = odp_has_keys_only(classifier->plan, row);
    bool can_prove = totals_are_rows(classifier->plan);
    *op = !odp_passes_filters(classifier, row, keys_only) ? ODP_OP_SKIP : can_prove ? ODP_OP_MARKED : ODP_OP_BEFORE;
    /* With no amounts it would leave the row in its total, however well the source negates otherwise. */
    if (keys_only && *op != ODP_OP_SKIP) return odp_stop_at_mark(classifier->plan, row, err);
    classifier->will_prove_negation |= *op == ODP_OP_MARKED && has_amounts(classifier->plan, row);
    if (classifier->doubt.status == ODP_OK) odp_stop_at_mark(classifier->plan, row, &classifier->doubt);
    return ODP_OK;
}

/* A record that takes back adds its measures like any other, but describes the row as it was: ODP_OP_BEFORE.
 * ODP_OP_DELETE is one that still has to prove that it is negated. */
static odp_status classify(odp_classifier *classifier, odp_row row, uint8_t *op, odp_error *err)
{
    const odp_plan *plan = classifier->plan;
    odp_marks marks = odp_marks_of(plan, row);
    ODP_TRY(odp_marks_check(classifier, row, marks, err));
    bool is_marked_alone;
    marks = odp_marks_trusted(classifier, marks, &is_marked_alone);
    if (is_marked_alone) return classify_marked(classifier, row, op, err);
    uint8_t image = classifier->is_delta ? odp_marks_image(marks) : ODP_OP_PUT;
    bool is_reversal = image == ODP_OP_BEFORE || (image == ODP_OP_DELETE && marks.record_mode == 'R');
    bool keys_only = image == ODP_OP_DELETE && odp_has_keys_only(plan, row);
    classifier->saw_before_image |= is_reversal;
    /* Also outside the filters, since the row that it replaces may lie inside. */
    if (classifier->is_delta && odp_marks_replace(marks))
        odp_doubt(classifier, row, ODP_REMEDY_WHOLE_ROWS,
                  "looks like a whole row, and nothing takes back the one before it, so it could count twice");
    *op = !odp_passes_filters(classifier, row, keys_only) ? ODP_OP_SKIP
          : image == ODP_OP_PUT                           ? ODP_OP_PUT
                                                          : ODP_OP_BEFORE;
    if (*op != ODP_OP_BEFORE) return ODP_OK;
    if (keys_only)
        return odp_stop_at(plan, row, ODP_REMEDY_RELOAD, "is a delete without amounts, so there is nothing to subtract",
                           err);
    if (is_reversal || !has_amounts(plan, row)) return ODP_OK;
    if (totals_are_rows(plan))
        *op = ODP_OP_DELETE;
    else
        odp_doubt(classifier, row, ODP_REMEDY_WHOLE_ROWS,
                  "is a delete, and nothing shows that its amounts are negated, so they could count twice");
    return ODP_OK;
}

static odp_status cannot_add(const odp_fold *fold, odp_row row, int column, odp_error *err)
{
    char what[400];
    sqlite3_snprintf(sizeof what, what, "has a value of %s that cannot be added up exactly",
                     fold->plan->contract.schema.fields[column].name);
    return odp_stop_at(fold->plan, row, ODP_REMEDY_DO_NOT_SUM, what, err);
}

static odp_status add_measures(odp_fold *fold, odp_row row, odp_error *err)
{
    for (int i = 0; i < fold->measures.count; i++) {
        const odp_value *value = odp_row_cell(row, fold->measures.items[i]);
        odp_decimal addend;
        if (value->kind == ODP_NULL) continue;
        if (!odp_decimal_from_value(value, &addend) || !odp_decimal_add(&fold->totals[i].sum, &addend))
            return cannot_add(fold, row, fold->measures.items[i], err);
        fold->totals[i].has_value = true;
    }
    return ODP_OK;
}

static odp_status check_deleted(const odp_fold *fold, odp_error *err)
{
    const odp_plan *plan = fold->plan;
    for (int i = 0; !fold->facts.negates && i < fold->measures.count; i++) {
        if (plan->contract.schema.fields[fold->measures.items[i]].added_after_load ||
            odp_decimal_is_zero(&fold->totals[i].sum))
            continue;
        if (odp_op_of(fold->next) == ODP_OP_MARKED) return odp_stop_at_mark(plan, fold->next, err);
        return odp_stop_at(plan, fold->next, ODP_REMEDY_WHOLE_ROWS,
                           "is a delete whose amounts do not bring the total to zero", err);
    }
    return ODP_OK;
}

/* Differences alone would pass for a total in a row that has amounts from before SAP added the measure. */
static bool is_unknown(const odp_fold *fold, odp_row stored, int column)
{
    if (fold->how != ODP_FOLD_DELTA || !fold->plan->contract.schema.fields[column].added_after_load) return false;
    return fold->facts.may_be_old || (stored.batch && odp_row_cell(stored, column)->kind == ODP_NULL);
}

static odp_status set_totals(odp_fold *fold, odp_row stored, odp_row latest, odp_error *err)
{
    for (int i = 0; i < fold->measures.count; i++) {
        int column = fold->measures.items[i];
        bool is_integer = fold->plan->contract.schema.fields[column].type == ODP_TYPE_INTEGER;
        char text[ODP_DECIMAL_TEXT_BYTES];
        odp_value total = is_integer ? odp_int(0) : odp_decimal_to_value(&fold->totals[i].sum, text);
        if (is_integer && !odp_decimal_to_int(&fold->totals[i].sum, &total.integer))
            return cannot_add(fold, latest, column, err);
        if (!fold->totals[i].has_value || is_unknown(fold, stored, column)) total = (odp_value){0};
        odp_batch_set(fold->result, column, &total);
    }
    return ODP_OK;
}

static odp_status take(odp_fold *fold, odp_row stored, odp_row *row, odp_error *err)
{
    odp_row latest = fold->next;
    memset(fold->totals, 0, (size_t)fold->measures.count * sizeof *fold->totals);
    if (stored.batch && fold->how == ODP_FOLD_DELTA) {
        ODP_TRY(odp_fold_check_same_key(fold, stored, err));
        ODP_TRY(add_measures(fold, stored, err));
    }
    for (bool more = true; more;) {
        ODP_TRY(add_measures(fold, fold->next, err));
        uint8_t op = odp_op_of(fold->next);
        if (op == ODP_OP_DELETE || op == ODP_OP_MARKED) ODP_TRY(check_deleted(fold, err));
        if (op == ODP_OP_PUT) latest = fold->next;
        ODP_TRY(odp_fold_step(fold, &latest, &more, err));
    }
    odp_fold_compose(fold, stored, stored.batch && odp_op_of(latest) != ODP_OP_PUT ? stored : latest);
    ODP_TRY(set_totals(fold, stored, latest, err));
    return odp_fold_finish_row(fold, row, err);
}

const odp_apply_mode odp_sum_mode = {.classify = classify, .take = take};
