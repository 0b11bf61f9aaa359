"""A secret that was refused is not sent again by any process, until connect or doctor has seen it work."""

import hashlib
import json
import re
import sqlite3
import subprocess
from contextlib import closing
from datetime import datetime, timezone

import pytest

import canned
from canned import Reply
from network import analyst, nginx, oauth_front, reserved_port, systems_file
from terminal_session import run_and_type
from tool import BINARY

OLD = {"ODP_PASSWORD": "s3cret-old"}


@pytest.fixture
def anna(tmp_path, sim):
    tool = analyst(tmp_path)
    tool.env.update(sim.env())
    tool.source = sim.create("ITEMS", "ID String(10) key", [("1",), ("2",)])
    tool.refusals = systems_file(tool).with_name("refused-logons.json")
    tool("add", tool.source, "--as", "t")
    sim.clear_requests()
    return tool


def is_blocked(tool, **env):
    return "nothing was sent" in tool.run("describe", tool.source, env=env, exit=None).stderr


def test_eight_runs_with_an_expired_password_make_one_logon(anna, sim):
    before = datetime.now(timezone.utc).replace(microsecond=0, tzinfo=None)
    messages = [anna("sync", env=OLD, exit=3).stderr for _ in range(8)]
    assert len(sim.requests()) == 1 and "HTTP 401" in messages[0]
    for message in messages[1:]:
        assert "nothing was sent" in message and "odp-mirror doctor --system default" in message
        assert datetime.fromisoformat(re.search(r" on (\S+ \S+) UTC", message)[1]) >= before
    anna("sync")
    assert anna.rows() == [("1",), ("2",)]


def test_two_stale_passwords_stay_blocked_beside_the_right_one(anna, sim):
    for _ in range(3):
        for password in ("s3cret-old", "s3cret-older"):
            anna("sync", env={"ODP_PASSWORD": password}, exit=3)
        anna.run("doctor")
    assert [request["status"] for request in sim.requests()].count(401) == 2


def test_processes_that_start_together_make_one_attempt(anna, sim):
    processes = [subprocess.Popen([BINARY, "describe", anna.source], env={**anna.env, **OLD}, stderr=subprocess.DEVNULL)
                 for _ in range(12)]
    assert [process.wait() for process in processes] == [3] * 12
    assert len(sim.requests()) == 1


def test_the_block_is_for_credentials_and_not_for_a_systems_name(anna, sim):
    anna("sync", env=OLD, exit=3)
    other = {**sim.env(system="prd"), "ODP_PRD_USER": sim.user.lower(), "ODP_PRD_PASSWORD": OLD["ODP_PASSWORD"]}
    assert "doctor --system prd" in anna.run("describe", anna.source, "--system", "prd", env=other, exit=3).stderr
    assert len(sim.requests()) == 1
    assert not is_blocked(anna, **OLD, ODP_CLIENT="999") and not is_blocked(anna, **OLD, ODP_USER="COLLEAGUE")
    assert len(sim.requests()) == 3


@pytest.mark.parametrize("command", ["doctor", "connect"])
@pytest.mark.parametrize("refusal", ["refused", "page_200", "page_401"])
def test_a_test_of_the_logon_lifts_the_block_once_it_works(anna, sim, refusal, command):
    sim.switch(logon=refusal)
    anna("sync", exit=3)
    anna.run(command, exit=3)
    sim.reset_switches()
    anna.run("connect", "--no-test")
    assert is_blocked(anna) and len(sim.requests()) == 2
    anna.run(command)
    anna("sync")


def test_a_refusal_that_doctor_meets_is_remembered_too(anna, sim):
    anna.run("doctor", env=OLD, exit=3)
    assert is_blocked(anna, **OLD) and len(sim.requests()) == 1


def test_a_closed_catalog_lifts_the_block_and_an_outage_does_not(anna, monkeypatch):
    with canned.default_system(monkeypatch) as server:
        anna.env["ODP_URL"] = f"http://127.0.0.1:{server.server_port}"
        server.routes[canned.CATALOG] = [Reply(status=401), Reply(status=503), Reply(status=403)]
        anna.run("doctor", exit=3)
        anna.run("doctor", exit=4)
        assert is_blocked(anna)
        anna.run("doctor", exit=1)
        assert not is_blocked(anna)


@pytest.mark.parametrize("status, blocks", [(302, True), (403, False), (404, False), (407, False), (503, False)])
def test_only_a_verdict_on_the_password_is_remembered(anna, sim, tmp_path, status, blocks):
    with nginx(tmp_path, sim, location=f"return {status};") as url:
        assert not is_blocked(anna, ODP_URL=url)
        assert is_blocked(anna, ODP_URL=url) == blocks


def test_a_network_fault_is_not_remembered(anna):
    with reserved_port() as port:
        for _ in range(2):
            anna.run("describe", anna.source, env={"ODP_URL": f"http://127.0.0.1:{port}"}, exit=4)


def test_a_logon_without_a_secret_is_not_remembered(anna, sim):
    for _ in range(2):
        assert "no logon is set up" in anna("sync", env={"ODP_LOGON": "none"}, exit=3).stderr
    assert len(sim.requests()) == 2


