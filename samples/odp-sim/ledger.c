#include "ledger.h"

#include "random.h"
#include "table_writer.h"

/* Documents are made in batches of 2 + 3 + 4 lines, so that any batch can be written without the ones before it. */
enum { BATCH_DOCUMENTS = 3, BATCH_LINES = 9, MAX_LINES = BATCH_LINES + 1, TAX_PERCENT = 19 };

typedef enum { CUSTOMER_INVOICE, VENDOR_INVOICE, PAYMENT, GOODS_ISSUE } document_type;

typedef struct {
    table_writer *out, *headers;
    const company *plan;
    uint64_t dice;
    document_type type;
    long long number, day, partner, order;
    const company_code *owner;
} document;

static long long roll(document *doc, long long bound)
{
    return random_below(&doc->dice, bound);
}

static void write_document_key(table_writer *out, const document *doc)
{
    writer_text(out, ":MANDT", "100");
    writer_text(out, ":BUKRS", doc->owner->code);
    writer_digits(out, ":BELNR", 10, doc->number);
    writer_text(out, ":GJAHR", "2026");
}

static void write_header(const document *doc)
{
    static const char *const types[] = {"RV", "RE", "KZ", "WL"};
    write_document_key(doc->headers, doc);
    writer_text(doc->headers, ":BLART", types[doc->type]);
    writer_date(doc->headers, ":BUDAT", doc->day);
    writer_text(doc->headers, ":HWAER", doc->owner->currency);
    writer_text(doc->headers, ":USNAM", company_user(doc->partner + doc->day));
    writer_end_row(doc->headers);
}

static void begin_line(document *doc, int line, bool is_debit, long long cents)
{
    static const char *const transactions[] = {"SD00", "RMRP", "RFBU", "RMWL"};
    table_writer *out = doc->out;
    write_document_key(out, doc);
    writer_digits(out, ":BUZEI", 3, line);
    writer_text(out, ":SHKZG", is_debit ? "S" : "H");
    writer_cents(out, ":DMBTR", cents);
    writer_cents(out, ":WRBTR", cents);
    writer_cents(out, ":PSWBT", cents);
    writer_text(out, ":PSWSL", doc->owner->currency);
    writer_text(out, ":KOKRS", doc->owner->controlling_area);
    writer_text(out, ":VORGN", transactions[doc->type]);
    writer_text(out, ":KOART", "S");
    writer_text(out, ":BSCHL", is_debit ? "40" : "50");
}

static void add_payment_terms(document *doc, long long cents)
{
    table_writer *out = doc->out;
    bool discounted = doc->partner % 3 == 0;
    writer_date(out, ":ZFBDT", doc->day);
    writer_date(out, ":FDTAG", doc->day + 30);
    writer_text(out, ":ZTERM", discounted ? "0002" : "0001");
    writer_text(out, ":ZBD1T", discounted ? "14" : "30");
    writer_cents(out, ":SKFBT", cents);
    writer_cents(out, ":FDWBT", cents);
    if (!discounted) return;
    writer_text(out, ":ZBD2T", "30");
    writer_text(out, ":ZBD1P", "2.000");
}

static void add_clearing(document *doc, long long cents)
{
    table_writer *out = doc->out;
    long long day = doc->day + (doc->type == PAYMENT ? 0 : 5 + roll(doc, 30));
    writer_date(out, ":AUGDT", day);
    writer_date(out, ":AUGCP", day);
    writer_digits(out, ":AUGBL", 10, doc->number + 1 + roll(doc, 50));
    writer_text(out, ":AUGGJ", "2026");
    if (doc->partner % 3 != 0) return;
    writer_cents(out, ":SKNTO", cents / 50);
    writer_cents(out, ":WSKTO", cents / 50);
}

