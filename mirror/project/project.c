#include "project/project.h"

#include "core/os/file.h"
#include "core/sql_token.h"
#include "core/units.h"
#include "export/files/publish.h"
#include "export/query/sql_file.h"
#include "project/members.h"
#include "project/paths.h"
#include "store/tables/naming.h"

enum { MOST_DECIMALS = 15 };

#define FILE_OPTIONS "labels", "clean-names", "codec", "separator", "decimal-comma", "bom", "verbatim"

static void *make_list(project_file *self, int count, size_t item_bytes)
{
    void *items = odp_arena_alloc(&self->arena, (size_t)(count + 1) * item_bytes);
    return items ? memset(items, 0, (size_t)(count + 1) * item_bytes) : NULL;
}

/* A section that is left out or empty has no entries. */
static odp_status find_section(const project_node *root, const char *name, const project_node **section, odp_error *err)
{
    static const project_node empty = {.kind = PROJECT_MAP};
    *section = project_member(root, name);
    if (!*section) *section = &empty;
    return project_expect(*section, PROJECT_MAP, name, err);
}

static odp_status read_sql_file(project_file *self, project_query *query, odp_error *err)
{
    const char *path;
    odp_buf sql = {0};
    ODP_TRY(project_path_resolve(self->folder, query->place, &self->arena, &path, err));
    if (sqlite3_strlike("%.sql", path, 0) != 0)
        return project_fail(query->place, err, "rename it", "the name of a file of SQL ends in .sql, unlike %s", path);
    odp_status rc = export_sql_file_read(path, &sql, err);
    if (rc == ODP_OK && (self->sql_bytes += sql.size) > PROJECT_MOST_SQL_BYTES)
        rc = odp_fail_hint(err, ODP_USAGE, "split the project", "the files of SQL have more than %d MB together",
                           PROJECT_MOST_SQL_BYTES >> 20);
    if (rc == ODP_OK && !(query->sql = odp_arena_text(&self->arena, odp_buf_text(&sql)))) rc = odp_fail_memory(err);
    odp_buf_free(&sql);
    return rc == ODP_OK ? rc : project_at(query->place, err);
}

static odp_status read_presentation(const project_node *entry, project_query *query, odp_error *err)
{
    const project_node *chart = project_member(entry, "chart");
    const project_node *decimals = project_member(entry, "decimals");
    const char *choice;
    int64_t count = 0;
    if (decimals && (!odp_count_parse(decimals->text, &count) || count > MOST_DECIMALS))
        return project_fail(decimals, err, "write a whole number", "decimals takes 0 to %d", MOST_DECIMALS);
    query->decimals = (int)count;
    if (!chart) return ODP_OK;
    ODP_TRY(project_choose(chart, export_chart_names, "chart", &choice, err));
    while (export_chart_names[query->chart++] != choice) continue;
    return ODP_OK;
}

/* Finds SQL of which YAML has dropped a part: all after a #, or the line end that was to end a comment. */
static odp_status check_whole(const project_node *sql, odp_error *err)
{
    for (const char *at = sql->text;;) {
        odp_token token = odp_token_read(at);
        const char *gap_end = token.kind == ODP_TOKEN_END ? at + strlen(at) : token.start;
        for (; sql->is_folded && at < gap_end; at++)
            if (at[0] == '-' && at[1] == '-')
                return project_fail(sql, err, "write the SQL on the lines after a |, which keeps them apart",
                                    "YAML joins these lines, so the comment after -- would hide the rest of the SQL");
        if (token.kind == ODP_TOKEN_END) return ODP_OK;
        if (token.kind == ODP_TOKEN_UNCLOSED) return project_expect_uncut(sql, err);
        at = token.end;
    }
}

/* The entry is SQL, one word that names a table, a view or a file of SQL, or a map of the `members`. */
static odp_status read_query(project_file *self, const project_node *name, const project_node *entry,
                             const char *const *members, project_query *query, odp_error *err)
{
    const project_node *file = project_member(entry, "file");
    const project_node *sql = entry->kind == PROJECT_MAP ? project_member(entry, "sql") : entry;
    *query = (project_query){.name = name, .place = file ? file : sql};
    if (entry->kind == PROJECT_MAP) ODP_TRY(project_check_keys(entry, members, name->text, err));
    if (!file == !sql)
        return project_fail(name, err, "give the SQL itself after sql:, or its file's name after file:",
                            "%s needs either sql or file", name->text);
    ODP_TRY(project_expect(query->place, PROJECT_TEXT, name->text, err));
    ODP_TRY(read_presentation(entry, query, err));
    const char *text = query->place->text;
    bool is_word = *text && !strpbrk(text, " \t\n(") && !strstr(text, PROJECT_HARD_SPACE);
    if (file || (is_word && sqlite3_strlike("%.sql", text, 0) == 0)) return read_sql_file(self, query, err);
    if (!is_word) ODP_TRY(check_whole(query->place, err));
    query->sql = is_word ? odp_arena_format(&self->arena, "SELECT * FROM \"%w\"", text) : text;
    return query->sql ? ODP_OK : odp_fail_memory(err);
}

