"""What the tests of sources share."""
from contextlib import closing

import pytest

from canned import connect


@pytest.fixture
def live(sim, monkeypatch):
    """Runs a query on a new live table `t`."""
    for name, value in {**sim.env(), "ODP_RETRY_DELAY": "1ms"}.items():
        monkeypatch.setenv(name, value)

    def query(source, sql="SELECT * FROM t", page_size=50000):
        with closing(connect()) as db:
            db.execute(f"CREATE VIRTUAL TABLE t USING odp('{source}', page_size={page_size})")
            return sorted(db.execute(sql))
    return query
