#include "feed/marker.h"

#include "core/os/config.h"
#include "core/parse_json.h"
#include "feed/digest.h"
#include "feed/names.h"

static odp_status name_marker(const feed_run *run, odp_buf *name, odp_error *err)
{
    odp_buf_puts(name, FEED_MARKER_FOLDER "/");
    if (sqlite3_strlike("%{system}%", run->options->names, 0) == 0) {
        feed_name_add(run->table->system, "-", name);
        odp_buf_byte(name, '.');
    }
    feed_name_add(run->table->name, "-", name);
    odp_buf_printf(name, ".%s", run->options->sends);
    return odp_buf_check(name, err);
}

static bool member_is(const json_t *marker, const char *name, const char *expected)
{
    const char *text = json_string_value(json_object_get(marker, name));
    return text && expected && strcmp(text, expected) == 0;
}

static odp_status judge_marker(feed_run *run, const char *name, const json_t *marker, odp_error *err)
{
    run->is_claimed =
        member_is(marker, "claim", run->position.batch_claim) && member_is(marker, "name", run->position.batch_name);
    if (run->is_claimed || member_is(marker, "claim", run->position.claim)) return ODP_OK;
    const char *why = !marker                                        ? "has a damaged marker"
                      : !member_is(marker, "mirror", run->mirror_id) ? "is fed by another mirror"
                      : run->position.id && !run->options->restart
                          ? "is ahead of this mirror, which must be an older copy or a restored backup"
                          : "holds an earlier feed of this table";
    odp_error_set(err, ODP_DECISION, "the target %s; nothing was written", why);
    return odp_hint(err, "feed to a new target, or remove this table's files and %s there and add --restart", name);
}

odp_status feed_marker_check_target(feed_run *run, odp_error *err)
{
    odp_buf name = {0};
    odp_buf text = {0};
    json_t *marker = NULL;
    bool found = false;
    odp_status rc = name_marker(run, &name, err);
    if (rc == ODP_OK) rc = run->target.get(&run->target, odp_buf_text(&name), &text, &found, err);
    if (rc == ODP_OK && found) rc = odp_parse_json(odp_buf_text(&text), text.size, 0, &marker, NULL, err);
    if (rc == ODP_OK && found) rc = judge_marker(run, odp_buf_text(&name), marker, err);
    if (rc == ODP_OK && !found && run->position.claim)
        rc = odp_fail_hint(err, ODP_DECISION,
                           "check that it is mounted and that --names is as before, or add --restart to send all again",
                           "the target has lost its marker %s, and perhaps what was sent to it", odp_buf_text(&name));
    json_decref(marker);
    odp_buf_free(&name);
    odp_buf_free(&text);
    return rc;
}

/* Takes over the marker. */
static bool spell(json_t *marker, odp_buf *text)
{
    char bytes[FEED_START_BYTES];
    size_t size = marker ? json_dumpb(marker, bytes, sizeof bytes, 0) : 0;
    json_decref(marker);
    if (!size || size > sizeof bytes) return false;
    odp_buf_add(text, bytes, size);
    return true;
}

odp_status feed_marker_spell(const feed_run *run, odp_buf *name, odp_buf *text, odp_error *err)
{
    const feed_position *at = &run->position;
    json_t *marker = json_pack("{ss ss sI ss}", "mirror", run->mirror_id, "claim", at->batch_claim, "sync",
                               (json_int_t)at->sync, "name", at->batch_name);
    if (!spell(marker, text))
        return odp_fail(err, ODP_ERROR, "cannot record the name %s: it is too long, or not UTF-8", at->batch_name);
    ODP_TRY(name_marker(run, name, err));
    return odp_buf_check(text, err);
}

#define FOLDER_HINT "such a feed keeps its marker there; name a folder that you can write to in XDG_CONFIG_HOME"

/* The last batch that this user has given to a command. */
typedef struct command_marker {
    const char *claim; /* NULL if there is no marker */
    feed_numbers last;
} command_marker;

/* Appends nothing if the user has no configuration folder. The digest of the target covers the mirror's id but not its
 * path, so the marker follows a mirror that is moved, and serves all its copies. */
static odp_status find_command_marker(const feed_run *run, odp_buf *path, odp_error *err)
{
    const char *pieces[] = {run->position.target, run->table->name, run->options->sends};
    char name[sizeof "feeds/" + FEED_DIGEST_BYTES] = "feeds/";
    feed_digest_texts(pieces, ODP_COUNT(pieces), name + strlen(name));
    odp_config_path(name, path);
    return odp_buf_check(path, err);
}

