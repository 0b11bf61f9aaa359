#include "company.h"

#include "currencies.h"
#include "ledger.h"
#include "master_data.h"
#include "random.h"
#include "table_writer.h"

#include <stdio.h>

const company_code company_codes[COMPANY_CODES] = {
    [GERMANY] = {"1000", "Beispiel Werke AG", "DE", "EUR", "EU00", "1100", "BANK1"},
    [UNITED_STATES] = {"2000", "Beispiel Inc.", "US", "USD", "NA00", "2100", "BANK2"},
    [JAPAN] = {"3000", "Beispiel Japan K.K.", "JP", "JPY", "AS00", "3100", "BANK3"},
    [KUWAIT] = {"4000", "Beispiel Kuwait W.L.L.", "KW", "KWD", "AS00", "4100", "BANK4"},
};

static const table_layout order_items = {
    .table = "VAITM",
    .service = "ZSD_SRV",
    .set = "EntityOf2LIS_11_VAITM",
    .description = "Sales order items",
    .process = "abr",
    .key = "VBELN, POSNR",
    .fields = "ROCANCEL:C1 *VBELN:C10 *POSNR:N6 *ERDAT:D AEDAT:D *AUART:C4 *VKORG:C4 *VTWEG:C2 *SPART:C2 *KUNNR:C10 "
              "*MATNR:C18 *MATKL:C9 *WERKS:C4 *ABGRU:C2 *KWMENG:P15,3 *VRKME:C3 *NETPR:P11,2 *NETWR:P15,2 *WAERK:C5",
};

static const table_layout sales_cube = {
    .table = "SALES_CUBE",
    .service = "ZBW_SRV",
    .set = "FactsOfZSALES",
    .description = "Sales by month (cube)",
    .process = "additive",
    .key = "CALMONTH, SALESORG, MATL_GROUP, CURRENCY",
    .fields = "*CALMONTH:N6 SALESORG:C4 MATL_GROUP:C9 CURRENCY:C5 NET_VALUE:P17,2 QUANTITY:P17,3",
};

static const table_layout customer_texts = {
    .table = "CUSTOMER_TEXT",
    .service = "ZCUSTOMER_SRV",
    .set = "EntityOf0CUSTOMER_TEXT",
    .description = "Customer texts",
    .process = "after_images",
    .key = "KUNNR",
    .fields = "*KUNNR:C10 *TXTMD:C40 *ORT01:C35 *LAND1:C3",
};

static const table_layout material_texts = {
    .table = "MATERIAL_TEXT",
    .service = "ZMATERIAL_SRV",
    .set = "EntityOf0MATERIAL_TEXT",
    .description = "Material texts",
    .process = "none",
    .key = "MATNR, SPRAS",
    .fields = "*MATNR:C18 *SPRAS:C1 *TXTMD:C40",
};

static const struct {
    const char *name, *city, *country;
} customers[] = {
    {"Müller & Söhne", "Köln", "DE"},
    {"Großhandel Weiß", "Nürnberg", "DE"},
    {"Harbor Tools, Inc.", "Portland", "US"},
    {"O'Neill \"Cycles\"", "Cork", "IE"},
    {"Société Lefèvre", "Besançon", "FR"},
    {"山田機械株式会社", "大阪", "JP"},
    {"华东精密机械", "上海", "CN"},
    {"Łódzkie Zakłady", "Łódź", "PL"},
    {"한빛상사", "부산", "KR"},
    {"Åkesson Verktyg", "Malmö", "SE"},
};

/* SAP's one-letter keys for English, German, French, Japanese and Chinese. */
static const char *const languages[] = {"E", "D", "F", "J", "1"};
static const char *const materials[][COUNT_OF(languages)] = {
    {"Gear housing", "Getriebegehäuse", "Carter d'engrenage", "ギアハウジング", "齿轮箱体"},
    {"Oil pump", "Ölpumpe", "Pompe à huile", "オイルポンプ", "油泵"},
    {"Ball bearing", "Kugellager", "Roulement à billes", "玉軸受", "滚珠轴承"},
    {"Shock absorber", "Stoßdämpfer", "Amortisseur", "緩衝器", "减震器"},
    {"Cooling fan", "Kühlgebläse", "Ventilateur", "冷却ファン", "冷却风扇"},
    {"Valve 1/2\"", "Ventil 1/2\"", "Vanne 1/2\"", "バルブ 1/2\"", "阀门 1/2\""},
};

