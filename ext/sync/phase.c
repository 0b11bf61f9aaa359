#include "sync/phase.h"

static const char *const names[] = {"new", "loading", "ready", "reloading"};

odp_phase odp_phase_of(const odp_table *table)
{
    for (int i = 0; i < ODP_COUNT(names); i++)
        if (strcmp(table->state, names[i]) == 0) return (odp_phase)i;
    return ODP_PHASE_NEW;
}

void odp_phase_set(odp_table *table, bool has_pending_load)
{
    table->state = names[table->first_sync ? (has_pending_load ? ODP_PHASE_RELOADING : ODP_PHASE_READY)
                                           : (has_pending_load ? ODP_PHASE_LOADING : ODP_PHASE_NEW)];
}

odp_action odp_next_action(odp_phase phase, bool has_position, const odp_checkpoint *load, bool reloads, bool in_parts)
{
    if (reloads || phase == ODP_PHASE_NEW) return ODP_START_LOAD;
    if (phase == ODP_PHASE_READY) return has_position ? ODP_READ_DELTAS : ODP_START_LOAD;
    /* No delta follows a snapshot, so finishing an old one would store old rows. */
    if (!load->asked_at) return load->next && load->read_at && in_parts ? ODP_RESUME_LOAD : ODP_START_LOAD;
    /* An empty init that is whole but was not stored has failed for its content, which may be right by now. */
    return load->next || (load->complete && load->rows > 0) ? ODP_RESUME_LOAD : ODP_START_LOAD;
}
