#include "project/table_settings.h"

#include "core/sql_token.h"
#include "core/units.h"
#include "odata/config/settings.h"
#include "odata/metadata/source.h"
#include "project/members.h"
#include "store/tables/naming.h"

enum { MOST_SETTINGS = 32 };

static odp_status read_number(const project_node *value, const odp_table_setting *setting, int64_t *number,
                              odp_error *err)
{
    bool is_set;
    if (setting->kind == ODP_TAKES_FLAG) {
        if (!odp_boolean_parse(value->text, &is_set))
            return odp_fail(err, ODP_USAGE, "%s takes true or false, not %s", setting->name, value->text);
        *number = is_set;
        return ODP_OK;
    }
    bool is_count = setting->kind == ODP_TAKES_COUNT;
    if ((is_count ? odp_count_parse : odp_duration_parse)(value->text, number) && *number) return ODP_OK;
    return odp_fail(err, ODP_USAGE, "%s takes %s, not %s", setting->name,
                    is_count ? "a whole number from 1" : "a duration with its unit, such as 30s or 15m", value->text);
}

static odp_status put_single(const project_node *value, const odp_table_setting *setting, odp_arena *arena,
                             odp_table_settings *settings, odp_error *err)
{
    const char *text = value->text;
    int64_t number;
    ODP_TRY(project_expect(value, PROJECT_TEXT, setting->name, err));
    if (setting->kind == ODP_TAKES_TEXTS) ODP_TRY(project_expect_uncut(value, err));
    if (setting->choices) ODP_TRY(project_choose(value, setting->choices, setting->name, &text, err));
    odp_status rc = ODP_OK;
    if (setting->kind != ODP_TAKES_FLAG && setting->kind != ODP_TAKES_COUNT && setting->kind != ODP_TAKES_DURATION)
        rc = odp_settings_put_text(settings, setting, text, arena, err);
    else if ((rc = read_number(value, setting, &number, err)) == ODP_OK)
        rc = odp_settings_put_number(settings, setting, number, err);
    return rc == ODP_OK ? rc : project_at(value, err);
}

/* YAML cuts [BUKRS=1000,2000] in two at the comma. Only the first part has an operator. */
static bool continues(const project_node *list, const odp_table_setting *setting, const project_node *item)
{
    return setting->kind == ODP_TAKES_NAMES || (list->is_plain && !strpbrk(item->text, "=<>"));
}

static odp_status put_list(const project_node *list, const odp_table_setting *setting, odp_arena *arena,
                           odp_table_settings *settings, odp_error *err)
{
    for (int i = 0; i < list->count; i++) ODP_TRY(project_expect(list->items[i], PROJECT_TEXT, setting->name, err));
    for (int i = 0; i < list->count;) {
        project_node joined = *list->items[i];
        odp_buf text = {0};
        if (list->kind == PROJECT_MAP) odp_buf_printf(&text, "%s=", list->keys[i]->text);
        odp_buf_puts(&text, joined.text);
        /* Within quotes, as in [NAME='Ulm, Donau'], the blanks after a comma count. */
        while (++i < list->count && continues(list, setting, list->items[i])) {
            bool is_quoted = setting->kind == ODP_TAKES_TEXTS && strpbrk(odp_buf_text(&text), "'\"");
            odp_buf_printf(&text, ",%*s%s", is_quoted ? list->items[i]->blanks_before : 0, "", list->items[i]->text);
            joined.is_cut |= list->items[i]->is_cut;
        }
        joined.text = text.failed ? NULL : odp_arena_text(arena, odp_buf_text(&text));
        odp_buf_free(&text);
        ODP_TRY(joined.text ? put_single(&joined, setting, arena, settings, err) : odp_fail_memory(err));
    }
    return ODP_OK;
}