static odp_status write_command_marker(const feed_run *run, command_marker marker, odp_error *err)
{
    odp_buf path = {0};
    odp_buf text = {0};
    bool is_spelled = spell(json_pack("{ss sI sI sI}", "claim", marker.claim, "sync", (json_int_t)marker.last.sync,
                                      "seq", (json_int_t)marker.last.seq, "part", (json_int_t)marker.last.part),
                            &text);
    odp_status rc = is_spelled && !text.failed ? find_command_marker(run, &path, err) : odp_fail_memory(err);
    if (rc == ODP_OK && path.size) rc = odp_config_make_folders(odp_buf_text(&path), err);
    if (rc == ODP_OK && path.size) rc = odp_config_write(odp_buf_text(&path), odp_buf_text(&text), err);
    if (rc == ODP_ERROR) odp_hint(err, FOLDER_HINT);
    odp_buf_free(&path);
    odp_buf_free(&text);
    return rc;
}

odp_status feed_marker_write_command(const feed_run *run, int64_t seq, odp_error *err)
{
    const feed_position *at = &run->position;
    return write_command_marker(run, (command_marker){at->batch_claim, {at->sync, seq, at->part + 1}}, err);
}

static odp_status parse_command_marker(feed_run *run, odp_buf *text, command_marker *marker, odp_error *err)
{
    const json_int_t most = INT64_MAX / 2; /* leaves room to count on */
    json_t *json = NULL;
    const char *claim;
    json_int_t sync, seq, part;
    ODP_TRY(odp_parse_json(odp_buf_text(text), text->size, 0, &json, NULL, err));
    bool is_sound =
        json && json_unpack(json, "{ss sI sI sI}", "claim", &claim, "sync", &sync, "seq", &seq, "part", &part) == 0 &&
        sync < most && seq < most && part < most;
    if (is_sound) *marker = (command_marker){odp_arena_text(&run->arena, claim), {sync, seq, part}};
    json_decref(json);
    return is_sound && !marker->claim ? odp_fail_memory(err) : ODP_OK;
}

static odp_status read_command_marker(feed_run *run, command_marker *marker, odp_error *err)
{
    odp_buf path = {0};
    odp_buf text = {0};
    bool found;
    odp_status rc = find_command_marker(run, &path, err);
    if (rc == ODP_OK && path.size) rc = odp_path_read(odp_buf_text(&path), FEED_START_BYTES, &text, &found, err);
    if (rc == ODP_ERROR) odp_hint(err, FOLDER_HINT);
    /* A kill while the first marker is written leaves an empty file. */
    if (rc == ODP_OK && text.size) rc = parse_command_marker(run, &text, marker, err);
    if (rc == ODP_OK && text.size && !marker->claim) {
        rc = odp_fail(err, ODP_DECISION, "the marker %s is damaged; nothing was sent", odp_buf_text(&path));
        odp_hint(err, "remove that file; if the mirror is a restored backup, also empty the reader and add --restart");
    }
    odp_buf_free(&path);
    odp_buf_free(&text);
    return rc;
}

static bool is_claim(const command_marker *marker, const char *claim)
{
    return marker->claim && claim && strcmp(marker->claim, claim) == 0;
}

odp_status feed_marker_check_command(feed_run *run, odp_error *err)
{
    feed_position *at = &run->position;
    command_marker marker = {0};
    ODP_TRY(read_command_marker(run, &marker, err));
    if (run->options->restart) {
        /* With the marker's claim, a kill before the next marker is not taken for another restored backup. */
        if (marker.claim) at->claim = marker.claim;
        run->used = marker.last;
        return ODP_OK;
    }
    run->is_claimed = is_claim(&marker, at->batch_claim);
    if (run->is_claimed || is_claim(&marker, at->claim)) return ODP_OK;
    /* A marker falls behind while the mirror is fed by another user or on another machine. */
    bool is_behind = marker.last.sync < at->sync || (marker.last.sync == at->sync && marker.last.part < at->part);
    if (!marker.claim || is_behind)
        return at->claim ? write_command_marker(run, (command_marker){at->claim, {at->sync, at->seq, at->part}}, err)
                         : ODP_OK;
    return odp_fail_hint(err, ODP_DECISION,
                         "feed from the newest copy of the mirror, or empty the feed's reader and add --restart",
                         "the %s %s; nothing was sent", run->target.is_partitioned ? "stream" : "command",
                         at->id ? "is ahead of this mirror, which must be an older copy or a restored backup"
                                : "has had an earlier feed of this table, as before a backup was restored");
}
