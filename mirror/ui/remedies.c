#include "ui/remedies.h"

#include <stdio.h>

static const char *words_for(const odp_error *err)
{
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
    snprintf(hint.text, sizeof hint.text, "%s", words_for(err));
    return hint;
}
