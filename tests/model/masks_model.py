"""A seeded model of a table whose fields are masked and excluded at any moment of its life, also by commands that are
killed. Python's hmac is the oracle.

Each labelled state is the source's rows of that time under the lists of today, and no hidden value is in any file."""
import json
import random
from collections import Counter

from disturbances import PASSING_SWITCHES, Runner
from personal import KEY, OFFLINE, hidden, stored, traces
from tool import Tool

FIELDS = "BANK String(18) key, POS Int32 key, USR String(12), CITY String(12), NOTE String(40), QTY Int32 measure"
COLUMNS = "BANK", "POS", "USR", "CITY", "NOTE", "QTY"
PERSONAL = "BANK", "USR", "CITY", "NOTE"


class MasksLife:
    rounds = 30

    def __init__(self, sim, folder, seed, preload):
        self.sim, self.choose, self.counts = sim, random.Random(seed), Counter()
        self.story = [f"seed {seed}"]
        (folder / "mirror").mkdir()  # the source's own files hold the clear values
        self.tool = Tool(folder / "mirror" / "sap.db", {**sim.env(), **preload, "ODP_MASK_KEY": KEY})
        self.runner = Runner(sim, self.tool, self.choose, self.story, self.counts)
        self.mask, self.exclude, self.states = [], [], {}

    def begin(self):
        choose = self.choose
        process = choose.choice(["cdc", "cdc", "abr", "none", "ordinary"])
        switches = {name: choose.choice(PASSING_SWITCHES[name]) for name in ("row_order", "empty_delta")}
        switches |= {"delta_options": choose.choice(["request", "init", "must_match", "ignored", "rejected"]),
                     "deletes": choose.choice(["full", "keys_only"])}
        self.story.append(f"{process}; {switches}")
        self.sim.switch(**switches)
        source = self.sim.create("T", FIELDS, [("bank~kept", 0, "usr~0", "", "note~0", 1)], process=process)
        for _ in range(choose.randint(1, 6)):
            self.post()
        if choose.random() < 0.3:
            self.mask, self.exclude = self.longer_lists()
        options = ["--storage", choose.choice(["compressed", "plain"]), "--page-size", choose.choice([2, 5, 50]),
                   *["--filter", "QTY>=0"] * (choose.random() < 0.2 and process != "abr")]
        self.must("add", source, "--as", "t", *options, *self.words(self.mask, self.exclude))

    def round(self):
        steps = {self.post: 8, self.sync: 6, self.disturbed_sync: 3, self.hide: 2, self.convert: 0.5}
        self.choose.choices(list(steps), list(steps.values()))[0]()

    def finish(self):
        self.hide()
        self.sync()
        self.check_past()
        self.must("verify", "t")
        self.must("verify", "--offline")

    def post(self):
        choose = self.choose
        for _ in range(choose.randint(1, 5)):
            key = f"bank~{choose.randrange(9)}", choose.randrange(3)
            texts = [choose.choice(["", f"{name.lower()}~{choose.randrange(4)}"]) for name in PERSONAL[1:]]
            if choose.random() < 0.25:
                self.sim.sql("DELETE FROM T WHERE (BANK, POS) = (?, ?)", key)
            else:
                self.sim.sql("INSERT INTO T VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET (USR, CITY, NOTE, QTY) "
                             "= (excluded.USR, excluded.CITY, excluded.NOTE, excluded.QTY)",
                             (*key, *texts, choose.randrange(1, 99)))
        self.counts["step", "change of rows"] += 1

    def longer_lists(self):
        mask, exclude = list(self.mask), list(self.exclude)
        for name in self.choose.sample(PERSONAL, self.choose.randint(1, 2)):
            names = mask if name == "BANK" or self.choose.random() < 0.6 else exclude
            names += [name] * (name not in names)
        return mask, exclude

    @staticmethod
    def words(mask, exclude):
        return ["--mask", ",".join(mask)] * bool(mask) + ["--exclude", ",".join(exclude)] * bool(exclude)

    def must(self, *command, how=None):
        outcome = self.runner.run(how or self.runner.undisturbed, *command)
        assert outcome.code == 0, f"`{command[0]}` has failed"
        return outcome

    def offline(self, command):
        return self.tool.start(*command, env=OFFLINE)

    def sync(self):
        label = f"at{len(self.states)}"
        outcome = self.runner.run(self.runner.undisturbed, "sync", "--label", label)
        if "--take-over" in outcome.errors:  # a kill has left a subscription that cannot be shown to be ours
            outcome = self.runner.run(self.runner.undisturbed, "sync", "--take-over", "--label", label)
        assert outcome.code == 0, "`sync` has failed"
        self.states[label] = self.sim.rows("T")
        assert stored(self.tool) == hidden(self.states[label], COLUMNS, self.mask, self.exclude), "the table differs"
        self.check_traces(outcome.output + outcome.errors)

    def disturbed_sync(self):
        runner = self.runner
        flags = self.choose.choice([[], ["--reload"], ["--max-rows", 3], ["--reload", "--max-rows", 3]])
        how = self.choose.choice([runner.undisturbed, runner.killed_at_a_write, runner.killed_at_a_request])
        outcome = runner.run(how, "sync", "--trace", *flags)
        self.check_traces(outcome.output + outcome.errors)

    def convert(self):
        self.must("set", "t", "--storage", self.choose.choice(["compressed", "plain"]))

    def hide(self):
        lists = self.longer_lists()
        command = "set", "t", *self.words(*lists)
        if self.choose.random() < 0.4:
            self.runner.run(self.runner.killed_at_a_write, *command)
            settings = json.loads(self.tool.sql("SELECT settings FROM odp_tables")[0][0])
            found = settings.get("mask", []), settings.get("exclude", [])
            assert found in (lists, (self.mask, self.exclude)), "a killed `set` has made half of its change"
            self.mask, self.exclude = found
            self.check_past()
        position = self.tool.sql("SELECT token, state FROM odp_tables")
        self.must(*command, how=self.offline if position[0][1] != "new" else None)
        assert self.tool.sql("SELECT token, state FROM odp_tables") == position, "`set` has moved the position"
        self.mask, self.exclude = lists
        self.check_traces()
        self.check_past()

    def check_traces(self, said=""):
        needles = [f"{name.lower()}~" for name in self.mask + self.exclude]
        found = traces(self.tool, *needles) | {needle for needle in needles if needle in said}
        assert not found, f"{found} can still be read"
        self.counts["check", "searches for masked and excluded values"] += bool(needles)

    def check_past(self):
        for label, rows in self.states.items():
            assert stored(self.tool, as_of=label) == hidden(rows, COLUMNS, self.mask, self.exclude), f"{label} differs"
            self.counts["check", "earlier states that were read"] += 1
