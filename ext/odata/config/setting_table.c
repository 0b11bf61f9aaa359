/* setting_table.c - the table of settings, and the spellings of a name. */
#include <stdio.h>
#include <string.h>

#include "odata/config/settings.h"

enum { LONGEST_SYSTEM_NAME = 64 };

const char *const odp_logon_names[] = {"none", "basic", "bearer", "header", "certificate", "oauth", "negotiate", NULL};

#define TEXT(kind, name, option, placeholder, owner, help) \
    {#name, ODP_SETTING_##kind, offsetof(odp_settings, name), "", owner, help},
#define SECRET(name, help) {#name, ODP_SETTING_SECRET, offsetof(odp_settings, name), "", NULL, help},
#define VALUE(kind, name, member, option, placeholder, preset, help) \
    {#name, ODP_SETTING_##kind, offsetof(odp_settings, member), preset, NULL, help},
const odp_setting odp_setting_table[] = {
#include "odata/config/settings.def"
    {0},
};

static char as_in_variable(char letter)
{
    if (letter == '-') return '_';
    return letter >= 'a' && letter <= 'z' ? (char)(letter - 'a' + 'A') : letter;
}

bool odp_same_name(const char *a, const char *b)
{
    while (*a && as_in_variable(*a) == as_in_variable(*b)) a++, b++;
    return !*a && !*b;
}

const odp_setting *odp_setting_find(const char *name)
{
    for (const odp_setting *setting = odp_setting_table; setting->name; setting++)
        if (odp_same_name(setting->name, name)) return setting;
    return NULL;
}

odp_status odp_system_name_check(const char *system, odp_error *err)
{
    size_t size = strspn(system, "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_-");
    if (size == 0 || size > LONGEST_SYSTEM_NAME || system[size])
        return odp_fail_remedy(err, ODP_USAGE, ODP_REMEDY_NAME_A_SYSTEM,
                               "the name of a system is up to %d letters, digits, _ and -", LONGEST_SYSTEM_NAME);
    /* ODP_PRD_PROXY_PASSWORD must not also be the password of a system prd-proxy. */
    while (size && as_in_variable(system[size - 1]) != '_') size--;
    const char *word = system + size;
    if (!odp_same_name(word, "proxy") && !odp_same_name(word, "oauth") && !odp_same_name(word, "key")) return ODP_OK;
    return odp_fail_hint(err, ODP_USAGE, "choose another name",
                         "the name of a system cannot end in the word %s: its variables would be another's", word);
}

odp_label odp_system_variable(const char *system, const char *name)
{
    odp_label label;
    bool is_default = odp_same_name(system, "default");
    snprintf(label.text, sizeof label.text, "ODP_%s%s%s", is_default ? "" : system, is_default ? "" : "_", name);
    for (char *at = label.text; *at; at++) *at = as_in_variable(*at);
    return label;
}

odp_label odp_setting_variable(const odp_settings *settings, const char *name)
{
    return odp_system_variable(settings->system, name);
}

odp_label odp_setting_label(const odp_settings *settings, const char *name)
{
    odp_label label = odp_setting_variable(settings, name);
    odp_layer layer = settings->layers[odp_setting_find(name) - odp_setting_table];
    if (layer == ODP_LAYER_SAVED) snprintf(label.text, sizeof label.text, "the saved %s", name);
    return layer == ODP_LAYER_GIVEN ? settings->given_label(name) : label;
}
