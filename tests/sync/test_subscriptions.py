"""A mirror ends no subscription but its own, and never reads on from a position that is not its own."""
import pytest

from syncing import CHANGES, ITEM, ITEMS, add_items, finish, kill_sync, kinds, load_items, start_held
from syncing import mirror_fixture  # noqa: F401


def rival_init(sim, source):
    """Returns the tokens that have to survive."""
    sim.pages(source, track=True)
    sim.clear_requests()
    return sim.tokens("T")


def test_a_subscription_that_we_did_not_begin_is_left_alone(sim, mirror):
    source = add_items(sim, mirror)
    theirs = rival_init(sim, source)
    for flags in ([], ["--reload"]):
        assert "--take-over" in mirror("sync", *flags, exit=5).stderr
    assert kinds(sim) == [] and sim.tokens("T") == theirs
    mirror("sync", "--take-over")
    assert mirror.rows() == ITEMS
    rival_init(sim, source)
    mirror("sync", exit=5)


def test_take_over_changes_nothing_while_the_subscription_is_ours(sim, mirror):
    load_items(sim, mirror)
    mirror("sync", "--take-over")
    assert kinds(sim) == ["delta"]


def test_a_take_over_that_failed_is_not_stored(sim, mirror):
    theirs = rival_init(sim, add_items(sim, mirror))
    kill_sync(sim, mirror, "--take-over", on="init", at="before")
    mirror("sync", exit=5)
    assert sim.tokens("T") == theirs


def test_another_users_subscription_is_no_obstacle(sim, mirror):
    sim.pages(add_items(sim, mirror), track=True, user="COLLEAGUE")
    mirror("sync")
    mirror("remove", "t")
    assert sim.subscriptions() == [("COLLEAGUE", "T")]


@pytest.mark.parametrize("lag_ms", [0, 600000])
def test_a_mirror_that_was_taken_over_leaves_the_new_owner_alone(sim, mirror, lag_ms):
    sim.switch(terminate_lag_ms=lag_ms)
    source = load_items(sim, mirror)
    other = mirror.another("other.db")
    other("add", source, "--as", "t")
    other("sync", "--take-over")
    sim.sql(CHANGES)
    sim.clear_requests()
    for flags in ([], ["--reload"]):
        message = mirror("sync", *flags, exit=5).stderr
        assert "taken over" in message and "--take-over" in message
    assert mirror.rows() == ITEMS
    assert "someone else's" in mirror("remove", "t").stdout
    assert not mirror.has() and sim.requests("data", "terminate") == []
    other("sync")
    assert other.rows() == sim.rows("T")


@pytest.mark.parametrize("link", ["present", "missing"])
@pytest.mark.parametrize("is_paused", [True, False])
def test_a_load_never_ends_with_the_token_of_a_rivals_init(sim, mirror, link, is_paused):
    sim.switch(delta_link=link)
    source = add_items(sim, mirror)
    if is_paused:
        mirror("sync", "--max-rows", 2)
        theirs = rival_init(sim, source)
    else:
        process = start_held(sim, mirror, on="page", nth=2)
        theirs = rival_init(sim, source)
        finish(sim, process, exit=5)
    assert "taken over" in mirror("sync", exit=5).stderr
    assert not mirror.has() and "delta" not in kinds(sim) and sim.tokens("T") == theirs


@pytest.mark.parametrize("link", ["present", "missing"])
def test_a_rivals_init_just_after_our_first_reply_is_not_taken_for_ours(sim, mirror, link):
    sim.switch(delta_link=link, page_size="ignored")
    source = add_items(sim, mirror)
    process = start_held(sim, mirror, on="links", nth=2, at="before")
    sim.switch(clock_offset_s=10)
    theirs = rival_init(sim, source)
    finish(sim, process, exit=5, drop=True)  # so that the list is asked for again, and comes with the later time
    mirror("sync", exit=5)
    mirror("remove", "t")
    assert sim.tokens("T") == theirs


def test_a_rivals_init_that_made_sap_busy_is_not_taken_for_ours(sim, mirror):
    source = add_items(sim, mirror)
    sim.fault("busy", on="init")
    mirror("sync", exit=4, env={"ODP_RETRIES": "0"})
    theirs = rival_init(sim, source)
    mirror("sync", exit=5)
    assert sim.tokens("T") == theirs


@pytest.mark.parametrize("clock_offset_s", [0, -90000])
@pytest.mark.parametrize("at", ["before", "after"])
def test_an_init_whose_reply_we_never_saw_is_recognised_by_saps_clock(sim, mirror, at, clock_offset_s):
    sim.switch(clock_offset_s=clock_offset_s)
    add_items(sim, mirror)
    for flags in ([], ["--reload"]):
        kill_sync(sim, mirror, *flags, on="init", at=at)
        sim.sql("UPDATE T SET QTY = QTY + 1")
        mirror("sync")
        assert mirror.rows() == sim.rows("T")


def test_an_init_that_does_not_fit_the_time_of_our_request_is_a_rivals(sim, mirror):
    source = add_items(sim, mirror)
    kill_sync(sim, mirror, on="init")
    sim.switch(clock_offset_s=600)
    theirs = rival_init(sim, source)
    assert "--take-over" in mirror("sync", exit=5).stderr
    assert sim.tokens("T") == theirs


def end_subscription(sim, _):
    sim.fetch("ZT_SRV/TerminateDeltasForEntityOfT")


def end_subscription_but_list_it(sim, source):
    sim.switch(terminate_lag_ms=600000)
    end_subscription(sim, source)


