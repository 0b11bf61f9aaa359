#include "feed/target.h"

#include <stdarg.h>

#include "core/os/file.h"
#include "core/os/process.h"
#include "core/sqlite.h"

const char *feed_target_text(feed_target *target, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = sqlite3_vmprintf(format, arguments);
    va_end(arguments);
    const char *kept = odp_arena_text(&target->arena, text);
    sqlite3_free(text);
    if (!kept) target->arena.failed = true;
    return kept ? kept : "";
}

static odp_status put_in_folder(feed_target *target, const feed_parcel *parcel, odp_error *err)
{
    char *path = sqlite3_mprintf("%s/%s", target->folder, parcel->name);
    odp_status rc = path ? odp_spool_publish(parcel->contents, path, err) : odp_fail_memory(err);
    sqlite3_free(path);
    return rc;
}

static odp_status get_from_folder(feed_target *target, const char *name, odp_buf *start, bool *found, odp_error *err)
{
    odp_buf nothing = {0};
    char *path = sqlite3_mprintf("%s/%s", target->folder, name);
    odp_status rc = path ? odp_path_read(path, start ? FEED_START_BYTES : 0, start ? start : &nothing, found, err)
                         : odp_fail_memory(err);
    sqlite3_free(path);
    odp_buf_free(&nothing);
    return rc;
}

/* A folder that is missing stays so: the nearest one that exists is tried in its place. */
static odp_status check_folder(feed_target *target, odp_buf *finding, odp_error *err)
{
    odp_spool *probe;
    char *folder = odp_arena_text(&target->arena, target->folder);
    if (!folder) return odp_fail_memory(err);
    for (char *at = folder + strlen(folder); at > folder && odp_file_size(folder) < 0; *at = '\0')
        while (--at > folder && *at != '/' && *at != '\\') continue;
    ODP_TRY(odp_spool_open(feed_target_text(target, "%s/.odp-doctor", folder), true, &probe, err));
    odp_spool_close(probe);
    odp_buf_printf(finding, "the folder %s %s", target->folder,
                   strcmp(folder, target->folder) == 0 ? "can be written to" : "is not there yet, and can be made");
    return ODP_OK;
}

static odp_status open_folder(const char *path, feed_target *target, odp_error *err)
{
    odp_buf resolved = {0};
    odp_status rc = odp_path_resolve(path, &resolved, err);
    target->kind = "folder";
    target->identity = target->folder = feed_target_text(target, "%s", odp_buf_text(&resolved));
    target->put = put_in_folder;
    target->get = get_from_folder;
    target->check = check_folder;
    odp_buf_free(&resolved);
    return rc;
}

/* The input is the file itself: through a pipe, our death would look to the command like the end of a batch. */
static odp_status run_command(feed_target *target, const feed_parcel *parcel, odp_error *err)
{
    ODP_TRY(odp_spool_share(parcel->contents, err));
    char *variables[] = {sqlite3_mprintf("ODP_FEED_FILE=%s", parcel->path),
                         sqlite3_mprintf("ODP_FEED_NAME=%s", parcel->name),
                         sqlite3_mprintf("ODP_FEED_KIND=%s", parcel->kind),
                         sqlite3_mprintf("ODP_FEED_TABLE=%s", parcel->table),
                         sqlite3_mprintf("ODP_FEED_SYNC=%lld", (long long)parcel->sync),
                         NULL};
    bool is_ready = true;
    for (int i = 0; i < ODP_COUNT(variables) - 1; i++) is_ready = is_ready && variables[i];
    odp_process_options options = {.command = target->identity,
                                   .variables = (const char *const *)variables,
                                   .cancel = target->cancel,
                                   .input_path = parcel->path};
    odp_process *process = NULL;
    odp_status rc = is_ready ? odp_process_start(&options, &process, err) : odp_fail_memory(err);
    if (rc == ODP_OK) rc = odp_process_finish(process, err);
    if (rc == ODP_ERROR) odp_hint(err, "the next run gives it the same batch again");
    odp_process_close(process);
    for (int i = 0; i < ODP_COUNT(variables); i++) sqlite3_free(variables[i]);
    return rc;
}

static odp_status open_command(const char *command, feed_target *target, odp_error *err)
{
    target->kind = "exec";
    target->identity = command + strspn(command, " \t\r\n");
    target->put = run_command;
    if (*target->identity) return ODP_OK;
    return odp_fail_hint(err, ODP_USAGE, "quote the whole target, as in 'exec:gzip >>changes.gz'",
                         "exec: lacks its command");
}

static odp_status open_by_prefix(const char *text, feed_target *target, odp_error *err)
{
    if (sqlite3_strlike("exec:%", text, 0) == 0) return open_command(text + strlen("exec:"), target, err);
    if (sqlite3_strlike("s3://%", text, 0) == 0) return feed_s3_open(text + strlen("s3://"), target, err);
    if (sqlite3_strlike("kinesis://%", text, 0) == 0)
        return feed_kinesis_open(text + strlen("kinesis://"), target, err);
    bool is_mistyped = sqlite3_strlike("s3:%", text, 0) == 0 || sqlite3_strlike("kinesis:%", text, 0) == 0;
    if (*text && !strstr(text, "://") && !is_mistyped) return open_folder(text, target, err);
    return odp_fail_hint(err, ODP_USAGE, "name a folder, s3://BUCKET/PREFIX, kinesis://STREAM or exec:COMMAND",
                         "a feed cannot go to this kind of target");
}

odp_status feed_target_open(const char *text, odp_cancel cancel, feed_target *target, odp_error *err)
{
    *target = (feed_target){.cancel = cancel};
    odp_status rc = open_by_prefix(text, target, err);
    return target->arena.failed ? odp_fail_memory(err) : rc;
}

void feed_target_close(feed_target *target)
{
    if (target->close) target->close(target);
    odp_arena_free(&target->arena);
}
