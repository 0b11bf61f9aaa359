/* delta_links.h - reads SAP's list of delta links: whose subscription is it, and where did a request leave it? */
#pragma once

#include "odata/read/subscription.h"

/* The place of the newest init in the list, or -1. */
int odp_links_newest_init(const odp_delta_links *links);
/* Whether the subscription is the one that began with `init_token` or holds `token`. Either may be NULL. */
bool odp_links_is_ours(const odp_delta_links *links, const char *init_token, const char *token);
/* Whether someone has begun another since. */
bool odp_links_is_replaced(const odp_delta_links *links, const char *init_token, const char *token);

/* The init that has appeared since `prior_init` was the newest, or NULL if there is not exactly one. */
const odp_delta_link *odp_links_new_init(const odp_delta_links *links, const char *prior_init);
/* Whether SAP began that init when we asked for ours, by SAP's clock. */
bool odp_links_fits_time(const odp_delta_link *init, int64_t asked_ms);
bool odp_links_began_after(const odp_delta_link *init, int64_t time_ms);

/* Where a delta from `token` that came with no link has ended: a token in the lists, or `token` itself. Unless
 * *is_exact, the next delta from there may bring the same records again. */
const char *odp_links_next_token(const odp_delta_links *before, const odp_delta_links *after, const char *token,
                                 bool *is_exact);

odp_status odp_fail_taken_over(odp_error *err);
odp_status odp_fail_foreign(odp_error *err);
/* For a failure whose remedy is a reload, which would refuse where the list has tokens and none of ours. Mends the
 * remedy then, and returns the failure's status. */
odp_status odp_advise_take_over(const odp_delta_links *links, bool is_ours, odp_error *err);
