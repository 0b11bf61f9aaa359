#include "commands/shared/checkup.h"
#include "commands/shared/mirror.h"
#include "export/unicode.h"
#include "feed/target.h"
#include "store/check.h"
#include "sync/engine.h"
#include "ui/human.h"
#include "ui/json.h"
#include "ui/print.h"

enum { LEAST_FREE_BYTES = 16 << 20 };

typedef struct doctor {
    const cli_call *call;
    cli_checkup checkup;
    json_t *steps; /* NULL without --json */
    bool lost_a_step;
    odp_mirror *mirror;
    odp_names tables; /* each name is followed by its system */
} doctor;

static void hear(void *context, const char *step, cli_result result, const char *finding, const char *mend)
{
    static const char *const shown[] = {"ok", "warning", "FAILED"};
    static const char *const in_json[] = {"ok", "warning", "failed"};
    doctor *self = context;
    if (self->steps) {
        json_t *entry =
            json_pack("{ss ss ss ss}", "step", step, "result", in_json[result], "finding", finding, "mend", mend);
        self->lost_a_step |= json_array_append_new(self->steps, entry) != 0;
        return;
    }
    cli_print("%-8s %-13s %s", shown[result], step, finding);
    if (*mend) cli_print("%-8s %-13s %s", "", "mend:", mend);
}

static odp_status lend_client(void *client, const char *system, odp_client **lent, odp_error *err)
{
    (void)system, (void)err;
    *lent = client;
    return ODP_OK;
}

static const char *words_for(const odp_outcome *found)
{
    switch (found->subscription) {
    case ODP_SUBSCRIPTION_OURS: return "it is this mirror's";
    case ODP_SUBSCRIPTION_MISSING: return found->was_loaded ? "none" : "none yet: the first sync begins it";
    default: return "none is needed: each sync reads the table whole";
    }
}

static odp_status check_table(doctor *self, odp_client *client, const char *name, odp_error *err)
{
    odp_engine engine = {.mirror = self->mirror, .client_for = lend_client, .context = client};
    odp_outcome found = {0};
    odp_status rc = odp_engine_inspect(&engine, name, &found, err);
    if (found.source) cli_checkup_pass(&self->checkup, "service", "%s: %s answers", name, found.source->name);
    if (rc == ODP_OK) cli_checkup_pass(&self->checkup, "subscription", "%s: %s", name, words_for(&found));
    if (rc != ODP_OK) odp_context(err, "%s", name);
    if (rc != ODP_OK) cli_checkup_fail(&self->checkup, found.source ? "subscription" : "service", err);
    odp_outcome_free(&found);
    return rc;
}

static void check_system(doctor *self, const char *system, const json_t *given)
{
    odp_client *client;
    odp_error err;
    bool goes_on = cli_checkup_system(&self->checkup, self->call, system, given, &client, &err) == ODP_OK;
    for (int i = 0; goes_on && i < self->tables.count; i += 2) {
        if (!odp_same_name(self->tables.items[i + 1], system)) continue;
        odp_status rc = check_table(self, client, self->tables.items[i], &err);
        goes_on = rc != ODP_AUTH && rc != ODP_INTERRUPTED;
    }
    odp_client_close(client);
}

static void check_systems(doctor *self, const json_t *given)
{
    const char *chosen = cli_text(self->call, "system");
    if (chosen || !self->tables.count) {
        check_system(self, chosen ? chosen : "default", given);
        return;
    }
    const char **items = self->tables.items;
    for (int i = 1; i < self->tables.count; i += 2) {
        int first = 1;
        while (!odp_same_name(items[first], items[i])) first += 2;
        if (first == i) check_system(self, items[i], given);
    }
}

static odp_status check_file(doctor *self, odp_error *err)
{
    const char *path = self->mirror->path;
    odp_buf damage = {0};
    odp_status rc = odp_check_file(self->mirror->db, &damage, err);
    if (rc == ODP_OK && damage.size)
        rc = odp_fail_hint(err, ODP_CORRUPT,
                           "odp-mirror verify --offline lists all damage; restore a backup, or load a new mirror",
                           "%s is damaged: %s", path, damage.data);
    odp_buf_free(&damage);
    ODP_TRY(rc);
    if (!odp_file_is_writable(path))
        return odp_fail_hint(err, ODP_ERROR, "a sync must be able to write to both; reading works as it is",
                             "%s or its folder is read-only", path);
    cli_checkup_pass(&self->checkup, "file", "%s: %s, writable, and passes SQLite's integrity check", path,
                     cli_size(odp_file_size(path)).text);
    return ODP_OK;
}