uint64_t company_random(const company *plan, char topic, long long index)
{
    uint64_t state = (uint64_t)plan->seed << 8 | (unsigned char)topic;
    uint64_t indexed = (uint64_t)random_below(&state, INT64_MAX) + (uint64_t)index;
    return (uint64_t)random_below(&indexed, INT64_MAX);
}

const char *company_user(long long index)
{
    static const char *const users[] = {"AMEYER", "BATCH_FI", "CDUBOIS", "HTANAKA", "JOKAFOR", "LROSSI", "SALALI"};
    return users[(size_t)index % COUNT_OF(users)];
}

static void write_order(table_writer *items, const company *plan, long long order)
{
    uint64_t dice = company_random(plan, 'O', order);
    long long customer = random_below(&dice, plan->customers);
    long long item_count = 1 + random_below(&dice, 5);
    bool overseas = customer % 4 == 2;
    for (long long item = 1; item <= item_count; item++) {
        long long material = random_below(&dice, plan->materials);
        long long quantity = 1 + random_below(&dice, 40);
        uint64_t price_dice = company_random(plan, 'P', material);
        long long price_cents = 250 + 5 * random_below(&price_dice, 18000);
        char quantity_text[32];
        snprintf(quantity_text, sizeof quantity_text, "%lld.000", quantity);
        writer_digits(items, ":VBELN", 10, FIRST_ORDER + order);
        writer_digits(items, ":POSNR", 6, item * 10);
        writer_date(items, ":ERDAT", order * BUSINESS_DAYS / plan->orders);
        writer_text(items, ":AUART", order % 17 == 16 ? "SO" : "TA");
        writer_text(items, ":VKORG", overseas ? "2000" : "1000");
        writer_text(items, ":VTWEG", customer % 3 ? "10" : "20");
        writer_text(items, ":SPART", "00");
        writer_digits(items, ":KUNNR", 10, FIRST_CUSTOMER + customer);
        writer_digits(items, ":MATNR", 18, FIRST_MATERIAL + material);
        writer_digits(items, ":MATKL", 3, 1 + material % (long long)COUNT_OF(materials));
        writer_text(items, ":WERKS", overseas ? "2100" : "1100");
        if (random_below(&dice, 40) == 0) writer_text(items, ":ABGRU", "02");
        writer_text(items, ":KWMENG", quantity_text);
        writer_text(items, ":VRKME", "ST");
        writer_cents(items, ":NETPR", price_cents);
        writer_cents(items, ":NETWR", price_cents * quantity);
        writer_text(items, ":WAERK", overseas ? "USD" : "EUR");
        writer_end_row(items);
    }
}

static void generate_orders(database *db, const company *plan)
{
    table_writer items = writer_open(db, &order_items);
    writer_label(&items, "ROCANCEL=Reversal Indicator|VBELN=Sales Document|POSNR=Item|ERDAT=Created On|"
                         "AEDAT=Changed On|AUART=Sales Document Type|VKORG=Sales Organization|"
                         "VTWEG=Distribution Channel|SPART=Division|KUNNR=Sold-to Party|MATNR=Material|"
                         "MATKL=Material Group|WERKS=Plant|ABGRU=Reason for Rejection|KWMENG=Order Quantity|"
                         "VRKME=Sales Unit|NETPR=Net Price|NETWR=Net Value|WAERK=Document Currency");
    writer_describe(&items, "KWMENG NETWR", "role", "measure");
    writer_describe(&items, "NETPR NETWR", "unit", "WAERK");
    writer_describe(&items, "KWMENG", "unit", "VRKME");
    writer_describe(&items, "WAERK", "semantics", "currency-code");
    writer_describe(&items, "VRKME", "semantics", "unit-of-measure");
    writer_describe(&items, "ROCANCEL KWMENG NETPR NETWR", "filterable", "0");
    permutation order = permutation_of(plan->orders);
    for (long long i = 0; i < plan->orders && !db->error; i++) {
        write_order(&items, plan, plan->shuffled ? permutation_at(order, i) : i);
    }
    writer_close(&items);
}

