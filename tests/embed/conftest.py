import pytest

from tool import Tool


@pytest.fixture
def mirror(tmp_path, sim, monkeypatch):
    """The tool, and this process, both logged on to `sim`."""
    settings = {**sim.env(), "ODP_RETRIES": "1", "ODP_RETRY_DELAY": "1ms"}
    for name, value in settings.items():
        monkeypatch.setenv(name, value)
    return Tool(tmp_path / "sap.db", settings)
