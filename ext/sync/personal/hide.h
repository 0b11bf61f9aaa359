/* hide.h - makes all that a mirror has of a table obey the job's lists of masked and excluded fields. It needs no SAP.
 *
 * The lists in a table's stored settings always hold for its rows and history, since whatever stores longer ones erases
 * in the same transaction. The same goes for a pending load. */
#pragma once

#include "sync/job.h"

/* Gives a plan that has masked fields the mirror's key. */
odp_status odp_hide_arm(odp_job *job, odp_error *err);
/* The same for a table that is about to be added. Only the fields' `mask_key` is set. */
odp_status odp_hide_arm_fields(const odp_engine *engine, odp_schema *fields, odp_error *err);

/* Fails with ODP_USAGE for a name that is new since `old`, and that neither the table has had nor, if the job is
 * connected, SAP has. */
odp_status odp_hide_check_names(const odp_job *job, const odp_table_settings *old, odp_error *err);
/* These fail as odp_personal_fields_check does if the table's rows, or those of its pending load, need what is to be
 * hidden. */
odp_status odp_hide_check_table(const odp_job *job, odp_error *err);
odp_status odp_hide_check_load(const odp_job *job, odp_error *err);

/* These need a write transaction, and do nothing unless the job's lists hide more than the stored ones. The caller
 * saves the table and the checkpoint. */
odp_status odp_hide_in_table(odp_job *job, odp_error *err);
odp_status odp_hide_in_load(odp_job *job, odp_error *err);

/* Outside a transaction: finishes this erasure or an earlier one, and says so. See odp_scrub for `wait_ms`. */
odp_status odp_hide_finish(const odp_job *job, int64_t wait_ms, odp_error *err);
