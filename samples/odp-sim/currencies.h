/* currencies.h - generates the decimals, exchange rates and factors of the company's currencies, as SAP's classic
 * tables hold them and as its CDS views show them. */
#ifndef SIM_CURRENCIES_H
#define SIM_CURRENCIES_H

#include "company.h"

void currencies_generate(database *db, const company *plan);

#endif
