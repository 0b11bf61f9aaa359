"""A short run of each model; `make torture` is the long one."""
import pytest

import crash_model
import lives
from amounts_model import AmountsLife
from masks_model import MasksLife
from ordinary_model import OrdinaryLife
from preload import build_preload
from settings_model import SettingsLife


@pytest.fixture(scope="module")
def preload(tmp_path_factory):
    return build_preload(tmp_path_factory.mktemp("preload"))


@pytest.mark.parametrize("seed", range(len(crash_model.VARIANTS)))
def test_the_table_is_always_at_one_of_the_sources_positions(tmp_path, preload, seed):
    counts, failure = lives.live(crash_model.CrashLife, tmp_path, seed, preload, rounds=30)
    assert not failure, failure
    assert counts["exit", "killed"] and counts["disturbance", "faults"] and counts["exit", "0"]


@pytest.mark.parametrize("seed", range(1, 11))
def test_every_table_is_what_its_settings_make_of_its_source(tmp_path, preload, seed):
    counts, failure = lives.live(SettingsLife, tmp_path, seed, preload)
    assert not failure, failure
    assert counts["step", "set"] and counts["check", "earlier states that were read"]


@pytest.mark.parametrize("seed", range(5))
def test_a_row_of_an_ordinary_set_that_lasts_through_a_read_arrives_once(tmp_path, preload, seed):
    counts, failure = lives.live(OrdinaryLife, tmp_path, seed, preload)
    assert not failure, failure
    assert counts["disturbance", "changes between pages"]
    assert counts["check", "whole reads of an ordinary set that changed"]


@pytest.mark.parametrize("seed", range(6))
def test_a_table_has_true_amounts_or_those_that_its_user_chose(tmp_path, preload, seed):
    counts, failure = lives.live(AmountsLife, tmp_path, seed, preload)
    assert not failure, failure
    assert counts["check", "feeds that were replayed"]


@pytest.mark.parametrize("seed", range(4))
def test_hidden_fields_are_gone_from_every_state_and_file(tmp_path, preload, seed):
    counts, failure = lives.live(MasksLife, tmp_path, seed, preload)
    assert not failure, failure
    assert counts["check", "searches for masked and excluded values"]


@pytest.mark.parametrize("life, seed", [
    pytest.param(SettingsLife, 1129, id="a marked row shares the user's key with another"),
    pytest.param(SettingsLife, 1154, id="a marked delete in a sum table has no amounts"),
    pytest.param(SettingsLife, 1434, id="before-images have a blank change mode, and the marks are data"),
    pytest.param(OrdinaryLife, 1600, id="a service sorts, and takes neither $top nor a count"),
    pytest.param(OrdinaryLife, 4119, id="a service sorts within pages, and a paused read's row moves to the end"),
    pytest.param(OrdinaryLife, 4339, id="a service ignores $skip, and is empty while that is tried"),
    pytest.param(OrdinaryLife, 4350, id="a service cuts silently to the page of one row that was asked for"),
    pytest.param(OrdinaryLife, 10565, id="a row is added just after two passes have agreed"),
    pytest.param(OrdinaryLife, 10620, id="a set without a key links on by a $skip that it ignores")])
def test_rare_lives(tmp_path, preload, life, seed):
    _, failure = lives.live(life, tmp_path, seed, preload)
    assert not failure, failure
