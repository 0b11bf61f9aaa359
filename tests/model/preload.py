"""Builds the libraries that are preloaded into the tool."""
import subprocess
from pathlib import Path

import faults


def build_preload(folder):
    """The variables that let KILL_AT_WRITE work, and spare each commit its wait for the disk."""
    library = folder / "kill_at_write.so"
    subprocess.run(["cc", "-D_GNU_SOURCE", "-shared", "-fPIC", "-o", library,
                    Path(__file__).with_name("kill_at_write.c"), "-ldl"], check=True)
    env = faults.build(folder)
    return {**env, "LD_PRELOAD": f"{library} {env['LD_PRELOAD']}"}
