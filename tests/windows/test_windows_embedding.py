"""Syncing from C through the zip's DLL, and from Python through the wheel."""

import json
import subprocess
import zipfile

import conda_forge
import wine
from api_calls import command_line, read_calls
from simulator import REPOSITORY
from tool import BUILD

CHANGES = "UPDATE ITEMS SET NAME = 'Ærø Ω' WHERE ID LIKE '%3'; DELETE FROM ITEMS WHERE ID LIKE '%5'"
MAIN_JOB = """
import json, sys
sys.path.insert(0, sys.argv[1])
import odp_mirror
db = odp_mirror.connect(sys.argv[2])
db.secret(sys.argv[4])
db.add(sys.argv[3], "t")
db.sync()
print(json.dumps(db.query("SELECT * FROM t WHERE ID >= ? ORDER BY ID", [""]).fetchall()))
"""


def test_a_c_program_syncs_through_the_dll(tool, product, sim, source, tmp_path):
    sdk, program = product / "sdk", tmp_path / "api_host.exe"
    subprocess.run(["x86_64-w64-mingw32-gcc", "-static", "-I", sdk, REPOSITORY / "tests/embed/api_host.c",
                    sdk / "libodp.lib", "-o", program], check=True)

    def codes(*calls):
        done = wine.run(program, "sap.db", *command_line(*calls), cwd=tool.path.parent,
                        env={**tool.env, "WINEPATH": wine.windows_path(sdk)})
        return [call.code for call in read_calls(done.stdout.decode())]

    mirror = tool.linux.another("sap.db")
    assert codes(["add", source, "-as=t"], ["sync", "+stop=starting:1"], ["sync"]) == [0, 7, 0]
    assert mirror.rows() == sim.rows("ITEMS")
    sim.sql(CHANGES)
    assert codes(["verify"], ["sync"], ["verify"]) == [6, 0, 0]
    assert mirror.rows() == sim.rows("ITEMS")


def test_the_wheel_does_the_main_job_and_its_command_goes_on(tool, sim, source, tmp_path):
    python = conda_forge.install("python=3.11", "win-64") / "python.exe"
    wheel = max(BUILD.glob("odp_mirror-*-py3-none-win_amd64.whl"), key=lambda path: path.stat().st_mtime)
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(tmp_path / "site")
    done = wine.run(python, "-c", MAIN_JOB, tmp_path / "site", tool.path, source, sim.password,
                    env={**tool.env, "ODP_PASSWORD": ""})
    assert [tuple(row) for row in json.loads(done.stdout)] == sim.rows("ITEMS")
    sim.sql(CHANGES)
    wine.run(python, "-m", "odp_mirror", "sync", tool.path, env=tool.env, cwd=tmp_path / "site")
    assert tool.rows() == sim.rows("ITEMS") and len(sim.requests("init")) == 1