static void fill_partner_line(document *doc, long long cents)
{
    static const char *const posting_keys[] = {"01", "31", "15"};
    table_writer *out = doc->out;
    bool is_vendor = doc->type == VENDOR_INVOICE;
    const char *account = is_vendor ? "0000160000" : "0000140000";
    writer_text(out, ":KOART", is_vendor ? "K" : "D");
    writer_text(out, ":BSCHL", posting_keys[doc->type]);
    writer_digits(out, is_vendor ? ":LIFNR" : ":KUNNR", 10,
                  is_vendor ? FIRST_VENDOR + doc->partner % VENDORS : FIRST_CUSTOMER + doc->partner);
    writer_text(out, ":HKONT", account);
    writer_text(out, ":SAKNR", account);
    writer_text(out, ":XBILK", "X");
    writer_text(out, ":XOPVW", "X");
    writer_text(out, ":FDLEV", "F1");
    writer_text(out, ":FDGRP", is_vendor ? "A1" : "E1");
    writer_digits(out, ":ZUONR", 10, doc->order);
    if (doc->type == CUSTOMER_INVOICE) {
        writer_digits(out, ":VBELN", 10, 80000000 + doc->number);
        writer_text(out, ":XUMSW", "X");
    }
    if (is_vendor) writer_text(out, ":ZLSCH", "U");
    if (is_vendor && roll(doc, 12) == 0) writer_text(out, ":ZLSPR", "R");
    if (doc->type == PAYMENT) {
        writer_text(out, ":XZAHL", "X");
        writer_digits(out, ":REBZG", 10, doc->number - 1 - roll(doc, 50));
        writer_text(out, ":REBZJ", "2026");
        writer_cents(out, ":NEBTR", cents);
    } else {
        add_payment_terms(doc, cents);
    }
    if (doc->type == PAYMENT || roll(doc, 4) > 0) add_clearing(doc, cents);
}

static void fill_tax_line(document *doc, long long base_cents)
{
    table_writer *out = doc->out;
    bool is_input_tax = doc->type == VENDOR_INVOICE;
    writer_text(out, ":HKONT", is_input_tax ? "0000154000" : "0000175000");
    writer_text(out, ":BUZID", "T");
    writer_text(out, ":MWSKZ", is_input_tax ? "V1" : "A1");
    writer_text(out, ":MWART", is_input_tax ? "V" : "A");
    writer_text(out, ":KTOSL", is_input_tax ? "VST" : "MWS");
    writer_text(out, ":TXGRP", "001");
    writer_text(out, ":XAUTO", "X");
    writer_text(out, ":XBILK", "X");
    writer_cents(out, ":HWBAS", base_cents);
    writer_cents(out, ":FWBAS", base_cents);
}

static void add_material(document *doc)
{
    table_writer *out = doc->out;
    char quantity[32];
    sqlite3_snprintf(sizeof quantity, quantity, "%lld.000", 1 + roll(doc, 40));
    writer_digits(out, ":MATNR", 18, FIRST_MATERIAL + roll(doc, doc->plan->materials));
    writer_text(out, ":WERKS", doc->owner->plant);
    writer_text(out, ":MENGE", quantity);
    writer_text(out, ":MEINS", "ST");
    if (doc->type != GOODS_ISSUE) return;
    writer_text(out, ":ERFMG", quantity);
    writer_text(out, ":ERFME", "ST");
    writer_text(out, ":BWKEY", doc->owner->plant);
}

static void fill_stock_line(document *doc)
{
    table_writer *out = doc->out;
    writer_text(out, ":KOART", "M");
    writer_text(out, ":BSCHL", "99");
    writer_text(out, ":BUZID", "M");
    writer_text(out, ":HKONT", "0000792000");
    writer_text(out, ":KTOSL", "BSX");
    writer_text(out, ":XBILK", "X");
    writer_text(out, ":VPRSV", "S");
    writer_text(out, ":PEINH", "1");
    writer_text(out, ":BUSTW", "WA01");
    add_material(doc);
}

static void fill_bank_line(document *doc)
{
    table_writer *out = doc->out;
    writer_digits(out, ":HKONT", 10, 113100 + 100 * roll(doc, 3));
    writer_text(out, ":XBILK", "X");
    writer_text(out, ":HBKID", doc->owner->bank);
    writer_text(out, ":SGTXT", "Incoming payment");
    writer_date(out, ":VALUT", doc->day);
}

