/* amount_terms.h - the part of a contract that says what form its amounts have, and why. It can be read, judged and
 * changed without SAP.
 *
 * The form stays open for as long as no amount has come that it matters for. Rows that are staged under an open form
 * are as SAP sent them; a table holds such amounts only under a form that is decided, or from before there were terms.
 */
#pragma once

#include <jansson.h>

#include "core/amounts.h"

/* Borrows its list of currencies. */
typedef struct odp_amount_terms {
    odp_amount_rule rule;
    odp_evidence evidence;    /* in all that SAP has sent since the last reload */
    unsigned overruled;       /* what spoke against the user's answer when that was given */
    int64_t restated_in;      /* the last sync that gave stored amounts other values, or 0 */
    bool is_wide;             /* see odp_amounts_are_wide */
    bool is_unsurveyed;       /* the rows are from a release that stored all amounts as sent */
    bool is_filtered_as_sent; /* a filter on an amount may have left out rows by their values as sent */
} odp_amount_terms;

/* From a stored contract's text, which may be NULL or lack them. `schema` is that of the rows. */
odp_status odp_amount_terms_read(const char *contract, const odp_schema *schema, odp_arena *arena,
                                 odp_amount_terms *terms, odp_error *err);
json_t *odp_amount_terms_to_json(const odp_amount_terms *terms);
/* Replaces one member of a stored contract's text, which may be NULL. Takes over the value; JSON's null removes it. */
odp_status odp_contract_text_put(const char **contract, const char *name, json_t *value, odp_arena *arena,
                                 odp_error *err);

/* Takes up another list, and forgets the evidence in currencies whose decimals differ there. Tells whether any do. */
bool odp_amount_terms_take_list(odp_amount_terms *terms, const odp_currencies *list);
/* The terms that a load begins with, after these. A reload lets the data speak anew. */
odp_amount_terms odp_amount_terms_for_load(odp_amount_terms terms, odp_form answer, bool is_reload);
/* The form for amounts that are about to be staged, if that can be told before all are read. */
odp_form odp_amount_terms_foresee(const odp_amount_terms *terms, odp_form answer);
/* Sets the form, once all rows have been surveyed, or fails with ODP_DECISION. */
odp_status odp_amount_terms_settle(odp_amount_terms *terms, odp_form answer, odp_error *err);
/* Why rows under the first terms cannot be taken to the second; or NULL. */
const char *odp_amount_terms_obstacle(const odp_amount_terms *stored, const odp_amount_terms *wanted,
                                      bool filters_amounts);
