/* remedy.h - the ways out of an error that each front end words for itself: as flags in the tool, as SQL in the
 * extension. Advice that reads the same everywhere, such as "free some space", is an error's hint instead. */
#pragma once

#include <stdbool.h>

typedef enum odp_remedy {
    ODP_REMEDY_NONE,

    /* Files and names */
    ODP_REMEDY_NAME_A_MIRROR,
    ODP_REMEDY_CREATE_MIRROR,
    ODP_REMEDY_LIST_TABLES,
    ODP_REMEDY_LIST_FIELDS,
    ODP_REMEDY_OTHER_NAME,
    ODP_REMEDY_OTHER_NAME_OR_SET,
    ODP_REMEDY_LOAD_FIRST,
    ODP_REMEDY_RESTORE_NAME,
    ODP_REMEDY_LEAVE_FIELD_OUT,
    ODP_REMEDY_ADD_AGAIN,
    ODP_REMEDY_RENAME_TABLE,

    /* Systems and logon */
    ODP_REMEDY_NAME_A_SYSTEM,
    ODP_REMEDY_LIST_SYSTEMS,
    ODP_REMEDY_LIST_SETTINGS,
    /* The subject of these is a system. */
    ODP_REMEDY_SET_ADDRESS,
    ODP_REMEDY_SET_LOGON,
    ODP_REMEDY_ALLOW_HTTP,
    ODP_REMEDY_NAME_CERTIFICATE,
    ODP_REMEDY_NAME_AUTHORITY,
    ODP_REMEDY_KEEP_SECRET,
    ODP_REMEDY_REPLACE_KEPT_SECRET,
    ODP_REMEDY_RETEST_LOGON,
    /* These also name a setting. */
    ODP_REMEDY_GIVE_SETTING,
    ODP_REMEDY_NAME_SECRET_COMMAND,

    /* Choosing a table's settings */
    ODP_REMEDY_LIST_TABLE_SETTINGS,
    ODP_REMEDY_WRITE_FILTER,
    ODP_REMEDY_REAL_DATES,
    ODP_REMEDY_SUM,
    ODP_REMEDY_NAME_MEASURES,
    ODP_REMEDY_SUM_OR_LEAVE_OUT,
    ODP_REMEDY_MORE_DIMENSIONS,
    ODP_REMEDY_KEY_OR_MODE,
    ODP_REMEDY_KEY_WITHOUT_IT,
    ODP_REMEDY_FEWER_FIELDS,
    ODP_REMEDY_APPEND,

    /* Changing them after a stop */
    ODP_REMEDY_OTHER_SETTINGS,
    ODP_REMEDY_UNIQUE_KEY,
    ODP_REMEDY_SAP_KEY,
    ODP_REMEDY_RELOAD_OR_SAP_KEY,
    ODP_REMEDY_SUM_OR_UPSERT,
    ODP_REMEDY_SUM_OR_NO_RECORD_MODE,
    ODP_REMEDY_NO_RECORD_MODE,
    ODP_REMEDY_SETTLE_RECORD_MODE,
    ODP_REMEDY_WHOLE_ROWS,
    ODP_REMEDY_DO_NOT_SUM,
    ODP_REMEDY_NO_FILTER,
    ODP_REMEDY_IGNORE_UNEXPECTED,
    ODP_REMEDY_SAY_AMOUNTS,
    ODP_REMEDY_AMOUNTS_OR_RELOAD,

    /* Syncing */
    ODP_REMEDY_RELOAD,
    ODP_REMEDY_RELOAD_AND_SYNC_DAILY,
    ODP_REMEDY_RELOAD_OR_FEWER_FIELDS,
    ODP_REMEDY_SYNC_OR_RELOAD,
    ODP_REMEDY_SYNC_AND_VERIFY,
    ODP_REMEDY_TAKE_OVER,
    ODP_REMEDY_TAKE_OVER_OR_OTHER_USER,
    ODP_REMEDY_TAKE_BACK,
    ODP_REMEDY_DISCARD,
    ODP_REMEDY_ALLOW_EMPTY,
    ODP_REMEDY_SAME_LOGON,
    ODP_REMEDY_NEW_HOST,
    ODP_REMEDY_KEEP_SUBSCRIPTION,

    /* Reading a source */
    ODP_REMEDY_ALL_FIELDS,
    ODP_REMEDY_FILTER_IN_SAP,
    ODP_REMEDY_NO_DELTA,
    /* The subject of these is a parameter or a field. */
    ODP_REMEDY_GIVE_PARAMETER,
    ODP_REMEDY_GIVE_FILTER,
} odp_remedy;

/* Whether a new load, with no other change, is the way out that it names first. */
static inline bool odp_remedy_is_reload(odp_remedy remedy)
{
    return remedy == ODP_REMEDY_RELOAD || remedy == ODP_REMEDY_RELOAD_AND_SYNC_DAILY ||
           remedy == ODP_REMEDY_RELOAD_OR_FEWER_FIELDS || remedy == ODP_REMEDY_RELOAD_OR_SAP_KEY;
}
