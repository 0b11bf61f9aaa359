/* remedy.h - the ways out of an error that each front end words for itself: as flags in the tool, as SQL in the
 * extension. Advice that reads the same everywhere, such as "free some space", is an error's hint instead. */
#pragma once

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

    /* Syncing and settings */
    ODP_REMEDY_RELOAD,

    /* Reading a source */
    ODP_REMEDY_ALL_FIELDS,
} odp_remedy;
