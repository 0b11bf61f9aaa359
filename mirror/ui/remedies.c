#include "ui/remedies.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

odp_label cli_setting_flag(const char *name)
{
    odp_label flag;
    snprintf(flag.text, sizeof flag.text, "--%s", name);
    for (char *at = flag.text; (at = strchr(at, '_'));) *at = '-';
    return flag;
}

ODP_PRINTF(2, 3) static const char *fill(cli_hint *room, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(room->text, sizeof room->text, format, arguments);
    va_end(arguments);
    return room->text;
}

static const char *words_for(const odp_error *err, cli_hint *room)
{
    const char *subject = err->subject;
    odp_label prefix = odp_system_variable(subject, "");
    switch (err->remedy) {
    case ODP_REMEDY_NONE: break;

    case ODP_REMEDY_NAME_A_MIRROR: return "name a file that odp-mirror add has made, or give add a new name";
    case ODP_REMEDY_CREATE_MIRROR: return "check the name; odp-mirror add makes a new mirror";
    case ODP_REMEDY_LIST_TABLES: return "odp-mirror status lists its tables";
    case ODP_REMEDY_LIST_FIELDS: return "odp-mirror describe lists the fields of a source";
    case ODP_REMEDY_OTHER_NAME: return "choose another with --as";
    case ODP_REMEDY_OTHER_NAME_OR_SET: return "choose another name with --as, or change that table with odp-mirror set";
    case ODP_REMEDY_LOAD_FIRST: return "run odp-mirror sync to load it";
    case ODP_REMEDY_RESTORE_NAME: return "give it back its name, or run odp-mirror remove and add it again";
    case ODP_REMEDY_LEAVE_FIELD_OUT: return "leave out the field that holds this: a mirror takes a choice of --fields";

    case ODP_REMEDY_NAME_A_SYSTEM:
        return "give a name such as prd, and its address with odp-mirror connect prd --url URL";
    case ODP_REMEDY_LIST_SYSTEMS: return "odp-mirror connect --list shows the saved ones";
    case ODP_REMEDY_LIST_SETTINGS: return "odp-mirror connect --help lists the settings";
    case ODP_REMEDY_SET_ADDRESS:
        return fill(room, "run odp-mirror connect %s --url URL --user USER, or set %sURL, %sUSER and %sPASSWORD",
                    subject, prefix.text, prefix.text, prefix.text);
    case ODP_REMEDY_SET_LOGON:
        return fill(room, "no logon is set up: run odp-mirror connect %s --user USER, or set %sUSER and %sPASSWORD",
                    subject, prefix.text, prefix.text);
    case ODP_REMEDY_ALLOW_HTTP:
        return fill(room, "use an https address; or allow it, with %sALLOW_HTTP=true or connect --allow-http",
                    prefix.text);
    case ODP_REMEDY_NAME_CERTIFICATE:
        return fill(room, "name yours in %sCERTIFICATE_FILE, or with connect --certificate-file", prefix.text);
    case ODP_REMEDY_NAME_AUTHORITY:
        return fill(room,
                    "use the host name that the certificate has, and name the PEM file of a private CA in "
                    "%sCA_FILE or with connect --ca-file",
                    prefix.text);
    case ODP_REMEDY_KEEP_SECRET:
        return fill(room, "set it, or keep it in the Credential Manager: odp-mirror connect %s --remember", subject);
    case ODP_REMEDY_REPLACE_KEPT_SECRET:
        return fill(room,
                    "the Credential Manager's secret may be old, and a few failures lock the user; to replace it: "
                    "odp-mirror connect %s --remember",
                    subject);
    case ODP_REMEDY_RETEST_LOGON:
        return fill(room,
                    "give the current password or secret; if this is it, or the user has been unlocked, "
                    "odp-mirror doctor --system %s tries it once and lifts the block",
                    subject);
    case ODP_REMEDY_GIVE_SETTING:
        return fill(room, "set it, or give %s to odp-mirror connect %s", cli_setting_flag(err->setting).text, subject);
    case ODP_REMEDY_NAME_SECRET_COMMAND:
        return fill(room, "set it, or name a command that prints it: odp-mirror connect %s %s COMMAND", subject,
                    cli_setting_flag(err->setting).text);

    case ODP_REMEDY_RELOAD: return "run odp-mirror sync --reload";

    case ODP_REMEDY_ALL_FIELDS:
        return "if SAP does not take this choice of fields, run odp-mirror set with --unset fields; its administrators "
               "find other causes in /IWFND/ERROR_LOG";
    }
    return err->hint;
}

cli_hint cli_hint_for(const odp_error *err)
{
    cli_hint hint;
    cli_hint room;
    snprintf(hint.text, sizeof hint.text, "%s", words_for(err, &room));
    return hint;
}
