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

    /* Systems and logon */

    /* Syncing and settings */
    ODP_REMEDY_RELOAD,

    /* Reading a source */
    ODP_REMEDY_ALL_FIELDS,
} odp_remedy;
