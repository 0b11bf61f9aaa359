#include "master_data.h"

#include "random.h"
#include "table_writer.h"

static const table_layout codes_layout = {
    .table = "T001",
    .service = "ZCOMPANY_SRV",
    .set = "EntityOf0COMP_CODE_ATTR",
    .description = "Company codes",
    .process = "none",
    .key = "BUKRS",
    .fields = "*BUKRS:C4 *BUTXT:C25 *LAND1:C3 *WAERS:C5",
};

static const table_layout accounts_layout = {
    .table = "ACCOUNT_TEXT",
    .service = "ZACCOUNT_SRV",
    .set = "EntityOf0GL_ACCOUNT_TEXT",
    .description = "G/L account texts",
    .process = "none",
    .key = "KTOPL, SAKNR, SPRAS",
    .fields = "*KTOPL:C4 *SAKNR:C10 *SPRAS:C1 *TXT50:C50",
};

static const table_layout vendors_layout = {
    .table = "LFA1",
    .service = "ZVENDOR_SRV",
    .set = "EntityOf0VENDOR_ATTR",
    .description = "Vendors",
    .process = "cdc",
    .key = "LIFNR",
    .fields = "*LIFNR:C10 *NAME1:C35 *ORT01:C35 *LAND1:C3 *TELF1:C16 *STCD1:C16 *ERNAM:C12",
};

static const table_layout banks_layout = {
    .table = "LFBK",
    .service = "ZBANK_SRV",
    .set = "EntityOfLFBK",
    .description = "Bank details of vendors",
    .process = "cdc",
    .key = "LIFNR, BANKS, BANKL, BANKN",
    .fields = "*LIFNR:C10 *BANKS:C3 *BANKL:C15 *BANKN:C18 *KOINH:C60 *BVTYP:C4",
};

/* Runs of accounts, as the ledger posts to them. */
static const struct {
    long long first, step, count;
    const char *english, *german;
} accounts[] = {
    {113100, 100, 3, "Bank", "Bank"},
    {140000, 0, 1, "Trade receivables", "Forderungen aus Lieferungen"},
    {154000, 0, 1, "Input tax", "Vorsteuer"},
    {160000, 0, 1, "Trade payables", "Verbindlichkeiten aus Lieferungen"},
    {175000, 0, 1, "Output tax", "Umsatzsteuer"},
    {400000, 1000, 24, "Operating expenses", "Betrieblicher Aufwand"},
    {792000, 0, 1, "Finished goods", "Fertige Erzeugnisse"},
    {800000, 10, 5, "Sales revenue", "Umsatzerlöse"},
    {893000, 10, 5, "Cost of goods sold", "Umsatzkosten"},
};

static void generate_company_codes(database *db)
{
    table_writer out = writer_open(db, &codes_layout);
    writer_label(&out, "BUKRS=Company Code|BUTXT=Company Name|LAND1=Country|WAERS=Local Currency");
    writer_describe(&out, "WAERS", "semantics", "currency-code");
    for (const company_code *each = company_codes; each < company_codes + COMPANY_CODES; each++) {
        writer_text(&out, ":BUKRS", each->code);
        writer_text(&out, ":BUTXT", each->name);
        writer_text(&out, ":LAND1", each->country);
        writer_text(&out, ":WAERS", each->currency);
        writer_end_row(&out);
    }
    writer_close(&out);
}

static void generate_accounts(database *db)
{
    table_writer out = writer_open(db, &accounts_layout);
    writer_label(&out, "KTOPL=Chart of Accounts|SAKNR=G/L Account|SPRAS=Language|TXT50=Account Name");
    for (size_t run = 0; run < COUNT_OF(accounts); run++) {
        for (long long i = 0; i < 2 * accounts[run].count; i++) {
            const char *name = i % 2 ? accounts[run].german : accounts[run].english;
            writer_text(&out, ":KTOPL", "INT");
            writer_digits(&out, ":SAKNR", 10, accounts[run].first + i / 2 * accounts[run].step);
            writer_text(&out, ":SPRAS", i % 2 ? "D" : "E");
            writer_text(&out, ":TXT50",
                        accounts[run].step ? pool_format(db->memory, "%s %lld", name, 1 + i / 2) : name);
            writer_end_row(&out);
        }
    }
    writer_close(&out);
}