def clean_up_all_tokens(sim, _):
    sim.expire("tokens")


def read_on_and_clean_up(sim, source):
    sim.pages(f"{source}?!deltatoken='{sim.tokens('T')[-1]}'")
    sim.expire("old_tokens")


@pytest.mark.parametrize("stale_status", [400, 500])
@pytest.mark.parametrize("event, way_out", [(end_subscription, "--reload"), (end_subscription_but_list_it, "--reload"),
                                            (clean_up_all_tokens, "--reload"), (read_on_and_clean_up, "--take-over")])
def test_a_broken_chain_names_a_way_out_that_works(sim, mirror, event, way_out, stale_status):
    sim.switch(stale_status=stale_status)
    source = load_items(sim, mirror)
    sim.sql(CHANGES)
    event(sim, source)
    message = mirror("sync", exit=5).stderr
    assert "chain of deltas is broken" in message and way_out in message
    assert mirror.rows() == ITEMS and "init" not in kinds(sim)
    assert "broken" in mirror.status()["error"]
    mirror("sync", way_out)
    assert mirror.rows() == sim.rows("T") and not mirror.status()["error"]


@pytest.mark.parametrize("event, way_out", [(clean_up_all_tokens, "--reload"), (read_on_and_clean_up, "--take-over")])
def test_a_load_that_ends_without_a_position_names_a_way_out_that_works(sim, mirror, event, way_out):
    sim.switch(delta_link="missing")
    source = add_items(sim, mirror)
    mirror("sync", "--max-rows", 2)
    sim.sql(CHANGES)
    event(sim, source)
    assert way_out in mirror("sync", exit=5).stderr
    mirror("sync", way_out)
    assert mirror.rows() == sim.rows("T")


def test_a_system_with_one_subscription_per_service_stops_the_table_that_lost_it(sim, mirror):
    sim.switch(subscription_scope="service")
    load_items(sim, mirror, service="ZS")
    mirror.load(sim.create("U", ITEM, ITEMS, service="ZS"), name="u")
    sim.sql(CHANGES + "; DELETE FROM U WHERE ID = '1'")
    assert "has been ended" in mirror("sync", exit=5).stderr
    assert mirror.rows() == ITEMS and mirror.rows("u") == ITEMS[1:]


def renamed_host(sim):
    return {"ODP_URL": sim.url.replace("127.0.0.1", "localhost")}


@pytest.mark.parametrize("pause", [[], ["--max-rows", 2]])
def test_another_origin_client_or_user_stops_before_any_request(sim, mirror, pause):
    add_items(sim, mirror)
    mirror("sync", *pause)
    sim.clear_requests()
    for env, cause in [(renamed_host(sim), "localhost"), ({"ODP_CLIENT": "200"}, "200"),
                       (sim.env("COLLEAGUE"), "COLLEAGUE")]:
        message = mirror("sync", exit=5, env=env).stderr
        assert cause in message and "--reload" in message
        mirror("remove", "t", exit=5, env=env)
    assert sim.requests() == []
    mirror.env.update(sim.env("COLLEAGUE"))
    mirror("sync", "--reload")
    mirror("sync")
    assert mirror.rows() == ITEMS


@pytest.mark.parametrize("pause", [[], ["--max-rows", 2]])
def test_a_renamed_host_keeps_the_position(sim, mirror, pause):
    add_items(sim, mirror)
    mirror("sync", *pause)
    mirror.env.update(renamed_host(sim))
    sim.sql(CHANGES)
    sim.clear_requests()
    assert "--new-host" in mirror("sync", exit=5).stderr
    mirror("sync", "--new-host", *pause)
    mirror("sync")
    assert "init" not in kinds(sim)
    assert mirror.rows() == sim.rows("T")


def test_a_delta_source_cannot_be_added_twice(sim, mirror):
    source = add_items(sim, mirror)
    assert "end the other's subscription" in mirror("add", source.split("/")[0], "--as", "u", exit=2).stderr


@pytest.mark.parametrize("state", ["paused", "killed", "cleaned up"])
def test_remove_ends_a_subscription_that_has_no_position(sim, mirror, state):
    add_items(sim, mirror)
    if state == "killed":
        kill_sync(sim, mirror, on="init")
    else:
        mirror("sync", "--max-rows", 2 if state == "paused" else 100)
    if state == "cleaned up":
        sim.expire("tokens")
    assert "subscription ended" in mirror("remove", "t").stdout
    assert sim.subscriptions() == []
    assert mirror.sql("SELECT 1 FROM odp_stage UNION ALL SELECT 1 FROM odp_loads") == []


def test_remove_keeps_the_table_until_it_knows_that_the_subscription_has_ended(sim, mirror):
    load_items(sim, mirror)
    sim.fault("cut", on="terminate", at="after", times=0)
    mirror("remove", "t", exit=4)
    assert mirror.rows() == ITEMS
    sim.clear_requests()
    mirror("remove", "t")
    assert sim.requests("terminate") == [] and not mirror.has()


def test_remove_works_offline_when_it_may_keep_the_subscription(sim, mirror):
    load_items(sim, mirror)
    sim.fault("cut", times=0)
    assert "--keep-subscription" in mirror("remove", "t", exit=4).stderr
    assert mirror.rows() == ITEMS
    sim.clear_requests()
    mirror("remove", "t", "--keep-subscription", env={"ODP_URL": ""})
    assert not mirror.has() and sim.requests() == [] and sim.subscriptions() == [(sim.user, "T")]
