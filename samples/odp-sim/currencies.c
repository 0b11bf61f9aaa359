#include "currencies.h"

#include "random.h"
#include "table_writer.h"

enum { INVERTED_DATES = 99999999, FIRST_DAY_OF_FACTORS = 19990101 };

static const table_layout classic_decimals = {
    .table = "TCURX",
    .service = "ZTCURX_SRV",
    .set = "EntityOfTCURX",
    .description = "Decimal places in currencies",
    .process = "cdc",
    .key = "CURRKEY",
    .fields = "*CURRKEY:C5 *CURRDEC:B",
};

static const table_layout classic_rates = {
    .table = "TCURR",
    .service = "ZTCURR_SRV",
    .set = "EntityOfTCURR",
    .description = "Exchange rates",
    .process = "cdc",
    .key = "MANDT, KURST, FCURR, TCURR, GDATU",
    .fields = "*MANDT:C3 *KURST:C4 *FCURR:C5 *TCURR:C5 *GDATU:C8 *UKURS:P9,5 FFACT:P9 TFACT:P9",
};

static const table_layout classic_factors = {
    .table = "TCURF",
    .service = "ZTCURF_SRV",
    .set = "EntityOfTCURF",
    .description = "Conversion factors",
    .process = "cdc",
    .key = "MANDT, KURST, FCURR, TCURR, GDATU",
    .fields = "*MANDT:C3 *KURST:C4 *FCURR:C5 *TCURR:C5 *GDATU:C8 *FFACT:P9 *TFACT:P9 ABWCT:C4 ABWGA:D",
};

#define VIEW_KEY "EXCHANGERATETYPE, SOURCECURRENCY, TARGETCURRENCY, VALIDITYSTARTDATE"
#define VIEW_KEY_FIELDS "*EXCHANGERATETYPE:C4 SOURCECURRENCY:C5 TARGETCURRENCY:C5 VALIDITYSTARTDATE:D "
#define VIEW_FACTOR_FIELDS "NUMBEROFSOURCECURRENCYUNITS:P9 NUMBEROFTARGETCURRENCYUNITS:P9"
#define VIEW_KEY_VALUES                                                                                               \
    "KURST, FCURR, TCURR, (SELECT printf('%d-%02d-%02d', n / 10000, n / 100 % 100, n % 100) FROM (SELECT 99999999 - " \
    "GDATU AS n))"

static const struct {
    table_layout layout;
    const char *select, *currency_fields;
} views[] = {
    {{"I_CURRENCY", "ZCURRENCY_SRV", "AttrOfIFICURRENCY", "Currencies (I_Currency)", "none", "CURRENCY",
      "*CURRENCY:C5 DECIMALS:B CURRENCYISOCODE:C3", false},
     "SELECT CURRKEY, CURRDEC, substr(CURRKEY, 1, 3) FROM (SELECT * FROM TCURX UNION VALUES ('EUR', 2), ('USD', 2))",
     "CURRENCY"},
    {{"I_EXCHANGERATE", "ZRATES_SRV", "EntityOfIEXCHRATERAW", "Exchange rates (I_ExchangeRateRawData)", "none",
      VIEW_KEY, VIEW_KEY_FIELDS "EXCHANGERATE:P9,5 " VIEW_FACTOR_FIELDS, false},
     "SELECT " VIEW_KEY_VALUES ", UKURS, FFACT, TFACT FROM TCURR",
     "SOURCECURRENCY TARGETCURRENCY"},
    {{"I_EXCHANGERATEFACTORS", "ZFACTORS_SRV", "EntityOfICURRCONVFACTRAW",
      "Conversion factors (I_ExchangeRateFactorsRawData)", "none", VIEW_KEY,
      VIEW_KEY_FIELDS VIEW_FACTOR_FIELDS " ALTERNATIVEEXCHANGERATETYPE:C4 ALTVEXCHANGERATETYPEVALDTYDATE:D", false},
     "SELECT " VIEW_KEY_VALUES ", FFACT, TFACT, ABWCT, ABWGA FROM TCURF",
     "SOURCECURRENCY TARGETCURRENCY"},
};

