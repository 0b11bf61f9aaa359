#include "sql/live/plan.h"

#include <inttypes.h>
#include <stdlib.h>

#include "sql/errors.h"
#include "sql/live/amounts.h"
#include "sql/live/conditions.h"

enum { GUESSED_ROWS = 100000000 }; /* enough that SQLite would rather look rows up than have SAP extract them all */

odp_status odp_live_plan_read(odp_live_plan *plan, const odp_live_table *table, const char *text, odp_error *err)
{
    char *rest;
    ODP_TRY(odp_live_columns_choose(&plan->columns, table, strtoull(strrchr(text, '#') + 1, &rest, 16), err));
    odp_terms *terms = &plan->terms;
    odp_terms_parse(terms, rest + 1, table->db);
    int kept = 0;
    for (int i = 0; i < terms->count; i++) {
        odp_term term = terms->items[i];
        term.column = plan->columns.places[term.column];
        if (term.column < 0 || odp_live_may_shift(table, &plan->columns.schema, term.column)) continue;
        plan->arguments[kept] = i;
        terms->items[kept++] = term;
    }
    terms->count = kept;
    return ODP_OK;
}

odp_status odp_live_plan_bind(odp_live_plan *plan, const odp_live_table *table, sqlite3_value **arguments,
                              sqlite3_value **taken, odp_error *err)
{
    for (int i = 0; i < plan->terms.count; i++) taken[i] = arguments[plan->arguments[i]];
    odp_equality_hasher hasher = {.db = table->db};
    odp_status rc = odp_terms_bind(&plan->terms, &plan->columns.schema, taken, &hasher, err);
    odp_equality_hasher_close(&hasher);
    return rc;
}

void odp_live_plan_free(odp_live_plan *plan)
{
    odp_live_columns_free(&plan->columns);
    odp_arena_free(&plan->terms.arena);
}

/* SAP sends no next link with $top, so it is used only for what fits a page. */
int64_t odp_live_top(const odp_live_table *table, sqlite3_value **values, int count)
{
    int64_t top = 0;
    for (int i = 0; i < count; i++) {
        int64_t part = sqlite3_value_int64(values[i]);
        if (part < 0 || part > table->arguments.page_size - top) return 0;
        top += part;
    }
    return top;
}

static bool asks_only_for_first_rows(const sqlite3_index_info *info)
{
    for (int i = 0; i < info->nConstraint; i++) {
        int op = info->aConstraint[i].op;
        if (!info->aConstraint[i].usable ||
            (op != SQLITE_INDEX_CONSTRAINT_LIMIT && op != SQLITE_INDEX_CONSTRAINT_OFFSET))
            return false;
    }
    return info->nOrderBy == 0 && info->nConstraint <= 2;
}

/* Neither is omitted: SQLite still skips and counts the rows itself. */
static void take_limit(sqlite3_index_info *info)
{
    info->idxNum = info->nConstraint;
    for (int i = 0; i < info->nConstraint; i++) info->aConstraintUsage[i].argvIndex = i + 1;
}

/* A lookup is priced as what it becomes, a search in a local copy. Each arm of an OR that SQLite scans by itself is an
 * extraction, which pays only for a few that SAP narrows down. */
static void price(const odp_live_plan *plan, sqlite3_index_info *info)
{
    enum { LOOKUP_ROWS = 10, FILTERED_SHARE = 4 };
    double rows = GUESSED_ROWS;
    double cost = GUESSED_ROWS;
    for (const odp_term *term = plan->terms.items; term < plan->terms.items + plan->terms.count; term++) {
        rows /= 2;
        if (!term->is_literal && (term->planned == ODP_TEST_EQ || term->planned == ODP_TEST_IS)) {
            cost = rows = LOOKUP_ROWS;
            break;
        }
        if (odp_live_may_send(term, &plan->columns.schema.fields[term->column]))
            cost = (double)GUESSED_ROWS / FILTERED_SHARE;
    }
    info->estimatedRows = (sqlite3_int64)rows + 1;
    info->estimatedCost = cost + (double)(ODP_MOST_TERMS - plan->terms.count) / ODP_MOST_TERMS;
}

static const char *relation_of(odp_test test)
{
    switch (test) {
    case ODP_TEST_IN: return "in";
    case ODP_TEST_LT:
    case ODP_TEST_LE: return "le";
    case ODP_TEST_GT:
    case ODP_TEST_GE: return "ge";
    default: return "eq";
    }
}