static void fill_result_line(document *doc, int line)
{
    static const char *const expenses[] = {"Büromaterial", "Freight", "Maintenance", "Reisekosten München",
                                           "Packaging"};
    table_writer *out = doc->out;
    long long area = roll(doc, (long long)COUNT_OF(expenses));
    writer_text(out, ":GVTYP", "X");
    writer_text(out, ":XKRES", "X");
    writer_digits(out, ":GSBER", 4, 1000 * (1 + area));
    writer_digits(out, ":PRCTR", 10, 1400 + area);
    writer_digits(out, ":SEGMENT", 10, 1 + area % 2);
    if (doc->type == VENDOR_INVOICE) {
        writer_digits(out, ":HKONT", 10, 400000 + 1000 * roll(doc, 24));
        writer_digits(out, ":KOSTL", 10, 4100 + 10 * roll(doc, 12));
        writer_digits(out, ":EBELN", 10, 4500000000LL + doc->order);
        writer_digits(out, ":EBELP", 5, 10LL * (line - 1));
        writer_text(out, ":SGTXT", expenses[area]);
        writer_text(out, ":MWSKZ", "V1");
        return;
    }
    writer_digits(out, ":HKONT", 10, (doc->type == GOODS_ISSUE ? 893000 : 800000) + 10 * area);
    writer_digits(out, ":VBEL2", 10, doc->order);
    writer_digits(out, ":POSN2", 6, 10LL * (line - 1));
    if (doc->type == CUSTOMER_INVOICE) writer_text(out, ":MWSKZ", "A1");
    add_material(doc);
}

/* The first line carries the total, and the others share it on the opposite side. */
static void write_document(document *doc, int line_count)
{
    static const long long magnitudes[] = {2000, 20000, 20000, 400000};
    long long cents[MAX_LINES + 1] = {0};
    long long net_cents = 0;
    bool taxed = doc->type <= VENDOR_INVOICE && line_count > 2;
    for (int line = 2; line <= line_count - taxed; line++) {
        long long magnitude = magnitudes[roll(doc, (long long)COUNT_OF(magnitudes))];
        cents[line] = 5 * (100 + roll(doc, magnitude));
        net_cents += cents[line];
    }
    if (taxed) cents[line_count] = net_cents * TAX_PERCENT / 100;
    cents[1] = net_cents + (taxed ? cents[line_count] : 0);
    for (int line = 1; line <= line_count; line++) {
        begin_line(doc, line, (line == 1) == (doc->type == CUSTOMER_INVOICE), cents[line]);
        if (line == 1 && doc->type == GOODS_ISSUE)
            fill_stock_line(doc);
        else if (line == 1)
            fill_partner_line(doc, cents[line]);
        else if (taxed && line == line_count)
            fill_tax_line(doc, net_cents);
        else if (doc->type == PAYMENT)
            fill_bank_line(doc);
        else
            fill_result_line(doc, line);
        writer_end_row(doc->out);
    }
}

/* The last batch is one document, which takes whatever lines are left. */
static void write_batch(table_writer *out, table_writer *headers, const company *plan, long long batch,
                        long long batch_count)
{
    bool is_last = batch == batch_count - 1;
    document doc = {.out = out, .headers = headers, .plan = plan, .dice = company_random(plan, 'L', batch)};
    long long rotation = roll(&doc, BATCH_DOCUMENTS);
    for (int i = 0; i < (is_last ? 1 : BATCH_DOCUMENTS); i++) {
        doc.type = (document_type)roll(&doc, GOODS_ISSUE + 1);
        doc.number = 100000000 + batch * BATCH_DOCUMENTS + i;
        doc.day = batch * BUSINESS_DAYS / batch_count;
        doc.partner = roll(&doc, plan->customers);
        doc.order = FIRST_ORDER + batch * plan->orders / batch_count;
        doc.owner = &company_codes[doc.partner % 4 == 2 ? UNITED_STATES : GERMANY];
        if (!is_last && batch % 16 == 3) doc.owner = &company_codes[JAPAN];
        if (!is_last && batch % 32 == 8) doc.owner = &company_codes[KUWAIT];
        long long lines = is_last ? plan->ledger_lines - batch * BATCH_LINES : 2 + (rotation + i) % BATCH_DOCUMENTS;
        write_header(&doc);
        write_document(&doc, (int)lines);
    }
}

