"""Compares the answers to many random statements on compressed and on plain tables. Exits with 1 if any differ."""
import argparse
import multiprocessing
import multiprocessing.connection
import os
import signal
import sqlite3
import sys
import tempfile
from collections import Counter
from contextlib import closing, suppress
from pathlib import Path

import conda_forge
from judging import JUDGES
from world import SIZES, World

# A round has this many worlds of each size, and so many statements in each for each way of asking: 100,000 in all.
ROUND = [("tiny", 20, {"odp_query": 4890, "query": 15, "as-of": 10}),
         ("blocks", 4, {"odp_query": 390, "query": 5, "as-of": 5}),
         ("large", 1, {"odp_query": 94, "query": 3, "as-of": 3})]
LEAST_SHARE_SPED_UP = 0.5
MOST_SHARE_UNJUDGED = 0.05


def shortfalls(counts):
    """What keeps a run without differences from proving anything."""
    if counts["sped up"] < counts["statements"] * LEAST_SHARE_SPED_UP:
        yield f"only {counts['sped up']} of {counts['statements']} statements were sped up"
    unjudged = counts["left open by SQL"] + counts["too slow on compressed tables"]
    if unjudged > counts["statements"] * MOST_SHARE_UNJUDGED:
        yield f"{unjudged} of {counts['statements']} statements could not be judged"


def batches(statements, first_world, sizes):
    """The size and seed of each world, and the numbers of its statements for each way of asking."""
    seed = first_world
    while True:
        for turn in range(ROUND[0][1]):
            for size, worlds, ways in ROUND:
                if size in sizes and turn % (ROUND[0][1] // worlds) == 0:
                    numbers = {}
                    for way, count in ways.items():
                        numbers[way] = range(min(count, statements))
                        statements -= len(numbers[way])
                    yield size, seed, numbers
                    if not statements:
                        return
            seed += 1


def run_batch(folder, size, seed, numbers, current, results):
    """Runs in a process of its own, and leaves in `current` what it is at, so that a crash can be traced."""
    def announce(sql):
        current.value = f"QUERY_SEED={way}:{size}:{seed}:{number}\n    {sql}".encode()[:len(current) - 1]

    counts, reasons = Counter(), Counter()
    with suppress(KeyboardInterrupt), closing(World(folder, size, seed)) as world:
        for way in numbers:
            judge = JUDGES[way](world, announce)
            for number in numbers[way]:
                if report := judge.check(number):
                    print(report, flush=True)
            counts += judge.counts
            counts[f"on {size} tables"] += len(numbers[way])
            counts[f"through {way}"] += len(numbers[way])
            reasons += judge.reasons
        results.send((counts, reasons))


def run(work, jobs, counts, reasons):
    running = {}
    while True:
        while len(running) < jobs and (batch := next(work, None)):
            folder, current = tempfile.TemporaryDirectory(), multiprocessing.RawArray("c", 20000)
            receiver, sender = multiprocessing.Pipe(duplex=False)
            process = multiprocessing.get_context("fork").Process(
                target=run_batch, args=(Path(folder.name), *batch, current, sender), daemon=True)
            process.start()
            sender.close()
            running[receiver] = process, folder, current
        if not running:
            return
        for receiver in multiprocessing.connection.wait(running):
            process, folder, current = running.pop(receiver)
            before = counts["statements"]
            try:
                new_counts, new_reasons = receiver.recv()
                counts.update(new_counts)
                reasons.update(new_reasons)
            except EOFError:
                counts["crashes"] += 1
                print(f"crash, {current.value.decode(errors='replace')}", flush=True)
            process.join()
            folder.cleanup()
            if counts["statements"] // 50000 > before // 50000:
                print(f"{counts['statements']:,} statements, {counts['sped up']:,} sped up", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--statements", type=int, default=1000000)
    parser.add_argument("--first-world", type=int, default=0)
    parser.add_argument("--sizes", nargs="+", choices=SIZES, default=SIZES)
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("--seed", help="runs just the statement that a report names so")
    parser.add_argument("--newest-sqlite", action="store_true", help="fetches that from conda-forge, and runs in it")
    args = parser.parse_args()
    if args.newest_sqlite:
        words = [word for word in sys.argv if word != "--newest-sqlite"]
        os.execve(sys.executable, [sys.executable, *words], conda_forge.newest_sqlite()[0])
    os.environ.pop("LD_PRELOAD", None)  # the tool keeps the SQLite that it was built with
    if args.seed:
        way, size, world, number = args.seed.split(":")
        work = iter([(size, int(world), {way: [int(number)]})])
    else:
        work = batches(args.statements, args.first_world, args.sizes)
    counts, reasons = Counter(), Counter()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        run(work, args.jobs, counts, reasons)
    except KeyboardInterrupt:
        counts["interruptions"] += 1
    print(f"\nSQLite {sqlite3.sqlite_version}")
    for name, count in counts.most_common():
        print(f"{count:10,}  {name}")
    print("\nLeft to SQLite most often")
    for reason, count in reasons.most_common(25):
        print(f"{count:10,}  {reason}")
    faults = [] if args.seed else list(shortfalls(counts))
    faults += [f"{count} {name}" for name, count in counts.items() if name.startswith(("different", "crash", "interr"))]
    return "; ".join(faults) or 0


if __name__ == "__main__":
    sys.exit(main())
