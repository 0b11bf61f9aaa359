"""How an OAuth client proves itself, and what happens when the token of a command expires."""

import sqlite3
from contextlib import closing

import pytest

import canned
from network import analyst, make_certificates, nginx, oauth_front
from scheduled import wait_for


@pytest.fixture
def anna(tmp_path, sim):
    tool = analyst(tmp_path)
    tool.source = sim.create("ITEMS", "ID String(10) key", [(str(number),) for number in range(8)])
    return tool


@pytest.mark.parametrize("client, secret", [("sb-mirror!t1", "s3cret+a%41/b= ä"), ("urn:a+b", "s3cret")])
def test_an_oauth_id_and_secret_are_form_encoded(anna, sim, tmp_path, client, secret):
    with oauth_front(tmp_path, sim) as (issuer, env):
        issuer.client, issuer.secret, issuer.decodes = client, secret, True
        anna.run("describe", anna.source, env={**env, "ODP_OAUTH_CLIENT_ID": client, "ODP_OAUTH_SECRET": secret})


@pytest.mark.parametrize("decodes", [False, True])
def test_an_ordinary_secret_suits_both_kinds_of_issuer(anna, sim, tmp_path, decodes):
    with oauth_front(tmp_path, sim) as (issuer, env):
        issuer.decodes = decodes
        anna.run("describe", anna.source, env=env)


def test_an_issuer_that_does_not_decode_is_served_by_a_setting(anna, sim, tmp_path):
    with oauth_front(tmp_path, sim) as (issuer, env):
        issuer.secret = "s3cret+100%"
        anna.env.update(env, ODP_OAUTH_SECRET=issuer.secret)
        assert "ODP_OAUTH_UNENCODED=true" in anna.run("describe", anna.source, exit=3).stderr
        anna.run("describe", anna.source, env={"ODP_OAUTH_UNENCODED": "true"})
        anna.run("connect", "--oauth-unencoded")
        anna.run("describe", anna.source)


def test_an_oauth_client_with_a_certificate_needs_no_secret(anna, sim, tmp_path):
    (tmp_path / "issuer").mkdir()
    keys = make_certificates(tmp_path / "issuer")
    with oauth_front(tmp_path, sim) as (issuer, env):
        issuer.secret = None
        del env["ODP_OAUTH_SECRET"]
        door = f"ssl_verify_client on; location = /token {{ proxy_pass {issuer.url}; }}"
        with nginx(keys, sim, keys, server=door) as url:
            anna.env.update(env, ODP_OAUTH_URL=f"{url}/token", ODP_CA_FILE=keys / "ca.pem")
            assert "ODP_OAUTH_SECRET is not set" in anna.run("connect", exit=2).stderr
            assert "ecret" not in anna.run("connect", "--certificate-file", keys / "both.pem").stdout.split("\n", 1)[1]
            anna.load(anna.source)
            refused = anna.run("sources", env={"ODP_OAUTH_CLIENT_ID": "other"}, exit=3)
            assert "certificate" in refused.stderr
        assert issuer.forms[0] == {"grant_type": ["client_credentials"], "client_id": [issuer.client]}
        assert len(anna.rows()) == 8


class Tokens:
    """nginx takes each token for which there is a file, and the command prints the current one."""

    def __init__(self, folder):
        self.folder = folder
        self.command = f"echo >>{folder}/runs; cat {folder}/current"
        self.check = f"if (!-f '{folder}/valid$http_authorization$http_apikey') {{ return 401; }}"
        self.issue("one")

    def expire(self):
        for path in self.folder.glob("valid*"):
            path.unlink()

    def issue(self, token):
        (self.folder / "current").write_text(token)
        self.expire()
        for header in token, f"Bearer {token}":
            (self.folder / f"valid{header}").touch()

    def runs(self):
        return len((self.folder / "runs").read_text())


@pytest.fixture(params=[{}, {"ODP_HEADER": "APIKey"}], ids=["bearer", "header"])
def tokens(anna, sim, tmp_path, request, monkeypatch):
    made = Tokens(tmp_path)
    with nginx(tmp_path, sim, location=made.check, logs_on=True) as url:
        for name, value in {"ODP_URL": url, "ODP_TOKEN_COMMAND": made.command, **request.param}.items():
            anna.env[name] = value
            monkeypatch.setenv(name, value)
        yield made


def test_a_schedule_runs_the_command_again_when_its_token_has_expired(anna, sim, tokens):
    anna("add", anna.source, "--as", "t", "--page-size", 2)
    sim.hold("page")
    process = anna.start("sync", "--every", "1s")
    try:
        sim.wait_until_held()
        tokens.issue("two")
        sim.release()
        wait_for(lambda: sim.requests("delta") or process.poll())
        assert process.poll() is None and tokens.runs() == 3
        tokens.expire()
        assert process.wait(timeout=120) == 3
    finally:
        process.kill()
        process.communicate()
    assert len(anna.rows()) == 8 and tokens.runs() == 4


def test_a_connection_runs_it_once_for_each_expiry(anna, tokens):
    with closing(canned.connect()) as db:
        db.execute(f"CREATE VIRTUAL TABLE temp.live USING odp('{anna.source}')")
        for token in "two", "three":
            tokens.issue(token)
            assert len(db.execute("SELECT ID FROM live").fetchall()) == 8
        tokens.issue("never valid")
        tokens.expire()
        for _ in range(2):
            with pytest.raises(sqlite3.Error, match="refused the logon"):
                db.execute("SELECT ID FROM live").fetchall()
    assert tokens.runs() == 4


def test_a_token_that_is_refused_as_soon_as_it_is_printed_is_not_asked_for_again(anna, tokens):
    tokens.expire()
    anna.run("describe", anna.source, exit=3)
    assert tokens.runs() == 1
