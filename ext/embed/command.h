/* command.h - one call of add, set, sync, verify or remove from SQL or C, and the reading of its options. */
#pragma once

#include "sync/engine.h"

typedef enum odp_verb {
    ODP_VERB_ADD,
    ODP_VERB_SET,
    ODP_VERB_SYNC,
    ODP_VERB_VERIFY,
    ODP_VERB_REMOVE,
    ODP_VERBS
} odp_verb;

/* Those of the SQL and C functions. */
extern const char *const odp_verb_names[ODP_VERBS];

/* Starts zeroed, but for the first two. */
typedef struct odp_command {
    odp_verb verb;
    bool is_from_sql;
    const char *path;
    int64_t wait_ms;    /* for another program's open read */
    odp_texts subjects; /* the source, or the tables; none means all, where that can be */

    odp_settings_change change;
    odp_sync_options sync;
    const char *label;
    bool keeps_subscription, is_offline;
    const char *database, *progress; /* from SQL only */
    odp_arena arena;                 /* the options' texts */
} odp_command;

/* Options are named like the tool's, with _ or -. A value is JSON of its kind, or the text that the tool takes.
 * `options` is an object, or NULL. Also checks that the command has the subjects that it needs. */
odp_status odp_command_read(odp_command *command, json_t *options, odp_error *err);
