/* fields.h - which fields a table has, which make its key and which are summed. Refuses settings under which a delta
 * could not keep the table right. */
#pragma once

#include "sync/contract/contract.h"

/* Whether SAP may negate the field in a reversal, or send a difference for it: one of its measures, or where it marks
 * none, any decimal or floating number outside its key, but not a timestamp. */
bool odp_is_amount(const odp_source *source, int field);

/* Fills a zeroed schema for a contract that has its settings and record mode. `stored`, unless NULL, is the table as it
 * is: its fields may be named although SAP has dropped them, and with `keeps_stored` they stay chosen. */
odp_status odp_fields_choose(const odp_contract *contract, const odp_source *source, const odp_schema *stored,
                             bool keeps_stored, odp_schema *chosen, odp_error *err);