static table_writer open_headers(database *db)
{
    static const table_layout layout = {
        .table = "BKPF",
        .service = "ZFIHEAD_SRV",
        .set = "EntityOfBKPF",
        .description = "Accounting document headers",
        .process = "cdc",
        .key = "MANDT, BUKRS, BELNR, GJAHR",
        .fields = "*MANDT:C3 *BUKRS:C4 *BELNR:C10 *GJAHR:N4 *BLART:C2 *BUDAT:D *HWAER:C5 *USNAM:C12",
    };
    table_writer headers = writer_open(db, &layout);
    writer_label(&headers, "MANDT=Client|BUKRS=Company Code|BELNR=Document Number|GJAHR=Fiscal Year|"
                           "BLART=Document Type|BUDAT=Posting Date|HWAER=Local Currency|USNAM=User Name");
    writer_describe(&headers, "USNAM", "personal", "personal");
    writer_describe(&headers, "HWAER", "semantics", "currency-code");
    return headers;
}

static const char narrow_fields[] = "*MANDT:C3 *BUKRS:C4 *BELNR:C10 *GJAHR:N4 *BUZEI:N3 *AUGDT:D *KOART:C1 *SHKZG:C1 "
                                    "*DMBTR:P13,2 *PSWSL:C5 *SGTXT:C50 *HKONT:C10 *KUNNR:C10";

void ledger_generate(database *db, const company *plan)
{
    const table_layout layout = {
        .table = "BSEG",
        .service = "ZFI_SRV",
        .set = "EntityOfBSEG",
        .description = "Accounting document lines (ledger)",
        .process = "cdc",
        .key = "MANDT, BUKRS, BELNR, GJAHR, BUZEI",
        .fields = plan->narrow ? narrow_fields : ledger_fields,
        .is_excerpt = plan->narrow,
    };
    table_writer out = writer_open(db, &layout);
    writer_label(&out, "MANDT=Client|BUKRS=Company Code|BELNR=Document Number|GJAHR=Fiscal Year|BUZEI=Line Item|"
                       "AUGDT=Clearing Date|AUGBL=Clearing Document|BSCHL=Posting Key|KOART=Account Type|"
                       "SHKZG=Debit/Credit Indicator|MWSKZ=Tax Code|DMBTR=Amount in Local Currency|WRBTR=Amount|"
                       "PSWBT=General Ledger Amount|PSWSL=General Ledger Currency|SGTXT=Text|KOSTL=Cost Center|"
                       "HKONT=G/L Account|KUNNR=Customer|LIFNR=Vendor|ZFBDT=Baseline Date|MATNR=Material|WERKS=Plant|"
                       "MENGE=Quantity|MEINS=Base Unit of Measure|PRCTR=Profit Center");
    writer_describe(&out, "DMBTR WRBTR PSWBT HWBAS FWBAS SKFBT SKNTO WSKTO NEBTR FDWBT", "unit", "PSWSL");
    writer_describe(&out, "MENGE", "unit", "MEINS");
    writer_describe(&out, "PSWSL", "semantics", "currency-code");
    writer_describe(&out, "MEINS", "semantics", "unit-of-measure");
    table_writer headers = open_headers(db);
    long long batch_count = (plan->ledger_lines + BATCH_LINES - 2) / BATCH_LINES;
    permutation order = permutation_of(batch_count);
    for (long long i = 0; i < batch_count && !db->error; i++) {
        write_batch(&out, &headers, plan, plan->shuffled ? permutation_at(order, i) : i, batch_count);
    }
    writer_close(&headers);
    writer_close(&out);
}
