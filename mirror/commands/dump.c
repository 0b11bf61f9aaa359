#include "project/dump.h"
#include "commands/shared/mirror.h"
#include "sql.h"
#include "store/names.h"
#include "ui/print.h"

static odp_status name_what_is_left_out(sqlite3 *db, odp_error *err)
{
    odp_names names = {0};
    odp_status rc = odp_names_select(db, &names, err, "%s", odp_sql_own_tables);
    for (int i = 0; i < names.count; i++)
        cli_note("%s is left out: a project holds only tables from SAP, and views", names.items[i]);
    odp_names_free(&names);
    return rc;
}

static odp_status run(const cli_call *call, odp_error *err)
{
    odp_mirror *mirror;
    odp_buf text = {0};
    ODP_TRY(cli_mirror_open(call, ODP_ACCESS_READ, &mirror, err));
    odp_status rc = project_dump(mirror, &text, err);
    if (rc == ODP_OK) rc = cli_write(text.data, text.size, err);
    if (rc == ODP_OK) rc = name_what_is_left_out(mirror->db, err);
    odp_buf_free(&text);
    odp_mirror_close(mirror);
    return rc;
}

const cli_command cli_dump = {
    .name = "dump",
    .synopsis = "FILE",
    .summary = "Write the project file of a mirror",
    .description = "Prints the mirror's tables, with their settings, and its views, as a project for odp-mirror run. "
                   "It holds no rows, address, user or secret, so a colleague can run it and gets the same tables.",
    .example = "odp-mirror dump sap.db > sap.yaml",
    .min_arguments = 1,
    .max_arguments = 1,
    .run = run,
};