static odp_status read_queries(project_file *self, const project_node *map, const char *const *members,
                               project_queries *queries, odp_error *err)
{
    if (!(queries->items = make_list(self, map->count, sizeof *queries->items))) return odp_fail_memory(err);
    for (int i = 0; i < map->count; i++)
        ODP_TRY(read_query(self, map->keys[i], map->items[i], members, &queries->items[queries->count++], err));
    return ODP_OK;
}

static odp_status read_tables(project_file *self, const project_node *root, const char *system, odp_error *err)
{
    const project_node *tables;
    const project_node *named = project_member(root, "system");
    if (named) ODP_TRY(project_system_check(named, err));
    ODP_TRY(find_section(root, "tables", &tables, err));
    if (!(self->tables = make_list(self, tables->count, sizeof *self->tables))) return odp_fail_memory(err);
    for (int i = 0; i < tables->count; i++) {
        project_table *table = &self->tables[self->table_count++];
        ODP_TRY(project_table_read(tables->keys[i], tables->items[i], &self->arena, table, err));
        ODP_TRY(project_table_refuse_parameters(table, self->parameters, err));
        if (!table->settings.system) table->settings.system = system ? system : named ? named->text : NULL;
    }
    return ODP_OK;
}

static odp_status read_views_and_checks(project_file *self, const project_node *root, odp_error *err)
{
    static const char *const members[] = {"sql", "file", NULL};
    const project_node *section;
    ODP_TRY(find_section(root, "views", &section, err));
    for (int i = 0; i < section->count; i++) {
        const project_node *name = section->keys[i];
        if (odp_table_check_name(name->text, err) != ODP_OK)
            return odp_hint(err, "choose another"), project_at(name, err);
        for (int table = 0; table < self->table_count; table++)
            if (sqlite3_stricmp(self->tables[table].name->text, name->text) == 0)
                return project_fail(name, err, "give the view another name", "%s is a table too", name->text);
    }
    ODP_TRY(read_queries(self, section, members, &self->views, err));
    ODP_TRY(find_section(root, "checks", &section, err));
    return read_queries(self, section, members, &self->checks, err);
}

static odp_status read_report(project_file *self, project_output *report, odp_error *err)
{
    static const char *const sheet_members[] = {"sql", "file", "chart", "decimals", NULL};
    static const char *const members[] = {"sql", "file", "chart", "decimals", FILE_OPTIONS, NULL};
    const project_node *entry = report->entry;
    export_format *format = export_format_of_path(report->path);
    if (!format || format == export_sqlite)
        return project_fail(report->name, err, "end it in .xlsx, .csv, .json, .jsonl or .parquet",
                            "the name %s does not say which kind of report to write", report->name->text);
    bool has_sheets =
        entry->kind == PROJECT_MAP && entry->count && !project_member(entry, "sql") && !project_member(entry, "file");
    if (has_sheets && format == export_xlsx) {
        report->entry = NULL;
        return read_queries(self, entry, sheet_members, &report->queries, err);
    }
    if (!(report->queries.items = make_list(self, 1, sizeof *report->queries.items))) return odp_fail_memory(err);
    ODP_TRY(read_query(self, report->name, entry, members, &report->queries.items[report->queries.count++], err));
    if (!report->queries.items->chart || format == export_xlsx) return ODP_OK;
    return project_fail(project_member(entry, "chart"), err, "end the report's name in .xlsx",
                        "only a workbook can have a chart");
}

static odp_status read_publication(project_output *folder, odp_error *err)
{
    static const char *const members[] = {"format", "tables", FILE_OPTIONS, NULL};
    static const char *const formats[] = {"parquet", "csv", "json", "jsonl", NULL};
    const project_node *format = folder->entry;
    if (format->kind == PROJECT_MAP) {
        ODP_TRY(project_check_keys(folder->entry, members, folder->name->text, err));
        format = project_member(folder->entry, "format");
        folder->names = project_member(folder->entry, "tables");
    }
    if (!format) return project_fail(folder->name, err, "add format: parquet", "%s has no format", folder->name->text);
    const project_node *name;
    for (int i = 0; folder->names && (name = project_item(folder->names, i)); i++)
        ODP_TRY(project_expect(name, PROJECT_TEXT, "tables", err));
    return project_choose(format, formats, "format", &folder->format, err);
}

