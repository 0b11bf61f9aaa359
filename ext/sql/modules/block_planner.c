/* block_planner.c - chooses the terms of a scan, and tells SQLite what it will cost. */
#include <math.h>

#include "sql/modules/statement_text.h"
#include "store/scan/terms.h"

/* In a plan's text: after a column to order by, the number of pinned key fields, a column that is read, and the
 * rarity. */
enum { ASCENDING = 'a', DESCENDING = 'd', FORWARDS = 'f', BACKWARDS = 'b', USED = 'u', RARITY = 'r' };

static odp_test test_of(sqlite3_index_info *info, int i)
{
    switch (info->aConstraint[i].op) {
    case SQLITE_INDEX_CONSTRAINT_EQ: return sqlite3_vtab_in(info, i, -1) ? ODP_TEST_IN : ODP_TEST_EQ;
    case SQLITE_INDEX_CONSTRAINT_IS: return ODP_TEST_IS;
    case SQLITE_INDEX_CONSTRAINT_ISNULL: return ODP_TEST_NULL;
    case SQLITE_INDEX_CONSTRAINT_LT: return ODP_TEST_LT;
    case SQLITE_INDEX_CONSTRAINT_LE: return ODP_TEST_LE;
    case SQLITE_INDEX_CONSTRAINT_GT: return ODP_TEST_GT;
    case SQLITE_INDEX_CONSTRAINT_GE: return ODP_TEST_GE;
    default: return ODP_TEST_NONE;
    }
}

static bool is_equality(odp_test test)
{
    return test == ODP_TEST_EQ || test == ODP_TEST_IS || test == ODP_TEST_IN || test == ODP_TEST_NULL;
}

static bool take_term(sqlite3_index_info *info, int i, odp_term *term)
{
    sqlite3_value *known;
    *term = (odp_term){.column = info->aConstraint[i].iColumn, .planned = test_of(info, i)};
    if (!term->planned || !info->aConstraint[i].usable || term->column < 0) return false;
    const char *collation = sqlite3_vtab_collation(info, i);
    term->is_collated = sqlite3_stricmp(collation, "NOCASE") == 0 || sqlite3_stricmp(collation, "RTRIM") == 0;
    term->is_literal = term->planned == ODP_TEST_NULL || sqlite3_vtab_rhs_value(info, i, &known) == SQLITE_OK;
    return term->is_collated ? is_equality(term->planned) : sqlite3_stricmp(collation, "BINARY") == 0;
}

static bool pins_down(const odp_term *terms, int count, int column)
{
    for (const odp_term *term = terms; term < terms + count; term++)
        if (term->column == column && !term->is_collated && is_equality(term->planned)) return true;
    return false;
}

int odp_terms_plan(sqlite3_index_info *info)
{
    odp_buf plan = {0};
    int count = 0;
    for (int i = 0; i < ODP_PLAN_NOTES; i++) odp_buf_byte(&plan, ODP_UNREAD);
    /* Past its first 32 constraints, SQLite passes a list off as an equality. */
    for (int i = 0; i < info->nConstraint && i < ODP_MOST_TERMS; i++) {
        odp_term term;
        if (!take_term(info, i, &term)) continue;
        if (term.planned == ODP_TEST_IN) sqlite3_vtab_in(info, i, 1);
        info->aConstraintUsage[i].argvIndex = ++count;
        odp_buf_printf(&plan, "%d%c%s%s ", term.column, term.planned, term.is_literal ? "L" : "",
                       term.is_collated ? "C" : "");
    }
    odp_buf_text(&plan);
    info->idxStr = plan.data;
    info->needToFreeIdxStr = 1;
    return plan.failed ? SQLITE_NOMEM : SQLITE_OK;
}

/* Only a join has a choice of plans that is worth reading blocks for. */
static bool may_be_joined(const sqlite3_index_info *info, const odp_terms *terms)
{
    for (int i = 0; i < info->nConstraint; i++)
        if (!info->aConstraint[i].usable) return true;
    for (int i = 0; i < terms->count; i++)
        if (odp_term_is_indexed(&terms->items[i])) return true;
    return false;
}

/* The share of the rows that pass. */
static double selectivity(odp_estimates *estimates, const odp_term *term)
{
    enum { LIST_VALUES = 8, GUESSED_DISTINCT = 10 };
    if (!is_equality(term->planned) || term->planned == ODP_TEST_NULL) return 1.0 / 3;
    double distinct = estimates ? odp_estimates_distinct(estimates, term->column) : GUESSED_DISTINCT;
    return term->planned == ODP_TEST_IN ? fmin(LIST_VALUES / distinct, 0.5) : 1 / distinct;
}

