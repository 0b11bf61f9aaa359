"""Runs the model with one seed after another, until enough kills and faults have struck."""
import argparse
import itertools
import os
import tempfile
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import model


def live_once(preload, seed):
    with tempfile.TemporaryDirectory() as folder:
        return model.live(Path(folder), seed, preload) + Counter(mirrors=1)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, required=True, help="of kills, and of faults")
    parser.add_argument("--seed", type=int, required=True, help="the first one")
    options = parser.parse_args()
    seeds = itertools.count(options.seed)
    totals = Counter()
    with tempfile.TemporaryDirectory() as folder, ProcessPoolExecutor(os.cpu_count()) as pool:
        run = partial(live_once, model.build_preload(Path(folder)))
        while min(totals["kills"], totals["faults"]) < options.count:
            totals = sum(pool.map(run, itertools.islice(seeds, len(model.VARIANTS))), totals)
            print(f"{totals['kills']} kills, {totals['faults']} faults", flush=True)
    for name, count in sorted(totals.items()):
        print(f"{count:7}  {name.replace('_', ' ')}")
    print("The table was right after every sync.")


if __name__ == "__main__":
    main()
