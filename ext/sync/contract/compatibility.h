/* compatibility.h - whether rows that were read under the `old` settings are still right under a plan's. */
#pragma once

#include "sync/contract/plan.h"
#include "sync/extract/load_checkpoint.h"

/* Whether a change of settings touches what the rows mean, so that SAP has to be asked. */
bool sync_settings_touch_rows(const json_t *old, const json_t *settings);
bool sync_has_new_fields(const odp_schema *schema, const odp_schema *old);

bool sync_staged_rows_fit(const json_t *old, const sync_plan *plan, const sync_pending *pending,
                          const odp_schema *staged);
/* Fails with ODP_DECISION and the way out. */
odp_status sync_stored_rows_must_fit(const json_t *old, const sync_plan *plan, const odp_table *table, odp_error *err);
