/* master_data.h - generates what the ledger refers to: company codes, account texts, and vendors with their banks. */
#ifndef SIM_MASTER_DATA_H
#define SIM_MASTER_DATA_H

#include "company.h"

void master_data_generate(database *db, const company *plan);

#endif
