/* job.h - what all of the engine's work on one table shares: the table, its settings and contract, and the way to SAP.
 * After a transaction has failed, the table in memory is spent. */
#pragma once

#include "sync/contract/compatibility.h"
#include "sync/engine.h"
#include "sync/extract/extraction.h"
#include "sync/extract/load_checkpoint.h"

typedef struct odp_job {
    const odp_engine *engine;
    const odp_sync_options *options;
    odp_outcome *outcome;
    odp_mirror *mirror;
    const odp_watcher *watcher;

    odp_table *table;
    odp_checkpoint checkpoint;
    /* What the table is to have: the settings of its pending load, if there is one. Name, system and storage are set
     * only where they are to change. */
    odp_table_settings settings;
    bool changes_settings; /* they come from this command, and not only from the mirror */
    bool answers_amounts;  /* this command gives the form of amounts */
    bool only_compares;    /* the table is taken as it is, whatever a sync would do to it */
    bool reloads;          /* by an option, or by what follows from one */

    bool has_begun_load; /* and so has replaced the checkpoint */

    odp_client *client;
    const odp_source *source;
    odp_plan *plan;                  /* the outcome's */
    odp_comparison comparison;       /* of the table's contract with the plan's, if the table is loaded */
    odp_amount_terms stored_amounts; /* of the table's rows, once there is a plan */
    odp_currencies currencies;       /* see odp_job_currencies */
    bool has_restated;               /* stored amounts, and has not said so yet */
    odp_masker masker;               /* once it has been needed */
    bool has_erased;                 /* or has begun to */
    odp_counts counts;               /* of the transaction that is open */
    const char *seen_token;          /* where a delta that was not stored has left SAP */
} odp_job;

/* `options` is NULL for work that adds nothing to the history. odp_job_close is due even if this fails. */
odp_status odp_job_open(odp_job *job, const odp_engine *engine, const char *table, const odp_sync_options *options,
                        odp_outcome *outcome, odp_error *err);
void odp_job_close(odp_job *job);

/* Gets the client and reads $metadata. Unless the job reloads, it fails if the rows came from another system or user:
 * with `follows_load` those of a pending load, and else the table's. */
odp_status odp_job_connect(odp_job *job, bool follows_load, odp_error *err);

/* Makes the plan for the job's settings, from the table's contract, and compares the two. */
odp_status odp_job_plan(odp_job *job, bool is_load, odp_error *err);
/* The same from the contract that a pending load's rows were read under. */
odp_status odp_job_plan_from(odp_job *job, const odp_contract *staged, odp_error *err);

/* Says how the plan's fields differ from those that the table had, if they do. */
void odp_job_tell_of_fields(odp_job *job);

/* An extraction under the plan that stages in the mirror. */
odp_status odp_job_extract(const odp_job *job, odp_read_kind kind, odp_extraction *extraction, odp_error *err);

/* The rest is for a write transaction. */

/* Gives the table the plan's contract, and applies the records, which may be NULL. Of `application` the caller sets
 * only what is particular to its records. */
odp_status odp_job_apply(odp_job *job, odp_application application, odp_sorter *records, odp_error *err);
/* Gives the table the job's settings, and its name, system and storage. */
odp_status odp_job_keep_settings(odp_job *job, const odp_table_settings *settings, odp_error *err);
/* Saves the table and commits if `rc` is ODP_OK, and else rolls back. */
odp_status odp_job_end(odp_job *job, odp_status rc, odp_error *err);

/* As odp_contract_read, for the rows of a table that is loaded. */
odp_status odp_table_read_contract(const odp_table *table, const odp_source *source, odp_contract *contract,
                                   odp_error *err);
/* Fails if another table of the mirror subscribes to this one's source as the same SAP user. SAP tells subscriptions
 * apart by nothing else: not by filters, and not by options. */
odp_status odp_table_check_subscription_free(const odp_table *table, odp_error *err);

/* These change the table in memory only. */
void odp_table_set_identity(odp_table *table, const odp_identity *identity);
void odp_table_set_settings(odp_table *table, const odp_table_settings *settings);
/* The time now, as a table's age is stored. Running out of memory shows in the table's arena. */
const char *odp_table_time_now(odp_table *table);
