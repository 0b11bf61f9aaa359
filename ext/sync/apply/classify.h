/* classify.h - decides what each record from SAP does to the table, and stops at one that it would have to guess about.
 */
#pragma once

#include "store/tables/table.h"
#include "sync/apply/key_map.h"

/* Ops beside those of table.h. Only a delta's records have them, and those are never kept for another run. */
enum {
    ODP_OP_MARKED = ODP_OP_SKIP + 1, /* a removal, if a field that only has a record mode's name is one */
    ODP_OP_OUTSIDE,                  /* about a row outside the filters, which the table may still hold */
};

/* What became of the records so far. */
typedef struct odp_tally {
    int64_t kept;
    int64_t by_filter, by_load_filter, by_record_mode; /* rows of a load or a snapshot that were left out */
    int64_t marked; /* loaded or created rows that a field with a record mode's name marks */
} odp_tally;

/* Start with the first members set and the rest zeroed. */
typedef struct odp_classifier {
    const odp_plan *plan;
    bool is_delta;
    bool ignores_load_filter;
    bool select_has_grown; /* the subscription was made for fewer fields */
    int64_t rows_before;   /* arrival numbers go on from here */

    odp_tally tally;
    bool saw_before_image;     /* so the source negates what it takes back */
    bool counts_before_images; /* SAP has given one a counter of -1, so that a counter of 1 marks none */
    bool will_prove_negation;  /* or else applying the records will fail */
    odp_error doubt;     /* the first record that is right only if it does; its status is ODP_OK if there is none */
    odp_key_map touched; /* as the apply mode needs it */
    odp_buf text;
} odp_classifier;

/* Sets the batch's ops. Afterwards no cell is ODP_ABSENT, and only `ignore_unexpected` leaves any ODP_BAD. */
odp_status odp_classify(odp_classifier *classifier, odp_batch *batch, odp_error *err);
void odp_classifier_free(odp_classifier *classifier);

/* For the apply modes. */

typedef struct odp_marks {
    char change_mode, record_mode; /* blank for an empty or missing cell, and '?' for anything but one letter */
    int64_t count;
} odp_marks;

/* A column may be -1. */
odp_marks odp_marks_in(odp_row row, int mode_column, int counter_column, int record_mode_column);

static inline odp_marks odp_marks_of(const odp_plan *plan, odp_row row)
{
    return odp_marks_in(row, plan->mode_column, plan->counter_column, plan->record_mode_column);
}

/* How far the record mode's letters count. Only the four functions below decide that. */
typedef enum odp_trust {
    ODP_TRUST_NAMED,   /* the user has named the field */
    ODP_TRUST_GUESSED, /* only its name makes it one */
    ODP_TRUST_DOUBTED, /* the same, and it has marked new rows, as ordinary data would */
} odp_trust;

/* By the contract and by what this classifier has read, so that `verify` judges from its own snapshot. */
odp_trust odp_record_mode_trust(const odp_classifier *classifier);
/* The marks that are beyond doubt: the record mode is blanked unless it is named. */
odp_marks odp_marks_certain(const odp_plan *plan, odp_marks marks);
/* The best reading, for where a mistake loses no row: the record mode is blanked only if it is doubted. */
odp_marks odp_marks_likely(odp_trust trust, odp_marks marks);
/* The marks that a sync acts on: the certain ones, and the likely ones where they mark a difference, or a delete as a
 * reversal. *is_alone is set if a blanked letter alone would make the record a removal, which then needs proof. */
odp_marks odp_marks_trusted(odp_classifier *classifier, odp_marks marks, bool *is_alone);
/* Stops at marks that SAP does not document. */
odp_status odp_marks_check(const odp_classifier *classifier, odp_row row, odp_marks marks, odp_error *err);
/* ODP_OP_DELETE, ODP_OP_BEFORE or ODP_OP_PUT, by all three marks. */
uint8_t odp_marks_image(odp_marks marks);
/* Whether they say that a record of a delta is one whole row or its removal, and no difference. */
bool odp_marks_are_image(odp_marks marks);
/* Whether it holds a whole row that may take the place of another. */
bool odp_marks_replace(odp_marks marks);

/* Counts a row of a load that fails. With `keys_only`, the record's other fields are blank and are not judged. */
bool odp_passes_filters(odp_classifier *classifier, odp_row row, bool keys_only);
bool odp_has_keys_only(const odp_plan *plan, odp_row row);
/* Fails with ODP_DECISION: "the record for KEY `what`". */
odp_status odp_stop_at(const odp_plan *plan, odp_row row, odp_remedy remedy, const char *what, odp_error *err);
/* The same for a record that only a record mode's name makes a removal. */
odp_status odp_stop_at_mark(const odp_plan *plan, odp_row row, odp_error *err);
/* As odp_stop_at, once the delta is whole, unless the source is known by then to negate what it takes back. */
void odp_doubt(odp_classifier *classifier, odp_row row, odp_remedy remedy, const char *what);
/* Numbers the rows that are not skipped, from `before` + 1. */
odp_status odp_number_arrivals(const odp_plan *plan, odp_batch *batch, int64_t before, odp_error *err);
