"""`connect`, systems.json, and where secrets come from and go."""

import json
import signal
import sqlite3
import subprocess

import pytest

from canned import connect as open_database
from network import analyst, basic, nginx, systems_file
from simulator import USERS, Simulator
from terminal_session import run_and_type
from tool import BINARY

ROWS = [("1", "one"), ("2", "two")]
PASSWORD = {"ODP_PASSWORD": Simulator.password}
PRINTS_PASSWORD = f"echo {Simulator.password[:3]}''{Simulator.password[3:]}"


@pytest.fixture
def anna(tmp_path):
    return analyst(tmp_path)


@pytest.fixture
def source(sim):
    return sim.create("ITEMS", "ID String(10) key, NAME String(10)", ROWS)


def logon(sim, url=None):
    return "--url", url or sim.url, "--client", sim.client, "--user", sim.user


def saved(tool):
    return json.loads(systems_file(tool).read_text())


def write_systems(tool, content):
    systems_file(tool).parent.mkdir(parents=True, exist_ok=True)
    systems_file(tool).write_bytes(content)
    systems_file(tool).chmod(0o600)


def test_a_saved_system_serves_the_tool_and_the_extension(anna, sim, source, tmp_path):
    command = f"echo run >>{tmp_path}/runs; {PRINTS_PASSWORD}"
    anna.run("connect", "prd-eu", *logon(sim), "--password-command", command)
    assert saved(anna) == {"prd-eu": {"url": sim.url, "client": "100", "user": sim.user, "password_command": command}}
    assert [path.stat().st_mode & 0o777 for path in (systems_file(anna), systems_file(anna).parent)] == [0o600, 0o700]
    assert list(systems_file(anna).parent.iterdir()) == [systems_file(anna)]
    anna("add", source, "--as", "t", "--system", "PRD_EU")
    anna("add", sim.create("MORE", "ID String(10) key", [("1",)]), "--as", "u", "--system", "prd-eu")
    (tmp_path / "runs").unlink()
    anna("sync")
    assert anna.rows() == ROWS
    assert (tmp_path / "runs").read_text() == "run\n"
    db = open_database()
    db.execute(f"CREATE VIRTUAL TABLE t USING odp('{source}', system='prd-eu')")
    assert sorted(db.execute("SELECT * FROM t")) == ROWS


def test_systems_are_changed_listed_and_forgotten(anna, sim):
    assert "no system is saved" in anna.run("connect", "--list").stderr
    anna.run("connect", *logon(sim), "--language", "DE", "--timeout", "2h", env=PASSWORD)
    anna.run("connect", "QAS", "--url", "qas.example", "--no-test")
    anna.run("connect", "--retries", "1", "--unset", "language", env=PASSWORD)
    expected = {"url": sim.url, "client": "100", "user": sim.user, "retries": "1", "timeout": "2h"}
    listed = json.loads(anna.run("connect", "--list", "--json").stdout)
    assert listed == {"default": expected, "QAS": {"url": "https://qas.example"}}
    assert anna.run("connect", "--list").stdout.splitlines()[-2].split() == ["default", "100", sim.user, sim.url]
    anna.run("connect", "qas", "--forget")
    assert "no system is saved as qas" in anna.run("connect", "qas", "--forget", exit=2).stderr
    assert saved(anna) == {"default": expected}


def test_saving_side_by_side_loses_no_system(anna):
    names = [f"s{number}" for number in range(8)]
    runs = [subprocess.Popen([BINARY, "connect", name, "--url", "sap.example", "--no-test"], env=anna.env,
                             stdout=subprocess.DEVNULL) for name in names]
    assert [run.wait() for run in runs] == [0] * len(names)
    assert sorted(saved(anna)) == names


def test_a_refused_logon_is_tried_once_and_leaves_the_saved_system(anna, sim):
    anna.run("connect", *logon(sim), env=PASSWORD)
    before = saved(anna)
    sim.clear_requests()
    done = anna.run("connect", "--user", "COLLEAGUE", env=PASSWORD, exit=3)
    assert "nothing was saved" in done.stderr and "refused the logon of COLLEAGUE" in done.stderr
    assert len(sim.requests()) == 1 and saved(anna) == before


@pytest.mark.parametrize("rest", ["/?sap-client=100", "/sap/opu/odata/sap/ZITEMS_SRV/$metadata?sap-client=100",
                                  "/sap/opu/odata/sap/ZITEMS_SRV/EntityOfITEMS?$filter=ID eq '1'&SAP-CLIENT=100#x"])
def test_an_address_works_as_it_is_pasted(anna, sim, source, rest):
    anna.run("connect", "--url", sim.url.upper() + rest, "--user", sim.user, env=PASSWORD)
    assert saved(anna)["default"]["client"] == "100"
    anna.env.update(PASSWORD)
    anna.load(source)
    assert anna.rows() == ROWS


