#include "ui/parse.h"

#include <assert.h>

#include "core/memory.h"
#include "core/nearest.h"
#include "core/sqlite.h"
#include "core/units.h"

typedef struct cli_setting {
    const cli_option *option;
    const char *text;
    int64_t number;
} cli_setting;

odp_status cli_find_command(const char *name, const cli_command **command, odp_error *err)
{
    odp_nearest nearest = {.typed = name};
    for (int i = 0; (*command = cli_commands[i]); i++) {
        if (strcmp((*command)->name, name) == 0) return ODP_OK;
        odp_nearest_offer(&nearest, (*command)->name);
    }
    odp_error_set(err, ODP_USAGE, "there is no command %s", name);
    odp_nearest_hint(&nearest, "odp-mirror --help lists the commands", err);
    return ODP_USAGE;
}

const cli_option cli_trace_option = {
    .name = "trace", .kind = CLI_FLAG, .help = "Log requests, replies and timings, without secrets"};

const cli_option *cli_option_at(const cli_command *command, int index)
{
    for (int table = 0; table < CLI_OPTION_TABLES; table++)
        for (const cli_option *option = command->options[table]; option && option->name; option++)
            if (index-- == 0) return option;
    return NULL;
}

void cli_list_choices(const cli_option *option, odp_buf *out)
{
    for (const char *const *choice = option->choices; *choice; choice++)
        odp_buf_printf(out, "%s%s", choice == option->choices ? "" : choice[1] ? ", " : " or ", *choice);
}

static const cli_option *find_named(const cli_command *command, const char *name, size_t size)
{
    const cli_option *option;
    for (int i = 0; (option = cli_option_at(command, i)); i++)
        if (strlen(option->name) == size && memcmp(option->name, name, size) == 0) return option;
    return strlen(cli_trace_option.name) == size && memcmp(cli_trace_option.name, name, size) == 0 ? &cli_trace_option
                                                                                                   : NULL;
}

static const cli_option *find_lettered(const cli_command *command, char letter)
{
    const cli_option *option;
    for (int i = 0; (option = cli_option_at(command, i)); i++)
        if (option->letter == letter) break;
    return option;
}

static const cli_setting *find_setting(const cli_call *call, const char *name, int index)
{
    assert(find_named(call->command, name, strlen(name)));
    for (int i = 0; i < call->setting_count; i++)
        if (strcmp(call->settings[i].option->name, name) == 0 && index-- == 0) return &call->settings[i];
    return NULL;
}

bool cli_given(const cli_call *call, const char *option)
{
    return find_setting(call, option, 0) != NULL;
}

const char *cli_text_at(const cli_call *call, const char *option, int index)
{
    const cli_setting *setting = find_setting(call, option, index);
    return setting ? setting->text : NULL;
}

const char *cli_text(const cli_call *call, const char *option)
{
    return cli_text_at(call, option, 0);
}

int64_t cli_number(const cli_call *call, const char *option, int64_t otherwise)
{
    const cli_setting *setting = find_setting(call, option, 0);
    return setting ? setting->number : otherwise;
}

/* The value is left out of the message: it may be a secret that has no place on a command line. */
static odp_status unknown_option(const cli_command *command, const char *word, odp_error *err)
{
    char typed[128];
    sqlite3_snprintf(sizeof typed, typed, "%.*s", (int)strcspn(word, "="), word);
    odp_nearest nearest = {.typed = typed + strspn(typed, "-")};
    const cli_option *option;
    for (int i = 0; (option = cli_option_at(command, i)); i++) odp_nearest_offer(&nearest, option->name);
    odp_nearest_offer(&nearest, cli_trace_option.name);
    odp_nearest_offer(&nearest, "help");
    odp_error_set(err, ODP_USAGE, "%s has no option %s", command->name, typed);
    if (nearest.best[0])
        odp_hint(err, "did you mean --%s?", nearest.best);
    else
        odp_hint(err, "odp-mirror %s --help lists its options", command->name);
    return ODP_USAGE;
}

static odp_status read_choice(cli_setting *setting, odp_error *err)
{
    const cli_option *option = setting->option;
    odp_nearest nearest = {.typed = setting->text};
    for (setting->number = 0; option->choices[setting->number]; setting->number++) {
        const char *choice = option->choices[setting->number];
        odp_nearest_offer(&nearest, choice);
        if (sqlite3_stricmp(choice, setting->text) != 0) continue;
        setting->text = choice;
        return ODP_OK;
    }
    odp_buf choices = {0};
    cli_list_choices(option, &choices);
    odp_error_set(err, ODP_USAGE, "--%s takes %s, not %s", option->name, odp_buf_text(&choices), setting->text);
    odp_buf_free(&choices);
    return odp_nearest_hint(&nearest, "", err);
}

