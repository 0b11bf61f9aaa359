/* main.c - runs the command that the command line names, and turns its result into an exit code. */
#include "core/os/signals.h"
#include "core/os/terminal.h"
#include "core/sqlite.h"
#include "odata/config/address.h"
#include "ui/parse.h"
#include "ui/print.h"
#include "ui/progress.h"

static odp_status run_command(const char *name, char **words, odp_error *err)
{
    odp_cancel cancel = odp_signals_catch();
    cli_call call = {.cancel = &cancel};
    ODP_TRY(cli_find_command(name, &call.command, err));
    odp_status rc = cli_parse(words, &call, err);
    if (rc == ODP_OK) rc = call.command->run(&call, err);
    cli_call_free(&call);
    return rc;
}

/* Before anything else, as many messages repeat the word that they are about. */
static odp_status refuse_pasted_logon(char **words, odp_error *err)
{
    for (; *words; words++) {
        const char *value = **words == '-' && strchr(*words, '=') ? strchr(*words, '=') + 1 : *words;
        bool is_address = sqlite3_strlike("http://%", value, 0) == 0 || sqlite3_strlike("https://%", value, 0) == 0;
        if (is_address && odp_address_holds_logon(value))
            return odp_fail_hint(
                err, ODP_USAGE,
                "take it out, also of the shell's history; odp-mirror connect --help says how to log on",
                "an address must not hold a logon");
    }
    return ODP_OK;
}

static odp_status run(char **words, odp_error *err)
{
    char *first = words[0];
    if (!first) return odp_fail_hint(err, ODP_USAGE, "odp-mirror --help lists the commands", "no command was given");
    ODP_TRY(refuse_pasted_logon(words, err));
    if (strcmp(first, "--version") == 0) {
        cli_print("odp-mirror %s (SQLite %s)", ODP_VERSION, sqlite3_libversion());
        return ODP_OK;
    }
    if (cli_asks_for_help((char *[]){first, NULL})) return run_command("help", words + 1, err);
    if (first[0] == '-')
        return odp_fail_hint(err, ODP_USAGE, "odp-mirror --help lists the commands", "a command must come before %.*s",
                             (int)strcspn(first, "="), first);
    if (cli_asks_for_help(words + 1)) return run_command("help", (char *[]){first, NULL}, err);
    return run_command(first, words + 1, err);
}

int main(int argc, char **argv)
{
    odp_terminal_prepare();
    sqlite3_config(SQLITE_CONFIG_MEMSTATUS,
                   0); /* counting takes a lock for each allocation, on which threads would queue */
    odp_error err = {0};
    char **words = odp_terminal_arguments(argv);
    odp_status rc = words ? run(words + (argc > 0), &err) : odp_fail_memory(&err);
    if (rc == ODP_OK) rc = cli_check_output(&err);
    cli_progress_clear();
    if (rc != ODP_OK) cli_report(&err);
    return rc > ODP_DIFFERENT ? ODP_ERROR : (int)rc;
}