static odp_status find_path(const project_file *self, const project_output *output, odp_arena *arena, const char **path,
                            odp_error *err)
{
    ODP_TRY(project_path_resolve(self->out, output->name, arena, path, err));
    if (!output->is_folder) return ODP_OK;
    if (!(*path = odp_arena_format(arena, "%s/", *path))) return odp_fail_memory(err);
    return project_path_refuse_links(*path, err) == ODP_OK ? ODP_OK : project_at(output->name, err);
}

odp_status project_output_check_path(const project_file *project, const project_output *output, odp_error *err)
{
    odp_arena arena = {0};
    const char *path;
    odp_status rc = find_path(project, output, &arena, &path, err);
    odp_arena_free(&arena);
    return rc;
}

/* Whether the folder gets that file. */
static bool publishes(const project_file *self, const project_output *folder, const char *path)
{
    size_t size = strlen(folder->path);
    if (size >= 2 && strcmp(folder->path + size - 2, "./") == 0) size -= 2;
    const char *ending = strrchr(path, '.');
    if (sqlite3_strnicmp(folder->path, path, (int)size) != 0 || !ending || ending < path + size ||
        sqlite3_stricmp(ending + 1, folder->format) != 0)
        return false;
    int name_size = (int)(ending - path - size);
    for (int i = 0;; i++) {
        const project_node *name = folder->names           ? project_item(folder->names, i)
                                   : i < self->table_count ? self->tables[i].name
                                                           : NULL;
        if (!name) return false;
        if (sqlite3_strnicmp(name->text, path + size, name_size) == 0 && !name->text[name_size]) return true;
    }
}

/* Two outputs in one file would replace each other at every run. Reports come before folders. */
static odp_status check_apart(const project_file *self, const project_output *output, odp_error *err)
{
    for (const project_output *other = self->outputs; other < output; other++) {
        if (output->is_folder && !other->is_folder && publishes(self, output, other->path))
            return project_fail(other->name, err, "give the report another name", "line %d publishes a table as %s too",
                                output->name->line, other->name->text);
        if (sqlite3_stricmp(other->path, output->path) == 0 && other->format == output->format)
            return project_fail(output->name, err, "keep one of them", "line %d names the same %s", other->name->line,
                                output->is_folder ? "folder" : "file");
    }
    return ODP_OK;
}

static odp_status read_outputs(project_file *self, const project_node *section, bool are_folders, odp_error *err)
{
    for (int i = 0; i < section->count; i++) {
        project_output *output = &self->outputs[self->output_count++];
        *output = (project_output){.name = section->keys[i], .entry = section->items[i], .is_folder = are_folders};
        ODP_TRY(find_path(self, output, &self->arena, &output->path, err));
        ODP_TRY(are_folders ? read_publication(output, err) : read_report(self, output, err));
        ODP_TRY(check_apart(self, output, err));
    }
    return ODP_OK;
}

static odp_status find_mirror(project_file *self, const project_node *root, odp_error *err)
{
    const project_node *name = project_member(root, "mirror");
    if (self->mirror) return ODP_OK;
    if (!name) return project_fail(root, err, "add a line such as mirror: sap.db", "the project names no mirror");
    ODP_TRY(project_path_resolve(self->folder, name, &self->arena, &self->mirror, err));
    const char *companions = odp_arena_format(&self->arena, "%s-", self->mirror);
    if (!companions) return odp_fail_memory(err);
    return project_path_refuse_links(companions, err) == ODP_OK ? ODP_OK : project_at(name, err);
}

odp_status project_read(project_file *project, const char *system, odp_error *err)
{
    static const char *const sections[] = {"mirror", "system",  "parameters", "tables", "views",
                                           "checks", "reports", "publish",    NULL};
    const project_node *root;
    const project_node *reports;
    const project_node *folders;
    project->folder = odp_arena_copy(&project->arena, project->path, (size_t)odp_file_folder_size(project->path));
    project->out = !project->out ? project->folder
                   : project->out[odp_file_folder_size(project->out)]
                       ? odp_arena_format(&project->arena, "%s/", project->out)
                       : project->out;
    if (project->arena.failed) return odp_fail_memory(err);
    ODP_TRY(project_document_read(project->path, &project->arena, &root, err));
    ODP_TRY(project_check_keys(root, sections, "a project", err));
    ODP_TRY(find_mirror(project, root, err));
    ODP_TRY(find_section(root, "parameters", &project->parameters, err));
    ODP_TRY(read_tables(project, root, system, err));
    ODP_TRY(read_views_and_checks(project, root, err));
    ODP_TRY(find_section(root, "reports", &reports, err));
    ODP_TRY(find_section(root, "publish", &folders, err));
    if (!(project->outputs = make_list(project, reports->count + folders->count, sizeof *project->outputs)))
        return odp_fail_memory(err);
    ODP_TRY(read_outputs(project, reports, false, err));
    return read_outputs(project, folders, true, err);
}
