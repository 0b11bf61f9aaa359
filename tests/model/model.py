"""A seeded model of one mirror's life. What the table must hold is worked out here, from the changes that we make."""
import os
import random
import shutil
import signal
import subprocess
import time
from collections import Counter
from contextlib import closing, suppress
from pathlib import Path

import faults
from simulator import Simulator
from tool import Tool

STEPS = 40
NO_LEAK_CHECK = {"LSAN_OPTIONS": "detect_leaks=0"}  # a kill in the middle of that check leaves a report behind
PROCESSES = {"upsert": ["cdc", "abr"], "sum": ["additive", "additive_counted", "abr"], "append": ["cdc"]}
VARIANTS = [(apply, storage) for storage in ("compressed", "plain") for apply in PROCESSES]

# How a system keeps its queue is fixed for its life. The repeated values are the likelier ones.
QUEUE_SWITCHES = {
    "repeat": ["same", "since", "since_unlisted", "replace"],
    "confirm": ["never"] * 5 + ["next_token"] * 4 + ["last_page"],
    "recovery": ["allowed"] * 9 + ["refused"],
    "terminate_lag_ms": [0, 0, 600000],
    "clock_offset_s": [0, -7200, 90000],
    "function_names": ["full", "short"],
    "stale_status": [400, 404, 410, 500],
}
PASSING_SWITCHES = {
    "delta_link": ["present", "missing", "missing_on_init", "missing_when_paged", "in_next"],
    "delta_link_form": ["plain", "ampersand", "second_question_mark", "unquoted", "encoded"],
    "empty_delta": ["keep", "advance", "omit"],
    "tracking": ["applied", "unconfirmed"],
    "pages": ["repeatable", "once"],
    "empty_pages": ["off", "on"],
    "page_size": ["honoured", "short", "ignored", "ignored_on_delta"],
    "next_link": ["plain", "with_token"],
    "link_origin": ["absolute", "relative", "path", "other_scheme"],
    "link_options": ["kept", "dropped"],
    "link_position": ["last", "first"],
    "row_order": ["scattered", "random", "stored"],
    "field_order": ["declared", "shuffled"],
    "decimals": ["padded", "trimmed", "trailing_minus", "exponent"],
    "errors": ["asked", "xml"],
    "gzip": ["on", "off"],
    "keep_alive": ["on", "off"],
}
FAULTS = [
    ("cut", {"at": "before"}), ("cut", {"at": "after"}), ("cut", {"at": "body", "bytes": 150}),
    ("truncate", {"bytes": 200}), ("error", {"bytes": 200}), ("trailer", {}), ("busy", {}),
    ("status", {"status": 429, "retry_after": 0}), ("status", {"status": 503}),
    ("status", {"status": 500, "at": "after"}), ("status", {"status": 504, "at": "after"}),
]
TARGETS = ["data", "data", "data", "init,delta", "page", "links", "metadata,subscribed,links,data"]


def build_preload(folder):
    """The variables that let KILL_AT_WRITE work, and spare each commit its wait for the disk."""
    library = folder / "kill_at_write.so"
    subprocess.run(["cc", "-D_GNU_SOURCE", "-shared", "-fPIC", "-o", library,
                    Path(__file__).with_name("kill_at_write.c"), "-ldl"], check=True)
    env = faults.build(folder)
    return {**env, "LD_PRELOAD": f"{library} {env['LD_PRELOAD']}"}


class Source:
    """Changes the simulator's table, and remembers each position with the records that led to it."""

    def __init__(self, sim, choose, apply):
        self.sim, self.choose = sim, choose
        rows = {f"{n:02}": self.amount() for n in range(choose.randint(6, 14))}
        self.name = sim.create("T", "ID String(2) key, NET Decimal(15,2) measure",
                               [(key, f"{cents / 100:.2f}") for key, cents in rows.items()],
                               process=choose.choice(PROCESSES[apply]))
        self.positions = [rows]
        self.records = [[]]

    def amount(self):
        return self.choose.randint(1, 10**9) * self.choose.choice([1, 1, -1])

    def change(self):
        rows, records, script = dict(self.positions[-1]), [], []
        for _ in range(self.choose.randint(1, 9)):
            key, cents = f"{self.choose.randrange(20):02}", self.amount()
            if key in rows and len(rows) > 1 and self.choose.random() < 0.35:
                records.append((key, rows.pop(key), "D"))
                script.append(f"DELETE FROM T WHERE ID = '{key}'")
                continue
            records.append((key, cents, "U" if key in rows else "C"))
            script.append(f"UPDATE T SET NET = '{cents / 100:.2f}' WHERE ID = '{key}'" if key in rows
                          else f"INSERT INTO T VALUES ('{key}', '{cents / 100:.2f}')")
            rows[key] = cents
        self.sim.sql(f"BEGIN IMMEDIATE; {'; '.join(script)}; COMMIT")
        self.positions.append(rows)
        self.records.append(records)

    def positions_of_rows(self, rows):
        return [at for at, position in enumerate(self.positions) if sorted(position.items()) == sorted(rows)]

    def positions_of_records(self, records):
        """An append table is a load at some position, then every record from there on, in order."""
        found = []
        for start, position in enumerate(self.positions):
            expected = sorted((key, cents, "C") for key, cents in position.items())
            actual = sorted(records[:len(expected)]) + records[len(expected):]
            for at in range(start, len(self.positions)):
                expected += self.records[at] if at > start else []
                found += [at] if expected == actual else []
        return found


