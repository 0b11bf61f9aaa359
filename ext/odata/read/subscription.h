/* subscription.h - what SAP says about this user's subscription to a source. These requests retry by themselves. */
#pragma once

#include "odata/metadata/source.h"

typedef struct odp_delta_link {
    const char *token;
    int64_t created_ms; /* by SAP's clock */
    bool is_init;
} odp_delta_link;

/* Oldest first, whatever order SAP listed them in. Starts zeroed. */
typedef struct odp_delta_links {
    odp_delta_link *items;
    int count;
    size_t capacity;
    odp_arena arena;
} odp_delta_links;

/* Replaces *links with the whole list. */
odp_status odp_subscription_links(odp_client *client, const odp_source *source, odp_delta_links *links, odp_error *err);
/* The token's place in the list, or -1, also for NULL. */
int odp_delta_links_find(const odp_delta_links *links, const char *token);
void odp_delta_links_free(odp_delta_links *links);

/* Where the source has no function for this, a list that is not empty counts as a subscription. */
odp_status odp_subscription_exists(odp_client *client, const odp_source *source, bool *exists, odp_error *err);
/* Ends it, whoever began it, and checks that it has ended. Refuses where the function is ambiguous. */
odp_status odp_subscription_end(odp_client *client, const odp_source *source, odp_error *err);
