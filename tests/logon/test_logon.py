"""Each kind of logon, TLS and proxies, against nginx and tinyproxy in front of the simulator."""

import ssl

import pytest

from canned import default_system
from network import (KEY_PASSWORD, PROXY_PASSWORD, PROXY_USER, analyst, make_certificates, nginx, oauth_front,
                     reserved_port, tinyproxy)
from terminal_session import run_and_type

ROWS = [(f"{number:03}",) for number in range(20)]


@pytest.fixture(scope="module")
def keys(tmp_path_factory):
    return make_certificates(tmp_path_factory.mktemp("certificates"))


@pytest.fixture
def anna(tmp_path, sim):
    tool = analyst(tmp_path)
    tool.source = sim.create("ITEMS", "ID String(10) key", ROWS)
    return tool


def load(tool, **env):
    """Loads ten pages, and returns the trace."""
    tool.env.update(env)
    trace = tool("add", tool.source, "--as", "t", "--page-size", 2, "--trace").stderr + tool("sync", "--trace").stderr
    assert tool.rows() == ROWS
    assert "s3cret" not in trace and b"s3cret" not in tool.path.read_bytes()
    return trace


def failure(tool, exit, **env):
    """The step at which doctor stops, with its cause and mend."""
    done = tool.run("doctor", "--trace", env={name: str(value) for name, value in env.items()}, exit=exit)
    assert "s3cret" not in done.stdout + done.stderr
    return " ".join(done.stdout.split("FAILED")[1].split())


def test_a_private_ca_is_trusted_beside_the_systems(anna, sim, keys, tmp_path):
    with nginx(tmp_path, sim, keys) as url:
        anna.env.update(sim.env(), ODP_URL=url)
        assert failure(anna, 1).startswith(f"TLS the certificate of {url} is not trusted")
        assert "not trusted" in failure(anna, 1, ODP_CA_FILE=keys / "other-ca.pem")
        by_name = url.replace("127.0.0.1", "localhost")
        assert "not trusted" in failure(anna, 1, ODP_CA_FILE=keys / "ca.pem", ODP_URL=by_name)
        assert "no certificate in PEM form" in failure(anna, 2, ODP_CA_FILE=keys / "ca.der")
        assert "ODP_CA_FILE: cannot read" in failure(anna, 2, ODP_CA_FILE=keys / "absent.pem")
        assert not sim.requests()
        anna.run("doctor", env={"SSL_CERT_FILE": keys / "ca.pem", "ODP_CA_FILE": keys / "other-ca.pem"})
        (tmp_path / "ca.pem").write_bytes((keys / "ca.pem").read_text().replace("\n", "\r\n").encode("utf-8-sig"))
        anna.run("connect", "--ca-file", "ca.pem")
        assert str(tmp_path / "ca.pem") in anna.run("connect", "--list", "--json").stdout
        load(anna)


@pytest.mark.parametrize("certificate, key", [("anna.pem", "anna.key"), ("both.pem", None), ("anna.PFX", None),
                                              ("anna.pem", "locked.key")])
def test_a_client_certificate_logs_on(anna, sim, keys, tmp_path, certificate, key):
    with nginx(tmp_path, sim, keys, server="ssl_verify_client on;", logs_on=True) as url:
        anna.run("connect", "--url", url, "--ca-file", keys / "ca.pem", "--certificate-file", keys / certificate,
                 *(["--key-file", keys / key] if key else []), "--key-password-command", f"echo {KEY_PASSWORD}")
        assert "Authorization" not in load(anna)


def test_trouble_with_a_client_certificate_is_named(anna, sim, keys, tmp_path):
    with nginx(tmp_path, sim, keys, server="ssl_verify_client on;", logs_on=True) as url:
        anna.env.update(ODP_URL=url, ODP_CA_FILE=keys / "ca.pem")
        assert failure(anna, 3).startswith(f"TLS {url} wants a client certificate")
        stranger = {"ODP_CERTIFICATE_FILE": keys / "stranger.pem", "ODP_KEY_FILE": keys / "stranger.key"}
        assert "refused the client certificate" in failure(anna, 3, **stranger)
        for locked in ({"ODP_CERTIFICATE_FILE": keys / "anna.PFX"},
                       {"ODP_CERTIFICATE_FILE": keys / "anna.pem", "ODP_KEY_FILE": keys / "locked.key"}):
            assert "check ODP_KEY_PASSWORD" in failure(anna, 2, **locked)
            assert "cannot open the client" in failure(anna, 2, **locked, ODP_KEY_PASSWORD="s3cret-wrong")
            code, shown = run_and_type(anna, ["doctor"], "certificate: ", f"{KEY_PASSWORD}\n".encode(), locked)
            assert code == 0 and KEY_PASSWORD not in shown
        assert len(sim.requests()) == 2


