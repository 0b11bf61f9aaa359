#include "store/scan/scan.h"

/* Rough prices, beside those of cache.h. */
enum {
    PROBE_NS = 300,
    SORTED_ROW_NS = 50,
    INDEXED_ROW_NS = 120,
    CARRIED_CELL_NS = 15,
    LINKED_CELL_NS = 100,
    CHECKED_BYTE_NS = 2
};
enum { MOST_USES = 64, RARE_READS = 16, LONGEST_SHORT_FIELD = 64 };

/* What a statement has done with one plan. An index hashes a text column either as text or as numbers, so each of
 * those has its own. */
typedef struct odp_plan_use {
    struct odp_plan_use *other;
    int plan_number;
    uint32_t as_numbers; /* a bit for each term */
    int holders;
    int64_t scans;
    int64_t price_of_scan; /* on average, before the first index */
    int64_t patience;      /* the effort at which a better way is next considered */
    int64_t effort;        /* by the prices of cache.h */
    odp_joinindex *index;
    uint64_t reads[]; /* by field */
} plan_use;

static const odp_table *table_of(const odp_scan *scan)
{
    return scan->scanned->cache.fetcher.table;
}

/* Drops those that are idle, from this one on. */
static void drop_uses(plan_use **link)
{
    for (plan_use *use; (use = *link);) {
        if (use->holders) {
            link = &use->other;
            continue;
        }
        *link = use->other;
        odp_joinindex_release(use->index);
        odp_free(use);
    }
}

void odp_scanned_rest(odp_scanned *scanned)
{
    drop_uses(&scanned->uses);
    odp_fetcher_rest(&scanned->cache.fetcher);
}

void odp_scanned_free(odp_scanned *scanned)
{
    odp_scanned_rest(scanned);
    odp_cache_clear(&scanned->cache);
    odp_equality_hasher_close(&scanned->hasher);
}

static void leave_use(odp_scan *scan)
{
    if (scan->use) scan->use->holders--;
    scan->use = NULL;
}

/* The list has the latest first. It is cut, as any number of statements may run while another keeps the table open. */
static bool join_use(odp_scan *scan, int plan_number)
{
    uint32_t as_numbers = 0;
    for (int i = 0; i < scan->terms.count; i++)
        if (scan->terms.items[i].as_number && odp_term_is_indexed(&scan->terms.items[i])) as_numbers |= 1U << i;
    if (scan->use && scan->use->plan_number == plan_number && scan->use->as_numbers == as_numbers) return true;
    leave_use(scan);
    plan_use **link = &scan->scanned->uses;
    for (int i = 1; *link && ((*link)->plan_number != plan_number || (*link)->as_numbers != as_numbers); i++) {
        link = &(*link)->other;
        if (i == MOST_USES) drop_uses(link);
    }
    plan_use *use = *link;
    if (use) {
        *link = use->other;
    } else {
        use = odp_alloc(sizeof *use + (size_t)table_of(scan)->schema.count * sizeof *use->reads);
        if (!use) return false;
        *use = (plan_use){.plan_number = plan_number, .as_numbers = as_numbers};
    }
    use->other = scan->scanned->uses;
    use->holders++;
    scan->scanned->uses = scan->use = use;
    scan->cursor.effort = &use->effort;
    scan->reads = use->reads;
    return true;
}

/* Such a field is carried only once following the links to it has proved too slow. */
static bool is_long(const odp_field *field)
{
    return (field->type == ODP_TYPE_TEXT || field->type == ODP_TYPE_BINARY) &&
           (field->length <= 0 || field->length > LONGEST_SHORT_FIELD);
}

/* The columns that SQLite is sure to read, those that were carried, and those that it has been seen to read often. Its
 * own list is a last resort: that has all columns for EXISTS (SELECT * ...). */