/* A rate is in units of 0.00001, and a negative one is an indirect quotation. */
typedef struct {
    const char *from, *to;
    long long rate;
    const char *from_factor, *to_factor;
} pair;

static const pair pairs[] = {
    {"USD", "EUR", -108000, "1", "1"},  {"EUR", "USD", 108000, "1", "1"}, {"JPY", "EUR", 61500, "100", "1"},
    {"EUR", "JPY", 162600, "1", "100"}, {"KWD", "EUR", 301000, "1", "1"}, {"EUR", "KWD", -301000, "1", "1"},
};

static table_writer open_classic(database *db, const table_layout *layout)
{
    table_writer out = writer_open(db, layout);
    writer_label(&out, "MANDT=Client|KURST=Exchange Rate Type|FCURR=From Currency|TCURR=To Currency|GDATU=Valid From|"
                       "UKURS=Exchange Rate|FFACT=Ratio (From)|TFACT=Ratio (To)|ABWCT=Alternative Rate Type");
    writer_describe(&out, "FCURR TCURR", "semantics", "currency-code");
    return out;
}

static void write_key(table_writer *out, const char *type, const pair *of, long long date)
{
    writer_text(out, ":MANDT", "100");
    writer_text(out, ":KURST", type);
    writer_text(out, ":FCURR", of->from);
    writer_text(out, ":TCURR", of->to);
    writer_digits(out, ":GDATU", 8, INVERTED_DATES - date);
}

/* Type M has a rate for each month of 2026, and the planning type P one for the year. */
static void write_pair(table_writer *rates, table_writer *factors, const company *plan, long long index, bool is_plan)
{
    const pair *of = &pairs[index];
    const char *type = is_plan ? "P" : "M";
    write_key(factors, type, of, FIRST_DAY_OF_FACTORS);
    writer_text(factors, ":FFACT", of->from_factor);
    writer_text(factors, ":TFACT", of->to_factor);
    writer_end_row(factors);
    for (long long month = 1; month <= (is_plan ? 1 : 12); month++) {
        uint64_t dice = company_random(plan, 'R', index / 2 * 12 + month);
        long long per_mille = is_plan ? 1000 : 980 + random_below(&dice, 41);
        bool is_reciprocal = index % 2 && of->rate != -of[-1].rate;
        long long size = of->rate < 0 ? -of->rate : of->rate;
        size = is_reciprocal ? size * 1000 / per_mille : size * per_mille / 1000;
        char text[32];
        sqlite3_snprintf(sizeof text, text, "%s%lld.%05lld", of->rate < 0 ? "-" : "", size / 100000, size % 100000);
        write_key(rates, type, of, 20260001 + 100 * month);
        writer_text(rates, ":UKURS", text);
        writer_end_row(rates);
    }
}

void currencies_generate(database *db, const company *plan)
{
    table_writer decimals = writer_open(db, &classic_decimals);
    writer_label(&decimals, "CURRKEY=Currency|CURRDEC=Decimals");
    writer_describe(&decimals, "CURRKEY", "semantics", "currency-code");
    writer_close(&decimals);
    database_run(db, "INSERT INTO TCURX VALUES ('BHD', 3), ('CLP', 0), ('HUF', 0), ('IDR', 0), ('JOD', 3), ('JPY', 0),"
                     "('KRW', 0), ('KWD', 3), ('OMR', 3), ('TWD', 0), ('USDN', 5), ('VND', 0)");
    table_writer rates = open_classic(db, &classic_rates);
    table_writer factors = open_classic(db, &classic_factors);
    for (long long i = 0; i < (long long)COUNT_OF(pairs); i++) {
        write_pair(&rates, &factors, plan, i, false);
        write_pair(&rates, &factors, plan, i, true);
    }
    writer_close(&rates);
    writer_close(&factors);
    for (size_t i = 0; i < COUNT_OF(views); i++) {
        table_writer view = writer_open(db, &views[i].layout);
        writer_describe(&view, views[i].currency_fields, "semantics", "currency-code");
        writer_close(&view);
        database_run(db, "INSERT INTO %s %s", views[i].layout.table, views[i].select);
    }
}
