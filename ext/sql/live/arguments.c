#include "sql/live/arguments.h"

#include "core/nearest.h"
#include "core/units.h"
#include "odata/config/settings.h"
#include "odata/read/page.h"
#include "sql/arguments.h"

static const char example[] = "write USING odp('SERVICE/SET', system=prd, page_size=10000)";
static const char blanks[] = " \t\r\n";

/* SQLite passes arguments as they were typed, quotes included. */
static const char *unquote(const char *text, odp_arena *arena)
{
    return odp_argument_unquote(text + strspn(text, blanks), arena);
}

static odp_status take_system(const char *value, odp_live_arguments *arguments, odp_error *err)
{
    arguments->system = value;
    return odp_system_name_check(value, err);
}

static odp_status take_page_size(const char *value, odp_live_arguments *arguments, odp_error *err)
{
    if (odp_count_parse(value, &arguments->page_size) && arguments->page_size > 0 && arguments->page_size <= INT32_MAX)
        return ODP_OK;
    return odp_fail(err, ODP_USAGE, "page_size must be a number from 1 to %d", INT32_MAX);
}

static odp_status take_amounts(const char *value, odp_live_arguments *arguments, odp_error *err)
{
    /* SQL has no hyphen in a bare word. */
    arguments->amounts = sqlite3_stricmp(value, "as_sent") == 0 ? ODP_FORM_AS_SENT : odp_form_from_name(value);
    return arguments->amounts == ODP_FORM_OPEN ? odp_fail(err, ODP_USAGE, "amounts must be 'shift' or 'as-sent'")
                                               : ODP_OK;
}

static const struct {
    const char *name;
    odp_status (*take)(const char *value, odp_live_arguments *arguments, odp_error *err);
} options[] = {{"system", take_system}, {"page_size", take_page_size}, {"amounts", take_amounts}};

/* The list for an argument that may be repeated, or NULL. */
static odp_texts *list_named(const char *name, odp_inputs *inputs)
{
    if (sqlite3_stricmp(name, "parameter") == 0) return &inputs->parameters;
    return sqlite3_stricmp(name, "option") == 0 ? &inputs->options : NULL;
}

static odp_status fail_unknown(const char *name, odp_error *err)
{
    for (const odp_setting *setting = odp_setting_table; setting->name; setting++)
        if (sqlite3_stricmp(setting->name, name) == 0)
            return odp_fail_hint(err, ODP_USAGE, "set it in the environment, and name the system with system=NAME",
                                 "%s belongs to a system and not in SQL, which is stored in the file", setting->name);
    odp_nearest nearest = {.typed = name};
    for (int i = 0; i < ODP_COUNT(options); i++) odp_nearest_offer(&nearest, options[i].name);
    odp_nearest_offer(&nearest, "parameter");
    odp_nearest_offer(&nearest, "option");
    odp_error_set(err, ODP_USAGE, "there is no option %s", name);
    return odp_nearest_hint(&nearest, example, err);
}

/* Where the value begins, or NULL if the text is not name=value. */
static const char *split_option(const char *text, size_t *name_size)
{
    *name_size = strspn(text, "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_");
    const char *equals = text + *name_size + strspn(text + *name_size, blanks);
    return *name_size && *equals == '=' ? equals + 1 : NULL;
}

static odp_status take_option(const char *text, odp_arena *arena, bool *seen, odp_live_arguments *arguments,
                              odp_error *err)
{
    size_t name_size;
    const char *value = split_option(text, &name_size);
    if (!value) return odp_fail_hint(err, ODP_USAGE, example, "each argument after the source must be name=value");
    const char *name = odp_arena_copy(arena, text, name_size);
    if (!name || !(value = unquote(value, arena))) return odp_fail_memory(err);
    odp_texts *list = list_named(name, &arguments->inputs);
    if (list) {
        odp_texts_add(list, value, arena);
        arguments->request = odp_arena_format(arena, "%s %s=%Q", arguments->request, name, value);
        return arena->failed ? odp_fail_memory(err) : ODP_OK;
    }
    for (int i = 0; i < ODP_COUNT(options); i++) {
        if (sqlite3_stricmp(options[i].name, name) != 0) continue;
        if (seen[i]) return odp_fail(err, ODP_USAGE, "%s is given twice", options[i].name);
        seen[i] = true;
        return options[i].take(value, arguments, err);
    }
    return fail_unknown(name, err);
}

odp_status odp_live_arguments_parse(int count, const char *const *texts, odp_arena *arena,
                                    odp_live_arguments *arguments, odp_error *err)
{
    size_t name_size;
    if (count == 0 || split_option(texts[0], &name_size))
        return odp_fail_hint(err, ODP_USAGE, example, "the first argument must name a source");
    *arguments = (odp_live_arguments){.source = unquote(texts[0], arena),
                                      .system = "default",
                                      .page_size = ODP_DEFAULT_PAGE_SIZE,
                                      .amounts = ODP_FORM_OPEN};
    arguments->request = arguments->source;
    if (!arguments->source) return odp_fail_memory(err);
    ODP_TRY(odp_source_name_check(arguments->source, err));
    bool seen[ODP_COUNT(options)] = {false};
    for (int i = 1; i < count; i++) ODP_TRY(take_option(texts[i], arena, seen, arguments, err));
    return ODP_OK;
}
