#include "sql/errors.h"

#include "core/sqlite.h"
#include "odata/config/settings.h"

/* Only the remedies that a statement can meet. */
const char *odp_statement_wording(const odp_error *err, char *room)
{
    const char *subject = err->subject;
    odp_label prefix = odp_system_variable(subject, "");
    switch (err->remedy) {
    case ODP_REMEDY_NAME_A_MIRROR: return "open a file that odp-mirror add has made";
    case ODP_REMEDY_LIST_TABLES: return "SELECT name FROM odp_tables lists its tables";
    case ODP_REMEDY_LIST_FIELDS: return "odp_describe lists the fields of a source";
    case ODP_REMEDY_LOAD_FIRST: return "run odp-mirror sync to load it";
    case ODP_REMEDY_RESTORE_NAME: return "give it back its name, or run odp-mirror remove and add it again";
    case ODP_REMEDY_LEAVE_FIELD_OUT: return "leave the field that holds this out of the query";

    case ODP_REMEDY_NAME_A_SYSTEM:
        return "give a name such as prd, whose address is in ODP_PRD_URL or was saved by odp-mirror connect";
    case ODP_REMEDY_LIST_SYSTEMS: return "odp-mirror connect --list shows the saved ones";
    case ODP_REMEDY_LIST_SETTINGS: return "odp-mirror connect --help lists the settings";
    case ODP_REMEDY_SET_ADDRESS:
        return sqlite3_snprintf(ODP_HINT_BYTES, room,
                                "set %sURL, %sUSER and %sPASSWORD, or save the system with odp-mirror connect %s",
                                prefix.text, prefix.text, prefix.text, subject);
    case ODP_REMEDY_SET_LOGON:
        return sqlite3_snprintf(ODP_HINT_BYTES, room, "no logon is set up: set %sUSER and %sPASSWORD", prefix.text,
                                prefix.text);
    case ODP_REMEDY_ALLOW_HTTP:
        return sqlite3_snprintf(ODP_HINT_BYTES, room, "use an https address; or allow it, with %sALLOW_HTTP=true",
                                prefix.text);
    case ODP_REMEDY_NAME_CERTIFICATE:
        return sqlite3_snprintf(ODP_HINT_BYTES, room, "name yours in %sCERTIFICATE_FILE", prefix.text);
    case ODP_REMEDY_NAME_AUTHORITY:
        return sqlite3_snprintf(ODP_HINT_BYTES, room,
                                "check the host name, and name the PEM file of a private CA in %sCA_FILE", prefix.text);
    case ODP_REMEDY_KEEP_SECRET:
    case ODP_REMEDY_REPLACE_KEPT_SECRET:
        return sqlite3_snprintf(ODP_HINT_BYTES, room,
                                "give the current secret to odp_secret, or put it in its variable, or in the "
                                "Credential Manager with odp-mirror "
                                "connect %s --remember",
                                subject);
    case ODP_REMEDY_RETEST_LOGON:
        return sqlite3_snprintf(ODP_HINT_BYTES, room,
                                "give odp_secret the current password or secret, or open a new connection with it; if "
                                "this is it, or the user "
                                "has been unlocked, run odp-mirror doctor --system %s, which lifts the block",
                                subject);
    case ODP_REMEDY_GIVE_SETTING: return "set it before the connection is opened";
    case ODP_REMEDY_NAME_SECRET_COMMAND:
        return sqlite3_snprintf(ODP_HINT_BYTES, room,
                                "set it, give it to odp_secret, or name a command that prints it in %s",
                                odp_system_variable(subject, err->setting).text);
    case ODP_REMEDY_ADD_AGAIN: return "run odp-mirror remove, and add it again";
    case ODP_REMEDY_RENAME_TABLE: return "rename it with odp-mirror set --as";
    case ODP_REMEDY_GIVE_PARAMETER:
        return sqlite3_snprintf(ODP_HINT_BYTES, room, "give each one after the source, as in parameter='%s=VALUE'",
                                subject);
    case ODP_REMEDY_GIVE_FILTER:
        return sqlite3_snprintf(ODP_HINT_BYTES, room, "add a condition such as %s = 'VALUE', spelled as SAP stores it",
                                subject);
    case ODP_REMEDY_SAY_AMOUNTS:
    case ODP_REMEDY_AMOUNTS_OR_RELOAD:
        return "look at this document in SAP, and create the table with amounts='shift' if its screen shows the first "
               "amount, or with amounts='as-sent' if it shows the second";
    default: return err->hint;
    }
}

int odp_error_to_sqlite(const odp_error *err, char **message)
{
    char room[ODP_HINT_BYTES];
    const char *step = odp_statement_wording(err, room);
    sqlite3_free(*message);
    *message = sqlite3_mprintf("%s%s%s", err->message, *step ? "; " : "", step);
    return odp_status_to_sqlite(err->status);
}

int odp_status_to_sqlite(odp_status status)
{
    switch (status) {
    case ODP_NOMEM: return SQLITE_NOMEM;
    case ODP_CORRUPT: return SQLITE_CORRUPT_VTAB;
    case ODP_INTERRUPTED: return SQLITE_INTERRUPT;
    default: return SQLITE_ERROR;
    }
}
