/* parse.h - checks a command line against what its command declares. */
#pragma once

#include "commands/command.h"
#include "core/buf.h"

/* A miss is a usage error that suggests the nearest command. */
odp_status cli_find_command(const char *name, const cli_command **command, odp_error *err);
/* Every command takes it, without declaring it. */
extern const cli_option cli_trace_option;
/* Counts from 0 through all of the command's tables. NULL after the last. */
const cli_option *cli_option_at(const cli_command *command, int index);
/* Appends "a, b or c". */
void cli_list_choices(const cli_option *option, odp_buf *out);

/* `words` is what follows the command's name, and ends with NULL. */
bool cli_asks_for_help(char **words);
/* Fills a call that has its command set. Free it whatever the result. */
odp_status cli_parse(char **words, cli_call *call, odp_error *err);
void cli_call_free(cli_call *call);