def test_a_certificate_that_is_refused_in_the_handshake_is_not_retried(anna, keys, monkeypatch):
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(keys / "server.pem", keys / "server.key")
    tls.load_verify_locations(keys / "ca.pem")
    tls.verify_mode, tls.maximum_version = ssl.CERT_REQUIRED, ssl.TLSVersion.TLSv1_2
    with default_system(monkeypatch, tls) as server:
        anna.env.update(ODP_URL=f"https://127.0.0.1:{server.server_port}", ODP_CA_FILE=keys / "ca.pem",
                        ODP_CERTIFICATE_FILE=keys / "stranger.pem", ODP_KEY_FILE=keys / "stranger.key")
        assert "refused the client certificate" in anna("add", anna.source, exit=3).stderr
    assert tls.session_stats()["accept"] == 1


@pytest.mark.parametrize("options, condition", [([], '$http_authorization != "Bearer s3cret-token"'),
                                                (["--header", "APIKey"], '$http_apikey != "s3cret-token"')])
def test_a_token_logs_on(anna, sim, tmp_path, options, condition):
    with nginx(tmp_path, sim, location=f"if ({condition}) {{ return 401; }}", logs_on=True) as url:
        anna.run("connect", "--url", url, *options, env={"ODP_TOKEN": "s3cret-token"})
        assert "ODP_TOKEN is not set" in failure(anna, 2)
        assert failure(anna, 3, ODP_TOKEN="s3cret-wrong").startswith("logon")
        load(anna, ODP_TOKEN="s3cret-token")


def test_a_secret_that_the_server_repeats_is_blotted_out(anna, sim, tmp_path):
    echo = """return 500 '{"error":{"code":"X","message":"bad $http_authorization"}}';"""
    with nginx(tmp_path, sim, location=echo) as url:
        message = anna("add", anna.source, env={"ODP_URL": url, "ODP_TOKEN": "bearer s3cret-token"}, exit=1).stderr
    assert "bad Bearer ****" in message and "s3cret" not in message


def test_no_logon_sends_no_credentials(anna, sim, tmp_path):
    with nginx(tmp_path, sim, location="if ($http_authorization) { return 400; }", logs_on=True) as url:
        load(anna, **{**sim.env(), "ODP_URL": url, "ODP_LOGON": "none"})


def test_negotiate_without_a_ticket_is_one_refusal(anna, sim, tmp_path):
    sim.switch(logon="negotiate")
    no_kerberos = {"KRB5CCNAME": f"FILE:{tmp_path}/absent", "KRB5_CONFIG": "/dev/null"}
    assert "klist" in failure(anna, 3, **sim.env(), ODP_LOGON="negotiate", **no_kerberos)
    assert ["authorization" in request["headers"] for request in sim.requests()] == [False]


def test_one_oauth_token_serves_a_whole_run(anna, sim, tmp_path):
    with oauth_front(tmp_path, sim) as (issuer, env):
        issuer.outages = [503]
        load(anna, **env, ODP_OAUTH_SCOPE="read a&b")
        assert issuer.forms == [{"grant_type": ["client_credentials"], "scope": ["read a&b"]}] * 3


def test_an_oauth_token_is_renewed_before_it_expires(anna, sim, tmp_path):
    with oauth_front(tmp_path, sim) as (issuer, env):
        issuer.expires_in, issuer.uses = 0.0001, 1  # under a tick of the tool's clock, so that no request is too quick
        load(anna, **env)
        assert all(issuer.verdicts) and len(issuer.forms) == len(sim.requests())


def test_an_oauth_token_that_runs_out_during_a_load_is_replaced(anna, sim, tmp_path):
    with oauth_front(tmp_path, sim) as (issuer, env):
        issuer.uses = 3
        load(anna, **env)
        assert issuer.verdicts.count(False) >= 3 and len(sim.requests("init", "page")) == 10


