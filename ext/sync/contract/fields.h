/* fields.h - which fields a table has, and which make its key: from the source and the user's settings alone. */
#pragma once

#include "odata/metadata/source.h"
#include "sync/contract/settings.h"

typedef enum sync_apply { SYNC_UPSERT, SYNC_SUM, SYNC_APPEND } sync_apply;

/* Indexed by sync_apply, and ending with NULL. */
extern const char *const sync_apply_names[];

sync_apply sync_apply_of(const json_t *settings);
/* The name of the source's record-mode field, or NULL. */
const char *sync_record_mode_of(const odp_source *source, const json_t *settings);
/* Fails if the record mode that was found by its name for the stored rows would no longer be found. */
odp_status sync_record_mode_check(const odp_source *source, const json_t *settings, const odp_schema *stored,
                                  odp_error *err);

/* Fills a zeroed schema. `stored`, unless NULL, is the table as it is: its fields may be named although SAP has
 * dropped them, and with `keeps_stored` they stay chosen. */
odp_status sync_fields_choose(const odp_source *source, const json_t *settings, const odp_schema *stored,
                              bool keeps_stored, odp_schema *chosen, odp_error *err);
