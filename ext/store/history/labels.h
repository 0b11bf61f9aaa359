/* labels.h - names for syncs. The state that a label names never changes. */
#pragma once

#include "core/db.h"

typedef struct odp_label {
    const char *name;
    int64_t sync;
    const char *time; /* of the sync, in UTC */
} odp_label;

/* Starts zeroed. */
typedef struct odp_labels {
    odp_label *items;
    size_t count, capacity;
    odp_arena arena;
} odp_labels;

/* Those of one sync, or with 0 all of them, oldest first. Free the list also after a failure. */
odp_status odp_labels_read(sqlite3 *db, int64_t sync, odp_labels *labels, odp_error *err);
void odp_labels_free(odp_labels *labels);

/* Fails for a label that is taken, or that would read as a number or a time. */
odp_status odp_label_check(sqlite3 *db, const char *label, odp_error *err);

/* The rest need a write transaction. */

/* Checks the label, and names *sync with it. 0 there becomes the newest. */
odp_status odp_label_add(sqlite3 *db, const char *label, int64_t *sync, odp_error *err);
/* *sync is the one that it named. */
odp_status odp_label_remove(sqlite3 *db, const char *label, int64_t *sync, odp_error *err);
/* Raises the number for a step past all labelled ones: a run's sync may get a label between two of its steps. */
odp_status odp_labels_pass(sqlite3 *db, int64_t *sync, odp_error *err);