@pytest.mark.parametrize("line", ["connect --url {}", "connect --url={}", "connect {}", "connect prd {}", "{}",
                                  "doctor {}", "connect --url sap.example --proxy {}"])
def test_a_logon_in_an_address_is_refused_and_not_repeated(anna, line):
    done = anna.run(*line.format("https://anna:hunter2@127.0.0.1/").split(), exit=2)
    assert "must not hold a logon" in done.stderr and "hunter2" not in done.stdout + done.stderr
    assert not systems_file(anna).exists()


def test_a_closed_catalog_does_not_stop_a_logon_from_being_tested(anna, sim, source, tmp_path):
    sim.switch(catalog="closed")
    assert "the catalog is closed" in anna.run("connect", *logon(sim), env=PASSWORD).stderr
    with nginx(tmp_path, sim, server="location /sap/opu/odata/IWFND/ { return 403; }") as url:
        assert "the logon cannot be tested" in anna.run("connect", *logon(sim, url), env=PASSWORD, exit=1).stderr
        pasted = logon(sim, f"{url}/sap/opu/odata/sap/{source}")
        anna.run("connect", *pasted, env={"ODP_PASSWORD": "wrong"}, exit=3)
        anna.run("connect", *pasted, env=PASSWORD)
        anna.run("doctor", env=PASSWORD)


def test_a_stray_address_gets_no_secret_of_the_saved_system(anna, sim, tmp_path_factory):
    anna.run("connect", *logon(sim), "--password-command", PRINTS_PASSWORD)
    with Simulator(tmp_path_factory.mktemp("other")) as other:
        stray = {"ODP_URL": other.url}
        for more in ({}, PASSWORD, {"ODP_TOKEN": "s3cret"}, {"ODP_USER": sim.user.lower(), **PASSWORD}):
            assert "could reach the wrong host" in anna.run("doctor", env={**stray, **more}, exit=2).stdout
        for more in ({"ODP_USER": "COLLEAGUE"}, {"ODP_USER": sim.user, "ODP_LOGON": "basic"}):
            assert "ODP_PASSWORD is not set" in anna.run("doctor", env={**stray, **more}, exit=2).stdout
        assert "wrong host" in anna.run("connect", *logon(other), env=sim.env(), exit=2).stderr
        assert "ODP_PASSWORD is not set" in anna.run("connect", *logon(other), exit=2).stderr
        assert not other.requests()
        anna.run("doctor", env=other.env("COLLEAGUE"))
    anna.run("doctor", env={"ODP_URL": sim.url + "/"})


def test_a_saved_command_serves_only_its_own_user_issuer_and_proxy(anna, sim):
    anna.run("connect", *logon(sim), "--password-command", PRINTS_PASSWORD)
    anna.run("connect", "b", "--no-test", "--url", sim.url, "--oauth-url", f"{sim.url}/a", "--oauth-client-id", "id")
    sim.clear_requests()
    assert "ODP_PASSWORD is not set" in anna.run("doctor", env={"ODP_USER": "COLLEAGUE"}, exit=2).stdout
    moved = {"ODP_B_OAUTH_URL": f"{sim.url}/b", "ODP_B_OAUTH_SECRET": "s3cret"}
    assert "ODP_B_OAUTH_CLIENT_ID is not set" in anna.run("doctor", "--system", "b", env=moved, exit=2).stdout
    assert not sim.requests()
    anna.run("connect", "--proxy", sim.url, "--proxy-user", "u", "--proxy-password-command", "false", "--no-test")
    anna.run("connect", "--proxy", "other.example:8080", "--no-test")
    assert [name for name in saved(anna)["default"] if "proxy" in name] == ["proxy"]


def test_a_file_from_a_windows_editor_works(anna, sim):
    settings = {"URL": f" {sim.url} ", "Client": 100, "User": sim.user, "Password-Command": PRINTS_PASSWORD,
                "Logon": "BASIC", "allow_http": False, "language": None}
    write_systems(anna, json.dumps({"Default": settings}, indent=1).replace("\n", "\r\n").encode("utf-8-sig"))
    anna.run("doctor")
    assert sim.requests()[0]["user"] == sim.user


@pytest.mark.parametrize("content, message, hint", [
    (b'{"a": {\n"url": "x",\n}}', "line 3", "no comma before }"),
    (b'{"a": {\n"ca_file": "C:\\Users"}}', "line 2: invalid escape", "backslash"),
    (b'{"a": {"url": "x"},\n"b": {\n"url": "x",\n"usr": "x"}}', "line 4: there is no setting usr", "mean user?"),
    (b'{"a": {\n"password": "hunter2"}}', "line 2: password is a secret", "password_command"),
    (b'{"a": {\n"password": hunter2}}', "line 2", "double quotes"),
    (b'{"a": {"url": "x",\n"URL": "y"}}', "line 2: url is given twice", "remove one"),
    (b'{"a": {},\n"A": {}}', "line 2: the system A is given twice", "rename"),
    (b'{\n"url": "x"}', "line 2: url must be a system", "write {"),
    (b'{"a": {\n"user": ["x"]}}', "line 2: user must be text", "double quotes"),
    (b'// mine\n{}', "line 1", "no comments"),
    (b'[]', "line 1: the systems must be in braces", "write {"),
    ("{}".encode("utf-16"), "line 1", "UTF-8"),
    ('{"a": {\n"user": "JÄGER"}}'.encode("cp1252"), "line 2", "UTF-8"),
])
def test_a_flaw_in_the_file_is_named_and_the_file_is_kept(anna, content, message, hint):
    write_systems(anna, content)
    first, second = anna.run("connect", "--url", "sap.example", "--no-test", exit=2).stderr.splitlines()
    assert f"{systems_file(anna)}, {message}" in first and hint in second and "hunter2" not in first
    assert systems_file(anna).read_bytes() == content


