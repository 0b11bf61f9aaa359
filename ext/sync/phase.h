/* phase.h - where a table stands, which odp_tables.state stores, and what a sync does next from there. */
#pragma once

#include "sync/extract/load_checkpoint.h"

typedef enum odp_phase { ODP_PHASE_NEW, ODP_PHASE_LOADING, ODP_PHASE_READY, ODP_PHASE_RELOADING } odp_phase;

typedef enum odp_action {
    ODP_START_LOAD,
    ODP_RESUME_LOAD, /* if its rows still fit the contract */
    ODP_READ_DELTAS,
} odp_action;

odp_phase odp_phase_of(const odp_table *table);
/* In memory only. It is saved in the transaction that saves or drops the load's checkpoint. */
void odp_phase_set(odp_table *table, bool has_pending_load);

/* Reads nothing but its arguments. `in_parts` is for a person who has asked to pause loads. */
odp_action odp_next_action(odp_phase phase, bool has_position, const odp_checkpoint *load, bool reloads, bool in_parts);
