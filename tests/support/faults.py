"""Makes a program's allocations and writes fail, through the library that faults.c becomes."""
import os
import random
import re
import subprocess
from pathlib import Path

from tool import BINARY

# Calls tried in each sweep. A number above their count tries them all.
TRIALS = int(os.environ.get("FAULT_TRIALS", 8))


def build(folder):
    """Returns the variables that preload it."""
    library = folder / "faults.so"
    subprocess.run(["cc", "-D_GNU_SOURCE", "-O1", "-shared", "-fPIC", "-o", library, Path(__file__).with_suffix(".c"),
                    "-ldl"], check=True)
    linked = subprocess.run(["ldd", BINARY], check=True, capture_output=True, text=True).stdout
    # We pass calls on to ASan's runtime, so it has to come second, which it refuses by default.
    return {"LD_PRELOAD": " ".join([str(library), *re.findall(r"/\S+/libasan\S+", linked)]),
            "ASAN_OPTIONS": os.environ.get("ASAN_OPTIONS", "") + ":verify_asan_link_order=0"}


def sweep(preload, folder, call, effect, trial, trials=TRIALS):
    """Calls trial(env) to count the calls, then with a fault in each stretch of them. Returns the latter results."""
    counter = folder / "calls"
    env = {**preload, "FAULT_CALL": call, "FAULT_EFFECT": effect}
    trial({**env, "FAULT_COUNT_FILE": str(counter)})
    count = int(counter.read_text())
    trials = min(trials, count)
    choose = random.Random(f"{call} {effect}")
    results = []
    for stretch in range(trials):
        at = choose.randrange(count * stretch // trials, count * (stretch + 1) // trials) + 1
        print(f"striking {call} {at} of {count}")
        results.append(trial({**env, "FAULT_AT": str(at)}))
    return results