static void generate_cube(database *db)
{
    table_writer cube = writer_open(db, &sales_cube);
    writer_label(&cube, "CALMONTH=Calendar Year/Month|SALESORG=Sales Organization|MATL_GROUP=Material Group|"
                        "CURRENCY=Currency|NET_VALUE=Net Value|QUANTITY=Quantity");
    writer_describe(&cube, "CALMONTH SALESORG MATL_GROUP CURRENCY", "role", "dimension");
    writer_describe(&cube, "NET_VALUE QUANTITY", "role", "measure");
    writer_describe(&cube, "NET_VALUE QUANTITY", "filterable", "0");
    writer_describe(&cube, "NET_VALUE", "unit", "CURRENCY");
    writer_describe(&cube, "CURRENCY", "semantics", "currency-code");
    writer_describe(&cube, "CALMONTH", "semantics", "yearmonth");
    writer_close(&cube);
    database_run(db, "UPDATE sim_sources SET key_form = 'all' WHERE table_name = 'SALES_CUBE';"
                     "INSERT INTO SALES_CUBE SELECT month, VKORG, MATKL, WAERK,"
                     "  printf('%%d.%%02d', cents / 100, cents %% 100), pieces || '.000' "
                     "FROM (SELECT strftime('%%Y%%m', ERDAT) AS month, VKORG, MATKL, WAERK,"
                     "  sum(CAST(replace(NETWR, '.', '') AS INTEGER)) AS cents, sum(CAST(KWMENG AS INTEGER)) AS pieces"
                     "  FROM VAITM GROUP BY 1, 2, 3, 4)");
}

static void generate_customers(database *db, const company *plan)
{
    table_writer texts = writer_open(db, &customer_texts);
    writer_label(&texts, "KUNNR=Customer|TXTMD=Name|ORT01=City|LAND1=Country");
    for (long long i = 0; i < plan->customers && !db->error; i++) {
        size_t pattern = (size_t)i % COUNT_OF(customers);
        char name[96];
        snprintf(name, sizeof name, "%s %lld", customers[pattern].name, 1 + i / (long long)COUNT_OF(customers));
        writer_digits(&texts, ":KUNNR", 10, FIRST_CUSTOMER + i);
        writer_text(&texts, ":TXTMD", name);
        writer_text(&texts, ":ORT01", customers[pattern].city);
        writer_text(&texts, ":LAND1", customers[pattern].country);
        writer_end_row(&texts);
    }
    writer_close(&texts);
}

static void generate_materials(database *db, const company *plan)
{
    table_writer texts = writer_open(db, &material_texts);
    writer_label(&texts, "MATNR=Material|SPRAS=Language|TXTMD=Description");
    for (long long i = 0; i < plan->materials && !db->error; i++) {
        for (size_t language = 0; language < COUNT_OF(languages); language++) {
            char name[96];
            snprintf(name, sizeof name, "%s M%lld", materials[(size_t)i % COUNT_OF(materials)][language], 10 + i);
            writer_digits(&texts, ":MATNR", 18, FIRST_MATERIAL + i);
            writer_text(&texts, ":SPRAS", languages[language]);
            writer_text(&texts, ":TXTMD", name);
            writer_end_row(&texts);
        }
    }
    writer_close(&texts);
}

void company_generate(database *db, const company *plan)
{
    database_add_simulator_tables(db);
    database_run(db, "PRAGMA journal_mode = OFF; PRAGMA cache_size = -65536; BEGIN");
    ledger_generate(db, plan);
    generate_orders(db, plan);
    if (!plan->narrow) generate_cube(db);
    generate_customers(db, plan);
    generate_materials(db, plan);
    master_data_generate(db, plan);
    currencies_generate(db, plan);
    database_run(db, "COMMIT");
}
