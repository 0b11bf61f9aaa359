"""A seeded model of one simple table's life under kills, faults and every way in which SAP may keep its queue."""
import random
from collections import Counter
from contextlib import closing

from disturbances import PASSING_SWITCHES, Runner
from reading import recovered_copy
from tool import Tool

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


class CrashLife:
    rounds = 40

    def __init__(self, sim, folder, seed, preload):
        self.sim, self.choose, self.counts = sim, random.Random(seed), Counter()
        self.apply, storage = VARIANTS[seed % len(VARIANTS)]
        self.story = [f"seed {seed}: {self.apply}, {storage}"]
        self.source = Source(sim, self.choose, self.apply)
        self.tool = Tool(folder / "sap.db", {**sim.env(), **preload, "ODP_RETRIES": "2"}, storage)
        self.position = None  # of the table, once there is one
        self.state = "new"
        self.excuses = set()  # why exit 5 would be right
        self.runner = Runner(sim, self.tool, self.choose, self.story, self.counts)

    def begin(self):
        self.switch(QUEUE_SWITCHES, len(QUEUE_SWITCHES))
        self.switch(PASSING_SWITCHES, 8)
        self.tool("add", self.source.name, "--as", "t", "--apply", self.apply, "--page-size", self.choose.randint(2, 6))

    def switch(self, choices, count):
        chosen = {name: self.choose.choice(choices[name]) for name in self.choose.sample(list(choices), count)}
        self.story.append(f"switch {chosen}")
        self.sim.switch(**chosen)

    # Looking

    def read_table(self):
        with closing(recovered_copy(self.tool).connect()) as db:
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

    # Steps

    def change(self):
        self.source.change()
        self.counts["step", "change of rows"] += 1

    def overlapped_by_a_change(self, command):
        process = self.runner.start_until_held(command)
        self.change()
        self.sim.release()
        return process

    def sync(self, how, *flags):
        """Runs one sync and judges how it ended. Returns its exit code and its messages."""
        newest, was_ready = len(self.source.positions) - 1, self.state == "ready"
        self.story.append(f"at position {newest}")
        code, output, errors, struck, killed, requests = self.runner.run(how, "sync", *flags)

        if (killed or struck) and self.sim.switches["confirm"] == "last_page":
            self.excuses.add("SAP forgets a delta once it has sent it")
        is_left_open = self.sim.switches["recovery"] == "refused" and code == 4 and "ODQMON" in errors
        assert killed or code == 0 or is_left_open or (code in (1, 4) and struck) or (code == 5 and self.excuses)
        if was_ready and not {"--reload", "--take-over"} & set(flags):
            assert not [request for request in requests if request["kind"] == "init"], "it loaded again, unasked"
        is_done = code == 0 and "paused" not in output
        assert is_done or code != 0 or "--max-rows" in flags
        self.check_table(newest if is_done else None)
        if is_done and how == self.runner.undisturbed:
            self.excuses.clear()
        if is_left_open:
            self.sim.expire("pages")
        return code, errors

    def follow_advice(self, message):
        flag = "--take-over" if "--take-over" in message else "--reload"
        assert flag in message
        self.counts["stop", "the subscription or its position is lost"] += 1
        assert self.sync(self.runner.undisturbed, flag, "--discard")[0] == 0, "the way out does not work"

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

    def round(self):
        if self.choose.random() < 0.75:
            self.change()
        if self.choose.random() < 0.2:
            self.switch(PASSING_SWITCHES, 3)
        self.meddle()
        flags = ["--reload", "--discard"] if self.choose.random() < 0.12 else []
        flags += ["--max-rows", self.choose.randint(1, 8)] if self.choose.random() < 0.25 else []
        runner = self.runner
        how = self.choose.choices([runner.undisturbed, runner.with_faults, runner.killed_at_a_request,
                                   runner.killed_at_a_write, runner.killed_at_a_random_time,
                                   self.overlapped_by_a_change], [3, 5, 4, 5, 3, 1])[0]
        code, message = self.sync(how, *flags)
        if code == 5:
            self.follow_advice(message)

    def finish(self):
        """Left in peace, every mirror catches up."""
        code, message = self.sync(self.runner.undisturbed)
        if code == 4:
            code, message = self.sync(self.runner.undisturbed)
        if code != 0:
            self.follow_advice(message)
        assert self.position == len(self.source.positions) - 1
        assert self.tool.sql("SELECT count(*) FROM odp_stage") == [(0,)]