@pytest.mark.parametrize("kind", [{"ODP_LOGON": "bearer"}, {"ODP_HEADER": "APIKey"}])
def test_a_refused_token_is_remembered(anna, sim, kind):
    assert [is_blocked(anna, **kind, ODP_TOKEN=token) for token in "aba"] == [False, False, True]
    assert len(sim.requests()) == 2


def test_an_oauth_secret_is_remembered_only_if_the_issuer_refused_it(anna, sim, tmp_path):
    with oauth_front(tmp_path, sim) as (issuer, env):
        anna.env.update(env)
        right, issuer.secret = issuer.secret, "another"
        assert [is_blocked(anna) for _ in range(3)] == [False, True, True] and len(issuer.forms) == 1
        issuer.secret, issuer.uses = right, 0
        anna.run("doctor", exit=3)
        anna.run("describe", anna.source, exit=3)
        issuer.uses = 100
        anna.run("describe", anna.source)


def test_a_password_that_is_typed_again_is_not_sent_again(anna, sim):
    del anna.env["ODP_PASSWORD"]
    runs = [run_and_type(anna, ["describe", anna.source], f"{sim.url}: ", f"{password}\n".encode(), {})
            for password in ("s3cret-old", "s3cret-old", sim.password)]
    assert [code for code, _ in runs] == [3, 3, 0] and "nothing was sent" in runs[1][1]
    assert [request["status"] for request in sim.requests()].count(401) == 1


def describe(db, source):
    return db.execute("SELECT count(*) FROM odp_describe(?)", [source]).fetchone()


@pytest.fixture
def notebook(anna, sim, monkeypatch):
    for name, value in sim.env().items():
        monkeypatch.setenv(name, value)


def test_a_loop_that_opens_new_connections_makes_one_attempt(anna, sim, notebook, monkeypatch):
    monkeypatch.setenv("ODP_PASSWORD", OLD["ODP_PASSWORD"])
    for expected in ["HTTP 401"] + ["nothing was sent.*doctor --system default"] * 7:
        with closing(canned.connect()) as db, pytest.raises(sqlite3.Error, match=expected):
            describe(db, anna.source)
    assert is_blocked(anna, **OLD) and len(sim.requests()) == 1


def test_an_open_connection_heeds_another_processes_refusal_and_its_end(anna, sim, notebook):
    with closing(canned.connect()) as db:
        db.execute(f"CREATE VIRTUAL TABLE temp.live USING odp('{anna.source}')")
        sim.switch(logon="refused")
        anna("sync", exit=3)
        sim.clear_requests()
        with pytest.raises(sqlite3.Error, match="nothing was sent"):
            db.execute("SELECT ID FROM live").fetchall()
        assert not sim.requests()
        sim.reset_switches()
        anna.run("doctor")
        assert db.execute("SELECT ID FROM live ORDER BY 1").fetchall() == [("1",), ("2",)]


def fingerprint(salt, secret):
    return hashlib.blake2b(secret.encode(), key=salt.encode(), digest_size=16).hexdigest()[:4]


def test_the_file_holds_the_same_16_bits_of_a_password_for_every_client(anna, sim):
    for client in ("100", "200", "300"):
        anna.run("describe", anna.source, env={**OLD, "ODP_CLIENT": client}, exit=3)
    kept = json.loads(anna.refusals.read_text())
    assert set(kept) == {"salt", "accounts"} and anna.refusals.stat().st_mode & 0o077 == 0
    assert [list(refused) for refused in kept["accounts"].values()] == [[fingerprint(kept["salt"], "s3cret-old")]] * 3
    assert [path.name for path in anna.refusals.parent.iterdir()] == [anna.refusals.name]


def test_doctor_frees_a_new_password_that_has_the_fingerprint_of_a_refused_one(anna, sim):
    anna("sync", env=OLD, exit=3)
    salt = json.loads(anna.refusals.read_text())["salt"]
    wanted = fingerprint(salt, sim.password)
    twin = next(f"guess{n}" for n in range(10**8) if fingerprint(salt, f"guess{n}") == wanted)
    anna("sync", env={"ODP_PASSWORD": twin}, exit=3)
    assert "odp-mirror doctor" in anna("sync", exit=3).stderr
    anna.run("doctor")
    anna("sync")


@pytest.mark.parametrize("damage", [b"", b'{"salt": "ab', b"\0\xff" * 99, b"[]", b'{"salt": 1, "accounts": {}}',
                                    b'{"salt": "%s", "accounts": []}' % (b"0" * 32)])
def test_a_damaged_file_is_replaced(anna, sim, damage):
    anna.refusals.write_bytes(damage)
    anna("sync")
    assert [is_blocked(anna, **OLD) for _ in range(2)] == [False, True]


def test_without_a_folder_to_write_to_work_goes_on_and_a_refusal_says_so(anna, sim, tmp_path):
    (tmp_path / "file").touch()
    for home in ({"XDG_CONFIG_HOME": str(tmp_path / "file")}, {"XDG_CONFIG_HOME": "", "HOME": ""}):
        anna("sync", env=home)
        assert "the next run will try again" in anna("sync", env={**home, **OLD}, exit=3).stderr


def test_a_block_that_cannot_be_lifted_fails_doctor(anna, sim):
    sim.switch(logon="refused")
    anna("sync", exit=3)
    sim.reset_switches()
    anna.refusals.with_suffix(".lock").mkdir()
    assert "its earlier refusal cannot be cleared" in anna.run("doctor", exit=3).stdout
