#include "store/scan/cursor.h"

enum {
    FEW_ROWS = 8,           /* which SQLite checks faster than we judge a dictionary */
    BLOCKS_OF_A_LOOKUP = 2, /* a first scan that reads more is not worth caching */
    SCANS_BEFORE_INDEX = 3,
    ROWS_WORTH_A_BLOCK = 32, /* SQLite checks so many in the time that it takes us to scan one */
};

static const odp_table *table_of(const odp_cursor *cursor)
{
    return cursor->scanned->cache.table;
}

static odp_status pin(odp_cursor *cursor, odp_error *err)
{
    if (cursor->block) return ODP_OK;
    bool is_kept = cursor->scans > 1 || cursor->follows_index || cursor->blocks_in_scan <= BLOCKS_OF_A_LOOKUP;
    return odp_cache_pin(&cursor->scanned->cache, cursor->place, is_kept, &cursor->block, err);
}

static void leave_block(odp_cursor *cursor)
{
    odp_cache_release(&cursor->scanned->cache, cursor->block);
    cursor->block = NULL;
    cursor->found_count = 0;
}

odp_status odp_cursor_column(odp_cursor *cursor, int column, odp_error *err)
{
    ODP_TRY(pin(cursor, err));
    return odp_cache_column(&cursor->scanned->cache, cursor->block, column, err);
}

/* The first row in [first, end) of a sorted column that is above the value, or not below it. */
static int search(const odp_column *column, int first, int end, const odp_value *value, bool above)
{
    if (column->value_count == 1) return odp_value_compare(column->values, value) < above ? end : first;
    while (first < end) {
        int middle = (first + end) / 2;
        if (odp_value_compare(&column->values[column->codes[middle]], value) < above)
            first = middle + 1;
        else
            end = middle;
    }
    return first;
}

static odp_status find_in_span(odp_cursor *cursor, odp_error *err)
{
    const odp_keyspan *span = &cursor->span;
    int first = 0;
    int end = cursor->place.row_count;
    for (int place = 0; first < end && place < span->prefix_count + (span->lower || span->upper); place++) {
        int key = table_of(cursor)->schema.keys[place];
        ODP_TRY(odp_cursor_column(cursor, key, err));
        const odp_column *column = cursor->block->columns[key];
        if (place < span->prefix_count) {
            first = search(column, first, end, odp_keyspan_value(span, place), false);
            end = search(column, first, end, odp_keyspan_value(span, place), true);
            continue;
        }
        if (span->lower) first = search(column, first, end, span->lower->values, span->lower->test == ODP_TEST_GT);
        if (span->upper) end = search(column, first, end, span->upper->values, span->upper->test == ODP_TEST_LE);
    }
    for (int row = first; row < end; row++) cursor->found[row - first] = (uint16_t)row;
    cursor->found_count = end - first;
    /* The block itself shows that no other has rows of the span, so a lookup need not read all ranges. */
    bool is_whole = (first > 0 && end < cursor->place.row_count) ||
                    (first < end && span->prefix_count == table_of(cursor)->schema.key_count);
    cursor->span_is_done |= is_whole;
    return is_whole ? ODP_OK : odp_cache_check_ranges(&cursor->scanned->cache, err);
}

static odp_status apply_term(odp_cursor *cursor, const odp_term *term, odp_error *err)
{
    odp_value lowest;
    odp_value highest;
    uint8_t passes[ODP_BATCH_ROWS];
    int passed = 0;
    ODP_TRY(pin(cursor, err));
    if (!odp_block_range(&cursor->block->block, table_of(cursor)->schema.fields[term->column].slot, &lowest,
                         &highest) ||
        odp_term_overlaps(term, &lowest, &highest)) {
        ODP_TRY(odp_cache_values(&cursor->scanned->cache, cursor->block, term->column, err));
        const odp_column *column = cursor->block->columns[term->column];
        ODP_TRY(
            odp_term_judge(term, &cursor->scanned->hasher, column->values, column->value_count, passes, &passed, err));
        if (passed == column->value_count) return ODP_OK;
    }
    int kept = 0;
    if (passed) {
        ODP_TRY(odp_cursor_column(cursor, term->column, err));
        const uint16_t *codes = cursor->block->columns[term->column]->codes;
        for (int i = 0; i < cursor->found_count; i++) {
            uint16_t row = cursor->found[i];
            cursor->found[kept] = row;
            kept += passes[codes[row]];
        }
    }
    cursor->found_count = kept;
    return ODP_OK;
}

