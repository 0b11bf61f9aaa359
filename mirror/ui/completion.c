#include "ui/completion.h"

#include "ui/parse.h"

/* Bash makes three words of --name=value. Where nothing is offered, it completes file names. */
static const char opening[] = "# Generated: odp-mirror help --bash-completion\n"
                              "_odp_mirror() {\n"
                              "    local word=${COMP_WORDS[COMP_CWORD]} before=${COMP_WORDS[COMP_CWORD - 1]} offers=\n"
                              "    if [[ $word == = ]]; then\n"
                              "        word=\n"
                              "    elif [[ $before == = ]]; then\n"
                              "        before=${COMP_WORDS[COMP_CWORD - 2]}\n"
                              "    fi\n";
static const char closing[] = "    COMPREPLY=()\n"
                              "    local offer\n"
                              "    for offer in $offers; do\n"
                              "        if [[ $offer == \"$word\"* ]]; then COMPREPLY+=(\"$offer\"); fi\n"
                              "    done\n"
                              "}\n"
                              "complete -o default -F _odp_mirror odp-mirror\n";

static void add_choices(const cli_command *command, const cli_option *option, odp_buf *out)
{
    odp_buf_printf(out, "        '%s --%s'", command->name, option->name);
    if (option->letter) odp_buf_printf(out, " | '%s -%c'", command->name, option->letter);
    odp_buf_puts(out, ") offers='");
    for (const char *const *choice = option->choices; *choice; choice++) odp_buf_printf(out, " %s", *choice);
    odp_buf_puts(out, "' ;;\n");
}

static void add_options(const cli_command *command, odp_buf *out)
{
    odp_buf_printf(out, "        %s) offers='", command->name);
    const cli_option *option;
    for (int i = 0; (option = cli_option_at(command, i)); i++) odp_buf_printf(out, "--%s ", option->name);
    odp_buf_printf(out, "--%s --help' ;;\n", cli_trace_option.name);
}

void cli_completion_bash(odp_buf *out)
{
    odp_buf_puts(out, opening);
    odp_buf_puts(out, "    if [[ $COMP_CWORD == 1 && $word == -* ]]; then\n"
                      "        offers='--help --version'\n"
                      "    elif [[ $word == -* ]]; then\n"
                      "        case ${COMP_WORDS[1]} in\n");
    for (const cli_command *const *command = cli_commands; *command; command++) add_options(*command, out);
    odp_buf_puts(out, "        esac\n"
                      "    elif [[ $COMP_CWORD == 1 || ${COMP_WORDS[1]} == help ]]; then\n"
                      "        offers='");
    for (const cli_command *const *command = cli_commands; *command; command++)
        odp_buf_printf(out, " %s", (*command)->name);
    odp_buf_puts(out, "'\n"
                      "    else\n"
                      "        case \"${COMP_WORDS[1]} $before\" in\n");
    for (const cli_command *const *command = cli_commands; *command; command++) {
        const cli_option *option;
        for (int i = 0; (option = cli_option_at(*command, i)); i++)
            if (option->kind == CLI_CHOICE) add_choices(*command, option, out);
    }
    odp_buf_puts(out, "        esac\n"
                      "    fi\n");
    odp_buf_puts(out, closing);
}
