"""A source with amounts in several currencies. Its file holds SAP's internal form, whatever the simulator sends."""
from decimal import Decimal

from simulator import true_amount

FIELDS = "ID Int32 key, NET Decimal(23,2) measure unit=CUR, CUR String(5) semantics=currency-code"
EURO, YEN, WHOLE_YEN, DINAR, FILS = ((1, "10.50", "EUR"), (2, "123.45", "JPY"), (3, "100.00", "JPY"),
                                     (4, "12.50", "KWD"), (5, "12.55", "KWD"))


def create(sim, *rows, fields=FIELDS, **description):
    return sim.create("T", fields, rows, **description)


def insert(sim, *rows):
    sim.insert("T", rows)


def true_rows(sim, table="T"):
    return sorted((key, true_amount(net, currency), currency)
                  for key, net, currency in sim.rows(f"SELECT ID, NET, CUR FROM {table}"))


def internal_rows(sim, table="T"):
    return sorted((key, Decimal(net), currency) for key, net, currency in sim.rows(f"SELECT ID, NET, CUR FROM {table}"))


def as_rows(records):
    return sorted((int(record["ID"]), Decimal(record["NET"]), record["CUR"]) for record in records)


def exported(tool, *options, table="t"):
    """With every digit."""
    heading, *lines = tool("export", table, "--format", "csv", *options).stdout.splitlines()
    return as_rows(dict(zip(heading.split(","), line.split(","))) for line in lines)
