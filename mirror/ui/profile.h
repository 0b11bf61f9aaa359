/* profile.h - prints a table's profile, for people or as JSON. */
#pragma once

#include "store/profile/profile.h"

/* Without `in_detail`, empty fields are only named and few joins are. */
odp_status cli_profile_print(const odp_table *table, const odp_table_profile *profile, bool in_detail, odp_error *err);
odp_status cli_profile_print_json(const odp_table *table, const odp_table_profile *profile, odp_error *err);
