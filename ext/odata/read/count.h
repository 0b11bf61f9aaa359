/* count.h - picks the member __count out of a page's JSON as its bytes arrive. Within a string a quote is escaped, so
 * no value can pass for that member. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* Starts zeroed. */
typedef struct odp_count_finder {
    size_t matched; /* bytes of the member's name */
    int digits;
    int64_t number;
} odp_count_finder;

void odp_count_finder_feed(odp_count_finder *finder, const char *bytes, size_t size);
/* -1 if the page had none. */
int64_t odp_count_finder_result(const odp_count_finder *finder);
