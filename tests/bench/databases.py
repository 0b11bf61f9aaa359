"""The databases that queries are measured on. Each file is made once, and kept for later runs."""
import shutil
import tempfile
from pathlib import Path

import order_book
from measuring import duckdb
from simulator import CUSTOMER_TEXTS, LEDGER, MATERIAL_TEXTS, ORDER_ITEMS, Simulator, generate
from tool import Tool

LEDGER_SOURCES = {"bseg": LEDGER, "bkpf": "ZFIHEAD_SRV/EntityOfBKPF", "orders": ORDER_ITEMS,
                  "customers": CUSTOMER_TEXTS, "materials": MATERIAL_TEXTS}


def kept(path, make):
    """Calls make(file) unless the path is there. An interrupted run leaves no file that looks whole."""
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=path.parent) as folder:
            # Tool keeps a configuration folder beside the one that holds its mirror.
            draft = Path(folder) / "draft" / path.name
            draft.parent.mkdir()
            make(draft)
            draft.rename(path)
    return path


def finish(tool, *command):
    """A large table takes longer than the tests allow a command."""
    process = tool.start(*command)
    _, errors = process.communicate()
    assert process.returncode == 0, errors


def sync(path, sources):
    """Loads a new mirror from the simulator's file beside it."""
    with Simulator(path.parent) as sim:
        sim.switch(row_order="stored", gzip="off", row_metadata="off")
        tool = Tool(path, sim.env(), "compressed")
        for table, source in sources.items():
            tool("add", source, "--as", table)
        finish(tool, "sync")


class Database:
    """The same tables compressed, plain and in DuckDB. fill(folder) writes a source, and names its sets."""

    def __init__(self, folder, name, fill):
        self.folder, self.name, self.fill = Path(folder), name, fill

    @property
    def compressed(self):
        return kept(self.folder / f"{self.name}.db", lambda path: sync(path, self.fill(path.parent)))

    @property
    def plain(self):
        def convert(path):
            finish(Tool(shutil.copy(self.compressed, path), {}), "convert", "--storage", "plain")
        return kept(self.folder / f"{self.name}-plain.db", convert)

    @property
    def duckdb(self):
        return kept(self.folder / f"{self.name}.duckdb", self.copy_to_duckdb)

    def copy_to_duckdb(self, path):
        """DuckDB gets its best case: rows in key order, and decimals that fit 64 bits."""
        tool, rows = Tool(self.compressed, {"XDG_CONFIG_HOME": str(path.parent)}), path.with_suffix(".parquet")
        for table, in tool.sql("SELECT name FROM sqlite_schema WHERE sql LIKE 'CREATE VIRTUAL TABLE%'"):
            finish(tool, "export", table, "-o", rows)
            described = duckdb(path, f"SELECT column_name, column_type FROM (DESCRIBE FROM '{rows}')")
            types = [text.split("|") for text in described.splitlines()]
            columns = [f'CAST("{name}" AS DECIMAL(18,{kind.split(",")[1]}) AS "{name}"' if "DECIMAL" in kind
                       else f'"{name}"' for name, kind in types]
            duckdb(path, f"CREATE TABLE {table} AS SELECT {', '.join(columns)} FROM '{rows}'")


def ledger(folder, lines, is_narrow=False):
    def fill(scratch):
        generate(scratch / "source.db", ledger_lines=lines, orders=lines // 4, customers=lines // 40,
                 materials=lines // 40, **({"narrow": True} if is_narrow else {}))
        return LEDGER_SOURCES
    return Database(folder, f"{'narrow' if is_narrow else 'ledger'}-{lines}", fill)


def orders(folder, count):
    return Database(folder, f"orders-{count}", lambda scratch: order_book.write(scratch, count))
