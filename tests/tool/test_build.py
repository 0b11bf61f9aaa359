"""The build refuses libraries that are too old, and says which version it needs."""
import os
import subprocess

import pytest

from simulator import REPOSITORY


@pytest.mark.parametrize("library, version, needed", [("libcurl", "7.81.0", "7.87"), ("libcurl", "7.86.0", "7.87"),
                                                      ("sqlite3", "3.37.2", "3.40")])
def test_an_old_library_is_named_before_anything_is_compiled(tmp_path, library, version, needed):
    (tmp_path / f"{library}.pc").write_text(f"Name: {library}\nDescription: old\nVersion: {version}\n")
    done = subprocess.run(["make", f"BUILD={tmp_path}/build"], cwd=REPOSITORY, capture_output=True, text=True,
                          env={"PATH": os.environ["PATH"], "PKG_CONFIG_PATH": str(tmp_path)})
    assert done.returncode != 0
    assert f"needs {library} {needed} or newer, and this machine has {version}" in done.stderr
    assert not list(tmp_path.rglob("*.o"))
