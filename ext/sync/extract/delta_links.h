/* delta_links.h - reads SAP's list of delta links: whose subscription is it, and where did a request leave it? */
#pragma once

#include "odata/read/subscription.h"

/* The place of the newest init in the list, or -1. */
int sync_chain_newest_init(const odp_delta_links *links);
/* Whether the subscription is the one that began with `init_token` or holds `token`. Either may be NULL. */
bool sync_chain_is_ours(const odp_delta_links *links, const char *init_token, const char *token);
/* Whether someone has begun another since. */
bool sync_chain_is_replaced(const odp_delta_links *links, const char *init_token, const char *token);

/* The init that has appeared since `prior_init` was the newest, or NULL if there is not exactly one. */
const odp_delta_link *sync_chain_new_init(const odp_delta_links *links, const char *prior_init);
/* Whether SAP began that init when we asked for ours, by SAP's clock. */
bool sync_chain_fits_time(const odp_delta_link *init, int64_t asked_ms);
bool sync_chain_began_after(const odp_delta_link *init, int64_t time_ms);

/* Where a delta from `token` that came with no link has ended. An `exact` answer is needed where reading the same
 * records again would do harm; if there is none, that is ODP_DECISION. *next points into the lists, or is `token`. */
odp_status sync_chain_next_token(const odp_delta_links *before, const odp_delta_links *after, const char *token,
                                 bool exact, const char **next, odp_error *err);

odp_status sync_fail_taken_over(odp_error *err);
/* For a failure that advises --reload, which would refuse where the list has tokens and none of ours. Mends the hint
 * then, and returns the failure's status. */
odp_status sync_advise_take_over(const odp_delta_links *links, const char *init_token, const char *token,
                                 odp_error *err);
