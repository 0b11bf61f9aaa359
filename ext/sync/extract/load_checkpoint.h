/* load_checkpoint.h - a load that has begun and is not in its table yet: a row of odp_loads. */
#pragma once

#include "odata/read/subscription.h"
#include "store/tables/table.h"

/* docs/format.md explains the columns. */
typedef struct odp_checkpoint {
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
    const char *contract;
    const char *read_at;
    int64_t is_reload;
} odp_checkpoint;

/* The texts lie in the table's arena. */
odp_status odp_checkpoint_read(odp_table *table, odp_checkpoint *checkpoint, odp_error *err);
/* What is left to recognise its subscription by. */
odp_checkpoint odp_checkpoint_without_pages(odp_checkpoint checkpoint);
/* These two need a write transaction. Dropping takes the staged rows with it. */
odp_status odp_checkpoint_save(const odp_table *table, const odp_checkpoint *checkpoint, odp_error *err);
odp_status odp_checkpoint_drop(const odp_table *table, odp_error *err);

/* Whether SAP's subscription was begun by this table's last load or by the checkpoint one. */
bool odp_owns_subscription(const odp_table *table, const odp_checkpoint *checkpoint, const odp_delta_links *links);
/* Whether this table began a subscription, and SAP has cleaned up every token since, so that nobody can read on. */
bool odp_has_lapsed(const odp_table *table, const odp_checkpoint *checkpoint, const odp_delta_links *links);