/* Every fifth vendor has a second account. Every fiftieth shares its first with the vendor before it, which is what an
 * auditor looks for. */
static void write_banks(table_writer *out, const company *plan, long long vendor, const char *holder)
{
    for (long long account = 0; account <= (vendor % 5 == 0); account++) {
        uint64_t dice = company_random(plan, 'B', 2 * (vendor - (vendor % 50 == 49)) + account);
        writer_digits(out, ":LIFNR", 10, FIRST_VENDOR + vendor);
        writer_text(out, ":BANKS", "DE");
        writer_digits(out, ":BANKL", 8, 99900000 + random_below(&dice, 20));
        writer_digits(out, ":BANKN", 10, random_below(&dice, 10000000000LL));
        writer_text(out, ":KOINH", holder);
        writer_digits(out, ":BVTYP", 4, 1 + account);
        writer_end_row(out);
    }
}

static void generate_vendors(database *db, const company *plan)
{
    static const char *const given_names[] = {"Anna", "Jörg", "Mira", "Tomás", "Yuki", "Omar", "Léa"};
    static const char *const surnames[] = {"Brandt", "Köhler", "Novak", "Silva", "Haddad", "Mori"};
    static const char *const trades[] = {"Logistik", "Bürobedarf", "Maschinenbau", "Verpackung", "Beratung"};
    static const char *const cities[] = {"Bremen", "München", "Leipzig", "Düsseldorf"};
    table_writer vendors = writer_open(db, &vendors_layout);
    writer_label(&vendors, "LIFNR=Vendor|NAME1=Name|ORT01=City|LAND1=Country|TELF1=Telephone|STCD1=Tax Number|"
                           "ERNAM=Created By");
    writer_describe(&vendors, "NAME1 TELF1 STCD1 ERNAM", "personal", "personal");
    table_writer banks = writer_open(db, &banks_layout);
    writer_label(&banks, "LIFNR=Vendor|BANKS=Bank Country|BANKL=Bank Key|BANKN=Bank Account|KOINH=Account Holder|"
                         "BVTYP=Partner Bank Type");
    writer_describe(&banks, "KOINH", "personal", "personal");
    writer_describe(&banks, "BANKN", "personal", "sensitive");
    for (size_t i = 0; i < VENDORS; i++) {
        uint64_t dice = company_random(plan, 'V', (long long)i);
        const char *surname = surnames[i % COUNT_OF(surnames)];
        const char *holder = pool_format(db->memory, "%s %s", given_names[i % COUNT_OF(given_names)], surname);
        writer_digits(&vendors, ":LIFNR", 10, FIRST_VENDOR + (long long)i);
        writer_text(&vendors, ":NAME1", pool_format(db->memory, "%s %s", holder, trades[i % COUNT_OF(trades)]));
        writer_text(&vendors, ":ORT01", cities[i % COUNT_OF(cities)]);
        writer_text(&vendors, ":LAND1", "DE");
        writer_text(&vendors, ":TELF1", pool_format(db->memory, "030 23125%03d", (int)i));
        writer_digits(&vendors, ":STCD1", 11, random_below(&dice, 100000000000LL));
        writer_text(&vendors, ":ERNAM", company_user(random_below(&dice, 100)));
        writer_end_row(&vendors);
        write_banks(&banks, plan, (long long)i, holder);
    }
    writer_close(&banks);
    writer_close(&vendors);
}

void master_data_generate(database *db, const company *plan)
{
    generate_company_codes(db);
    generate_accounts(db);
    generate_vendors(db, plan);
}