static bool repeats_equality(const odp_terms *terms, const odp_term *term)
{
    return is_equality(term->planned) && pins_down(terms->items, (int)(term - terms->items), term->column);
}

/* In SQLite's units, in which a row of a plain table costs about 3.
 *
 * An equality off the key takes a join index. SQLite has no word for a cost that is paid once, so each row that a
 * probe finds pays for a share of it. That share is higher in a large table, which is better scanned first; but a high
 * one in a small table would tempt SQLite into a product of two tables. */
static void price(odp_estimates *estimates, const odp_terms *terms, sqlite3_index_info *info, odp_buf *plan)
{
    enum { MOST_RARITY = 16 };
    const double lookup_cost = 8, delivered_cost = 2, judged_cost = 0.4;
    const odp_schema *schema = &estimates->table->schema;
    double rows = (double)estimates->table->rows + 1;
    double indexed_cost = fmin(fmax(rows / 20000, 16), 256);
    int prefix = 0;
    while (prefix < schema->key_count && pins_down(terms->items, terms->count, schema->keys[prefix])) prefix++;
    bool is_unique = prefix == schema->key_count;
    bool is_filtered = false;
    bool has_list = false;
    double spanned = rows;
    double probed_share = 1;
    double passed_share = 1;
    double rarity = 1;
    for (const odp_term *term = terms->items; term < terms->items + terms->count; term++) {
        int key = schema->fields[term->column].key;
        if (repeats_equality(terms, term)) continue;
        double share = selectivity(!is_unique && may_be_joined(info, terms) ? estimates : NULL, term);
        bool is_spanned = key > 0 && key <= prefix + !is_equality(term->planned);
        if (is_spanned)
            spanned *= share;
        else if (odp_term_is_indexed(term))
            probed_share = fmin(probed_share, share); /* the columns of one join are seldom independent */
        else
            passed_share *= share;
        if (term->is_literal) rarity = fmin(rarity / share, MOST_RARITY);
        has_list |= is_spanned && term->planned == ODP_TEST_IN;
        is_filtered |= !is_spanned;
    }
    if (is_unique) spanned = has_list ? 10 : 1;
    double found = fmax(spanned * probed_share * passed_share, 1);
    double search = is_filtered ? spanned * judged_cost : 0;
    search = fmin(search, spanned * probed_share * indexed_cost);
    if (rarity >= 2 && probed_share < 1) odp_buf_printf(plan, "%d%c ", (int)rarity, RARITY);
    info->estimatedRows = (sqlite3_int64)found;
    info->estimatedCost =
        lookup_cost + search + found * delivered_cost + (double)(ODP_MOST_TERMS - terms->count) / ODP_MOST_TERMS;
}

/* Whether the order is the key's, in either direction, once the fields that equalities pin to a value are left out. */
static bool follows_key(const odp_schema *schema, const odp_terms *terms, const sqlite3_index_info *info,
                        int *pinned_count, bool *descends)
{
    int place = odp_terms_pinned_keys(terms, schema);
    *pinned_count = place;
    *descends = false;
    for (int i = 0; i < info->nOrderBy; i++) {
        int key = schema->fields[info->aOrderBy[i].iColumn].key;
        if (key > 0 && key <= *pinned_count) continue;
        if (place == *pinned_count) *descends = info->aOrderBy[i].desc;
        if (key != ++place || *descends != (bool)info->aOrderBy[i].desc) return false;
    }
    return true;
}

/* Every way of scanning yields rows in key order. */
static bool is_key_order(const odp_schema *schema, const sqlite3_index_info *info)
{
    for (int i = 0; i < info->nOrderBy && i < schema->key_count; i++)
        if (info->aOrderBy[i].desc || info->aOrderBy[i].iColumn != schema->keys[i]) return false;
    return info->nOrderBy > 0 && info->nOrderBy <= schema->key_count;
}

static bool is_filtered_on(const odp_terms *terms, int column)
{
    for (int i = 0; i < terms->count; i++)
        if (terms->items[i].column == column && !odp_term_is_indexed(&terms->items[i])) return true;
    return false;
}

/* Whether a key field is read for some other purpose than a term or the order. */
static bool may_lead_lookups(const odp_schema *schema, const odp_terms *terms, const sqlite3_index_info *info)
{
    uint64_t used = info->colUsed & INT64_MAX;
    for (int i = 0; i < info->nOrderBy; i++)
        if (info->aOrderBy[i].iColumn < 64) used &= ~((uint64_t)1 << info->aOrderBy[i].iColumn);
    for (int column = 0; column < 64 && column < schema->count; column++)
        if (used >> column & 1 && schema->fields[column].key && !is_filtered_on(terms, column)) return true;
    return false;
}

