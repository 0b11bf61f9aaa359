/* feeding.h - what `feed` and `sync --feed` share: their options, and sending a table's records to a target. */
#pragma once

#include "commands/command.h"
#include "store/mirror.h"

/* --format, --only, --rows-per-file, --names, --slash, --compress, --clean-names and --keyed. The command declares
 * the option for the target itself. */
extern const cli_option cli_feed_options[];

typedef struct cli_fed {
    int64_t records;
    int64_t batches; /* notices included; 0 for an idle run */
} cli_fed;

/* Finds mistakes in the target and the options without touching either. With a NULL target, any feed option is one. */
odp_status cli_feed_check(const cli_call *call, const char *target, odp_error *err);

/* Sends what the target lacks of one table, and prints nothing. A table whose first load is not whole has nothing to
 * send. The mirror is open for writing and outside a transaction; threads each bring their own. *fed counts what was
 * accepted, also after a failure. */
odp_status cli_feed_table(const cli_call *call, odp_mirror *mirror, const char *table, const char *target, cli_fed *fed,
                          odp_error *err);
