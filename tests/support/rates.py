"""SAP's tables of exchange rates for a simulator, classic or CDS. Rows are given with true dates."""

CLASSIC_KEY = "KURST String(4) key, FCURR String(5) key, TCURR String(5) key, GDATU String(8) key"
CDS_KEY = ("ExchangeRateType String(4) key, SourceCurrency String(5) key, TargetCurrency String(5) key, "
           "ValidityStartDate Date key")
CDS_UNITS = "NumberOfSourceCurrencyUnits Decimal(9,0), NumberOfTargetCurrencyUnits Decimal(9,0)"
FIELDS = {
    "classic": (f"{CLASSIC_KEY}, UKURS Decimal(9,5), FFACT Decimal(9,0), TFACT Decimal(9,0)",
                f"{CLASSIC_KEY}, FFACT Decimal(9,0), TFACT Decimal(9,0), ABWCT String(4), ABWGA Date",
                "KURST String(4) key, XINVR String(1), BWAER String(5), XBWRL String(1)"),
    "cds": (f"{CDS_KEY}, ExchangeRate Decimal(9,5), {CDS_UNITS}",
            f"{CDS_KEY}, {CDS_UNITS}, AlternativeExchangeRateType String(4), AltvExchangeRateTypeValdtyDate Date",
            "ExchangeRateType String(4) key, InvertedExchangeRateIsAllowed String(1), ReferenceCurrency String(5), "
            "SourceCurrencyIsBaseCurrency String(1)"),
}


def inverted(date):
    return str(99999999 - int(date.replace("-", "")))


def load_rates(sim, tool, rates, factors=None, types=None, form="classic", prefix=""):
    """Serves the tables R, F and V, and mirrors them as kurse, faktoren and typen.

    A rate is (type, from, to, date, rate). Factors are (type, from, to, date, from units, to units), perhaps with
    another type and its date; without any, each pair has 1:1. A type is (type, inverts, reference, reference is from).
    """
    def keyed(row):
        return (*row[:3], inverted(row[3]) if form == "classic" else row[3])

    if factors is None:
        factors = [(*pair, "1999-01-01", 1, 1) for pair in {rate[:3] for rate in rates}]
    tables = [("R", "kurse", [(*keyed(row), row[4], 7, 3) for row in rates]),
              ("F", "faktoren", [(*keyed(row), *row[4:6], *(row[6:] or ("", None))) for row in factors]),
              ("V", "typen", types)]
    for fields, (source, name, rows) in zip(FIELDS[form], tables):
        if rows:
            tool("add", sim.create(prefix + source, fields, rows), "--as", prefix + name)
    tool("sync")
