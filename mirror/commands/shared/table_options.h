/* table_options.h - the options that `add` and `set` share, and the settings that they become. */
#pragma once

#include "commands/command.h"
#include "sync/contract/plan.h"

extern const cli_option cli_table_options[];
extern const char *const cli_storage_names[];

/* Puts the options that were given into the settings, in place of what those had. */
odp_status cli_table_options_apply(const cli_call *call, json_t *settings, odp_error *err);
/* Says how the table will be kept: its key, and where each filter is applied. */
void cli_table_options_explain(const char *table, const sync_plan *plan);
