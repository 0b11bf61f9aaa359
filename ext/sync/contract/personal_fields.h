/* personal_fields.h - which fields can be masked or excluded, and what a change of those two lists asks for. */
#pragma once

#include "sync/contract/contract.h"

/* Fails with ODP_USAGE if rows under the contract cannot do without a field that `wanted` excludes, or without the
 * clear values of one that it masks; or with ODP_DECISION if the rows of a new load could. */
odp_status odp_personal_fields_check(const odp_contract *contract, const odp_table_settings *wanted, odp_error *err);
/* Whether a filter was written for the clear values of a field, so that it would not fit their pseudonyms. */
bool odp_filters_need_clear(const odp_contract *contract, const odp_field *field);

/* Whether `wanted` masks or excludes a field that `old` left in the clear, or excludes one that it masked. */
bool odp_settings_hide_more(const odp_table_settings *old, const odp_table_settings *wanted);

/* Whether they differ in what decides rows, apart from those two lists. */
bool odp_settings_differ_otherwise(const odp_table_settings *old, const odp_table_settings *wanted);
/* The first of `names` that `others` lacks, or NULL. */
const char *odp_first_name_missing(odp_texts names, odp_texts others);

/* A mistyped name would leave the real field in the clear, so each that is new to the lists must be among `known`.
 * Older ones may be of fields that SAP has dropped since. Fails with ODP_USAGE. */
odp_status odp_personal_names_check(const odp_table_settings *old, const odp_table_settings *wanted,
                                    const odp_schema *known, odp_error *err);
