"""A seeded model of a mirror whose settings and sources keep changing. It chooses the steps; mirror.py judges them."""
import json
import random
from collections import Counter
from decimal import Decimal

import alterations
from choices import changed_settings, random_settings, random_switches
from disturbances import PASSING_SWITCHES, Runner
from exclusions import hidden_fault
from feeding import Feed
from mirror import Mirror, complaint
from past import check_same
from reading import Contents
from settings import Config
from source import Source
from tool import Tool
from verifying import allowed_codes

STORAGES = ("compressed", "compressed", "plain")
LARGE_SEEDS = 25  # one in so many has a source of more than one block
YEN_SEEDS = 4  # and one in so many has yen


class SettingsLife:
    rounds = 80

    def __init__(self, sim, folder, seed, preload):
        self.sim, self.folder, self.choose, self.counts = sim, folder, random.Random(seed), Counter()
        self.story, self.has_large_source = [f"seed {seed}"], seed % LARGE_SEEDS == 1
        self.has_yen = seed % YEN_SEEDS == 3
        tool = Tool(folder / "sap.db", {**sim.env(), **preload, "ODP_RETRIES": "2"})
        self.runner = Runner(sim, tool, self.choose, self.story, self.counts)
        self.mirror = Mirror(sim, self.runner, self.choose, self.counts)
        self.sources, self.feeds, self.names = [], {}, 0

    def begin(self):
        switches = random_switches(self.choose)
        self.switch(switches)
        for table in "ABC"[:self.choose.choice([1, 1, 1, 2, 2, 3])]:
            self.sources.append(Source(self.sim, table, self.choose, switches, self.has_large_source and table == "A",
                                       self.has_yen))
            self.story.append(str(self.sources[-1]))
            self.counts["table", "sources of more than one block"] += self.sources[-1].is_large
        self.change_replies()

    def round(self):
        steps = {self.post: 56, self.alter: 4.5, self.change_replies: 1, self.meddle: 0.3}
        if len(self.mirror.tables) < len(self.sources):
            steps[self.add] = 20 if self.mirror.tables else 200
        if self.mirror.tables:
            steps |= {self.sync: 20, self.set: 11, self.verify: 3.5, self.remove: 0.5, self.convert: 0.7}
        if self.loaded():
            steps |= {self.feed: 3, self.prune: 0.7, self.look_back: 2, self.export: 0.5}
        self.choose.choices(list(steps), list(steps.values()))[0]()

    def finish(self):
        """Left in peace, every table catches up, and all of its history and its feed agree."""
        for table in list(self.mirror.tables):
            self.follow(self.mirror.sync(self.runner.undisturbed, [table]), likelihood=1)
        for table in self.loaded():
            if table in self.feeds:
                self.feed(table, self.runner.undisturbed)
            self.check_past(table, self.mirror.past.kept(table))
        if self.loaded():
            self.verify(self.choose.choice(self.loaded()))
            assert self.mirror.run(self.runner.undisturbed, "verify", "--offline").code == 0, "the file is damaged"

    # Choosing

    def chance(self, likelihood):
        return self.choose.random() < likelihood

    def new_name(self, start):
        self.names += 1
        return f"{start}{self.names}"

    def loaded(self):
        return [table for table in self.mirror.tables if table.seen.contents]

    def how(self, is_offline=False):
        runner = self.runner
        ways = {runner.undisturbed: 78, runner.killed_at_a_write: 10}
        ways |= {} if is_offline else {runner.with_faults: 7, runner.killed_at_a_request: 5}
        return self.choose.choices(list(ways), list(ways.values()))[0]

    def consents(self):
        return ["--discard"] * self.chance(0.6) + ["--allow-empty"] * self.chance(0.1)

    # In SAP

    def switch(self, switches):
        self.story.append("switch " + " ".join(f"{name}={value}" for name, value in switches.items()))
        self.sim.switch(**switches)

    def change_replies(self):
        names = self.choose.sample(list(PASSING_SWITCHES), 3)
        self.switch({name: self.choose.choice(PASSING_SWITCHES[name]) for name in names})

    def post(self):
        source = self.choose.choice(self.sources)
        told = source.post()
        self.story.append(f"{source.table} version {source.now}: {told}")
        self.counts["step", "change of rows"] += 1

    def alter(self):
        source = self.choose.choice(self.sources)
        is_fresh = all(table.is_fresh for table in self.mirror.tables if table.source is source)
        if self.choose.choice(alterations.ALTERATIONS + [alterations.bring_back] * 4 * is_fresh)(source):
            kind, name = source.latest.alteration
            self.story.append(f"{source.table} version {source.now}: {kind} {source.latest.fields.get(name, name)}")
            self.counts["step", f"change of structure: {kind}"] += 1
            self.avoid_hidden_faults()

    def meddle(self):
        """SAP cleans up, or another program loads a source as the same user."""
        source, event = self.choose.choice(self.sources), self.choose.choice(["pages", "tokens", "rival"])
        self.story.append(f"meanwhile: {event} {source.table}")
        if event == "rival":
            self.sim.fetch(source.name, {"Prefer": "odata.track-changes"})
            self.mirror.new_extractions()
        else:
            self.sim.expire(event)
        for each in {"pages": [], "tokens": self.sources, "rival": [source]}[event]:
            each.is_chain_in_doubt = each.has_delta

    # Commands

    def avoid_hidden_faults(self):
        for table in list(self.mirror.tables):
            if any(hidden_fault(table.source, config.settings) for belief in table.beliefs
                   for config in (belief.config, belief.wanted)):
                self.remove(table)

    def follow(self, stops, likelihood=0.75):
        for table, stop in stops.items():
            if self.chance(likelihood) and not self.mirror.follow_hints(table, *stop):
                self.remove(table)

    def add(self):
        mirrored = [table.source for table in self.mirror.tables]
        source = self.choose.choice([source for source in self.sources if source not in mirrored])
        if settings := random_settings(self.choose, source):
            self.mirror.add(self.how(), source, Config(self.new_name("t"), self.choose.choice(STORAGES), settings))

    def remove(self, table=None):
        table = table or self.choose.choice(self.mirror.tables)
        self.mirror.tables.remove(table)
        self.feeds.pop(table, None)
        keeps = self.chance(0.2)
        outcome = self.mirror.run(self.runner.undisturbed, "remove", table.name, *["--keep-subscription"] * keeps)
        assert outcome.code == 0, "a table cannot be removed"
        table.source.is_chain_in_doubt |= keeps

    def sync(self):
        named = [self.choose.choice(self.mirror.tables)] if self.chance(0.4) else []
        flags = ["--reload", *self.consents()] if named and self.chance(0.15) else []
        if self.chance(0.12):
            flags += ["--max-rows", self.choose.choice([1, 2, 3, 5, 700])]
        elif not flags and self.chance(0.12):
            flags += ["--label", self.new_name("label")]
        self.follow(self.mirror.sync(self.how(), named, flags))

    def set(self):
        table = self.choose.choice(self.mirror.tables)
        old = min(table.beliefs, key=repr).wanted
        if settings := changed_settings(self.choose, table.source, old.settings):
            config = Config(self.new_name("t") if self.chance(0.15) else old.name,
                            self.choose.choice(STORAGES) if self.chance(0.25) else old.storage, settings)
            flags = ["--reload", *self.consents()] if self.chance(0.3) else []
            self.follow(self.mirror.set(self.how(), table, config, flags), likelihood=0.5)

    def convert(self):
        named = [self.choose.choice(self.mirror.tables)] if self.chance(0.5) else []
        outcome = self.mirror.run(self.how(is_offline=True), "convert", *(table.name for table in named),
                                  tables=named or self.mirror.tables, flags=("--storage", self.choose.choice(STORAGES)))
        assert outcome.code <= 0, "`convert` has failed"

    def verify(self, table=None):
        table = table or self.choose.choice(self.loaded() or self.mirror.tables)
        outcome = self.mirror.run(self.runner.undisturbed, "verify", table.name, tables=[table])
        allowed = set().union(*(allowed_codes(table, belief) for belief in table.beliefs))
        assert outcome.code in allowed, f"`verify` exits {outcome.code} in place of {sorted(allowed)}"
        if len(allowed) == 1:
            self.counts["check", f"`verify` had to exit {outcome.code}"] += 1

    def feed(self, table=None, how=None):
        table = table or self.choose.choice(self.loaded())
        feed = self.feeds.setdefault(table, Feed(self.folder / self.new_name("lake")))
        command = ["feed", table.name, "--to", feed.folder.name, "--rows-per-file", 900 if table.source.is_large else 7]
        feed.note(table, self.mirror.past)
        outcome = self.mirror.run(how or self.how(is_offline=True), *command)
        if outcome.code > 0:
            assert outcome.code == 5 and feed.excuses, f"the feed has stopped for no cause: {outcome.errors}"
            assert "--restart" in complaint(outcome.errors)["hint"], "a stopped feed names no way out"
            self.counts["stop", f"a feed after {min(feed.excuses)}"] += 1
            feed.restart(table, self.mirror.past)
            outcome = self.mirror.run(self.runner.undisturbed, *command, "--restart")
            assert outcome.code == 0, "the feed's way out does not work"
        if outcome.code == 0:
            feed.check(table.seen, self.mirror.past.newest)
            self.counts["check", "feeds that were replayed"] += 1

    def prune(self):
        past = self.mirror.past
        sync = self.choose.randint(max(past.oldest, 1), past.newest)
        behind = [feed for feed in self.feeds.values() if feed.sent_through < sync]
        obstacles = {"--past-labels": any(past.oldest <= named < sync for named in past.labels.values()),
                     "--past-feeds": behind}
        flags, how = [], self.how(is_offline=True)
        while (outcome := self.mirror.run(how, "prune", "--before", sync, *flags)).code:
            how = self.runner.undisturbed
            if outcome.killed:
                continue
            ways_out = [flag for flag in obstacles if obstacles[flag] and flag in outcome.errors and flag not in flags]
            assert outcome.code == 5 and ways_out, f"`prune` has stopped for no cause: {outcome.errors}"
            self.counts["stop", f"a prune needs {ways_out[0]}"] += 1
            flags.append(ways_out[0])
        assert "--past-labels" in flags or not obstacles["--past-labels"], "`prune` has passed a label unasked"
        past.oldest = sync
        for feed in behind if "--past-feeds" in flags else ():
            feed.excuses.add("a prune")

    def export(self):
        table = self.choose.choice(self.loaded())
        sync = self.choose.choice(self.mirror.past.kept(table))
        outcome = self.mirror.run(self.runner.undisturbed, "export", table.name, "--as-of", sync, "--format", "jsonl")
        assert outcome.code == 0, "`export --as-of` has failed"
        wanted = self.mirror.past.states[table][sync].contents
        rows = [json.loads(line, parse_float=Decimal) for line in outcome.output.splitlines()]
        found = Contents(tuple(rows[0]) if rows else wanted.columns, [tuple(row.values()) for row in rows])
        check_same(f"the export of {table.name} as of {sync}", found, wanted)

    def look_back(self):
        table = self.choose.choice(self.loaded())
        self.check_past(table, [self.choose.choice(self.mirror.past.kept(table))])

    def check_past(self, table, syncs):
        with self.mirror.connect() as db:
            self.mirror.past.check(db, table, syncs)
        self.counts["check", "earlier states that were read"] += len(syncs)