/* Takes out the terms whose values are known only when the query runs, and spells those with a ?. */
static void set_aside_unknown(odp_live_plan *plan, sqlite3_value **known, odp_buf *out)
{
    int kept = 0;
    for (int i = 0; i < plan->terms.count; i++) {
        const odp_term *term = &plan->terms.items[i];
        const odp_field *field = &plan->columns.schema.fields[term->column];
        if (!odp_live_may_send(term, field)) continue;
        if (term->is_literal && known[plan->arguments[i]]) {
            plan->arguments[kept] = plan->arguments[i];
            plan->terms.items[kept++] = *term;
        } else {
            odp_buf_printf(out, "%s%s %s ?", out->size ? " and " : "", field->path, relation_of(term->planned));
        }
    }
    plan->terms.count = kept;
}

static odp_status explain_filter(odp_live_plan *plan, const odp_live_table *table, sqlite3_value **known, odp_buf *out,
                                 odp_error *err)
{
    sqlite3_value *taken[ODP_MOST_TERMS];
    odp_buf filter = {0};
    odp_buf unknown = {0};
    set_aside_unknown(plan, known, &unknown);
    odp_status rc = odp_live_plan_bind(plan, table, known, taken, err);
    if (rc == ODP_OK) rc = odp_live_write_filter(&plan->terms, ODP_ALL_TERMS, &plan->columns.schema, &filter, err);
    if (filter.size || unknown.size)
        odp_buf_printf(out, "$filter=%s%s%s ", odp_buf_text(&filter), filter.size && unknown.size ? " and " : "",
                       odp_buf_text(&unknown));
    if (rc == ODP_OK) rc = odp_buf_check(&unknown, err);
    odp_buf_free(&filter);
    odp_buf_free(&unknown);
    return rc;
}

static void explain_top(const odp_live_table *table, sqlite3_value **known, int count, odp_buf *out)
{
    if (!known[0] || !known[count - 1])
        odp_buf_puts(out, "$top=? ");
    else if (odp_live_top(table, known, count))
        odp_buf_printf(out, "$top=%" PRId64 " ", odp_live_top(table, known, count));
}

static odp_status explain(odp_live_plan *plan, const odp_live_table *table, sqlite3_index_info *info, odp_buf *out,
                          odp_error *err)
{
    sqlite3_value *known[ODP_MOST_TERMS] = {0};
    for (int i = 0; i < info->nConstraint; i++) {
        int argument = info->aConstraintUsage[i].argvIndex;
        if (argument && sqlite3_vtab_rhs_value(info, i, &known[argument - 1]) == SQLITE_NOMEM)
            return odp_fail_memory(err);
    }
    if (plan->columns.select.size) odp_buf_printf(out, "$select=%s ", odp_buf_text(&plan->columns.select));
    if (info->idxNum) explain_top(table, known, info->idxNum, out);
    return explain_filter(plan, table, known, out, err);
}

static odp_status write_plan(const odp_live_table *table, sqlite3_index_info *info, odp_buf *out, odp_error *err)
{
    if (odp_terms_plan(info) != SQLITE_OK) return odp_fail_memory(err);
    if (asks_only_for_first_rows(info)) take_limit(info);
    odp_live_plan plan = {0};
    odp_buf code = {0};
    odp_buf_printf(&code, "#%" PRIx64 ":%s", (uint64_t)info->colUsed, info->idxStr);
    odp_status rc = code.failed ? odp_fail_memory(err) : odp_live_plan_read(&plan, table, odp_buf_text(&code), err);
    if (rc == ODP_OK) {
        price(&plan, info);
        rc = explain(&plan, table, info, out, err);
    }
    odp_buf_puts(out, odp_buf_text(&code));
    odp_buf_text(out);
    odp_buf_free(&code);
    odp_live_plan_free(&plan);
    return rc == ODP_OK ? odp_buf_check(out, err) : rc;
}

int odp_live_best_index(sqlite3_vtab *base, sqlite3_index_info *info)
{
    const odp_live_table *table = (odp_live_table *)base;
    odp_error err;
    odp_buf text = {0};
    if (table->damage.status != ODP_OK) return SQLITE_OK; /* its scan says what is wrong */
    odp_status rc = write_plan(table, info, &text, &err);
    sqlite3_free(info->idxStr);
    info->idxStr = text.data;
    info->needToFreeIdxStr = 1;
    return rc == ODP_OK ? SQLITE_OK : odp_error_to_sqlite(&err, &base->zErrMsg);
}
