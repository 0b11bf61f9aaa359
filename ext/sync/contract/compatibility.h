/* compatibility.h - the one comparison of the contract that rows were read under with the one that is wanted now. It
 * serves changes of settings, changes of SAP's structure and resumed loads. A difference is allowed only where the
 * result is known to equal a fresh load; all else needs a reload. */
#pragma once

#include "sync/contract/contract.h"

/* What is known about the rows, beside their contract. */
typedef struct odp_row_facts {
    bool are_overwritten; /* a delta has replaced or removed some */
    bool are_mixed;       /* some fields were filled from a snapshot, and are newer than the others */
    bool can_be_filled;   /* a snapshot of the source is as good as a load */
} odp_row_facts;

/* Starts zeroed. */
typedef struct odp_comparison {
    odp_buf obstacles;   /* why the rows cannot stay, in words; empty if they can */
    odp_buf changes;     /* how the fields differ, in words */
    bool changes_shape;  /* the key, the measures or a type, which nobody should meet unasked */
    bool adds_fields;    /* that SAP has added, and that older rows lack */
    bool changes_values; /* SAP now sends fields that the rows lack, or lacks or sizes anew fields that they have */

    /* What it takes to keep the rows. */
    bool rekeys;         /* they are folded again, under the new key and apply mode */
    bool restates;       /* their amounts take another form, or are judged by other decimals */
    bool checks_amounts; /* none may hold an amount that the form matters for, since it now applies to more fields */
    bool fills;          /* some columns are read from a snapshot */
    bool checks_marks;   /* none may be marked by the new record mode */
    bool *is_new;        /* for each wanted column: the stored rows have no right values for it */
} odp_comparison;

/* Reads nothing but its arguments. Free the result even on failure. */
odp_status odp_contracts_compare(const odp_contract *stored, const odp_contract *wanted, odp_row_facts facts,
                                 odp_comparison *found, odp_error *err);
void odp_comparison_free(odp_comparison *found);
