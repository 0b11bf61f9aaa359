"""Usage: starved_host.py DATABASE SCRIPT TRIALS, with faults.c preloaded to count allocations.

Runs the script's statements through the extension while one allocation after another fails. Prints as JSON the distinct
results of its last statement, how many trials ended in an error, and how many bytes SQLite never got back.
"""
import ctypes
import gc
import json
import sqlite3
import sys
from contextlib import closing

from tool import Tool

restart = ctypes.CDLL(None).faults_restart
memory_used = ctypes.CDLL("libsqlite3.so.0").sqlite3_memory_used


def run(db, statements):
    return [db.execute(statement).fetchall() for statement in statements][-1]


def main(path, script, trials):
    statements = script.split(";")
    mirror = Tool(path, {})
    with closing(mirror.connect()) as db:
        restart(0)
        results = {json.dumps(run(db, statements))}
        count = restart(0)
    errors = 0
    held = memory_used()
    for at in range(1, count + 1, max(1, count // int(trials))):
        print(f"striking alloc {at} of {count}", file=sys.stderr)
        with closing(mirror.connect()) as db:
            try:
                restart(at)
                rows = run(db, statements)
            except (MemoryError, sqlite3.Error):
                restart(0)
                errors += 1
                rows = run(db, statements)  # the connection must still be of use
            restart(0)
            results.add(json.dumps(rows))
    gc.collect()
    json.dump({"results": [*map(json.loads, results)], "errors": errors, "leaked": memory_used() - held}, sys.stdout)


if __name__ == "__main__":
    main(*sys.argv[1:])