static void check_space(doctor *self, const char *path)
{
    int64_t free_bytes = odp_file_free_bytes(path);
    int64_t needed = 2 * odp_file_size(path); /* for the new rows beside the old, and the log */
    odp_error err;
    if (free_bytes >= needed && free_bytes >= LEAST_FREE_BYTES) {
        cli_checkup_pass(&self->checkup, "free space", "%s", cli_size(free_bytes).text);
    } else if (free_bytes < 0) {
        cli_checkup_pass(&self->checkup, "free space", "this volume does not tell");
    } else {
        odp_error_set(&err, ODP_ERROR, "only %s are free, and a reload can take %s", cli_size(free_bytes).text,
                      cli_size(needed).text);
        odp_hint(&err, "free some space, move the mirror, or drop old history with odp-mirror prune");
        if (free_bytes < LEAST_FREE_BYTES)
            cli_checkup_fail(&self->checkup, "free space", &err);
        else
            cli_checkup_warn(&self->checkup, "free space", &err);
    }
}

static void check_feed(doctor *self, const char *text)
{
    feed_target target;
    odp_buf finding = {0};
    odp_error err;
    odp_status rc = feed_target_open(text, *self->call->cancel, &target, &err);
    if (rc == ODP_OK && target.check) rc = target.check(&target, &finding, &err);
    if (rc == ODP_OK) rc = odp_buf_check(&finding, &err);
    if (rc != ODP_OK) {
        cli_checkup_fail(&self->checkup, "feed", &err);
    } else if (target.check) {
        odp_buf printable = {0};
        odp_add_printable(finding.data, finding.size, false, &printable);
        cli_checkup_pass(&self->checkup, "feed", "%s", odp_buf_text(&printable));
        odp_buf_free(&printable);
    } else {
        odp_error_set(&err, ODP_ERROR, "the command was not run, since it would take that for a batch");
        odp_hint(&err, "try it in a shell, with a few lines on its standard input");
        cli_checkup_warn(&self->checkup, "feed", &err);
    }
    odp_buf_free(&finding);
    feed_target_close(&target);
}

static odp_status examine(doctor *self, const json_t *given, odp_error *err)
{
    const char *path = self->call->arguments[0];
    const char *target = cli_text(self->call, "feed");
    odp_error trouble;
    odp_status rc = path ? cli_mirror_open(self->call, ODP_ACCESS_READ, &self->mirror, &trouble) : ODP_OK;
    if (path && rc == ODP_OK)
        rc = odp_names_select(self->mirror->db, &self->tables, &trouble,
                              "SELECT name, system FROM odp_tables ORDER BY id");
    /* Without the file, it is not known which system is meant. */
    if ((rc == ODP_OK && (path || !target)) || cli_given(self->call, "system")) check_systems(self, given);
    if (target) check_feed(self, target);
    ODP_TRY(odp_cancel_check(self->call->cancel, err));
    if (path && rc == ODP_OK) rc = check_file(self, &trouble);
    if (rc != ODP_OK) cli_checkup_fail(&self->checkup, "file", &trouble);
    if (path && odp_file_size(path) >= 0) check_space(self, path);
    if (self->lost_a_step) return odp_fail_memory(err);
    if (self->steps) ODP_TRY(cli_print_json(json_pack("{ss sO}", "version", ODP_VERSION, "steps", self->steps), err));
    return cli_reported(self->checkup.status, err);
}

static odp_status run(const cli_call *call, odp_error *err)
{
    bool is_json = cli_given(call, "json");
    doctor self = {.call = call, .checkup = {.hear = hear, .context = &self}, .steps = is_json ? json_array() : NULL};
    json_t *given = json_pack("{ss}", "retries", "0");
    if (!is_json) cli_print("odp-mirror %s, SQLite %s", ODP_VERSION, sqlite3_libversion());
    odp_status rc = given && (self.steps || !is_json) ? examine(&self, given, err) : odp_fail_memory(err);
    json_decref(given);
    json_decref(self.steps);
    odp_names_free(&self.tables);
    odp_mirror_close(self.mirror);
    return rc;
}

static const cli_option options[] = {
    {.name = "system",
     .placeholder = "NAME",
     .kind = CLI_TEXT,
     .help = "Check this system only; otherwise the mirror's, or default"},
    {.name = "feed",
     .placeholder = "TARGET",
     .kind = CLI_TEXT,
     .help = "Check a feed's target, and send no rows; alone, it checks nothing else"},
    {.name = "json", .kind = CLI_FLAG, .help = "Print one JSON object"},
    {0},
};

const cli_command cli_doctor = {
    .name = "doctor",
    .synopsis = "[FILE]",
    .summary = "Find out why a system or a mirror does not work",
    .description =
        "Checks the settings, name lookup, proxy, connection, TLS, logon, client and catalog; and for a mirror each "
        "service, its subscription, the file and free space. It names the step that fails, with the cause and the "
        "mend, and exits with that failure's code.\n\n"
        "It changes no setting or mirror. It makes one attempt to log on, even with a password that was refused "
        "before, "
        "which other commands send again only after it has worked here. What it prints holds no secret, and can go in "
        "a ticket.",
    .example = "odp-mirror doctor --system prd\nodp-mirror doctor sap.db\nodp-mirror doctor --feed s3://lake/sap",
    .max_arguments = 1,
    .options = {options},
    .run = run,
};
