"""Offline work neither loads libcurl nor needs it."""
import subprocess

from syncing import load_items
from tool import EXTENSION


def test_a_machine_without_a_usable_libcurl_reads_mirrors_and_is_told_why_it_cannot_sync(sim, mirror, tmp_path):
    load_items(sim, mirror)
    subprocess.run(["cc", "-shared", "-x", "c", "-o", tmp_path / "libcurl.so.4", "-"], input=b"int nothing;",
                   check=True)
    env = {**mirror.env, "LD_LIBRARY_PATH": str(tmp_path)}
    total = "SELECT sum(QTY) FROM T"
    expected = str(sim.rows(total)[0][0])
    assert mirror("query", total, env=env).stdout.split()[-1] == expected
    assert "install libcurl" in mirror("sync", env=env, exit=1).stderr
    shell = subprocess.run(["sqlite3", mirror.path, f".load {EXTENSION}", total, "SELECT odp_sync()"], env=env,
                           capture_output=True, text=True)
    assert shell.stdout.split() == [expected] and "install libcurl" in shell.stderr
    assert sim.requests() == []
