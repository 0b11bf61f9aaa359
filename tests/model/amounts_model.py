"""A seeded model of a table with amounts in currencies that do not have two decimals. The source holds SAP's internal
form, and sends either that or true amounts. The user answers rightly or wrongly, and the system's decimals arrive late.

After exit 0 the table holds the source's true amounts; under a wrong answer, exactly what that answer makes of them."""
import json
import random
from collections import Counter
from contextlib import closing
from decimal import Decimal

import reading
from disturbances import PASSING_SWITCHES, Runner
from fed import files, latest, records
from tool import Tool

FIELDS = ("ID Int32 key, NET Decimal(13,2) measure unit=CUR, CUR String(5) semantics=currency-code, "
          "LOCAL Decimal(13,2) measure unit=HW, HW String(5) semantics=currency-code")
STANDARD = {"JPY": 0, "HUF": 0, "KWD": 3, "USDN": 5}
OWN = [STANDARD, STANDARD, {"JPY": 0, "KWD": 3, "USDN": 5}, {**STANDARD, "USD": 4}]
KINDS = [("cdc", "upsert"), ("cdc", "upsert"), ("abr", "upsert"), ("none", "upsert"), ("ordinary", "upsert"),
         ("additive", "sum"), ("abr", "sum"), ("additive", "append"), ("none", "append")]
LEAST = 50  # of the filter on NET
OFFLINE = {"ODP_URL": ""}


def shifted(amount, currency, decimals):
    return amount.scaleb(2 - decimals.get(currency, 2))


