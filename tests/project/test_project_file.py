"""Project files as people save them, with mistakes, and from people who mean harm."""
import sqlite3

import pytest

CLEAN = """mirror: sap.db
tables:
  t:
    source: ZT_SRV
    filter: [ST=open,paid, ID>1]
    no-delta: true
reports:
  out/r.csv: |
    SELECT ID, 'Größe' AS word
    FROM t
"""


@pytest.mark.parametrize("saved", [
    CLEAN.encode(), CLEAN.encode("utf-8-sig"), CLEAN.encode("utf-16"), CLEAN.replace("\n", "\r\n").encode(),
    CLEAN.replace("\n", "\r").encode(), CLEAN.rstrip().encode(), f"---\n# June\n{CLEAN}checks:\n...\n".encode(),
    CLEAN.replace("tables", "Tables").replace("source", "SOURCE").replace("no-delta: true", "No_Delta: YES").encode(),
    CLEAN.replace("out/r", ".\\out\\r").encode(),
    CLEAN.replace("    source: ZT_SRV", "    <<: {source: ZT_SRV, filter: ID=1}").encode(),
], ids=range(10))
def test_a_file_works_however_it_is_saved(sim, project, saved):
    project.path.write_bytes(saved)
    project.run()
    wanted = [f"{key},Größe" for key, in sim.rows("SELECT ID FROM T WHERE ID > 1")]
    assert project.read("out/r.csv").splitlines()[1:] == wanted and not sim.requests("init")


@pytest.mark.parametrize("old, new, place, words", [
    ("tables", "tabels", "2, column 1", "did you mean tables?"),
    ("filter", "fliter", "5, column 5", "did you mean filter?"),
    ("ID>1", "IDD>1", "5, column 28", "did you mean ID?"),
    ("ZT_SRV", "ZT_SRV/EntityOfTT", "4, column 13", "did you mean EntityOfT?"),
    ("no-delta: true", "apply: apend", "6, column 12", "did you mean append?"),
    ("true", "maybe", "6, column 15", "true or false"),
    ("no-delta: true", "Source: ZU_SRV", "6, column 5", "twice"),
    ("    source: ZT_SRV\n", "", "3, column 3", "no source"),
    ("    source", "\tsource", "4, column 1", "tab"),
    ("    source", "  \xa0 source", "4, column 3", "non-breaking"),
    ("source: ", "source:\xa0", "4, column 12", "non-breaking"),
    ("ID>1]", "ID>1", "6, column 13", "line 5"),
    ("mirror: sap.db", "mirror:sap.db", "2, column 7", "colon"),
    ("mirror: sap.db\n", "", "1, column 1", "names no mirror"),
    ("r.csv", "r.pdf", "8, column 3", ".xlsx"),
    ("r.csv: |", "r.csv: !env |", "8, column 14", "!"),
    ("reports:", "---\nreports:", "7, column 1", "second document"),
    ("reports:", "views: {v: SELEC 1}\nreports:", "7, column 12", "syntax error"),
    ("reports:", "views: {v: 'SELECT :p'}\nreports:", "7, column 12", "parameters"),
    ("reports:", "views: {T: SELECT 1}\nreports:", "7, column 9", "a table too"),
    ("reports:", "checks: {c: {file: none.sql}}\nreports:", "7, column 20", "none.sql"),
    ("reports:", "publish: {p: parket}\nreports:", "7, column 14", "did you mean parquet?"),
    ("reports:", "system: https://else.example\nreports:", "7, column 9", "connect"),
    ("[ST=open,paid, ID>1]", "NAME=Shop #1", "5, column 13", "comment"),
    ("ID>1]\n    no-delta: true", "ID>1, 'NAME=:who']\nparameters: {who: a}", "3, column 3", "only for checks"),
    ("reports:", "parameters:\n  shop: Shop #1\nreports:", "8, column 9", "comment"),
    ("reports:", "checks:\n  c: SELECT 'Shop #1'\nreports:", "8, column 6", "comment"),
    ("reports:", "checks:\n  c: SELECT 1 -- all\n    WHERE 0\nreports:", "8, column 6", "after a |"),
    ("reports:", "checks:\n  c: >\n    SELECT 1 -- all\n    WHERE 0\nreports:", "8, column 6", "after a |"),
    ("reports:", "checks: {c: {sql: SELECT ID, ST FROM t}}\nreports:", "7, column 30", "a comma ends the value"),
    ("reports:\n  out/r", "publish: {out: csv}\nreports:\n  out/T", "9, column 3", "publishes a table"),
    ("reports:\n  out/r", "publish: {.: csv}\nreports:\n  t", "9, column 3", "publishes a table"),
    ("reports:", "publish: {p: csv, p/: csv}\nreports:", "7, column 19", "same folder"),
    ("reports:", "password_command: touch x\nreports:", "7, column 1", "no member"),
])
def test_a_mistake_gets_its_place_and_changes_nothing(project, old, new, place, words):
    project.path.write_text(CLEAN.replace(old, new))
    done = project.run(exit=None)
    assert done.returncode in (1, 2) and f"close.yaml, line {place}:" in done.stderr and words in done.stderr
    assert [path.name for path in project.folder.iterdir()] == ["close.yaml"]


