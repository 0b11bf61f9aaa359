/* load_checkpoint.h - a load that has begun and is not in its table yet: a row of odp_loads. */
#pragma once

#include "odata/read/subscription.h"
#include "store/tables/table.h"

/* docs/format.md explains the columns. */
typedef struct sync_pending {
    int64_t table_id; /* 0 if no load has begun */
    const char *settings, *fields;
    const char *origin, *client, *user;
    int64_t page_size;
    int64_t asked_at;
    int64_t owned_prior;
    const char *prior_init, *init_token;
    const char *sent_select, *sent_filter;
    const char *next;
    int64_t complete;
    const char *token;
    int64_t rows, staged;
} sync_pending;

/* The texts lie in the table's arena. */
odp_status sync_pending_read(odp_table *table, sync_pending *pending, odp_error *err);
/* These two need a write transaction. Dropping takes the staged rows with it. */
odp_status sync_pending_save(const odp_table *table, const sync_pending *pending, odp_error *err);
odp_status sync_pending_drop(const odp_table *table, odp_error *err);

/* Whether SAP's subscription was begun by this table's last load or by the pending one. */
bool sync_owns_subscription(const odp_table *table, const sync_pending *pending, const odp_delta_links *links);
/* Whether this table began a subscription, and SAP has cleaned up every token since, so that nobody can read on. */
bool sync_has_lapsed(const odp_table *table, const sync_pending *pending, const odp_delta_links *links);