static bool choose_carried(const odp_scan *scan, const odp_carried *before, odp_carried *carried)
{
    const odp_terms *terms = &scan->terms;
    int field_count = table_of(scan)->schema.count;
    const uint64_t *reads = scan->use->reads;
    uint64_t most_reads = 0;
    if (!odp_carried_start(carried, field_count)) return false;
    for (int i = 0; i < field_count; i++)
        if (reads[i] > most_reads) most_reads = reads[i];
    for (int i = 0; i < terms->count; i++) odp_carried_add(carried, terms->items[i].column);
    for (int i = 0; i < terms->group_count; i++) odp_carried_add(carried, terms->groups[i].column);
    for (int i = 0; !most_reads && terms->group_count && i < terms->used_count; i++)
        odp_carried_add(carried, terms->used[i]);
    for (int i = 0; before && i < before->count; i++) odp_carried_add(carried, before->columns[i]);
    for (int i = 0; i < field_count; i++)
        if (reads[i] > most_reads / RARE_READS && (before || !is_long(&table_of(scan)->schema.fields[i])))
            odp_carried_add(carried, i);
    return true;
}

static void forget_effort(odp_scan *scan)
{
    scan->use->effort = scan->use->patience = 0;
    memset(scan->use->reads, 0, (size_t)table_of(scan)->schema.count * sizeof *scan->use->reads);
}

/* Leaves *carried empty unless sorting so many rows with those columns would cost less than twice the effort so far. */
static odp_status weigh(odp_scan *scan, int64_t effort, int64_t rows, const odp_carried *before, odp_carried *carried,
                        odp_error *err)
{
    *carried = (odp_carried){0};
    if (effort <= scan->use->patience) return ODP_OK;
    if (!choose_carried(scan, before, carried)) return odp_fail_memory(err);
    scan->use->patience = rows * (INDEXED_ROW_NS + carried->count * CARRIED_CELL_NS) / 2;
    if (before && carried->count == before->count) scan->use->patience = 2 * effort;
    if (effort <= scan->use->patience) odp_carried_free(carried);
    return ODP_OK;
}

static bool has_use_for_index(const odp_terms *terms)
{
    for (int i = 0; i < terms->count; i++)
        if (terms->items[i].is_literal || odp_term_is_indexed(&terms->items[i])) return true;
    return false;
}

/* A list or a range narrows a scan of the blocks, but the index leaves it to SQLite. */
static bool has_terms_beside_index(const odp_terms *terms)
{
    for (int i = 0; i < terms->count; i++)
        if (!terms->items[i].is_literal && !odp_term_is_indexed(&terms->items[i])) return true;
    return false;
}

static odp_status consider_index(odp_scan *scan, odp_error *err)
{
    plan_use *use = scan->use;
    int64_t effort = use->effort - (use->index ? 0 : use->scans * PROBE_NS);
    if (use->scans > 2 && effort > use->patience && has_use_for_index(&scan->terms)) {
        odp_carried carried;
        odp_joinindex *index;
        ODP_TRY(weigh(scan, effort, table_of(scan)->rows / scan->terms.rarity, use->index ? &use->index->carried : NULL,
                      &carried, err));
        if (carried.columns) {
            if (!use->index) use->price_of_scan = use->effort / use->scans;
            ODP_TRY(odp_joinindex_build(&scan->cursor, &scan->terms, &carried, &index, err));
            odp_keyspan_choose(&scan->cursor.span, &table_of(scan)->schema, &scan->terms);
            odp_joinindex_release(use->index);
            use->index = index;
            forget_effort(scan);
        }
    }
    if (!use->index) return ODP_OK;
    ODP_TRY(odp_joinindex_probe(use->index, &scan->terms, &scan->scanned->hasher, &scan->probe, err));
    int64_t bytes = (int64_t)(scan->probe.reader.limit - scan->probe.reader.offset);
    if (bytes * CHECKED_BYTE_NS > use->price_of_scan && has_terms_beside_index(&scan->terms)) return ODP_OK;
    scan->index = use->index;
    scan->index->holders++;
    return ODP_OK;
}

