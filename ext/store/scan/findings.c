#include "store/scan/findings.h"

odp_status odp_findings_check(unsigned findings, bool is_text_column, sqlite3_value *value, odp_error *err)
{
    int type = sqlite3_value_type(value);
    bool is_number = type == SQLITE_INTEGER || type == SQLITE_FLOAT;
    const char *cause = NULL;
    if (findings & ODP_ROW_OUTER) cause = "the statement has a RIGHT or FULL JOIN";
    if (findings & ODP_ROW_COLLATED && is_text_column) cause = "the subquery has a COLLATE";
    if (findings & ODP_ROW_LIST && is_text_column && is_number) cause = "a text column is compared with a number";
    if (!cause) return ODP_OK;
    return odp_fail_hint(err, ODP_ERROR, "write (A, B) IN (SELECT ...) IS TRUE, or a join",
                         "SQLite can lose rows of a virtual table in (A, B) IN (SELECT ...) when %s", cause);
}
