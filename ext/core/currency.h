/* currency.h - how many decimals a currency has. SAP's database holds every amount with two: the true amount is that
 * number times 10^(2 - decimals). */
#pragma once

#include "core/error.h"
#include "core/memory.h"

enum {
    ODP_USUAL_DECIMALS = 2,
    ODP_MOST_DECIMALS = 9,
    ODP_DISPUTED_DECIMALS = -1, /* see odp_currencies_read */
    ODP_CURRENCY_BYTES = 6,     /* SAP's five characters and a NUL */
};

typedef struct odp_currency {
    char code[ODP_CURRENCY_BYTES];
    int decimals;
} odp_currency;

/* The currencies that do not have two decimals, in the order of their codes. Starts zeroed, with none. */
typedef struct odp_currencies {
    odp_currency *items;
    int count;
    size_t capacity;
    bool is_own; /* it comes from a system's tables */
} odp_currencies;

/* Replaces the list by the one that SAP ships, which is not that of ISO 4217. */
odp_status odp_currencies_standard(odp_currencies *list, odp_error *err);
/* Codes are taken in any letter case, and without blanks around them. One that SAP could not hold is passed over. */
odp_status odp_currencies_set(odp_currencies *list, const char *code, size_t size, int decimals, odp_error *err);
/* Two for a code that is not listed. */
int odp_currencies_decimals(const odp_currencies *list, const char *code, size_t size);
bool odp_currencies_equal(const odp_currencies *a, const odp_currencies *b);
/* A copy in the arena, which is neither changed nor freed. Running out of memory shows there. */
odp_currencies odp_currencies_copy(const odp_currencies *list, odp_arena *arena);
/* A code as lists have it. False if SAP could not hold it. */
bool odp_currency_spell(const char *text, size_t size, char code[ODP_CURRENCY_BYTES]);
void odp_currencies_free(odp_currencies *list);