def test_refused_oauth_credentials_or_a_refused_new_token_end_all_work(anna, sim, tmp_path):
    with oauth_front(tmp_path, sim) as (issuer, env):
        anna.env.update(env)
        for name in "ab":
            anna("add", sim.create(name.upper(), "ID String(10) key"), "--as", name)
        issuer.forms.clear()
        issuer.verdicts.clear()
        done = anna("sync", env={"ODP_OAUTH_SECRET": "wrong"}, exit=3)
        assert "invalid_client" in done.stderr and "Basic" not in done.stderr and len(issuer.forms) == 1
        issuer.uses = 0
        anna("sync", exit=3)
        assert len(issuer.forms) == 2 and issuer.verdicts == [False]
        assert failure(anna, 3, ODP_OAUTH_SECRET="wrong").startswith("OAuth token")


def test_a_proxy_with_a_logon_tunnels_tls(anna, sim, keys, tmp_path):
    with nginx(tmp_path, sim, keys) as url, tinyproxy(tmp_path) as proxy:
        anna.env.update(sim.env(), ODP_URL=url, ODP_CA_FILE=keys / "ca.pem", ODP_PROXY=proxy.url)
        assert failure(anna, 3).startswith(f"proxy the proxy {proxy.url} wants a logon")
        anna.env.update(ODP_PROXY_USER=PROXY_USER)
        assert "ODP_PROXY_PASSWORD is not set" in failure(anna, 2)
        done = anna("add", anna.source, "--trace", env={"ODP_PROXY_PASSWORD": "wrong"}, exit=3)
        assert "refused the logon" in done.stderr and done.stderr.count("Proxy-Authorization") == 1
        assert not sim.requests()
        load(anna, ODP_PROXY_PASSWORD=PROXY_PASSWORD)
        assert set(proxy.requests()) == {f"CONNECT {url.removeprefix('https://')} HTTP/1.1"}


def test_a_proxy_that_forbids_or_is_absent_is_named(anna, sim, keys, tmp_path):
    with reserved_port() as closed, nginx(tmp_path, sim, keys) as url:
        anna.env.update(sim.env(), ODP_URL=url, ODP_PROXY_USER=PROXY_USER, ODP_PROXY_PASSWORD=PROXY_PASSWORD)
        assert failure(anna, 4, ODP_PROXY=f"127.0.0.1:{closed}").startswith("proxy cannot reach")
        with tinyproxy(tmp_path, f"ConnectPort {closed}") as proxy:
            assert "forbids a connection" in failure(anna, 1, ODP_PROXY=proxy.url)
            assert "cannot reach" in failure(anna, 4, ODP_PROXY=proxy.url, ODP_URL=f"https://127.0.0.1:{closed}")


def test_the_usual_proxy_variables_apply_except_to_loopback(anna, sim, tmp_path):
    # To us sap.localhost is another machine, while libcurl finds it on loopback without asking a name server.
    with nginx(tmp_path, sim) as url, tinyproxy(tmp_path, f'Upstream http {url[7:]} "sap.localhost"') as proxy:
        anna.env.update(sim.env(), http_proxy=proxy.url.replace("//", f"//{PROXY_USER}:{PROXY_PASSWORD}@"))
        anna.run("doctor")
        assert "through a proxy" in failure(anna, 2, ODP_PROXY=proxy.url)
        anna.env.update(ODP_URL=url.replace("127.0.0.1", "sap.localhost"))
        assert "unencrypted" in failure(anna, 2)
        assert "unencrypted" in failure(anna, 2, ODP_LOGON="bearer", ODP_TOKEN="s3cret")
        anna.env.update(ODP_ALLOW_HTTP="true")
        anna.run("doctor", env={"NO_PROXY": "a.example, .localhost"})
        anna.run("doctor", env={"ODP_PROXY": "none"})
        assert "malformed" in failure(anna, 2, http_proxy=proxy.url.replace("//", "//anna:12/s3cret@"))
        assert not proxy.requests()
        assert failure(anna, 3, http_proxy=proxy.url).startswith("proxy")
        sim.clear_requests()
        load(anna)
        assert len(sim.requests("init", "page")) == 10
        assert all(f"{request['path']}?{request['query']}" in "".join(proxy.requests()) for request in sim.requests())


def test_a_redirect_is_not_followed(anna, sim, tmp_path):
    with nginx(tmp_path, sim, location=f"return 302 {sim.url}$request_uri&ticket=s3cret;") as url:
        assert "redirects are not followed" in failure(anna, 1, **{**sim.env(), "ODP_URL": url})
        assert not sim.requests()
