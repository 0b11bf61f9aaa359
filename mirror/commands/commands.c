/* commands.c - every command, in the order in which help lists them. */
#include "commands/command.h"

extern const cli_command cli_connect, cli_doctor, cli_sources, cli_describe, cli_preview, cli_add, cli_set, cli_sync,
    cli_status, cli_verify, cli_profile, cli_query, cli_export, cli_feed, cli_changes, cli_label, cli_pseudonym,
    cli_convert, cli_prune, cli_remove, cli_run, cli_dump, cli_help;

const cli_command *const cli_commands[] = {
    &cli_connect, &cli_sources, &cli_describe, &cli_preview, &cli_add,    &cli_set,     &cli_sync,  &cli_status,
    &cli_verify,  &cli_profile, &cli_query,    &cli_export,  &cli_feed,   &cli_changes, &cli_label, &cli_pseudonym,
    &cli_run,     &cli_dump,    &cli_convert,  &cli_prune,   &cli_remove, &cli_doctor,  &cli_help,  NULL,
};
