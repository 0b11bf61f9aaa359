"""A short run of the model; `make torture` is the long one."""
import pytest

import model


@pytest.fixture(scope="module")
def preload(tmp_path_factory):
    return model.build_preload(tmp_path_factory.mktemp("preload"))


@pytest.mark.parametrize("seed", range(len(model.VARIANTS)))
def test_the_table_is_always_at_one_of_the_sources_positions(tmp_path, preload, seed):
    counts = model.live(tmp_path, seed, preload, steps=30)
    assert counts["kills"] and counts["faults"] and counts["exit 0"]
