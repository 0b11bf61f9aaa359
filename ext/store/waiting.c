#include "store/waiting.h"

#include "core/os/clock.h"
#include "core/os/config.h"
#include "core/os/environment.h"
#include "core/os/file.h"
#include "core/sqlite.h"
#include "core/units.h"

odp_status odp_waiting_read_limit(int64_t *ms, odp_error *err)
{
    odp_arena arena = {0};
    const char *given = odp_environment_get("ODP_FILE_WAIT", &arena);
    odp_status rc = arena.failed ? odp_fail_memory(err) : ODP_OK;
    if (given && !odp_duration_parse(given, ms))
        rc = odp_fail_hint(err, ODP_USAGE, "write it with a unit, as in 30s or 10m",
                           "ODP_FILE_WAIT is %s, which is no duration", given);
    odp_arena_free(&arena);
    return rc;
}

static char *name_note(const char *mirror_path)
{
    return sqlite3_mprintf("%s-blocked", mirror_path);
}

bool odp_waiting_blocked_since(const char *mirror_path, char time[ODP_TIME_TEXT_BYTES])
{
    odp_buf text = {0};
    odp_error ignored;
    odp_civil since;
    bool has_time;
    char *note = name_note(mirror_path);
    bool is_blocked = note && odp_config_read(note, &text, &ignored) == ODP_OK &&
                      odp_civil_parse(odp_buf_text(&text), text.size, &since, &has_time);
    if (is_blocked) odp_civil_format(&since, time);
    sqlite3_free(note);
    odp_buf_free(&text);
    return is_blocked;
}

void odp_waiting_note(const char *mirror_path)
{
    char time[ODP_TIME_TEXT_BYTES];
    odp_error ignored;
    if (odp_waiting_blocked_since(mirror_path, time)) return;
    odp_civil now = odp_civil_from_ms(odp_clock_now_ms() / 1000 * 1000);
    odp_civil_format(&now, time);
    char *note = name_note(mirror_path);
    if (note) odp_config_write(note, time, &ignored);
    sqlite3_free(note);
}

void odp_waiting_drop_note(const char *mirror_path)
{
    char time[ODP_TIME_TEXT_BYTES];
    char *note = odp_waiting_blocked_since(mirror_path, time) ? name_note(mirror_path) : NULL;
    if (note) odp_file_remove(note);
    sqlite3_free(note);
}
