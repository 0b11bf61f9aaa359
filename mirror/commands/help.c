#include "ui/completion.h"
#include "ui/manual.h"
#include "ui/parse.h"
#include "ui/print.h"

static const cli_option options[] = {
    {.name = "markdown", .kind = CLI_FLAG, .help = "Write the reference page for all commands"},
    {.name = "man", .kind = CLI_FLAG, .help = "Write the man page"},
    {.name = "bash-completion", .kind = CLI_FLAG, .help = "Write the script that lets bash complete command lines"},
    {0},
};

static odp_status run(const cli_call *call, odp_error *err)
{
    const cli_command *command = NULL;
    if (call->argument_count) ODP_TRY(cli_find_command(call->arguments[0], &command, err));
    odp_buf text = {0};
    if (cli_given(call, "markdown"))
        cli_manual_markdown(&text);
    else if (cli_given(call, "man"))
        cli_manual_roff(&text);
    else if (cli_given(call, "bash-completion"))
        cli_completion_bash(&text);
    else if (command)
        cli_manual_command(command, &text);
    else
        cli_manual_overview(&text);
    odp_status rc = odp_buf_check(&text, err);
    if (rc == ODP_OK) rc = cli_write(text.data, text.size, err);
    odp_buf_free(&text);
    return rc;
}

const cli_command cli_help = {
    .name = "help",
    .synopsis = "[COMMAND]",
    .summary = "List the commands, or explain one",
    .description = "Lists the commands and the exit codes. Given a command, shows its options and an example.",
    .example = "odp-mirror help sync",
    .max_arguments = 1,
    .options = {options},
    .run = run,
};
