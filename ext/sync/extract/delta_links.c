#include "sync/extract/delta_links.h"

#include <string.h>

enum {
    CLOCK_STEP_MS = 2000,     /* SAP's times are cut to seconds, and may come from two of its hosts */
    REQUEST_DELAY_MS = 30000, /* from our asking until SAP starts */
};

int odp_links_newest_init(const odp_delta_links *links)
{
    int at = links->count - 1;
    while (at >= 0 && !links->items[at].is_init) at--;
    return at;
}

bool odp_links_is_ours(const odp_delta_links *links, const char *init_token, const char *token)
{
    int newest_init = odp_links_newest_init(links);
    int init_at = odp_delta_links_find(links, init_token);
    int token_at = odp_delta_links_find(links, token);
    return (init_at >= 0 && init_at >= newest_init) || (token_at >= 0 && token_at >= newest_init);
}

bool odp_links_is_replaced(const odp_delta_links *links, const char *init_token, const char *token)
{
    return odp_links_newest_init(links) >= 0 && !odp_links_is_ours(links, init_token, token);
}

const odp_delta_link *odp_links_new_init(const odp_delta_links *links, const char *prior_init)
{
    const odp_delta_link *found = NULL;
    for (int at = odp_delta_links_find(links, prior_init) + 1; at < links->count; at++) {
        if (!links->items[at].is_init) continue;
        if (found) return NULL;
        found = &links->items[at];
    }
    return found;
}

bool odp_links_fits_time(const odp_delta_link *init, int64_t asked_ms)
{
    return init->created_ms >= asked_ms - CLOCK_STEP_MS && init->created_ms <= asked_ms + REQUEST_DELAY_MS;
}

bool odp_links_began_after(const odp_delta_link *init, int64_t time_ms)
{
    return init->created_ms > time_ms + CLOCK_STEP_MS;
}

const char *odp_links_next_token(const odp_delta_links *before, const odp_delta_links *after, const char *token,
                                 bool *is_exact)
{
    int start = odp_delta_links_find(after, token) + 1;
    int added_count = 0;
    const char *added = NULL;
    for (int at = start; at < after->count; at++) {
        if (odp_delta_links_find(before, after->items[at].token) >= 0) continue;
        added = after->items[at].token;
        added_count++;
    }
    *is_exact = added_count == 1 || after->count - start == 1;
    /* A repeat that adds no token gave either the one delta after `token` or all of them. Taking the first is right in
     * the one case, and in the other only makes us read some records again. */
    return added_count == 1 ? added : start < after->count ? after->items[start].token : token;
}

odp_status odp_fail_taken_over(odp_error *err)
{
    return odp_fail_remedy(err, ODP_DECISION, ODP_REMEDY_TAKE_BACK,
                           "someone else has taken over this SAP user's subscription, with a load of their own");
}

odp_status odp_fail_foreign(odp_error *err)
{
    return odp_fail_remedy(err, ODP_DECISION, ODP_REMEDY_TAKE_OVER_OR_OTHER_USER,
                           "this SAP user has a subscription to the source that this mirror did not begin");
}

odp_status odp_advise_take_over(const odp_delta_links *links, bool is_ours, odp_error *err)
{
    return links->count && !is_ours ? odp_set_remedy(err, ODP_REMEDY_TAKE_OVER) : err->status;
}
