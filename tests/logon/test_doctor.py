"""`doctor` names the step that fails. Those of TLS and proxies are in test_logon.py."""

import json

import pytest

from network import analyst, nginx, reserved_port

SYSTEM_STEPS = ["settings", "name lookup", "proxy", "connection", "TLS", "logon", "client", "catalog"]


@pytest.fixture
def anna(tmp_path, sim):
    tool = analyst(tmp_path)
    tool.env.update(sim.env())
    return tool


@pytest.fixture
def sources(anna, sim):
    names = {name: sim.create(name, "ID String(10) key", [("1",)]) for name in ("A", "B")}
    for name, source in names.items():
        anna.load(source, name=name)
    sim.clear_requests()
    return names


def examine(tool, *arguments, exit=0, **env):
    return json.loads(tool.run("doctor", *arguments, "--json", env=env, exit=exit).stdout)["steps"]


def troubles(steps):
    assert all(step["mend"] for step in steps if step["result"] != "ok")
    return [(step["step"], step["result"]) for step in steps if step["result"] != "ok"]


def test_a_sound_mirror_passes_each_step_and_nothing_changes(anna, sim, sources):
    before = anna.path.read_bytes(), sim.tokens("A")
    steps = examine(anna, anna.path)
    assert [step["step"] for step in steps] == SYSTEM_STEPS + ["service", "subscription"] * 2 + ["file", "free space"]
    assert not troubles(steps)
    assert {request["kind"] for request in sim.requests()} == {"catalog", "metadata", "links"}
    assert (anna.path.read_bytes(), sim.tokens("A")) == before


def test_each_step_to_the_system_fails_by_its_name(anna, sim):
    with reserved_port() as closed:
        for step, exit, url in [("settings", 2, ""), ("name lookup", 4, f"https://{'x' * 64}"),  # too long to look up
                                ("connection", 4, f"http://127.0.0.1:{closed}"),
                                ("TLS", 4, sim.url.replace("http", "https"))]:
            # Only the handshake ends by a time-out, which a pause must not bring about at an earlier step.
            steps = examine(anna, exit=exit, ODP_URL=url, ODP_CONNECT_TIMEOUT="1s" if step == "TLS" else "1m")
            assert troubles(steps) == [(step, "failed")]
            assert [passed["step"] for passed in steps] == SYSTEM_STEPS[:SYSTEM_STEPS.index(step) + 1]


@pytest.mark.parametrize("wrong", [{"ODP_PASSWORD": "wrong"}, {"ODP_CLIENT": "200"}])
def test_a_refused_logon_is_tried_once_and_the_file_is_still_checked(anna, sim, sources, wrong):
    steps = examine(anna, anna.path, exit=3, **wrong)
    assert troubles(steps) == [("logon", "failed")] and steps[-2]["step"] == "file"
    assert len(sim.requests()) == 1


def test_the_client_is_compared_with_the_one_that_sap_used(anna, sim, tmp_path):
    assert troubles(examine(anna, ODP_CLIENT="")) == [("client", "warning")]
    with nginx(tmp_path, sim, location='set $args "sap-client=100";') as url:
        steps = examine(anna, exit=1, ODP_URL=url, ODP_CLIENT="200")
    assert troubles(steps) == [("client", "failed")] and "logged on to client 100" in steps[-1]["finding"]


def test_a_closed_catalog_is_a_warning(anna, sim, sources):
    sim.switch(catalog="closed")
    assert troubles(examine(anna, anna.path)) == [("catalog", "warning")]


def test_what_is_no_gateway_does_not_pass(anna, sim, tmp_path):
    with nginx(tmp_path, sim, location="return 200 hello;") as url:
        assert "not in OData" in examine(anna, exit=1, ODP_URL=url)[-1]["finding"]


def test_each_table_is_judged_by_itself(anna, sim, sources):
    sim.pages(sources["A"], track=True)
    sim.sql("DROP TABLE B")
    steps = examine(anna, anna.path, exit=5)
    assert troubles(steps) == [("subscription", "failed"), ("service", "failed")]
    assert "--take-over" in steps[9]["mend"] and steps[10]["finding"].startswith("B: ")


def test_a_position_that_sap_has_dropped_is_found(anna, sim, sources):
    sim.expire("tokens")
    assert troubles(examine(anna, anna.path, exit=5)) == [("subscription", "failed")] * 2


def test_another_user_than_the_mirrors_is_found(anna, sim, sources):
    steps = examine(anna, anna.path, exit=5, **sim.env("COLLEAGUE"))
    assert troubles(steps) == [("service", "failed")] * 2 and f"read as user '{sim.user}'" in steps[8]["finding"]


def test_each_system_of_a_mirror_is_checked_unless_one_is_named(anna, sim, sources):
    anna("add", sources["A"], "--as", "theirs", "--system", "qas", env=sim.env("COLLEAGUE", "qas"))
    assert troubles(examine(anna, anna.path, exit=2)) == [("settings", "failed")]
    steps = examine(anna, anna.path, "--system", "QAS", **sim.env("COLLEAGUE", "qas"))
    assert [step["finding"] for step in steps if step["step"] == "subscription"] == [
        "theirs: none yet: the first sync begins it"]


def test_a_damaged_or_absent_file_is_named(anna, sources):
    assert troubles(examine(anna, "absent.db", exit=1)) == [("file", "failed")]
    (page, size), = anna.sql("SELECT rootpage, page_size FROM sqlite_schema, pragma_page_size WHERE name = 'odp_syncs'")
    with open(anna.path, "r+b") as file:
        file.seek((page - 1) * size)
        file.write(b"\xff" * 64)
    assert troubles(examine(anna, anna.path, exit=1)) == [("file", "failed")]
