/* personal.h - which properties a service annotates as personal data. */
#pragma once

#include "odata/metadata/metadata.h"

/* Fills the metadata's list of such properties from the terms of SAP's PersonalData vocabulary. */
odp_status odp_personal_find(odp_metadata *metadata, const odp_element *root, odp_error *err);
/* By that list, or by the attribute that SuccessFactors uses. */
bool odp_property_is_personal(const odp_metadata *metadata, const odp_element *property);