static odp_status apply_terms(odp_cursor *cursor, odp_error *err)
{
    for (int i = 0; i < cursor->terms.count && cursor->found_count > FEW_ROWS; i++) {
        const odp_term *term = &cursor->terms.items[i];
        bool is_met = cursor->follows_index ? odp_term_is_indexable(term) : cursor->span.used >> i & 1;
        if (!is_met && term->test != ODP_TEST_NONE) ODP_TRY(apply_term(cursor, term, err));
    }
    return ODP_OK;
}

static odp_status enter_span(odp_cursor *cursor, odp_error *err)
{
    static const char *const endings[] = {"ORDER BY last_key",
                                          "AND last_key <= coalesce((SELECT min(last_key) FROM ranges WHERE last_key "
                                          ">= ?2), x'FF') ORDER BY last_key DESC"};
    const odp_table *table = table_of(cursor);
    sqlite3_stmt **ranges = &cursor->ranges[cursor->is_backwards];
    if (!*ranges)
        ODP_TRY(odp_db_prepare(table->db, ranges, err,
                               "WITH ranges AS NOT MATERIALIZED (SELECT * FROM \"%w\".\"%w_ranges\") "
                               "SELECT * FROM ranges WHERE last_key >= ?1 %s",
                               table->database, table->name, endings[cursor->is_backwards]));
    sqlite3_reset(*ranges);
    ODP_TRY(odp_keyspan_encode(&cursor->span, &table->schema, err));
    odp_value first = odp_bytes(ODP_BLOB, cursor->span.first.data, cursor->span.first.size);
    odp_value past = odp_bytes(ODP_BLOB, cursor->span.past.data, cursor->span.past.size);
    odp_value_bind(&first, *ranges, 1);
    if (cursor->is_backwards) odp_value_bind(&past, *ranges, 2);
    cursor->span_is_done = false;
    return ODP_OK;
}

static odp_status next_in_span(odp_cursor *cursor, bool *has_block, odp_error *err)
{
    odp_keyspan *span = &cursor->span;
    sqlite3_stmt *ranges = cursor->ranges[cursor->is_backwards];
    *has_block = false;
    while (!*has_block) {
        if (cursor->span_is_done) {
            int list_at = span->list_at + (cursor->is_backwards ? -1 : 1);
            if (!span->list || list_at < 0 || list_at >= span->list->count) return ODP_OK;
            span->list_at = list_at;
            cursor->blocks_in_scan = 0;
            ODP_TRY(enter_span(cursor, err));
        }
        ODP_TRY(odp_db_step(ranges, has_block, err));
        cursor->span_is_done = !*has_block;
        if (!*has_block) ODP_TRY(odp_cache_check_ranges(&cursor->scanned->cache, err));
    }
    odp_value last_key;
    ODP_TRY(odp_shadows_read_range(table_of(cursor), ranges, &cursor->place, &last_key, err));
    cursor->span_is_done = !cursor->is_backwards &&
                           odp_bytes_compare(last_key.bytes, last_key.size, span->past.data, span->past.size) >= 0;
    cursor->blocks_in_scan++;
    if (cursor->index) cursor->index->blocks_scanned++;
    return find_in_span(cursor, err);
}

static bool next_in_index(odp_cursor *cursor)
{
    const odp_joinindex *index = cursor->index;
    if (!cursor->link) return false;
    uint32_t place = (cursor->link - 1) / ODP_BATCH_ROWS;
    cursor->place = index->blocks[place];
    for (; cursor->link && (cursor->link - 1) / ODP_BATCH_ROWS == place; cursor->link = index->next[cursor->link])
        cursor->found[cursor->found_count++] = (cursor->link - 1) % ODP_BATCH_ROWS;
    return true;
}

odp_status odp_cursor_next_block(odp_cursor *cursor, odp_error *err)
{
    for (bool has_block = true; has_block;) {
        leave_block(cursor);
        if (cursor->follows_index)
            has_block = next_in_index(cursor);
        else
            ODP_TRY(next_in_span(cursor, &has_block, err));
        ODP_TRY(apply_terms(cursor, err));
        if (cursor->found_count) break;
    }
    for (int low = 0, high = cursor->found_count - 1; cursor->is_backwards && low < high; low++, high--) {
        uint16_t row = cursor->found[low];
        cursor->found[low] = cursor->found[high];
        cursor->found[high] = row;
    }
    return ODP_OK;
}