static odp_status take_record(odp_scan *scan, const odp_carried *carried, odp_spill_reader *reader, odp_error *err)
{
    scan->at = scan->cursor.found_count = 0;
    if (!reader) return ODP_OK;
    if (!scan->values && !(scan->values = odp_alloc((size_t)table_of(scan)->schema.count * sizeof *scan->values)))
        return odp_fail_memory(err);
    ODP_TRY(odp_carried_read(carried, reader, &scan->link, scan->values, err));
    scan->carried = carried;
    scan->cursor.found_count = 1;
    return ODP_OK;
}

/* The next rows as they come, before any grouping. */
static odp_status fetch_unsorted(odp_scan *scan, odp_error *err)
{
    bool has_record;
    scan->at = 0;
    if (!scan->index) return odp_cursor_next_block(&scan->cursor, err);
    ODP_TRY(odp_joinindex_next(&scan->probe, &has_record, err));
    return take_record(scan, &scan->index->carried, has_record ? &scan->probe.reader : NULL, err);
}

static odp_status start_unsorted(odp_scan *scan, odp_error *err)
{
    /* One pass over many blocks is not worth caching. */
    scan->cursor.may_return =
        scan->use->scans > 1 || scan->cursor.span.prefix_count == table_of(scan)->schema.key_count;
    return scan->index ? fetch_unsorted(scan, err) : odp_cursor_start(&scan->cursor, &scan->terms, err);
}

/* Takes over `carried`, and leaves the grouping before its first row. */
static odp_status group(odp_scan *scan, odp_carried *carried, odp_error *err)
{
    odp_grouping_free(scan->grouping);
    scan->carried = NULL;
    if (!(scan->grouping = odp_grouping_new(scan->scanned->cache.allowance, carried))) return odp_fail_memory(err);
    ODP_TRY(odp_cache_read_ranges(&scan->scanned->cache, err));
    if (scan->index) ODP_TRY(odp_joinindex_probe(scan->index, &scan->terms, &scan->scanned->hasher, &scan->probe, err));
    int64_t before = scan->use->effort;
    int64_t rows = 0;
    ODP_TRY(start_unsorted(scan, err));
    while (scan->cursor.found_count) {
        if (scan->index) odp_cursor_visit(&scan->cursor, scan->link);
        rows += scan->cursor.found_count;
        ODP_TRY(odp_grouping_add(scan->grouping, &scan->terms, &scan->cursor, err));
        ODP_TRY(fetch_unsorted(scan, err));
    }
    scan->grouped_at = scan->use->effort;
    scan->price_of_grouping = scan->grouped_at - before + rows * SORTED_ROW_NS;
    scan->cursor.may_return = true;
    return ODP_OK;
}

static odp_status next_grouped(odp_scan *scan, odp_error *err)
{
    ODP_TRY(odp_grouping_next(scan->grouping, err));
    return take_record(scan, &scan->grouping->carried, scan->grouping->reader, err);
}

/* SQLite does not say which columns past the 63rd it reads, or how often it reads any. If the links are followed too
 * often, the rows are grouped again with those columns, and the ones that were delivered are passed over. */
static odp_status fetch_grouped(odp_scan *scan, odp_error *err)
{
    if (scan->use->effort - scan->grouped_at > scan->price_of_grouping / 4 + ODP_OPEN_NS) {
        odp_carried carried;
        if (!choose_carried(scan, &scan->grouping->carried, &carried)) return odp_fail_memory(err);
        if (carried.count == scan->grouping->carried.count) {
            odp_carried_free(&carried);
            scan->grouped_at = scan->use->effort;
        } else {
            ODP_TRY(group(scan, &carried, err));
            for (int64_t i = 0; i < scan->delivered; i++) ODP_TRY(next_grouped(scan, err));
        }
    }
    scan->delivered++;
    return next_grouped(scan, err);
}

