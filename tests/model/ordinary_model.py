"""A seeded model of a mirror of an ordinary set, whose rows change between the pages of a read."""
import json
import random
from collections import Counter
from contextlib import closing
from functools import reduce
from math import inf
from operator import and_, or_
from typing import NamedTuple

import reading
from disturbances import PASSING_SWITCHES, Runner
from exclusions import hidden_cut
from filters import random_filters
from mirror import complaint
from ordinary import SERVICES
from tool import Tool

FIELDS = "DOC String(4) key, NAME String(9), ST String(4), QTY Int32, NUM Numc(3)"
MOST_READS = 8  # that the tool compares; a set in key order has to ride out fewer changes than that
OPTION = ["honoured"] * 3 + ["ignored", "rejected"]

# The first value of each is the simulator's default.
PAGING_SWITCHES = {
    "max_page_size": [0, 3, 10, 20], "page_size_without_top": [0, 0, 10], "paging": ["skiptoken", "skip", "silent"],
    "maxpagesize": ["ignored", "honoured"], "top": OPTION, "skip": OPTION, "orderby": [*OPTION, "within_page"],
    "inlinecount": [*OPTION, "of_page"], "natural_order": ["stored", "key", "scattered", "unstable"],
    "text_order": ["bytes", "caseless", "digits_last"],
    "filter": ["honoured"] * 3 + ["ranges_only", "ignored", "rejected"],
}


class Row(NamedTuple):
    DOC: str
    NAME: str  # new at each change, so that no row comes back
    ST: str
    QTY: int
    NUM: str


class OrdinarySet:
    """Changes the simulator's table, at once or between replies, and remembers each state of it."""

    def __init__(self, sim, choose):
        self.sim, self.choose, self.stamps = sim, choose, 0
        self.has_key = choose.random() < 0.8
        self.name = sim.create("T", FIELDS, unique=self.has_key, process="ordinary",
                               key_form="declared" if self.has_key else "none")
        rows = [row for key in self.free_keys(Counter(), choose.choice([8, 25, 40, 70])) for row in self.new_rows(key)]
        sim.insert("T", rows)
        self.states, self.planned = [Counter(rows)], []

    def free_keys(self, state, count):
        free = sorted({f"{start}{n:03}" for start in "1DE" for n in range(60)} - {row.DOC for row in state})
        return self.choose.sample(free, min(count, len(free)))

    def new_rows(self, key):
        """One row, or now and then equal ones where there is no key."""
        self.stamps += 1
        row = Row(key, f"n{self.stamps}", self.choose.choice(["open", "paid", "held"]), self.choose.randint(1, 20),
                  f"{self.choose.randint(1, 20):03}")
        return [row] * (1 if self.has_key else self.choose.choice([1, 1, 1, 2]))

    def changed(self, state):
        """A transaction on neighbouring keys or on free ones, and the state that it leads to."""
        count, keys = self.choose.choice([1, 1, 1, 2, 5, 15]), sorted({row.DOC for row in state})
        kind = self.choose.choice(["insert", "delete", "update"]) if keys else "insert"
        gone = keys[self.choose.randrange(len(keys)):][:count] if kind != "insert" else []
        come = {"insert": self.free_keys(state, count), "update": gone, "delete": []}[kind]
        rows = [row for key in come for row in self.new_rows(key)]
        if kind == "update" and self.has_key and self.choose.random() < 0.5:  # which keeps its place in the table
            script = [f"UPDATE T SET (NAME, ST, QTY, NUM) = {row[1:]} WHERE DOC = '{row.DOC}'" for row in rows]
        else:
            script = [f"DELETE FROM T WHERE DOC = '{key}'" for key in gone]
            script += [f"INSERT INTO T VALUES {tuple(row)}" for row in rows]
        after = Counter({row: n for row, n in state.items() if row.DOC not in gone}) + Counter(rows)
        return "; ".join(script), after, f"{kind} {' '.join(gone or come)}"

    def change(self):
        script, state, told = self.changed(self.states[-1])
        self.sim.sql(f"BEGIN IMMEDIATE; {script}; COMMIT")
        self.states.append(state)
        return told

    def plan(self, quiet_replies, count):
        state, self.planned = self.states[-1], [("", None, "")] * quiet_replies
        for _ in range(count):
            self.planned.append(self.changed(state))
            state = self.planned[-1][1]
        self.sim.between_pages(*(script for script, _, _ in self.planned))

    def settle(self):
        """Tells of the planned changes that a reply has set off, and drops the rest."""
        (waiting,), = self.sim.rows("SELECT count(*) FROM sim_changes")
        made = [(reply, state, told) for reply, (script, state, told)
                in enumerate(self.planned[:len(self.planned) - waiting], 1) if script]
        self.states += [state for _, state, _ in made]
        self.plan(0, 0)
        assert Counter(self.sim.rows("SELECT * FROM T")) == self.states[-1], "the model has lost track of its source"
        return [f"after reply {reply}: {told}" for reply, _, told in made]


