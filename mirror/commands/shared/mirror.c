#include "commands/shared/mirror.h"

#include "core/os/clock.h"
#include "core/os/config.h"
#include "core/os/environment.h"
#include "core/units.h"
#include "functions/functions.h"
#include "ui/print.h"

enum { DEFAULT_WAIT_MS = 10 * 60 * 1000 };

/* A sync that cannot start cannot write to the mirror either, so it leaves the time in a file beside it. */
static const char *name_note(const cli_call *call, odp_buf *path)
{
    odp_buf_printf(path, "%s-blocked", call->arguments[0]);
    return path->failed ? NULL : odp_buf_text(path);
}

static bool is_sync(const cli_call *call)
{
    return strcmp(call->command->name, "sync") == 0;
}

bool cli_mirror_blocked_since(const cli_call *call, char time[ODP_TIME_TEXT_BYTES])
{
    odp_buf path = {0};
    odp_buf text = {0};
    odp_error ignored;
    odp_civil since;
    bool has_time;
    const char *note = name_note(call, &path);
    bool is_blocked = note && odp_config_read(note, &text, &ignored) == ODP_OK &&
                      odp_civil_parse(odp_buf_text(&text), text.size, &since, &has_time);
    if (is_blocked) odp_civil_format(&since, time);
    odp_buf_free(&path);
    odp_buf_free(&text);
    return is_blocked;
}

/* The note comes first, so that status agrees with whoever has seen the message. */
static void tell_of_wait(void *context, const char *text)
{
    const cli_call *call = context;
    char time[ODP_TIME_TEXT_BYTES];
    if (is_sync(call) && !cli_mirror_blocked_since(call, time)) {
        odp_buf path = {0};
        odp_error ignored;
        odp_civil now = odp_civil_from_ms(odp_clock_now_ms() / 1000 * 1000);
        odp_civil_format(&now, time);
        const char *note = name_note(call, &path);
        if (note) odp_config_write(note, time, &ignored);
        odp_buf_free(&path);
    }
    cli_note("%s: %s", call->arguments[0], text);
}

static void drop_note(const cli_call *call)
{
    odp_buf path = {0};
    char time[ODP_TIME_TEXT_BYTES];
    const char *note = cli_mirror_blocked_since(call, time) ? name_note(call, &path) : NULL;
    if (note) odp_file_remove(note);
    odp_buf_free(&path);
}

static odp_status read_wait(int64_t *ms, odp_error *err)
{
    odp_arena arena = {0};
    const char *given = odp_environment_get("ODP_FILE_WAIT", &arena);
    odp_status rc = arena.failed ? odp_fail_memory(err) : ODP_OK;
    *ms = DEFAULT_WAIT_MS;
    if (given && !odp_duration_parse(given, ms))
        rc = odp_fail_hint(err, ODP_USAGE, "write it with a unit, as in 30s or 10m",
                           "ODP_FILE_WAIT is %s, which is no duration", given);
    odp_arena_free(&arena);
    return rc;
}

odp_status cli_mirror_open(const cli_call *call, odp_access access, odp_mirror **mirror, odp_error *err)
{
    odp_mirror_host host = {.cancel = *call->cancel,
                            .register_sql = cli_functions_register,
                            .notice = tell_of_wait,
                            .notice_context = (void *)call};
    *mirror = NULL;
    if (access != ODP_ACCESS_READ) ODP_TRY(read_wait(&host.wait_ms, err));
    ODP_TRY(odp_mirror_open(call->arguments[0], access, host, mirror, err));
    if (is_sync(call)) drop_note(call);
    return ODP_OK;
}