static odp_status read_settings(const project_node *entry, odp_arena *arena, odp_table_settings *settings,
                                odp_error *err)
{
    const char *words[MOST_SETTINGS + 2] = {"source"};
    int count = 1;
    for (const odp_table_setting *setting = odp_table_setting_list; setting->name; setting++)
        if (setting->offset != offsetof(odp_table_settings, name)) words[count++] = setting->name;
    ODP_TRY(project_check_keys(entry, words, "a table", err));
    for (const odp_table_setting *setting = odp_table_setting_list; setting->name; setting++) {
        const project_node *value = project_member(entry, setting->name);
        if (!value) continue;
        bool is_list = value->kind == PROJECT_LIST
                           ? setting->kind == ODP_TAKES_NAMES || setting->kind == ODP_TAKES_TEXTS
                           : value->kind == PROJECT_MAP && setting->kind == ODP_TAKES_TEXTS;
        ODP_TRY((is_list ? put_list : put_single)(value, setting, arena, settings, err));
    }
    return ODP_OK;
}

odp_status project_table_read(const project_node *name, const project_node *entry, odp_arena *arena,
                              project_table *table, odp_error *err)
{
    if (odp_table_check_name(name->text, err) != ODP_OK) return odp_hint(err, "choose another"), project_at(name, err);
    table->name = name;
    table->entry = entry;
    table->settings.name = name->text;
    table->source = entry->kind == PROJECT_TEXT ? entry : project_member(entry, "source");
    if (entry->kind == PROJECT_LIST || entry->kind == PROJECT_MAP)
        ODP_TRY(read_settings(entry, arena, &table->settings, err));
    if (table->settings.system) ODP_TRY(project_system_check(project_member(entry, "system"), err));
    if (!table->source)
        return project_fail(name, err, "add a line such as source: ZFI_SRV; odp-mirror sources lists them",
                            "%s has no source", name->text);
    ODP_TRY(project_expect(table->source, PROJECT_TEXT, "source", err));
    return odp_source_name_check(table->source->text, err) == ODP_OK ? ODP_OK : project_at(table->source, err);
}

static bool names_parameter(const char *text, const char *name)
{
    size_t size = strlen(name);
    for (const char *at = text; (at = strchr(at, ':')); at++)
        if (at > text && strchr("=<>,. ", at[-1]) && sqlite3_strnicmp(at + 1, name, (int)size) == 0 &&
            !odp_is_word_byte(at[1 + size]))
            return true;
    return false;
}

odp_status project_table_refuse_parameters(const project_table *table, const project_node *parameters, odp_error *err)
{
    const odp_table_settings *settings = &table->settings;
    const odp_texts lists[] = {settings->filter, settings->load_filter, settings->parameter, settings->option};
    for (const odp_texts *list = lists; list < lists + ODP_COUNT(lists); list++)
        for (int i = 0; i < list->count; i++)
            for (int at = 0; strchr(list->items[i], ':') && at < parameters->count; at++)
                if (names_parameter(list->items[i], parameters->keys[at]->text))
                    return project_fail(
                        table->name, err, "write the value itself, or choose the rows in a report's SQL",
                        "%s has %s, but parameters are only for checks and reports", table->name->text, list->items[i]);
    return ODP_OK;
}

odp_status project_system_check(const project_node *name, odp_error *err)
{
    ODP_TRY(project_expect(name, PROJECT_TEXT, "system", err));
    if (odp_system_name_check(name->text, err) == ODP_OK) return ODP_OK;
    odp_hint(err, "a project only names a system, and odp-mirror connect gives that name its address");
    return project_at(name, err);
}

const project_node *project_table_place_of(const project_table *table, const odp_error *err)
{
    const project_node *item;
    if (err->cause == ODP_CAUSE_NOT_FOUND) return table->source;
    for (int i = 0; err->subject[0] && i < table->entry->count; i++)
        for (int at = 0; table->entry->items[i] != table->source && (item = project_item(table->entry->items[i], at));
             at++)
            if (strstr(item->text, err->subject)) return item;
    return table->name;
}