/* We group all rows that pass our terms, and SQLite may want few of them. That is cheap only if the groups are few.
 * And lookups in other tables are cheap only while a large table's rows come in key order. */
static bool is_worth_grouping(odp_estimates *estimates, const odp_terms *terms, const sqlite3_index_info *info)
{
    enum { FEWEST_ROWS = 100, SMALL_TABLE_ROWS = 30000, MOST_GROUPS = 2000 };
    double groups = 1;
    if (info->estimatedRows < FEWEST_ROWS) return false;
    if (estimates->table->rows <= SMALL_TABLE_ROWS) return true;
    if (may_lead_lookups(&estimates->table->schema, terms, info)) return false;
    for (int i = 0; i < info->nOrderBy; i++) groups *= odp_estimates_distinct(estimates, info->aOrderBy[i].iColumn);
    return groups <= MOST_GROUPS;
}

static bool promise_order(odp_estimates *estimates, const odp_terms *terms, sqlite3_index_info *info, odp_buf *plan)
{
    enum { IS_GROUP_BY = 1 };
    const odp_schema *schema = &estimates->table->schema;
    if (is_key_order(schema, info)) return true;
    if (info->nOrderBy == 0 || info->nOrderBy > ODP_MOST_GROUP_COLUMNS) return false;
    for (int i = 0; i < info->nOrderBy; i++)
        if (info->aOrderBy[i].iColumn < 0) return false;
    int pinned_count;
    bool descends;
    bool is_grouped = sqlite3_vtab_distinct(info) == IS_GROUP_BY;
    bool is_native = follows_key(schema, terms, info, &pinned_count, &descends) && !(is_grouped && descends);
    if (!is_native && !(is_grouped && is_worth_grouping(estimates, terms, info))) return false;
    if (is_native) odp_buf_printf(plan, "%d%c ", pinned_count, descends ? BACKWARDS : FORWARDS);
    for (int i = 0; i < info->nOrderBy; i++)
        odp_buf_printf(plan, "%d%c ", info->aOrderBy[i].iColumn, info->aOrderBy[i].desc ? DESCENDING : ASCENDING);
    return true;
}

int odp_terms_plan_blocks(odp_estimates *estimates, sqlite3_index_info *info)
{
    odp_terms terms;
    odp_buf plan = {0};
    uint64_t used = info->colUsed & INT64_MAX; /* the top bit stands for all later columns */
    odp_terms_parse(&terms, info->idxStr, NULL);
    odp_buf_puts(&plan, info->idxStr);
    price(estimates, &terms, info, &plan);
    info->orderByConsumed = promise_order(estimates, &terms, info, &plan);
    if (__builtin_popcountll(used) > ODP_MOST_USED_COLUMNS) used = 0;
    for (int column = 0; used >> column && column < estimates->table->schema.count; column++)
        if (used >> column & 1) odp_buf_printf(&plan, "%d%c ", column, USED);
    odp_buf_text(&plan);
    odp_free(info->idxStr);
    info->idxStr = plan.data;
    return plan.failed ? SQLITE_NOMEM : SQLITE_OK;
}

void odp_terms_parse(odp_terms *terms, const char *plan, sqlite3 *host)
{
    terms->host = host;
    terms->notes = (char *)plan;
    terms->read_findings = odp_findings_read;
    terms->count = terms->group_count = terms->used_count = 0;
    terms->rarity = 1;
    terms->pinned_count = -1;
    terms->descends = false;
    for (const char *at = plan + ODP_PLAN_NOTES; *at >= '0' && *at <= '9'; at++) {
        odp_term term = {0};
        while (*at >= '0' && *at <= '9') term.column = term.column * 10 + (*at++ - '0');
        char letter = *at++;
        if (letter == RARITY) {
            terms->rarity = term.column;
            continue;
        }
        if (letter == USED) {
            terms->used[terms->used_count++] = term.column;
            continue;
        }
        if (letter == FORWARDS || letter == BACKWARDS) {
            terms->pinned_count = term.column;
            terms->descends = letter == BACKWARDS;
            continue;
        }
        if (letter == ASCENDING || letter == DESCENDING) {
            terms->groups[terms->group_count].column = term.column;
            terms->groups[terms->group_count++].descends = letter == DESCENDING;
            continue;
        }
        term.planned = (odp_test)letter;
        at += term.is_literal = *at == 'L';
        at += term.is_collated = *at == 'C';
        terms->items[terms->count++] = term;
    }
}
