/* round.h - the rules of a run over several tables, which are the same in every front end: which tables it takes, what
 * a failure means for the others, when it gets its label, and how each table's part is reported. */
#pragma once

#include "store/names.h"
#include "sync/engine.h"

/* Fills a zeroed list with the tables that were typed, each once and spelled as stored; or with all, if none were. */
odp_status odp_round_choose(sqlite3 *db, const char *const *typed, int count, odp_names *names, odp_error *err);
/* A label covers every loaded table, so this appends those that were not chosen. No option of the run is for them. */
odp_status odp_round_add_labelled(sqlite3 *db, odp_names *names, odp_error *err);

/* Any other failure of a table leaves the rest to go on. */
bool odp_round_ends_at(odp_status status);
/* Whether a table's status needs a person more than the worst one so far. */
bool odp_round_is_worse(odp_status status, odp_status worst);

/* Fails if a table that was synced without a failure still keeps the run from having a label. */
odp_status odp_round_check_labelled(const char *table, bool has_old_rows, bool is_paused, odp_error *err);
/* *sync is the one that the label names. */
odp_status odp_round_label(odp_mirror *mirror, const char *label, int64_t *sync, odp_error *err);
/* For before the run. */
odp_status odp_round_check_label(const odp_mirror *mirror, const char *label, odp_error *err);

/* Whether a call that ended with `status` has changed the table. One that failed late may have. */
bool odp_outcome_has_changed(const odp_outcome *outcome, odp_status status);

/* These give NULL if out of memory. */

/* JSON's null if *err holds no failure. */
json_t *odp_failure_json(const odp_error *err, const char *hint);
/* One table's part in a run. Takes over `error`, which is the failure as JSON. */
json_t *odp_outcome_json(const char *table, const odp_outcome *outcome, odp_status status, int64_t elapsed_ms,
                         json_t *error);
/* Worth giving at each new activity, and then every ODP_PROGRESS_MS. */
enum { ODP_PROGRESS_MS = 250 };
json_t *odp_progress_json(const char *table, const char *activity, int64_t rows, int64_t elapsed_ms);
