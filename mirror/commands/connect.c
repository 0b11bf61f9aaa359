#include "commands/shared/checkup.h"
#include "core/os/config.h"
#include "core/os/environment.h"
#include "core/os/vault.h"
#include "odata/config/saved.h"
#include "odata/config/secret.h"
#include "ui/json.h"
#include "ui/listing.h"
#include "ui/print.h"
#include "ui/remedies.h"

#define TEXT(sort, setting, option, value, owner, text) \
    {.name = (option), .placeholder = (value), .help = (text), .kind = CLI_TEXT},
#define SECRET(setting, text)
#define VALUE(sort, setting, member, option, value, preset, text) \
    {.name = (option),                                            \
     .placeholder = (value),                                      \
     .help = (text),                                              \
     .kind = ODP_SETTING_##sort == ODP_SETTING_SWITCH ? CLI_FLAG : CLI_TEXT},
static const cli_option setting_options[] = {
#include "odata/config/settings.def"
    {0},
};

static const cli_option options[] = {
    {.name = "unset", .placeholder = "SETTING", .kind = CLI_REPEATED, .help = "Drop a saved setting"},
    {.name = "remember", .kind = CLI_FLAG, .help = "On Windows, keep the logon's secret in the Credential Manager"},
    {.name = "no-test", .kind = CLI_FLAG, .help = "Save the settings without trying them"},
    {.name = "list", .kind = CLI_FLAG, .help = "List the saved systems"},
    {.name = "json", .kind = CLI_FLAG, .help = "With --list, print all their settings as one JSON object"},
    {.name = "forget", .kind = CLI_FLAG, .help = "Remove the saved system"},
    {0},
};

static odp_status put_text(json_t *object, const char *name, const char *text, odp_error *err)
{
    json_t *value = json_string(text);
    if (!value) return odp_fail(err, ODP_USAGE, "the setting %s is not UTF-8 text", name);
    return json_object_set_new(object, name, value) == 0 ? ODP_OK : odp_fail_memory(err);
}

static odp_status take_options(const cli_call *call, json_t *given, odp_error *err)
{
    for (const cli_option *option = setting_options; option->name; option++) {
        const char *text = option->kind == CLI_FLAG ? "true" : cli_text(call, option->name);
        if (cli_given(call, option->name)) ODP_TRY(put_text(given, odp_setting_find(option->name)->name, text, err));
    }
    const char *name;
    for (int i = 0; (name = cli_text_at(call, "unset", i)); i++) {
        const odp_setting *setting = odp_setting_find(name);
        if (!setting || setting->kind == ODP_SETTING_SECRET)
            return odp_fail_hint(err, ODP_USAGE, "odp-mirror connect --list --json shows what is saved",
                                 "%s is no setting that is saved", name);
        if (json_string_length(json_object_get(given, setting->name)))
            return odp_fail(err, ODP_USAGE, "%s is both given and unset", name);
        ODP_TRY(put_text(given, setting->name, "", err));
    }
    return ODP_OK;
}

/* Of a pasted address, the service is kept for testing a system whose catalog is closed. */
static odp_status spell(const odp_settings *settings, const odp_setting *setting, odp_buf *text, odp_error *err)
{
    const char *value = settings->texts[setting - odp_setting_table];
    if (setting->kind == ODP_SETTING_PATH) return odp_config_absolute(value, text, err);
    if (setting == odp_setting_find("url")) {
        odp_arena arena = {0};
        const char *service = odp_address_service(&settings->address, &arena);
        odp_buf_puts(text, settings->address.origin);
        if (service && *service) odp_buf_printf(text, "%s/$metadata", service);
        text->failed |= !service;
        odp_arena_free(&arena);
    } else {
        odp_buf_puts(text, value);
    }
    return odp_buf_check(text, err);
}

/* What was tested is saved, wherever it came from; but a variable for retries or waits is meant for one run. */
static odp_status gather(const odp_settings *settings, const odp_saved *saved, json_t *entry, odp_error *err)
{
    for (int i = 0; i < ODP_SETTING_TOTAL; i++) {
        const odp_setting *setting = &odp_setting_table[i];
        if (setting->kind == ODP_SETTING_SECRET || settings->layers[i] == ODP_LAYER_PRESET) continue;
        if (settings->layers[i] == ODP_LAYER_ENVIRONMENT && *setting->preset && setting->kind != ODP_SETTING_SWITCH) {
            json_t *kept = json_object_get(odp_saved_find(saved, settings->system), setting->name);
            if (kept && json_object_set(entry, setting->name, kept) != 0) return odp_fail_memory(err);
            continue;
        }
        odp_buf text = {0};
        odp_status rc = spell(settings, setting, &text, err);
        if (rc == ODP_OK) rc = put_text(entry, setting->name, odp_buf_text(&text), err);
        odp_buf_free(&text);
        ODP_TRY(rc);
    }
    /* No saved setting would show it, and without its token the system would go on with no logon. */
    bool needs_kind = settings->logon_kind == ODP_LOGON_BEARER && !*settings->token_command;
    return needs_kind ? put_text(entry, "logon", odp_logon_names[ODP_LOGON_BEARER], err) : ODP_OK;
}

static void tell_what_follows(const odp_settings *settings, bool remembers)
{
    odp_arena arena = {0};
    for (int i = 0; i < ODP_SETTING_TOTAL; i++) {
        const char *name = odp_setting_table[i].name;
        odp_label variable = odp_setting_variable(settings, name);
        const char *value = odp_environment_get(variable.text, &arena);
        if (settings->layers[i] == ODP_LAYER_GIVEN && value && strcmp(value, settings->texts[i]) != 0)
            cli_note("%s is set, and overrides the saved %s until you unset it", variable.text, name);
    }
    odp_arena_free(&arena);
    const char *secret = odp_secret_of_logon(settings->logon_kind);
    bool lacks_command = secret && !odp_secret_is_needless(settings) &&
                         !*settings->texts[odp_setting_find(secret) + 1 - odp_setting_table];
    if (remembers || settings->has_secret_from_vault)
        cli_print("The secret is kept in the Credential Manager.");
    else if (lacks_command && odp_vault_exists())
        cli_print("The secret was not saved. The tool asks for it; for the extension and schedules, add --remember.");
    else if (lacks_command)
        cli_print(
            "Secrets are not saved. The tool asks for this one; the extension and schedules need %s, or %s-command.",
            odp_setting_variable(settings, secret).text, cli_setting_flag(secret).text);
    bool is_default = odp_same_name(settings->system, "default");
    cli_print("Next: odp-mirror sources%s%s", is_default ? "" : " --system ", is_default ? "" : settings->system);
}

static odp_status save(const cli_call *call, const odp_settings *settings, odp_error *err)
{
    odp_saved saved = {0};
    json_t *entry = json_object();
    odp_status rc = entry ? odp_saved_read(&saved, err) : odp_fail_memory(err);
    if (rc == ODP_OK) rc = gather(settings, &saved, entry, err);
    if (rc == ODP_OK && cli_given(call, "remember")) rc = odp_secret_remember(settings, err);
    if (rc == ODP_OK) rc = odp_saved_put(settings->system, entry, call->cancel, err);
    if (rc == ODP_OK) {
        cli_print("%s: %s %s; saved in %s", settings->system, settings->address.origin,
                  cli_given(call, "no-test") ? "was not tested" : "works", odp_buf_text(&saved.path));
        tell_what_follows(settings, cli_given(call, "remember"));
    }
    json_decref(entry);
    odp_saved_free(&saved);
    return rc;
}

static void note_warning(void *context, const char *step, cli_result result, const char *finding, const char *mend)
{
    (void)context, (void)step;
    if (result == CLI_WARNING) cli_note("%s; %s", finding, mend);
}

static odp_status test_and_save(const cli_call *call, const char *system, const json_t *given, odp_error *err)
{
    odp_client *client;
    odp_status rc = cli_checkup_system(&(cli_checkup){.hear = note_warning}, call, system, given, &client, err);
    rc = rc == ODP_OK ? save(call, &odp_probe_profile(client)->settings, err) : odp_context(err, "nothing was saved");
    odp_client_close(client);
    return rc;
}

static odp_status save_untested(const cli_call *call, const char *system, const json_t *given, odp_error *err)
{
    odp_settings settings;
    odp_status rc = odp_settings_load(system, &(odp_given){given, cli_setting_flag}, &settings, err);
    if (rc == ODP_OK) rc = save(call, &settings, err);
    odp_settings_free(&settings);
    return rc;
}

static odp_status print_systems(odp_saved *saved, odp_error *err)
{
    static const cli_heading headings[] = {{"SYSTEM", false}, {"CLIENT", false}, {"USER", false}, {"URL", false}};
    cli_listing listing = {headings, ODP_COUNT(headings), {0}};
    const char *name;
    json_t *settings;
    json_object_foreach(saved->systems, name, settings)
    {
        cli_listing_add(&listing, "%s", name);
        for (int i = 1; i < ODP_COUNT(headings); i++) {
            const char *text = json_string_value(json_object_get(settings, odp_setting_find(headings[i].title)->name));
            cli_listing_add(&listing, "%s", text ? text : "");
        }
    }
    odp_status rc = ODP_OK;
    if (json_object_size(saved->systems))
        rc = cli_listing_print(&listing, err);
    else
        cli_note("no system is saved; odp-mirror connect --url URL --user USER saves one");
    cli_listing_free(&listing);
    return rc;
}

static odp_status list(const cli_call *call, odp_error *err)
{
    odp_saved saved = {0};
    odp_status rc = odp_saved_read(&saved, err);
    if (rc == ODP_OK)
        rc = cli_given(call, "json") ? cli_print_json(json_incref(saved.systems), err) : print_systems(&saved, err);
    odp_saved_free(&saved);
    return rc;
}

static odp_status forget(const cli_call *call, odp_error *err)
{
    const char *system = call->arguments[0];
    if (!system)
        return odp_fail_hint(err, ODP_USAGE, "for example: odp-mirror connect default --forget",
                             "--forget needs a NAME");
    ODP_TRY(odp_system_name_check(system, err));
    ODP_TRY(odp_secrets_forget(system, err));
    ODP_TRY(odp_saved_put(system, NULL, call->cancel, err));
    cli_print("%s: forgotten", system);
    return ODP_OK;
}

static odp_status check_remember(const cli_call *call, odp_error *err)
{
    if (!odp_vault_exists())
        return odp_fail_hint(err, ODP_USAGE, "name your keychain or password manager in --password-command",
                             "--remember needs the Credential Manager of Windows");
    if (!cli_given(call, "no-test")) return ODP_OK;
    return odp_fail_hint(err, ODP_USAGE, "leave out --no-test", "--remember keeps only a secret that has worked");
}

static odp_status run(const cli_call *call, odp_error *err)
{
    bool lists = cli_given(call, "list");
    bool forgets = cli_given(call, "forget");
    int others = call->setting_count - cli_given(call, "trace") - cli_given(call, "json") - 1;
    if (cli_given(call, "json") && !lists) return odp_fail(err, ODP_USAGE, "--json goes with --list");
    if (lists && (others || call->argument_count)) return odp_fail(err, ODP_USAGE, "--list takes no NAME or settings");
    if (forgets && others) return odp_fail(err, ODP_USAGE, "--forget takes no settings");
    if (lists) return list(call, err);
    if (forgets) return forget(call, err);
    if (cli_given(call, "remember")) ODP_TRY(check_remember(call, err));
    json_t *given = json_object();
    odp_status rc = given ? take_options(call, given, err) : odp_fail_memory(err);
    if (rc == ODP_OK)
        rc = (cli_given(call, "no-test") ? save_untested : test_and_save)(call, call->arguments[0], given, err);
    json_decref(given);
    return rc;
}

const cli_command cli_connect = {
    .name = "connect",
    .synopsis = "[NAME]",
    .summary = "Test an SAP system and save it; or list or forget systems",
    .description =
        "Logs on once and, if that works, saves the settings under NAME, which is default unless given. The extension "
        "reads them too. Run again, it changes the settings that you give; with another host, it starts afresh.\n\n"
        "A secret is never an option and never saved in a file. It comes from a variable such as ODP_PASSWORD or "
        "ODP_PRD_PASSWORD, from a command that you name, or from a prompt.",
    .example = "odp-mirror connect --url https://sap.example.com:44300 --client 100 --user ANNA\n"
               "odp-mirror connect prd --url sap.example.com --user ANNA --password-command 'pass show sap'\n"
               "odp-mirror connect --list\n"
               "odp-mirror connect prd --forget",
    .max_arguments = 1,
    .options = {setting_options, options},
    .run = run,
};