def test_a_file_that_anyone_can_change_is_not_used(anna):
    write_systems(anna, b"{}")
    systems_file(anna).chmod(0o666)
    assert "any user of this machine can change it" in anna.run("connect", "--list", exit=2).stderr
    systems_file(anna).chmod(0o644)
    anna.run("connect", "--url", "sap.example", "--no-test")
    assert systems_file(anna).stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize("options, message", [
    (["--password-command", "echo hunter2; exit 7"], "--password-command: the command ended with exit code 7"),
    (["--password-command", "echo; echo hunter2"], "printed nothing on its first line"),
    (["--password-command", "yes hunter2"], "printed more than"),
    (["--password-command", r"printf 'h\0u\0'"], "not UTF-8 text"),
    (["--password", "hunter2"], "has no option --password"),
    (["--language", "EN"], "ODP_PASSWORD is not set"),
    (["--logon", "oauth"], "ODP_OAUTH_URL is not set"),
    (["--logon", "sso"], "--logon must be basic, bearer"),
    (["--header", "APIKey: hunter2"], "--header must be the name of a header alone"),
    (["--timeout", "5"], "--timeout must be a duration"),
    (["--logon", "none", "--proxy", "a b"], "the address of the proxy a b is malformed"),
    (["prd-proxy"], "cannot end in the word proxy"),
])
def test_no_logon_is_tried_with_settings_that_cannot_work(anna, sim, options, message):
    done = anna.run("connect", *logon(sim), *options, exit=None)
    assert done.returncode in (1, 2) and message in done.stderr and "hunter2" not in done.stderr
    assert not sim.requests() and not systems_file(anna).exists()


def test_a_secret_loses_its_line_end_and_notes(anna, sim):
    anna.run("connect", *logon(sim), env={"ODP_PASSWORD": sim.password + "\r"})
    anna.run("connect", "--password-command", rf"printf '\357\273\277%s\r\nurl: x\n' {sim.password}")
    assert [request["status"] for request in sim.requests()] == [200, 200]


def test_a_terminal_is_asked_for_the_password_and_does_not_show_it(anna, sim):
    prompt = f"Password of {sim.user} at {sim.url}: "
    code, shown = run_and_type(anna, ["connect", *logon(sim)], prompt, sim.password.encode() + b"\n")
    assert code == 0 and "Secrets are not saved" in shown
    assert sim.password not in shown + systems_file(anna).read_text()
    code, shown = run_and_type(anna, ["connect"], prompt, lambda process: process.send_signal(signal.SIGINT))
    assert code == 1 and "interrupted" in shown and len(sim.requests()) == 1
    with pytest.raises(sqlite3.Error, match="ODP_PASSWORD is not set.*ODP_PASSWORD_COMMAND"):
        open_database().execute("CREATE VIRTUAL TABLE t USING odp(ANY)")


def test_a_trace_shows_each_request_and_no_secret(anna, sim, source):
    sim.switch(terminate_method="POST")
    anna.env.update(sim.env())
    trace = anna("add", source, "--as", "t", "--trace").stderr + anna("sync", "--trace").stderr
    files = b"".join(path.read_bytes() for path in anna.path.parent.glob("sap.db*"))
    trace += anna("remove", "t", "--trace").stderr
    for request in sim.requests():
        assert f"> {request['method']} {request['path']}?{request['query']} HTTP/1.1" in trace
    assert trace.count("< HTTP/1.1 200") == trace.count("first byte") == len(sim.requests())
    secret_lines = [line for line in trace.splitlines() if any(w in line for w in ("Authorization", "Cookie", "CSRF"))]
    assert secret_lines and all(line.endswith(": [removed]") for line in secret_lines)
    for secret in (*USERS.values(), basic(sim.user, sim.password).split()[1]):
        assert secret not in trace and secret.encode() not in files
    assert anna("status", "--trace").stderr == ""


def test_remember_is_refused_before_any_logon_where_there_is_no_credential_manager(sim, tmp_path):
    refused = analyst(tmp_path).run("connect", "--remember", env=sim.env(), exit=2)
    assert "--password-command" in refused.stderr and not sim.requests()
