/* block_planner.c - chooses the terms of a scan, and tells SQLite what it will cost. */
#include "store/scan/terms.h"

/* In a plan's text: after a column to order by, and after the number of pinned key fields. */
enum { ASCENDING = 'a', DESCENDING = 'd', FORWARDS = 'f', BACKWARDS = 'b' };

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

static bool pins_down(const odp_term *terms, int count, int column, bool may_be_list)
{
    for (const odp_term *term = terms; term < terms + count; term++)
        if (term->column == column && !term->is_collated && is_equality(term->planned) &&
            (may_be_list || term->planned != ODP_TEST_IN))
            return true;
    return false;
}

/* An equality with another table's column is priced as the lookup that it becomes once the scan has built its index.
 * A higher price would tempt SQLite into a product of two tables. */
static void price(const odp_schema *schema, double rows, const odp_term *terms, int count, sqlite3_index_info *info)
{
    enum { LOOKUP_COST = 20, INDEXED_COST = 200, INDEXED_ROWS = 10 };
    int prefix = 0;
    while (prefix < schema->key_count && pins_down(terms, count, schema->keys[prefix], true)) prefix++;
    double found = rows;
    bool is_probe = false;
    bool has_list = false;
    for (const odp_term *term = terms; term < terms + count; term++) {
        found /= is_equality(term->planned) ? 8 : 3;
        is_probe |= !term->is_literal && (term->planned == ODP_TEST_EQ || term->planned == ODP_TEST_IS);
        has_list |= term->planned == ODP_TEST_IN;
    }
    double cost = LOOKUP_COST + found + (count ? rows / 10 : 0);
    if (prefix == schema->key_count) {
        found = has_list ? INDEXED_ROWS : 1;
        cost = LOOKUP_COST * found;
    } else if (is_probe) {
        found = found < INDEXED_ROWS ? found : INDEXED_ROWS;
        cost = cost < INDEXED_COST ? cost : INDEXED_COST;
    }
    info->estimatedRows = (sqlite3_int64)found + (found < 1);
    info->estimatedCost = cost + (double)(ODP_MOST_TERMS - count) / ODP_MOST_TERMS;
}

/* Every way of scanning yields rows in key order. */
static bool is_key_order(const odp_schema *schema, const sqlite3_index_info *info)
{
    for (int i = 0; i < info->nOrderBy && i < schema->key_count; i++)
        if (info->aOrderBy[i].desc || info->aOrderBy[i].iColumn != schema->keys[i]) return false;
    return info->nOrderBy > 0 && info->nOrderBy <= schema->key_count;
}

int odp_terms_plan(const odp_schema *schema, int64_t rows, sqlite3_index_info *info)
{
    odp_term terms[ODP_MOST_TERMS];
    odp_buf plan = {0};
    int count = 0;
    odp_buf_byte(&plan, ODP_UNREAD);
    /* Past its first 32 constraints, SQLite passes a list off as an equality. */
    for (int i = 0; i < info->nConstraint && i < ODP_MOST_TERMS; i++) {
        odp_term *term = &terms[count];
        if (!take_term(info, i, term)) continue;
        if (term->planned == ODP_TEST_IN) sqlite3_vtab_in(info, i, 1);
        info->aConstraintUsage[i].argvIndex = ++count;
        odp_buf_printf(&plan, "%d%c%s%s ", term->column, term->planned, term->is_literal ? "L" : "",
                       term->is_collated ? "C" : "");
    }
    price(schema, (double)rows + 1, terms, count, info);
    info->orderByConsumed = is_key_order(schema, info);
    odp_buf_text(&plan);
    info->idxStr = plan.data;
    info->needToFreeIdxStr = 1;
    return plan.failed ? SQLITE_NOMEM : SQLITE_OK;
}

/* Whether the order is the key's, in either direction, once the fields that equalities pin to a value are left out. */
static bool follows_key(const odp_schema *schema, const sqlite3_index_info *info, int *pinned_count, bool *descends)
{
    odp_terms terms;
    odp_terms_parse(&terms, info->idxStr, NULL);
    int place = 0;
    while (place < schema->key_count && pins_down(terms.items, terms.count, schema->keys[place], false)) place++;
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

int odp_terms_plan_order(const odp_schema *schema, int64_t rows, sqlite3_index_info *info)
{
    /* Grouping reads the table once for each window of rows, so past some size SQLite's own sort is faster. */
    enum { FEWEST_ROWS = 100, MOST_ROWS = 16 << 20, IS_GROUP_BY = 1 };
    if (info->orderByConsumed || info->nOrderBy == 0 || info->nOrderBy > ODP_MOST_GROUP_COLUMNS) return SQLITE_OK;
    for (int i = 0; i < info->nOrderBy; i++)
        if (info->aOrderBy[i].iColumn < 0) return SQLITE_OK;
    int pinned_count;
    bool descends;
    bool is_grouped = sqlite3_vtab_distinct(info) == IS_GROUP_BY;
    bool is_native = follows_key(schema, info, &pinned_count, &descends) && !(is_grouped && descends);
    if (!is_native && (!is_grouped || info->estimatedRows < FEWEST_ROWS || rows > MOST_ROWS)) return SQLITE_OK;
    odp_buf plan = {0};
    odp_buf_puts(&plan, info->idxStr);
    if (is_native) odp_buf_printf(&plan, "%d%c ", pinned_count, descends ? BACKWARDS : FORWARDS);
    for (int i = 0; i < info->nOrderBy; i++)
        odp_buf_printf(&plan, "%d%c ", info->aOrderBy[i].iColumn, info->aOrderBy[i].desc ? DESCENDING : ASCENDING);
    odp_buf_text(&plan);
    odp_free(info->idxStr);
    info->idxStr = plan.data;
    info->orderByConsumed = 1;
    return plan.failed ? SQLITE_NOMEM : SQLITE_OK;
}

void odp_terms_parse(odp_terms *terms, const char *plan, sqlite3 *host)
{
    terms->host = host;
    terms->findings = (char *)plan;
    terms->count = terms->group_count = 0;
    terms->pinned_count = -1;
    terms->descends = false;
    for (const char *at = plan + 1; *at >= '0' && *at <= '9'; at++) {
        odp_term term = {0};
        while (*at >= '0' && *at <= '9') term.column = term.column * 10 + (*at++ - '0');
        char letter = *at++;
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
