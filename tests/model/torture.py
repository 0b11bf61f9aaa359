"""Runs the models with one seed after another, until they have taken enough steps."""
import argparse
import itertools
import os
import signal
import sys
import tempfile
import threading
import time
from collections import Counter
from concurrent.futures import FIRST_COMPLETED, ProcessPoolExecutor, wait
from pathlib import Path

import lives
from preload import build_preload

HEADINGS = {"step": "Steps", "exit": "Exits", "disturbance": "Kills and faults that struck", "stop": "Stops, by cause",
            "check": "Other checks", "table": "Tables"}
PROGRESS_INTERVAL_S = 10


def live_once(seed, preload):
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch) / "life"  # the user's configuration goes beside it
        folder.mkdir()
        return seed, lives.live(lives.model_for(seed), folder, seed, preload)


def results(options, preload, interrupted):
    """In the order in which they end. It starts no seed once there are enough steps, or after an interrupt."""
    seeds, steps = itertools.count(options.seed), 0
    # A process group of their own keeps Ctrl-C from the workers and their programs, whose seeds would fail or hang.
    with ProcessPoolExecutor(options.jobs, initializer=os.setpgrp) as pool:
        running = {pool.submit(live_once, next(seeds), preload) for _ in range(min(options.jobs, options.steps))}
        while running:
            ended, running = wait(running, return_when=FIRST_COMPLETED)
            for seed, result in (future.result() for future in ended):
                steps += lives.steps(result.counts)
                if steps < options.steps and not interrupted.is_set():
                    running.add(pool.submit(live_once, next(seeds), preload))
                yield seed, result


def print_counts(counts):
    for heading, title in HEADINGS.items():
        print(title)
        for name, count in sorted((name, count) for (under, name), count in counts.items() if under == heading):
            print(f"{count:9,}  {name}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, required=True, help="the least number; 1 runs just the first seed")
    parser.add_argument("--seed", type=int, required=True, help="the first one")
    parser.add_argument("--jobs", type=int, default=os.cpu_count(), help="how many seeds run at once")
    options = parser.parse_args()
    counts, seeds, failed = Counter(), 0, []
    told_at = time.monotonic()
    interrupted = threading.Event()
    for ending in signal.SIGINT, signal.SIGTERM, signal.SIGHUP:
        signal.signal(ending, lambda *_: interrupted.set())
    with tempfile.TemporaryDirectory() as folder:
        for seed, result in results(options, build_preload(Path(folder)), interrupted):
            counts, seeds = counts + result.counts, seeds + 1
            if result.failure:
                failed.append(seed)
                print(f"{result.failure}\n", flush=True)
            if time.monotonic() - told_at > PROGRESS_INTERVAL_S:
                told_at = time.monotonic()
                print(f"{lives.steps(counts):,} steps, {seeds:,} seeds, {len(failed)} failed", flush=True)
    print_counts(counts)
    cpu_s, steps = sum(os.times()[:4]), lives.steps(counts)
    print(f"{steps:,} steps in {seeds:,} seeds took {cpu_s:,.0f} s of CPU, {1000 * cpu_s / steps:.1f} ms each.")
    print(f"These seeds failed: {' '.join(map(str, sorted(failed)))}" if failed else "No seed failed.")
    return 1 if failed else 128 + signal.SIGINT if interrupted.is_set() else 0


if __name__ == "__main__":
    sys.exit(main())