odp_status odp_scan_fetch(odp_scan *scan, odp_error *err)
{
    return scan->grouping ? fetch_grouped(scan, err) : fetch_unsorted(scan, err);
}

/* Whether so many of the key's first fields have one value each. A number compared with a text field can match several
 * of its values, such as 7 and 007. */
static bool is_pinned(const odp_keyspan *span, int count)
{
    if (count < 0 || span->prefix_count < count) return false;
    for (int place = 0; place < count; place++)
        if (span->prefix[place]->count != 1) return false;
    return true;
}

int odp_scan_rising_column(const odp_scan *scan)
{
    const odp_schema *schema = &table_of(scan)->schema;
    int place = odp_terms_pinned_keys(&scan->terms, schema);
    bool rises = !scan->terms.group_count && place < schema->key_count && is_pinned(&scan->cursor.span, place);
    return rises ? schema->keys[place] : -1;
}

static void end_scan(odp_scan *scan)
{
    if (scan->grouping) odp_grouping_free(scan->grouping);
    if (scan->index) odp_joinindex_release(scan->index);
    scan->grouping = NULL;
    scan->index = NULL;
    scan->carried = NULL;
    scan->at = scan->cursor.found_count = 0;
}

odp_status odp_scan_start(odp_scan *scan, int plan_number, sqlite3_value **arguments, odp_error *err)
{
    const odp_schema *schema = &table_of(scan)->schema;
    odp_cursor *cursor = &scan->cursor;
    odp_carried carried;
    end_scan(scan);
    cursor->cache = &scan->scanned->cache;
    cursor->hasher = &scan->scanned->hasher;
    ODP_TRY(odp_terms_bind(&scan->terms, schema, arguments, cursor->hasher, err));
    if (scan->terms.matches_nothing) return ODP_OK;
    if (!join_use(scan, plan_number)) return odp_fail_memory(err);
    scan->use->scans++;
    odp_keyspan_choose(&cursor->span, schema, &scan->terms);
    cursor->is_backwards = scan->terms.descends;
    bool needs_sorting = scan->terms.group_count && !is_pinned(&cursor->span, scan->terms.pinned_count);
    ODP_TRY(consider_index(scan, err));
    if (!needs_sorting) return start_unsorted(scan, err);
    if (!choose_carried(scan, NULL, &carried)) return odp_fail_memory(err);
    ODP_TRY(group(scan, &carried, err));
    scan->delivered = 1;
    return next_grouped(scan, err);
}

int odp_scan_visit(odp_scan *scan)
{
    if (scan->carried) odp_cursor_visit(&scan->cursor, scan->link);
    return scan->cursor.found[scan->at];
}

odp_status odp_scan_load(odp_scan *scan, int column, odp_value *value, odp_spelling *spelling, odp_error *err)
{
    const odp_cells *cells;
    int row = odp_scan_visit(scan);
    if (scan->carried) scan->use->effort += LINKED_CELL_NS;
    ODP_TRY(odp_cursor_cells(&scan->cursor, column, &cells, err));
    *value = odp_cells_at(cells, row, spelling);
    return ODP_OK;
}

int64_t odp_scan_rowid(odp_scan *scan)
{
    int row = odp_scan_visit(scan);
    return (int64_t)((uint64_t)scan->cursor.place.id * ODP_BATCH_ROWS + (uint64_t)row);
}

void odp_scan_stop(odp_scan *scan)
{
    end_scan(scan);
    leave_use(scan);
    odp_cursor_stop(&scan->cursor);
}

void odp_scan_free(odp_scan *scan)
{
    odp_scan_stop(scan);
    odp_cursor_free(&scan->cursor);
    odp_arena_free(&scan->terms.arena);
    odp_buf_free(&scan->probe.reader.copy);
    odp_free(scan->values);
}
