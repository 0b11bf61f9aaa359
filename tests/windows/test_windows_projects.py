"""`run` and `dump`, with a project file as Notepad and PowerShell save it."""

import wine

PROJECT = """mirror: данные\\sap.db
tables:
  items: {source}
views:
  large: SELECT ID FROM items WHERE ID >= '0000000490'
checks:
  has rows: SELECT 1 WHERE NOT EXISTS (SELECT 1 FROM items)
reports:
  отчёты\\large.csv: SELECT * FROM large ORDER BY 1
publish:
  отчёты/tables: parquet
"""


def test_a_project_runs_and_its_dump_gives_the_same_tables(tool, product, folder, sim, source):
    project = folder / "проект.yaml"
    project.write_text(PROJECT.format(source=source), encoding="utf-8-sig", newline="\r\n")
    assert tool.run("run", project).stdout.count(": written") == 2
    wanted = [key for key, in sim.rows("SELECT ID FROM ITEMS WHERE ID >= '0000000490' ORDER BY 1")]
    assert (folder / "отчёты" / "large.csv").read_text().split() == ["ID", *wanted]
    assert tool.run("run", project).stdout.count(": unchanged") == 2

    (folder / "colleague").mkdir()
    colleague = wine.WindowsTool(product, folder / "colleague" / "sap.db", sim.env("COLLEAGUE"))
    dumped = colleague.path.with_name("sap.yaml")
    dumped.write_text(tool.run("dump", folder / "данные" / "sap.db").stdout, encoding="utf-16")
    colleague.run("run", dumped)
    assert colleague.rows("items") == sim.rows("ITEMS")
    assert colleague.rows("large") == [(key,) for key in wanted]


def test_a_project_cannot_write_outside_its_folder(tool, folder, source):
    project = folder / "проект.yaml"
    for path in "..\\x.csv", wine.windows_path(folder.parent / "x.csv"):
        project.write_text(f"mirror: sap.db\ntables:\n  items: {source}\nreports:\n  {path}: items\n", encoding="utf-8")
        assert "line 5" in tool.run("run", project, exit=2).stderr
    assert not (folder.parent / "x.csv").exists()
