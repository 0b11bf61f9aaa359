"""doctor --feed on a folder and a command. The tests of S3 and Kinesis have theirs."""
import json

from fed import load
from syncing import mirror_fixture  # noqa: F401


def steps(tool, *arguments, **options):
    done = tool.run("doctor", *arguments, "--json", **options)
    return [(step["step"], step["result"], step["finding"]) for step in json.loads(done.stdout)["steps"]]


def test_a_folder_is_tried_and_left_as_it_was(sim, mirror, tmp_path):
    (tmp_path / "lake").mkdir()
    (tmp_path / "file").touch()
    before = sorted(tmp_path.rglob("*"))
    assert steps(mirror, "--feed", "lake") == [("feed", "ok", f"the folder {tmp_path}/lake can be written to")]
    assert "can be made" in steps(mirror, "--feed", "lake/new/deeper")[0][2]
    for target, exit in ("file", 1), ("file/below", 1), ("ftp://host/lake", 2):
        assert [step[:2] for step in steps(mirror, "--feed", target, exit=exit)] == [("feed", "failed")]
    assert sorted(tmp_path.rglob("*")) == before and not sim.requests()


def test_a_command_is_not_run_or_shown(sim, mirror, tmp_path):
    load(sim, mirror)
    found = steps(mirror, "sap.db", "--feed", "exec:touch ran # s3cret")
    assert {("feed", "warning"), ("subscription", "ok"), ("file", "ok")} <= {step[:2] for step in found}
    assert "s3cret" not in str(found) and not (tmp_path / "ran").exists()
