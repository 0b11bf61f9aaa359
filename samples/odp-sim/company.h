/* company.h - generates a made-up company: a ledger, sales orders, a sales cube, master data and currencies. */
#ifndef SIM_COMPANY_H
#define SIM_COMPANY_H

#include "database.h"

#include <stdint.h>

enum { FIRST_CUSTOMER = 100000, FIRST_MATERIAL = 5000, FIRST_ORDER = 10000, FIRST_VENDOR = 700000 };
enum { VENDORS = 150, BUSINESS_DAYS = 330 };
enum { GERMANY, UNITED_STATES, JAPAN, KUWAIT, COMPANY_CODES };

typedef struct {
    const char *code, *name, *country, *currency, *controlling_area, *plant, *bank;
} company_code;

extern const company_code company_codes[COMPANY_CODES];

typedef struct {
    long long seed, ledger_lines, orders, customers, materials;
    bool shuffled, narrow;
} company;

void company_generate(database *db, const company *plan);

/* The random state for one record. It depends on nothing else, so the order of writing does not change the rows. */
uint64_t company_random(const company *plan, char topic, long long index);
/* One of a few user names. */
const char *company_user(long long index);

#endif