@pytest.mark.parametrize("encoding, line_end", [
    ("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n"), ("utf-8", "\r")])
def test_a_hash_in_a_value_is_told_from_a_comment(sim, project, encoding, line_end):
    def save(name):
        text = f"# Größe 😀\nmirror: sap.db #mine\ntables:\n  t:\n    source: ZT_SRV\n    filter: NAME={name}\n"
        project.path.write_bytes(text.replace("\n", line_end).encode(encoding))

    save("a,😀ö #1")
    assert "line 6, column 13" in project.run(exit=2).stderr
    save("a,😀ö # only these")
    project.run()
    assert project.equals_source("NAME = 'a'")


def test_brackets_keep_the_blanks_within_quotes(sim, project):
    sim.sql("UPDATE T SET NAME = 'b,  c' WHERE ID = 2")
    project.write(tables="t: {source: ZT_SRV, filter: [NAME='b,  c', a, ID>0]}").run()
    assert project.equals_source("ID < 3")


def test_joined_lines_may_hold_dashes_that_start_no_comment(project):
    project.write("reports:\n  r.csv: SELECT 'a--b'\n    AS x\n  s.csv: >\n    SELECT 1 AS y -- one\n").run()
    assert project.read("r.csv").split() == ["x", "a--b"] and project.read("s.csv").split() == ["y", "1"]


@pytest.mark.parametrize("saved, words", [
    (CLEAN.encode("cp1252"), "line 9"), (b"", "holds no project"), (b"# x\n" * 300_000, "more than 1 MB"),
    (b"a: " + b"[" * 100_000, "nested"), (b"a: [" + b"x," * 3000 + b"]", "entries"),
    ("".join(f"a{n}: &a{n} [{f'*a{n - 1},' * 9 if n else 'x'}]\n" for n in range(30)).encode(), "aliases"),
    (b"a: &a [*a]", "no value above"), (b"SQLite format 3\0" + bytes(99), "dump"),
], ids=range(8))
def test_a_file_past_the_limits_is_refused(project, saved, words):
    project.path.write_bytes(saved)
    assert words in project.run(exit=2).stderr


PLACES = ["mirror: '{}.db'", "mirror: sap.db\nreports: {{'{}.csv': SELECT 1}}",
          "mirror: sap.db\npublish: {{'{}': csv}}", "mirror: sap.db\nchecks: {{c: {{file: '{}.sql'}}}}"]


@pytest.mark.parametrize("place", PLACES)
@pytest.mark.parametrize("path", ["../outside/x", "a/../../outside/x", "..\\outside\\x", "{outside}/x", "C:/x", "~/x",
                                  "\\\\host\\x", "door/x", "x", "a/.. /x", "nul", "x:y", ".vscode/x"])
def test_no_path_leads_out_of_the_folder(project, tmp_path, place, path):
    outside = tmp_path / "outside"
    outside.mkdir()
    (outside / "x.sql").write_text("SELECT 'secret'")
    (project.folder / "door").symlink_to(outside)
    for ending in "", ".db", ".csv", ".sql":
        (project.folder / f"x{ending}").symlink_to(outside / f"x{ending}")
    project.path.write_text(place.format(path.format(outside=outside)) + "\ntables: {t: ZT_SRV}")
    done = project.run(exit=2)
    assert "close.yaml, line" in done.stderr and "secret" not in done.stdout + done.stderr
    assert [each.name for each in outside.iterdir()] == ["x.sql"]


@pytest.mark.parametrize("link", ["p/t.csv", "sap.db-lock"])
def test_a_link_among_the_files_that_a_run_makes_is_refused(project, tmp_path, link):
    (project.folder / "p").mkdir()
    (project.folder / link).symlink_to(tmp_path / "victim")
    assert "is a link" in project.write("publish: {p: csv}").run(exit=2).stderr
    assert not (tmp_path / "victim").exists()


@pytest.mark.parametrize("section", ["views: {{v: \"{}\"}}", "checks: {{c: \"{}\"}}", "reports: {{r.csv: \"{}\"}}"])
@pytest.mark.parametrize("sql", [
    "DELETE FROM mine", "SELECT 1; DELETE FROM mine", "ATTACH '{other}' AS o", "VACUUM INTO '{other}'",
    "PRAGMA query_only = OFF", "SELECT load_extension('{other}')", "SELECT odp_remove('t')",
    "SELECT fts3_tokenizer('mine', zeroblob(8))"])
def test_sql_in_a_project_can_only_read_the_mirror(sim, project, tmp_path, section, sql):
    project.write().run()
    with sqlite3.connect(project.tool.path) as db:
        db.execute("CREATE TABLE mine AS SELECT 1")
    db.close()
    text = section.format(sql.format(other=tmp_path / "other")) + "\npublish: {p: {format: csv, tables: v}}" * (
        "views" in section)
    assert project.write(text).run(exit=None).returncode in (1, 2)
    assert project.tool.rows("mine") == [(1,)] and project.equals_source()
    assert not (tmp_path / "other").exists()