/* The index knows equalities only, so a list or a range on the key may narrow a scan better than it does. */
static odp_status consider_index(odp_cursor *cursor, odp_error *err)
{
    odp_scanned *scanned = cursor->scanned;
    const odp_keyspan *span = &cursor->span;
    bool would_help = false;
    for (int i = 0; i < cursor->terms.count; i++)
        would_help |= odp_term_is_indexable(&cursor->terms.items[i]) && !(span->used >> i & 1);
    if (!would_help || span->prefix_count == table_of(cursor)->schema.key_count) return ODP_OK;
    odp_joinindex *index = cursor->index = odp_joinindex_for(&scanned->indexes, &cursor->terms);
    if (!index) return odp_fail_memory(err);
    int64_t lookups = span->list ? span->list->count : span->lower || span->upper;
    int64_t wasted = index->blocks_scanned - BLOCKS_OF_A_LOOKUP * lookups * index->scans;
    if (!index->is_built && index->scans >= SCANS_BEFORE_INDEX &&
        wasted > 2 * (table_of(cursor)->rows / ODP_BATCH_ROWS))
        ODP_TRY(odp_joinindex_build(index, &scanned->cache, &scanned->hasher, err));
    if (index->is_built) {
        odp_chain chain;
        ODP_TRY(odp_joinindex_probe(index, &cursor->terms, &scanned->hasher, &chain, err));
        cursor->first_link = chain.first;
        cursor->follows_index = !lookups || chain.length <= ROWS_WORTH_A_BLOCK * index->blocks_scanned / index->scans;
    }
    index->scans += !cursor->follows_index;
    return ODP_OK;
}

/* A number compared with a text field can match several of its values, such as 7 and 007. */
static void settle_order(odp_cursor *cursor)
{
    const odp_terms *terms = &cursor->terms;
    bool is_pinned = terms->pinned_count >= 0 && cursor->span.prefix_count >= terms->pinned_count;
    for (int place = 0; is_pinned && place < terms->pinned_count; place++)
        is_pinned = cursor->span.prefix[place]->count == 1;
    cursor->is_backwards = is_pinned && terms->descends && !cursor->follows_index;
    cursor->needs_sorting = terms->group_count && (!is_pinned || terms->descends != cursor->is_backwards);
}

odp_status odp_cursor_start(odp_cursor *cursor, sqlite3_value **arguments, odp_error *err)
{
    const odp_schema *schema = &table_of(cursor)->schema;
    leave_block(cursor);
    cursor->scans++;
    cursor->blocks_in_scan = 0;
    cursor->index = NULL;
    cursor->follows_index = cursor->needs_sorting = false;
    ODP_TRY(odp_terms_bind(&cursor->terms, schema, arguments, &cursor->scanned->hasher, err));
    if (cursor->terms.matches_nothing) return ODP_OK;
    odp_keyspan_choose(&cursor->span, schema, &cursor->terms);
    ODP_TRY(consider_index(cursor, err));
    settle_order(cursor);
    return odp_cursor_rewind(cursor, err);
}

odp_status odp_cursor_rewind(odp_cursor *cursor, odp_error *err)
{
    cursor->link = cursor->first_link;
    cursor->span.list_at = cursor->is_backwards && cursor->span.list ? cursor->span.list->count - 1 : 0;
    if (!cursor->follows_index) ODP_TRY(enter_span(cursor, err));
    return odp_cursor_next_block(cursor, err);
}

void odp_cursor_stop(odp_cursor *cursor)
{
    leave_block(cursor);
    sqlite3_reset(cursor->ranges[0]);
    sqlite3_reset(cursor->ranges[1]);
    cursor->scans = 0;
}

void odp_cursor_free(odp_cursor *cursor)
{
    leave_block(cursor);
    sqlite3_finalize(cursor->ranges[0]);
    sqlite3_finalize(cursor->ranges[1]);
    odp_keyspan_free(&cursor->span);
    odp_arena_free(&cursor->terms.arena);
}
