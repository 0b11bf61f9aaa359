#include "store/scan/estimates.h"

#include <math.h>

#include "store/codec/block.h"

enum { SAMPLES = 8, SLOTS = 2 * SAMPLES * ODP_BATCH_ROWS };

typedef struct tally {
    int blocks, rows;
    int by_blocks[SAMPLES + 1]; /* how many values were seen in so many blocks; none has 0 */
    uint32_t hashes[SLOTS];
    uint8_t counts[SLOTS];
} tally;

static odp_status add_block(tally *seen, const odp_value *data, int slot, odp_arena *arena, odp_error *err)
{
    odp_block block;
    odp_column column;
    odp_block_bytes bytes = {.data = data->bytes, .size = data->size};
    ODP_TRY(odp_block_open(&block, &bytes, arena, err));
    ODP_TRY(odp_block_values(&block, &bytes, slot, &column, err));
    seen->blocks++;
    seen->rows += block.row_count;
    for (int code = 0; code < column.value_count; code++) {
        uint64_t hash = odp_value_hash(0, &column.values[code]);
        size_t at = (hash >> 32) % SLOTS;
        while (seen->counts[at] && seen->hashes[at] != (uint32_t)hash) at = (at + 1) % SLOTS;
        seen->hashes[at] = (uint32_t)hash;
        if (seen->counts[at] == SAMPLES) continue;
        seen->by_blocks[seen->counts[at]]--;
        seen->by_blocks[++seen->counts[at]]++;
    }
    return ODP_OK;
}

static odp_status add_samples(tally *seen, sqlite3_stmt *sample, int slot, odp_arena *arena, odp_error *err)
{
    int64_t last_id = 0;
    for (int i = 0; i < SAMPLES; i++) {
        bool found;
        odp_value data;
        sqlite3_reset(sample);
        sqlite3_bind_double(sample, 1, (double)i / SAMPLES);
        ODP_TRY(odp_db_step(sample, &found, err));
        if (!found || (i && sqlite3_column_int64(sample, 0) == last_id)) continue;
        last_id = sqlite3_column_int64(sample, 0);
        ODP_TRY(odp_db_column(sample, 1, &data, err));
        odp_arena_reset(arena);
        if (data.kind == ODP_BLOB) ODP_TRY(add_block(seen, &data, slot, arena, err));
    }
    return ODP_OK;
}

/* Chao's estimate: the more values were seen in just one block, and the fewer in two, the more are still unseen. */
static double extrapolate(const tally *seen, double rows)
{
    double distinct = -seen->by_blocks[0];
    double once = seen->by_blocks[1];
    double unseen = once * (once - 1) / (2.0 * seen->by_blocks[2] + 0.1);
    return fmax(distinct + fmax(0, fmin(unseen, once * (rows / seen->rows - 1))), 1);
}

static double measure(odp_estimates *estimates, int column)
{
    const odp_table *table = estimates->table;
    sqlite3_stmt *sample = NULL;
    odp_arena arena = {0};
    odp_error failure = {0};
    tally *seen = odp_alloc(sizeof *seen);
    bool is_read =
        seen &&
        odp_db_prepare(
            estimates->db, &sample, &failure,
            "WITH b AS NOT MATERIALIZED (SELECT * FROM \"%w\".\"%w_blocks\") SELECT id, data FROM b WHERE id "
            ">= (SELECT min(id) FROM b) * (1 - ?1) + (SELECT max(id) FROM b) * ?1 ORDER BY id LIMIT 1",
            estimates->database, table->name) == ODP_OK &&
        add_samples(seen, sample, table->schema.fields[column].slot, &arena, &failure) == ODP_OK && seen->blocks;
    estimates->lacks_memory |= failure.status == ODP_NOMEM;
    double distinct = is_read ? extrapolate(seen, (double)table->rows) : sqrt((double)table->rows + 1);
    sqlite3_finalize(sample);
    odp_arena_free(&arena);
    odp_free(seen);
    return distinct;
}

double odp_estimates_distinct(odp_estimates *estimates, int column)
{
    const odp_schema *schema = &estimates->table->schema;
    if (schema->key_count == 1 && schema->keys[0] == column) return (double)estimates->table->rows + 1;
    if (!estimates->distinct) estimates->distinct = odp_alloc((size_t)schema->count * sizeof *estimates->distinct);
    if (!estimates->distinct) return 1;
    if (estimates->distinct[column] == 0) estimates->distinct[column] = measure(estimates, column);
    return estimates->distinct[column];
}

void odp_estimates_free(odp_estimates *estimates)
{
    odp_free(estimates->distinct);
    estimates->distinct = NULL;
}
