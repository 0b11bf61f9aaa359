/* shown_exchange.h - the currencies and rates that go with the tables which a connection shows. The currencies are
 * those of its first mirror, and the rates those of the first that has any. */
#pragma once

#include "core/db.h"
#include "core/exchange.h"

typedef enum odp_moment {
    ODP_MOMENT_SHOWN, /* that of the tables under their bare names */
    ODP_MOMENT_PAST,  /* that of a second set of them, beside those */
    ODP_MOMENT_COUNT,
} odp_moment;

/* Until this is called, a moment is now. Afterwards it is the state of the main database after `sync`. */
odp_status odp_moment_set(sqlite3 *db, odp_moment moment, int64_t sync, odp_error *err);
/* -1 for now. */
odp_status odp_moment_sync(sqlite3 *db, odp_moment moment, int64_t *sync, odp_error *err);

/* Fills a zeroed exchange from one state of the mirror; without `with_rates`, only its currencies. Free it even if this
 * fails. */
odp_status odp_shown_exchange_read(sqlite3 *db, odp_moment moment, bool with_rates, odp_exchange *exchange,
                                   odp_error *err);
/* Appends a text that stays the same for as long as that would read the same. */
odp_status odp_shown_exchange_version(sqlite3 *db, odp_moment moment, odp_buf *version, odp_error *err);
/* Whether that database has exchange rates of its own, while those of an earlier one are shown. */
odp_status odp_shown_exchange_hides(sqlite3 *db, const char *database, bool *hides, odp_error *err);
