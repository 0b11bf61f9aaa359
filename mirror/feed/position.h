/* position.h - how far a table has been sent to a target: its row in odp_feeds, which docs/format.md explains. */
#pragma once

#include "store/tables/table.h"

/* After the load, each step goes through the others in turn, with FEED_OLD_KEYS after FEED_ROWS. The numbers are part
 * of the file format. */
enum { FEED_FINISHED, FEED_LOAD, FEED_ROWS, FEED_ADDED_FIELDS, FEED_ALL_FIELDS, FEED_ROWS_AGAIN, FEED_OLD_KEYS };

/* Of a record, and of the batch that holds it. */
typedef struct feed_numbers {
    int64_t sync, seq, part;
} feed_numbers;

typedef struct feed_position {
    int64_t id; /* 0 until it is saved */
    int64_t table_id;
    const char *target;
    const char *kind;
    const char *sends;
    int64_t step;
    int64_t stage;
    int64_t rows;
    int64_t sync, seq, part;
    int64_t passed;
    const char *claim;
    const char *sent_at;

    /* The batch that is under way, if it has a name. */
    const char *batch_name;
    const char *batch_claim;
    const char *batch_format;
    int64_t batch_rows;
    int64_t batch_compression;
    int64_t batch_clean_names;
    int64_t batch_keyed;
} feed_position;

/* Fills in the rest of a position that has its table_id, target and sends, if the mirror knows it. */
odp_status feed_position_load(sqlite3 *db, feed_position *position, odp_arena *arena, odp_error *err);
/* The table's earliest feed that sends only the load. Its id stays 0 if there is none. */
odp_status feed_position_of_load(const odp_table *table, feed_position *position, odp_arena *arena, odp_error *err);
/* Makes the next record's numbers higher than these too. */
void feed_position_raise(feed_position *position, feed_numbers used);
/* Whether prune has removed steps of the table that a feed may have sent. */
odp_status feed_history_is_pruned(const odp_table *table, bool *is_pruned, odp_error *err);

/* These need a write transaction. */
odp_status feed_position_save(sqlite3 *db, feed_position *position, odp_error *err);
odp_status feed_position_forget(sqlite3 *db, int64_t id, odp_error *err);
/* Must come before pruning up to `sync`. Marks the feeds that will lack a step, or unless `may_pass` refuses. */
odp_status feed_positions_pass(sqlite3 *db, int64_t sync, bool may_pass, odp_error *err);
