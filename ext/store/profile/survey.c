#include "store/profile/survey.h"

#include "core/os/thread.h"
#include "core/worker_pool.h"
#include "store/scan/fetch.h"
#include "store/tables/reader.h"

enum {
    ROUND_CELLS = 1 << 20,
    ROUND_BYTES = 8 << 20,
    MOST_ROUND_BLOCKS = 64,
    SHARES_PER_THREAD = 2, /* fields differ in cost, and each share reads a block's head again */
};

/* The stored bytes of the blocks that are visited between two pauses. */
typedef struct block_round {
    odp_block_bytes blocks[MOST_ROUND_BLOCKS];
    int count;
    odp_arena arena;
} block_round;

/* Every `stride`th field from `first` on. */
typedef struct share {
    const odp_survey *survey;
    const block_round *round;
    int first, stride;
    odp_arena arena;
    odp_task task;
} share;

typedef struct block_survey {
    const odp_survey *survey;
    odp_range_list ranges;
    size_t next_range;
    odp_fetcher fetcher;
    block_round rounds[2]; /* one is fetched while the other is visited */
    odp_worker_pool *pool;
    int share_count;
    share shares[];
} block_survey;

static odp_status pause_survey(const odp_survey *survey, odp_error *err)
{
    return !survey->pause || survey->pause(survey->context) ? odp_cancel_check(survey->cancel, err)
                                                            : odp_fail_memory(err);
}

static odp_status visit_share(void *context, odp_error *err)
{
    share *self = context;
    const odp_survey *survey = self->survey;
    for (const odp_block_bytes *bytes = self->round->blocks; bytes < self->round->blocks + self->round->count;
         bytes++) {
        odp_block block;
        odp_arena_reset(&self->arena);
        ODP_TRY(odp_block_open(&block, bytes, &self->arena, err));
        for (int place = self->first; place < survey->count; place += self->stride) {
            odp_column column;
            int slot = survey->table->schema.fields[survey->fields[place]].slot;
            ODP_TRY(odp_block_values(&block, bytes, slot, &column, err));
            if (survey->needs_codes) ODP_TRY(odp_block_codes(&block, bytes, slot, &column, err));
            if (!survey->visit(survey->context, place, &column, block.row_count)) return odp_fail_memory(err);
        }
    }
    return ODP_OK;
}

static odp_status fetch_round(block_survey *self, block_round *next, odp_error *err)
{
    odp_arena_reset(&next->arena);
    next->count = 0;
    size_t size = 0;
    while (self->next_range < self->ranges.count && next->count < MOST_ROUND_BLOCKS && size < ROUND_BYTES &&
           next->count * ODP_BATCH_ROWS * self->survey->count < ROUND_CELLS) {
        odp_block block;
        odp_block_bytes stored;
        odp_block_place place = self->ranges.items[self->next_range++].place;
        ODP_TRY(odp_fetcher_open(&self->fetcher, place, &block, &next->arena, &stored, err));
        void *data = odp_arena_alloc(&next->arena, stored.size);
        int code = data ? sqlite3_blob_read(stored.blob, data, (int)stored.size, 0) : SQLITE_NOMEM;
        if (code != SQLITE_OK) return odp_db_fail(NULL, code, err);
        next->blocks[next->count++] = (odp_block_bytes){.data = data, .size = stored.size};
        size += stored.size;
    }
    return ODP_OK;
}

static odp_status visit_rounds(block_survey *self, odp_error *err)
{
    ODP_TRY(fetch_round(self, &self->rounds[0], err));
    for (int turn = 0; self->rounds[turn].count; turn = !turn) {
        for (int i = 0; i < self->share_count; i++) {
            self->shares[i].round = &self->rounds[turn];
            odp_worker_pool_submit(self->pool, &self->shares[i].task);
        }
        ODP_TRY(fetch_round(self, &self->rounds[!turn], err));
        for (int i = 0; i < self->share_count; i++)
            ODP_TRY(odp_worker_pool_wait(self->pool, &self->shares[i].task, err));
        ODP_TRY(pause_survey(self->survey, err));
    }
    return ODP_OK;
}

static odp_status survey_blocks(const odp_survey *survey, odp_error *err)
{
    int threads = odp_processor_count() < survey->count ? odp_processor_count() : survey->count;
    int share_count = threads * SHARES_PER_THREAD < survey->count ? threads * SHARES_PER_THREAD : survey->count;
    block_survey *self = odp_alloc(sizeof *self + (size_t)share_count * sizeof *self->shares);
    if (!self) return odp_fail_memory(err);
    self->survey = survey;
    self->fetcher.table = survey->table;
    self->share_count = share_count;
    for (int i = 0; i < share_count; i++)
        self->shares[i] = (share){survey, .first = i, .stride = share_count,
                                  .task = {.run = visit_share, .context = &self->shares[i]}};
    odp_status rc = odp_shadows_list_ranges(survey->table, &self->ranges, err);
    if (rc == ODP_OK) rc = odp_worker_pool_open(threads, &self->pool, err);
    if (rc == ODP_OK) rc = visit_rounds(self, err);
    odp_worker_pool_close(self->pool);
    odp_fetcher_rest(&self->fetcher);
    odp_range_list_free(&self->ranges);
    for (int i = 0; i < share_count; i++) odp_arena_free(&self->shares[i].arena);
    for (int i = 0; i < ODP_COUNT(self->rounds); i++) odp_arena_free(&self->rounds[i].arena);
    odp_free(self);
    return rc;
}

/* The key comes too: it leads to the exact texts in odp_raw. */
static odp_status choose_columns(const odp_survey *survey, odp_schema *columns, odp_error *err)
{
    const odp_schema *all = &survey->table->schema;
    for (int i = 0; i < survey->count; i++) ODP_TRY(odp_schema_add(columns, &all->fields[survey->fields[i]], err));
    for (int i = 0; i < all->count; i++)
        if (all->fields[i].key && odp_schema_find(columns, all->fields[i].name) < 0)
            ODP_TRY(odp_schema_add(columns, &all->fields[i], err));
    return odp_schema_index_keys(columns, err);
}

static odp_status visit_batches(const odp_survey *survey, odp_stream *rows, odp_error *err)
{
    for (const odp_batch *batch;;) {
        ODP_TRY(rows->next(rows, &batch, err));
        if (!batch) return ODP_OK;
        for (int place = 0; place < survey->count; place++)
            if (!survey->visit(survey->context, place, &batch->columns[place], batch->row_count))
                return odp_fail_memory(err);
        ODP_TRY(pause_survey(survey, err));
    }
}

/* Nearly all of the time goes into SQLite's reading of the rows, which one connection cannot share out. */
static odp_status survey_rows(const odp_survey *survey, odp_error *err)
{
    odp_schema columns = {0};
    odp_stream *rows = NULL;
    odp_status rc = choose_columns(survey, &columns, err);
    if (rc == ODP_OK) rc = odp_reader_open_as(survey->table, &columns, &rows, err);
    if (rc == ODP_OK) rc = visit_batches(survey, rows, err);
    odp_stream_close(rows);
    odp_schema_free(&columns);
    return rc;
}

odp_status odp_survey_run(const odp_survey *survey, odp_error *err)
{
    ODP_TRY(odp_table_require_rows(survey->table, err));
    if (!survey->count) return ODP_OK;
    return odp_table_is_plain(survey->table) ? survey_rows(survey, err) : survey_blocks(survey, err);
}