class AmountsLife:
    rounds = 40

    def __init__(self, sim, folder, seed, preload):
        self.sim, self.folder, self.choose, self.counts = sim, folder, random.Random(seed), Counter()
        self.story = [f"seed {seed}"]
        self.tool = Tool(folder / "sap.db", {**sim.env(), **preload, "ODP_RETRIES": "2"})
        self.runner = Runner(sim, self.tool, self.choose, self.story, self.counts)
        self.rows, self.last_id, self.has_list, self.was_unusual = {}, 0, False, False

    def begin(self):
        choose = self.choose
        self.process, self.mode = choose.choice(KINDS)
        self.form = choose.choice(["internal", "internal", "internal", "true", "true_undeclared"])
        self.decimals = choose.choice(OWN)
        self.currencies = ["EUR"] * choose.choice([1, 8]) + choose.sample([*STANDARD, "USD"], choose.randint(1, 3))
        self.is_round = choose.random() < 0.7  # most of its amounts prove nothing
        self.has_filter = self.mode == "upsert" and choose.random() < 0.3
        switches = {name: choose.choice(PASSING_SWITCHES[name]) for name in ("row_order", "decimals", "empty_delta")}
        switches |= {"amounts": self.form, "confirm": choose.choice(["never", "next_token"])}
        switches |= {"leaving_rows": "deleted"}  # or a filter that is sent loses changes, as its option warns
        self.story.append(f"{self.process} as {self.mode}; {switches}; decimals {self.decimals}")
        self.sim.switch(**switches)
        self.list = self.sim.create("TCURX", "CURRKEY String(5) key, CURRDEC Byte", self.decimals.items())
        source = self.sim.create("T", FIELDS, process=self.process)
        self.write(0, (0, Decimal("99.00"), "EUR", Decimal("1.00"), "EUR"))  # so that it is never empty
        for _ in range(choose.randint(0, 4)):
            self.post()
        options = ["--apply", self.mode, "--storage", choose.choice(["compressed", "plain"]), "--page-size",
                   choose.choice([1, 2, 50]), *["--filter", f"NET>={LEAST}", "--filter-in-sap"] * self.has_filter,
                   *["--amounts", self.answer()] * (choose.random() < 0.2)]
        assert self.run("add", source, "--as", "t", *options).code == 0, "`add` has failed"

    def round(self):
        steps = {self.post: 10, self.sync: 6, self.set: 1.5, self.feed: 1, self.add_list: 0.6 * (not self.has_list)}
        self.choose.choices(list(steps), list(steps.values()))[0]()

    def finish(self):
        """With the system's decimals and the right answer, the table has the true amounts."""
        if not self.has_list:
            self.add_list()
        self.set(self.right_answer, self.runner.undisturbed)
        self.catch_up(lambda: self.right_answer)
        assert self.held() == self.expected(self.true), "the table does not end with the true amounts"
        self.feed()
        for options in ["t"], ["--offline"]:
            assert self.run("verify", *options).code == 0, "`verify` disagrees"

    # In SAP

    def amount(self):
        cents = self.choose.choice([0, *(self.choose.randint(-900, 10 ** self.choose.choice([3, 5, 8])),) * 9])
        return Decimal(cents * 100 if self.is_round and self.choose.random() < 0.98 else cents).scaleb(-2)

    def write(self, key, row):
        if row:
            self.sim.sql("INSERT INTO T VALUES (?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET (NET, CUR, LOCAL, HW) = "
                         "(excluded.NET, excluded.CUR, excluded.LOCAL, excluded.HW)", list(map(str, row)))
            self.rows[key] = row
            self.was_unusual |= any(amount and currency != "EUR" for amount, currency in (row[1:3], row[3:5]))
        else:
            self.sim.sql("DELETE FROM T WHERE ID = ?", (key,))
            del self.rows[key]
        self.story.append(f"row {key}: {' '.join(map(str, row or ['deleted']))}")

    def post(self):
        for _ in range(self.choose.randint(1, 3)):
            self.last_id += 1
            key = self.choose.choice([self.last_id, self.last_id, *list(self.rows)[1:4]])
            row = (key, self.amount(), self.choose.choice(self.currencies), self.amount(),
                   self.choose.choice(self.currencies))
            self.write(key, None if key in self.rows and self.choose.random() < 0.3 else row)
        self.counts["step", "change of rows"] += 1

    # What is due

    @property
    def right_answer(self):
        return "shift" if self.form == "internal" else "as-sent"

    def answer(self):
        return self.right_answer if self.choose.random() < 0.7 else self.choose.choice(["shift", "as-sent"])

    def true(self, amount, currency):
        return shifted(amount, currency, self.decimals)

    def sent(self, amount, currency):
        return amount if self.form == "internal" else self.true(amount, currency)

    def shifted(self, amount, currency):
        return shifted(self.sent(amount, currency), currency, self.decimals if self.has_list else STANDARD)

    def readings(self):
        """What the table may make of an amount. Decimals that it does not know yet can mislead it."""
        answer = self.seen().settings.get("amounts")
        if answer:
            return [self.shifted if answer == "shift" else self.sent]
        return [self.true] if self.has_list or self.decimals == STANDARD else [self.shifted, self.sent]

    def totals(self, rows):
        """Rows as they are; totals and records added up, with those of zero left out."""
        if self.mode == "upsert" or self.process == "none":
            return sorted(rows)
        sums = Counter()
        for key, net, currency, local, local_currency in rows:
            sums[key, "NET", currency] += net
            sums[key, "LOCAL", local_currency] += local
        return sorted(item for item in sums.items() if item[1])

    def expected(self, read):
        rows = [(key, read(net, currency), currency, read(local, local_currency), local_currency)
                for key, net, currency, local, local_currency in self.rows.values()]
        return self.totals(row for row in rows if not self.has_filter or row[1] >= LEAST)

    def seen(self):
        with closing(reading.connect(self.tool)) as db:
            return next(table for table in reading.read_tables(db).values() if table.name == "t")

    def cells(self):
        contents = self.seen().contents
        places = [contents.columns.index(name) for name in ("ID", "NET", "CUR", "LOCAL", "HW")] if contents else []
        return contents and sorted(tuple(row[place] for place in places) for row in contents.rows)

    def held(self):
        return self.totals(self.cells())

    # Commands

    def run(self, *command, how=None):
        return self.runner.run(how or self.runner.undisturbed, *command)

    def offline(self, command):
        return self.tool.start(*command, env=OFFLINE)

    def add_list(self):
        assert self.run("add", self.list, "--as", "currencies").code == self.run("sync", "currencies").code == 0
        self.has_list = True

    def sync(self, flags=None, how=None):
        runner = self.runner
        flags = self.choose.choices([[], ["--reload", "--discard"], ["--max-rows", 2]], [8, 1, 1])[0] \
            if flags is None else flags
        how = how or self.choose.choices([runner.undisturbed, runner.killed_at_a_write, runner.killed_at_a_request],
                                         [8, 2, 1])[0]
        outcome = self.run("sync", "t", *flags, how=how)
        if outcome.code == 0 and "--max-rows" not in flags:
            assert self.held() in map(self.expected, self.readings()), f"the table has other amounts: {self.held()}"
            self.counts["check", "tables whose amounts were the source's"] += 1
        if outcome.code > 0:
            self.judge_stop(outcome)
        return outcome

    def judge_stop(self, outcome):
        if "--take-over" in outcome.errors:  # a kill has left a subscription that cannot be shown to be ours
            self.sync(["--take-over", "--discard"], self.runner.undisturbed)
            return
        is_question = "--amounts" in outcome.errors
        assert outcome.code == 5 and (is_question or "filter on an amount" in outcome.errors), "it stops for no cause"
        assert self.was_unusual if is_question else self.has_filter, "it stops for no cause"
        self.counts["stop", "the form of amounts" if is_question else "another form under a filter on an amount"] += 1
        if is_question and self.choose.random() < 0.7:
            self.set()

    def set(self, answer=None, how=None):
        runner = self.runner
        words = ["--amounts", answer or self.answer()] if answer or self.choose.random() < 0.85 else \
            ["--unset", "amounts"]
        how = how or self.choose.choice([runner.undisturbed] * 2 + [self.offline, runner.killed_at_a_write])
        before = self.seen()
        outcome = self.run("set", "t", *words, how=how)
        if outcome.code > 0:
            assert self.seen() == before or outcome.requests, "a `set` that has failed has changed the table"
            assert self.has_filter or (outcome.code == 5 and "--unset" in words), "an answer is refused"
        if outcome.code == 5 and "--reload" in outcome.errors and answer:
            self.run("set", "t", *words, "--reload")
        asked = {request["kind"] for request in outcome.requests} & {"init", "snapshot", "delta", "page"}
        assert self.has_filter or not asked, "an answer has cost an extraction"

    def catch_up(self, answer):
        for _ in range(4):
            outcome = self.run("sync", "t")
            if outcome.code == 0:
                return
            if "--amounts" in outcome.errors:
                self.set(answer(), self.runner.undisturbed)
            else:
                self.run("sync", "t", "--reload", "--discard", *["--take-over"] * ("--take-over" in outcome.errors))
        raise AssertionError("the hints do not lead to exit 0")

    def feed(self):
        """The feed gives the table, and its fields are wide enough for every amount."""
        seen = self.seen()
        if not seen.contents:
            return
        assert self.run("feed", "t", "--to", "lake", "--format", "jsonl").code == 0, "the feed has failed"
        rows = latest(records(files(self.folder / "lake")), sorted(seen.key), ("ID", "NET", "CUR", "LOCAL", "HW"))
        assert sorted((int(key), Decimal(net), currency, Decimal(local), local_currency)
                      for key, net, currency, local, local_currency in rows) == self.cells(), "the feed differs"
        self.counts["check", "feeds that were replayed"] += 1
        lines = self.run("export", "t", "--format", "jsonl").output.splitlines()
        for name in "NET", "LOCAL":
            scales = {json.loads(line, parse_float=Decimal)[name].as_tuple().exponent for line in lines}
            assert len(scales) <= 1 or not self.has_list and self.decimals != STANDARD, f"{name} is too narrow"