class OrdinaryLife:
    rounds = 50

    def __init__(self, sim, folder, seed, preload):
        self.sim, self.choose, self.counts = sim, random.Random(seed), Counter()
        self.source = OrdinarySet(sim, self.choose)
        self.story = [f"seed {seed}: ordinary, {self.source.states[0].total()} rows, has key: {self.source.has_key}"]
        self.tool = Tool(folder / "sap.db", {**sim.env(), **preload, "ODP_RETRIES": "2"})
        self.runner = Runner(sim, self.tool, self.choose, self.story, self.counts)
        self.filters, self.rows = (), None  # the table's rows, once it is loaded
        self.most_rows = inf  # that the last command was to read, which also bounds its pages
        self.begun_at = None  # the earliest state that an unfinished read may have rows of

    def begin(self):
        """Chooses a service, and adds the table."""
        choose = self.choose
        usual = {name: values[0] for name, values in PAGING_SWITCHES.items()}
        mixed = {name: choose.choice(values) for name, values in PAGING_SWITCHES.items()}
        service = usual | SERVICES[choose.choice(list(SERVICES))]
        service = mixed if choose.random() < 0.4 and not hidden_cut(mixed) else service
        passing = {name: choose.choice(PASSING_SWITCHES[name])
                   for name in ("link_origin", "link_position", "field_order", "errors", "gzip", "keep_alive")}
        self.story.append("switch " + " ".join(f"{name}={value}" for name, value in (service | passing).items()))
        self.sim.switch(**service, **passing)
        self.filters = random_filters(choose, Row._fields) if choose.random() < 0.4 else ()
        self.rows = self.begun_at = None
        is_upsert = self.source.has_key and choose.random() < 0.8
        storage, self.page_size = choose.choice(["compressed", "plain"]), choose.choice([7, 25, 50000])
        options = ["--storage", storage, "--page-size", self.page_size]
        options += [] if is_upsert else ["--apply", "append"]
        options += [word for each in self.filters for word in ("--filter", each)]
        assert self.runner.run(self.runner.undisturbed, "add", self.source.name, "--as", "t", *options).code == 0

    def round(self):
        steps = {self.change: 50, self.sync: 55, self.start_anew: 6, self.verify: 0 if self.rows is None else 14}
        self.choose.choices(list(steps), list(steps.values()))[0]()

    def finish(self):
        """Left in peace, the table equals the source, unless the service cannot be read whole."""
        if self.run_sync(self.runner.undisturbed, ["--allow-empty"], is_quiet=True) == 0:
            self.verify(is_quiet=True)
        assert self.runner.run(self.runner.undisturbed, "verify", "--offline").code == 0 or self.rows is None

    # Looking

    def read_table(self, was_killed):
        with closing(reading.connect(self.tool)) as db:
            assert not was_killed or db.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
            contents = reading.read_tables(db)[self.source.name].contents
        return contents and Counter(Row(*(row[contents.columns.index(name)] for name in Row._fields))
                                    for row in contents.rows)

    def bounds(self, since):
        """The rows inside the filters that have lasted from that state on, and those that have existed."""
        states = self.source.states[since:]
        return [Counter({row: count for row, count in reduce(join, states).items()
                         if all(each.accepts(getattr(row, each.field)) for each in self.filters)})
                for join in (and_, or_)]

    def check_whole(self, rows, since):
        lasting, existing = self.bounds(since)
        assert rows is not None, "the table is missing"
        assert not lasting - rows, f"wrong table: it lacks {list(lasting - rows)[:3]}"
        assert not rows - existing, f"wrong table: it has {list(rows - existing)[:3]} too often"
        self.counts["check", "whole reads of an ordinary set that " + (
            "was quiet" if since == len(self.source.states) - 1 else "changed")] += 1

    def causes(self, since):
        """Each cause that the model has brought about, with its exit code and words of its message."""
        switches, states = self.sim.switches, self.source.states[since:]
        preferred = min(self.page_size, self.most_rows) if switches["maxpagesize"] == "honoured" else 0
        cap = min(filter(None, (switches["max_page_size"], switches["page_size_without_top"], preferred)), default=0)
        is_capped = cap and max(state.total() for state in states) >= cap
        is_sorted = self.source.has_key and switches["orderby"] == "honoured"
        if len(states) > (MOST_READS if is_sorted and switches["skip"] == "honoured" else 1):
            yield "rows that keep changing", 4, "no two of"
        if switches["natural_order"] == "unstable" and is_capped and not is_sorted:
            yield "pages in no fixed order", 4, "no fixed order"
        if switches["paging"] == "silent" and is_capped and switches["skip"] != "honoured":
            yield "a reply that is cut short, with no way to the rest", 1, "more rows than"
        lasting, existing = (rows.total() for rows in self.bounds(since))
        has_nothing_to_split = lasting <= 1 and existing > lasting
        if switches["skip"] != "honoured" and (len(states) > MOST_READS or has_nothing_to_split):
            yield "a set that keeps shrinking, with no $skip to tell that from a cut", 1, "try again"
        if switches["paging"] == "skip" and switches["skip"] != "honoured":
            yield "next links that the service itself does not follow", 1, ""
        if self.rows and not lasting:
            yield "a load has no rows", 5, "--allow-empty"

    def explain(self, outcome, since):
        if outcome.code in (1, 4) and outcome.struck:
            return
        said = outcome.output + outcome.errors
        cause = next((name for name, code, words in self.causes(since) if code == outcome.code and words in said), None)
        assert cause, f"exit {outcome.code} for no cause: {complaint(outcome.errors) or said}"
        self.counts["stop", cause] += 1

    # Steps

    def change(self):
        self.story.append(self.source.change())
        self.counts["step", "change of rows"] += 1

    def start_anew(self):
        assert self.runner.run(self.runner.undisturbed, "remove", "t").code == 0, "a table cannot be removed"
        self.begin()

    def read(self, how, is_quiet, *command):
        """Runs a command, mostly with changes between its pages: a few, or more than it can wait for."""
        if not is_quiet and self.choose.random() < 0.65:
            self.source.plan(self.choose.choice([0, 0, 1, 2, 4]), self.choose.choice([1, 1, 2, 3, 5, 30]))
        self.most_rows = command[command.index("--max-rows") + 1] if "--max-rows" in command else inf
        outcome = self.runner.run(how, *command)
        told = self.source.settle()
        self.story += [f"  {line}" for line in told]
        self.counts["disturbance", "changes between pages"] += len(told)
        return outcome

    def sync(self):
        runner, choose = self.runner, self.choose
        flags = ["--max-rows", choose.choice([1, 10, 20, 1000])] * (
            choose.random() < (0.25 if self.begun_at is None else 0.8))
        flags += ["--reload"] * (choose.random() < 0.05) + ["--allow-empty"] * (choose.random() < 0.5)
        self.run_sync(choose.choices([runner.undisturbed, runner.with_faults, runner.killed_at_a_request,
                                      runner.killed_at_a_write], [65, 17, 8, 10])[0], flags)

    def run_sync(self, how, flags, is_quiet=False):
        since = len(self.source.states) - 1
        self.begun_at = since if self.begun_at is None else self.begun_at
        since = self.begun_at if "--max-rows" in flags else since  # only that goes on with an unfinished read
        outcome = self.read(how, is_quiet, "sync", "t", *flags, "--json")
        rows = self.read_table(outcome.killed)
        is_paused = outcome.code == 0 and json.loads(outcome.output)["result"] == "paused"
        assert not is_paused or "--max-rows" in flags, "a load has paused unasked"
        if (outcome.code == 0 and not is_paused) or (outcome.killed and rows != self.rows):
            self.check_whole(rows, since)
            self.rows, self.begun_at = rows, None
        assert rows == self.rows, "a sync that did not finish has changed the table"
        if outcome.code > 0:
            self.explain(outcome, since)
        self.counts["check", "reads of an ordinary set that paused"] += is_paused
        return outcome.code

    def verify(self, is_quiet=False):
        since = len(self.source.states) - 1
        outcome = self.read(self.runner.undisturbed, is_quiet or self.choose.random() < 0.5, "verify", "t")
        assert self.read_table(False) == self.rows, "`verify` has changed the table"
        if outcome.code not in (0, 6):
            self.explain(outcome, since)
            return
        lasting, existing = self.bounds(since)
        is_equal = lasting == existing == self.rows
        differs = not set(lasting) <= set(self.rows) <= set(existing)  # without a key, it compares distinct rows
        if is_equal or differs:
            assert outcome.code == (6 if differs else 0), f"`verify` exits {outcome.code}, wrongly"
            self.counts["check", f"`verify` had to exit {outcome.code}"] += 1