static odp_status read_number(cli_setting *setting, odp_error *err)
{
    const cli_option *option = setting->option;
    bool is_count = option->kind == CLI_COUNT;
    bool is_valid = (is_count ? odp_count_parse : odp_duration_parse)(setting->text, &setting->number);
    if (!is_valid)
        return odp_fail(err, ODP_USAGE, "--%s takes %s, not %s", option->name,
                        is_count ? "a whole number" : "a duration with its unit, such as 30s or 15m", setting->text);
    if (setting->number == 0 && !option->allows_zero)
        return odp_fail(err, ODP_USAGE, "--%s must be more than 0", option->name);
    return ODP_OK;
}

/* SQL may start with a comment, whose dashes are followed by a blank before any equals sign. */
static bool is_option(const char *word)
{
    if (word[0] != '-' || !word[1]) return false;
    char after_name = word[strcspn(word, "= \t\n")];
    return word[1] != '-' || after_name == '=' || !after_name;
}

/* Moves *words to the last word that the option takes. */
static odp_status read_option(char ***words, cli_call *call, odp_error *err)
{
    const char *word = **words;
    bool is_long = word[1] == '-';
    size_t size = is_long ? strcspn(word, "=") : 2;
    const cli_option *option =
        is_long ? find_named(call->command, word + 2, size - 2) : find_lettered(call->command, word[1]);
    /* -output is a slip for --output, not a file called utput. */
    if (!option || (!is_long && find_named(call->command, word + 1, strcspn(word + 1, "="))))
        return unknown_option(call->command, word, err);
    if (option->kind != CLI_REPEATED && cli_given(call, option->name))
        return odp_fail_hint(err, ODP_USAGE, "give it once", "--%s is given twice", option->name);

    cli_setting *setting = &call->settings[call->setting_count++];
    *setting = (cli_setting){.option = option, .text = word[size] ? word + size + (word[size] == '=') : NULL};
    if (option->kind == CLI_FLAG)
        return setting->text ? odp_fail(err, ODP_USAGE, "--%s takes no value", option->name) : ODP_OK;
    const char *next = (*words)[1];
    if (!setting->text && next && strncmp(next, "--", 2) != 0) setting->text = *++*words;
    if (!setting->text || !setting->text[0]) {
        odp_error_set(err, ODP_USAGE, "--%s needs a value", option->name);
        return odp_hint(err, "write --%s %s", option->name, option->placeholder);
    }
    if (option->kind == CLI_CHOICE) return read_choice(setting, err);
    return option->kind == CLI_COUNT || option->kind == CLI_DURATION ? read_number(setting, err) : ODP_OK;
}

static odp_status check_argument_count(const cli_call *call, odp_error *err)
{
    const cli_command *command = call->command;
    if (call->argument_count < command->min_arguments)
        odp_error_set(err, ODP_USAGE, "%s needs %s", command->name, command->synopsis);
    else if (command->max_arguments != CLI_UNLIMITED && call->argument_count > command->max_arguments)
        odp_error_set(err, ODP_USAGE, "%s takes %s, so %s is one argument too many", command->name,
                      command->max_arguments ? command->synopsis : "only options",
                      call->arguments[command->max_arguments]);
    else
        return ODP_OK;
    return odp_hint(err, "for example: %.*s", (int)strcspn(command->example, "\n"), command->example);
}

bool cli_asks_for_help(char **words)
{
    for (; *words && strcmp(*words, "--") != 0; words++)
        if (strcmp(*words, "--help") == 0 || strcmp(*words, "-h") == 0) return true;
    return false;
}

odp_status cli_parse(char **words, cli_call *call, odp_error *err)
{
    size_t count = 0;
    while (words[count]) count++;
    call->arguments = odp_alloc((count + 1) * sizeof *call->arguments);
    call->settings = odp_alloc((count + 1) * sizeof *call->settings);
    if (!call->arguments || !call->settings) return odp_fail_memory(err);
    for (bool options_ended = false; *words; words++) {
        if (options_ended || !is_option(*words))
            call->arguments[call->argument_count++] = *words;
        else if (strcmp(*words, "--") == 0)
            options_ended = true;
        else
            ODP_TRY(read_option(&words, call, err));
    }
    return check_argument_count(call, err);
}

void cli_call_free(cli_call *call)
{
    odp_free(call->arguments);
    odp_free(call->settings);
}
