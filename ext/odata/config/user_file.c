#include "odata/config/user_file.h"

#include "core/os/clock.h"
#include "core/os/config.h"

enum { LOCK_WAIT_MS = 10 };

static odp_status wait_for_lock(const char *path, int64_t most_ms, const odp_cancel *cancel, odp_lock **lock,
                                odp_error *err)
{
    ODP_TRY(odp_config_make_folders(path, err));
    for (int64_t start_ms = odp_clock_steady_ms(); odp_clock_steady_ms() - start_ms < most_ms;) {
        ODP_TRY(odp_lock_try(path, lock, err));
        if (*lock) return ODP_OK;
        ODP_TRY(odp_clock_wait(LOCK_WAIT_MS, cancel, err));
    }
    return odp_fail_hint(err, ODP_LATER, "try again", "another process holds %s", path);
}

odp_status odp_user_file_lock(const char *name, int64_t most_ms, const odp_cancel *cancel, odp_lock **lock,
                              odp_error *err)
{
    odp_buf path = {0};
    *lock = NULL;
    if (!odp_config_path(name, &path))
        return odp_fail_hint(err, ODP_ERROR, "set HOME or XDG_CONFIG_HOME", "there is no configuration folder");
    odp_status rc = odp_buf_check(&path, err);
    if (rc == ODP_OK) rc = wait_for_lock(odp_buf_text(&path), most_ms, cancel, lock, err);
    odp_buf_free(&path);
    return rc;
}

static int add_text(const char *bytes, size_t size, void *text)
{
    odp_buf_add(text, bytes, size);
    return 0;
}

odp_status odp_user_file_write(const char *path, const json_t *document, odp_error *err)
{
    odp_buf text = {0};
    bool is_whole = json_dump_callback(document, add_text, &text, JSON_INDENT(2)) == 0;
    odp_buf_byte(&text, '\n');
    odp_status rc = is_whole && !text.failed ? odp_config_write(path, odp_buf_text(&text), err) : odp_fail_memory(err);
    odp_buf_free(&text);
    return rc;
}