class Life:
    def __init__(self, sim, folder, seed, preload):
        self.sim, self.choose, self.counts = sim, random.Random(seed), Counter()
        self.apply, storage = VARIANTS[seed % len(VARIANTS)]
        self.story = [f"seed {seed}: {self.apply}, {storage}"]
        self.idle_threads = self.server_threads()
        self.source = Source(sim, self.choose, self.apply)
        self.tool = Tool(folder / "sap.db", {**sim.env(), **preload, "ODP_RETRIES": "2"}, storage)
        self.position = None  # of the table, once there is one
        self.state = "new"
        self.excuses = set()  # why exit 5 would be right
        self.run_time_s = 0.03
        self.switch(QUEUE_SWITCHES, len(QUEUE_SWITCHES))
        self.switch(PASSING_SWITCHES, 8)
        self.tool("add", self.source.name, "--as", "t", "--apply", self.apply, "--page-size", self.choose.randint(2, 6))

    def switch(self, choices, count):
        chosen = {name: self.choose.choice(choices[name]) for name in self.choose.sample(list(choices), count)}
        self.story.append(f"switch {chosen}")
        self.sim.switch(**chosen)

    def server_threads(self):
        return len(os.listdir(f"/proc/{self.sim.process.pid}/task"))

    def wait_for_server(self):
        """A request outlives its killed client, and the model has to know when it is over."""
        self.sim.clear_faults()
        self.sim.release(drop=True)
        deadline = time.monotonic() + 60
        while self.server_threads() > self.idle_threads:
            assert time.monotonic() < deadline, "the simulator stays busy"
            time.sleep(0.001)

    # Looking

    def read_table(self):
        """Reads a copy, so that recovering from a kill is left to the next sync."""
        copy = self.tool.another("copy.db")
        for ending in ("", "-wal", "-journal"):
            Path(f"{copy.path}{ending}").unlink(missing_ok=True)
            with suppress(FileNotFoundError):
                shutil.copy(f"{self.tool.path}{ending}", f"{copy.path}{ending}")
        with closing(copy.connect()) as db:
            db.execute("PRAGMA synchronous = OFF")
            assert db.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
            (self.state, count), = db.execute("SELECT state, rows FROM odp_tables")
            if not db.execute("SELECT 1 FROM sqlite_schema WHERE name = 't'").fetchall():
                return None
            columns = "ID, CAST(round(NET * 100) AS INTEGER)"
            rows = db.execute(f"SELECT {columns}, odp_mode FROM t ORDER BY odp_seq" if self.apply == "append"
                              else f"SELECT {columns} FROM t").fetchall()
        assert len(rows) == count
        return [row for row in rows if row[1] != 0] if self.apply == "sum" else rows

    def check_table(self, at_least):
        rows = self.read_table()
        if rows is None:
            assert self.position is None and at_least is None, "the table is missing"
            return
        found = (self.source.positions_of_records if self.apply == "append" else self.source.positions_of_rows)(rows)
        assert found, f"the source was never like this: {rows}"
        assert max(found) >= max(self.position or 0, at_least or 0), f"the table is behind, at {found}"
        self.position = max(found)

    # What happens to one sync. Each returns the process.

    def undisturbed(self, flags):
        started = time.monotonic()
        process = self.tool.start("sync", *flags)
        process.wait(timeout=120)
        self.run_time_s = (self.run_time_s + time.monotonic() - started) / 2
        return process

    def with_faults(self, flags):
        for _ in range(self.choose.randint(1, 2)):
            action, options = self.choose.choice(FAULTS)
            options = {"on": self.choose.choice(TARGETS), "nth": self.choose.choice([1, 1, 2, 3]),
                       "times": self.choose.choice([1, 1, 2, 3, 9]), **options}
            self.story.append(f"fault {action} {options}")
            self.sim.fault(action, **options)
        return self.tool.start("sync", *flags)

    def start_until_held(self, flags, env=None):
        options = {"on": self.choose.choice(TARGETS), "at": self.choose.choice(["before", "after", "body"]),
                   "nth": self.choose.choice([1, 1, 2, 3])}
        self.story.append(f"hold {options}")
        self.sim.hold(**options)
        process = self.tool.start("sync", *flags, env=env)
        while process.poll() is None and not self.sim.control("status")["held"]:
            time.sleep(0.005)
        return process

    def killed_at_a_request(self, flags):
        process = self.start_until_held(flags, NO_LEAK_CHECK)
        process.kill()
        return process

    def killed_at_a_write(self, flags):
        at = self.choose.randint(1, self.choose.choice([30, 60, 200]))
        self.story.append(f"at write {at}")
        return self.tool.start("sync", *flags, env={"KILL_AT_WRITE": str(at)})

    def killed_at_a_random_time(self, flags):
        process = self.tool.start("sync", *flags, env=NO_LEAK_CHECK)
        time.sleep(self.choose.random() * self.run_time_s)
        process.kill()
        return process

    def overlapped_by_a_change(self, flags):
        process = self.start_until_held(flags)
        self.source.change()
        self.sim.release()
        return process

    # Steps

    def sync(self, how, *flags):
        """Runs one sync and judges how it ended. Returns its exit code and its messages."""
        newest, was_ready = len(self.source.positions) - 1, self.state == "ready"
        self.sim.clear_requests()
        self.story.append(f"{how.__name__} {flags} at position {newest}")
        process = how(flags)
        output, errors = process.communicate(timeout=120)
        code = process.returncode
        self.wait_for_server()
        requests = self.sim.requests()
        sent = [(request["kind"], request["status"], request.get("fault")) for request in requests]
        self.story.append(f"  -> {code} {output}{errors}  {sent}")
        struck = sum(fault not in (None, "hold") for _, _, fault in sent)
        killed = code == -signal.SIGKILL
        self.counts.update({"syncs": 1, "faults": struck, "kills": killed, how.__name__: killed})
        self.counts.update({} if killed else {f"exit {code}": 1})

        if (killed or struck) and self.sim.switches["confirm"] == "last_page":
            self.excuses.add("SAP forgets a delta once it has sent it")
        is_left_open = self.sim.switches["recovery"] == "refused" and code == 4 and "ODQMON" in errors
        assert killed or code == 0 or is_left_open or (code in (1, 4) and struck) or (code == 5 and self.excuses)
        if was_ready and not {"--reload", "--take-over"} & set(flags):
            assert not [request for request in requests if request["kind"] == "init"], "it loaded again, unasked"
        is_done = code == 0 and "paused" not in output
        assert is_done or code != 0 or "--max-rows" in flags
        self.check_table(newest if is_done else None)
        if is_done and how == self.undisturbed:
            self.excuses.clear()
        if is_left_open:
            self.sim.expire("pages")
        return code, errors

    def follow_advice(self, message):
        flag = "--take-over" if "--take-over" in message else "--reload"
        assert flag in message
        assert self.sync(self.undisturbed, flag, "--discard")[0] == 0, "the way out does not work"

    def meddle(self):
        """What SAP's clean-up and other programs do between two syncs."""
        event = self.choose.choices([None, "pages", "old_tokens", "tokens", "rival", "reader"], [84, 7, 2, 1, 2, 4])[0]
        tokens = self.sim.tokens("T")
        if event in ("pages", "old_tokens", "tokens"):
            self.sim.expire(event)
        elif event == "rival":
            self.sim.fetch(self.source.name, {"Prefer": "odata.track-changes"})
        elif event == "reader" and tokens:
            self.sim.fetch(f"{self.source.name}?!deltatoken='{tokens[-1]}'")
        if event not in (None, "pages"):
            self.excuses.add(event)
        self.story.append(f"meanwhile: {event}")

    def step(self):
        if self.choose.random() < 0.75:
            self.source.change()
        if self.choose.random() < 0.2:
            self.switch(PASSING_SWITCHES, 3)
        self.meddle()
        flags = ["--reload", "--discard"] if self.choose.random() < 0.12 else []
        flags += ["--max-rows", self.choose.randint(1, 8)] if self.choose.random() < 0.25 else []
        how = self.choose.choices([self.undisturbed, self.with_faults, self.killed_at_a_request, self.killed_at_a_write,
                                   self.killed_at_a_random_time, self.overlapped_by_a_change], [3, 5, 4, 5, 3, 1])[0]
        code, message = self.sync(how, *flags)
        if code == 5:
            self.follow_advice(message)

    def finish(self):
        """Left in peace, every mirror catches up."""
        code, message = self.sync(self.undisturbed)
        if code == 4:
            code, message = self.sync(self.undisturbed)
        if code != 0:
            self.follow_advice(message)
        assert self.position == len(self.source.positions) - 1
        assert self.tool.sql("SELECT count(*) FROM odp_stage") == [(0,)]


def live(folder, seed, preload, steps=STEPS):
    """Returns the counts of what happened. A failure tells the story that led to it."""
    with Simulator(folder) as sim:
        life = Life(sim, folder, seed, preload)
        try:
            for _ in range(steps):
                life.step()
            life.finish()
        except Exception as failure:
            raise AssertionError("\n".join([*life.story, str(failure)])) from failure
    return life.counts
