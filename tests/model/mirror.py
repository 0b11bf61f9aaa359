"""Runs commands on one mirror. After each of them, every table has to be right, and every stop explained."""
import json
import re
from contextlib import closing

import causes
import reading
from beliefs import Attempt, Table
from choices import mended
from past import Past
from settings import OFFLINE_OPTIONS, Settings, objections

DECISIONS = ("--reload", "--take-over", "--discard", "--allow-empty")
MOST_HINTS = 8  # that may follow one another on the way to exit 0


def complaint(errors):
    """The message and the hint."""
    found = re.findall(r"^odp-mirror: (.*)(?:\nhint: (.*))?", errors, re.MULTILINE)
    return dict(zip(("message", "hint"), found[-1])) if found else {}


class Mirror:
    def __init__(self, sim, runner, choose, counts):
        self.sim, self.runner, self.choose, self.counts = sim, runner, choose, counts
        self.tables, self.past = [], Past()
        self.last_extraction = 0

    def connect(self):
        return closing(reading.connect(self.runner.tool))

    def new_extractions(self):
        found = self.sim.rows("SELECT id, table_name, kind FROM sim_extractions WHERE id > ?", (self.last_extraction,))
        self.last_extraction = max((id for id, _, _ in found), default=self.last_extraction)
        return found

    def check(self, attempts, outcome):
        """A table that has no attempt must be as it was. Returns the ways out for each table that has stopped."""
        extractions, stops = self.new_extractions(), {}
        with self.connect() as db:
            if outcome.killed:
                assert db.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
            seen, sync = reading.read_tables(db), reading.newest_sync(db)
        assert len(seen) <= len(self.tables), "the mirror has a table too many"
        for table in self.tables:
            source, attempt, before = table.source, attempts.get(table, Attempt("nothing")), table.beliefs
            kinds = {kind for _, name, kind in extractions if name == source.table}
            table.note_reads(kinds, attempt)
            may_be_unstored = attempt.code or outcome.struck or attempt.command == "set"
            if "delta" in kinds and source.switches["confirm"] == "last_page" and may_be_unstored:
                source.is_chain_in_doubt = True  # such a system forgets a delta once it has sent it
            elif "delta" in kinds and not attempt.code:
                source.is_chain_in_doubt = False
            table.update(attempt, seen.get(source.name))
            is_fault = attempt.code in (1, 4) and outcome.struck
            if attempt.code > 0 and not is_fault and attempt.command in ("sync", "set"):
                stops[table] = attempt, causes.explain(table, before | table.beliefs, attempt)
                self.counts["stop", stops[table][1][0][0].name] += 1
        self.past.note(sync, self.tables)
        return stops

    def run(self, how, *command, tables=(), flags=()):
        """For a command that reads no rows into a table."""
        outcome = self.runner.run(how, *command, *flags)
        self.check(dict.fromkeys(tables, Attempt(command[0], flags, code=outcome.code)), outcome)
        return outcome

    def add(self, how, source, config):
        given = config.settings.differing(Settings())
        outcome = self.runner.run(how, "add", source.name, "--as", config.name, "--storage", config.storage,
                                  *config.settings.arguments(given))
        with self.connect() as db:
            is_there = source.name in reading.read_tables(db)
        assert outcome.killed or is_there == (outcome.code == 0), "the exit code of `add` does not tell what it did"
        if outcome.code > 0 and not (outcome.code in (1, 4) and outcome.struck):
            objection = next(objections(source, config.settings), None)
            assert objection and outcome.code in (2, 5), f"`add` refused for no cause: {outcome.errors}"
            assert complaint(outcome.errors).get("hint"), "`add` refused with no hint"
            self.counts["stop", f"settings with {objection}"] += 1
        self.tables += [Table(source, config)] * is_there
        self.check({}, outcome)

    def set(self, how, table, config, flags=()):
        """Gives each option in which the table may differ from `config`, and so settles what a kill has left open."""
        olds = [belief.wanted for belief in table.beliefs] + [belief.config for belief in table.beliefs]
        options = {option for old in olds for option in old.settings.differing(config.settings)}
        words = config.settings.arguments(options)
        if any(old.name != config.name for old in olds):
            config = config._replace(name=config.name + "x" * (config.name == table.name))  # its own name is taken
            words += ["--as", config.name]
        words += ["--storage", config.storage] * (any(old.storage != config.storage for old in olds) or not words)
        outcome = self.runner.run(how, "set", table.name, *words, *flags)
        attempt = Attempt("set", tuple(flags), config, frozenset(options), outcome.code, **complaint(outcome.errors))
        stops = self.check({table: attempt}, outcome)
        if outcome.code == 0 and options - OFFLINE_OPTIONS and table.seen.contents and not table.has_new_load:
            self.counts["check", "changes of fields, key or mode without a reload"] += 1
        return stops

    def sync(self, how, named, flags=()):
        outcome = self.runner.run(how, "sync", *(table.name for table in named), *flags, "--json")
        reports = {report["table"]: report for report in map(json.loads, outcome.output.split("\n")[:-1])}
        is_labelling = "--label" in flags
        attempts = {}
        for table in self.tables:
            if named and table not in named and not (is_labelling and table.seen.contents):
                continue
            names = {table.name, *(belief.wanted.name for belief in table.beliefs)}
            report = next((reports[name] for name in sorted(names) if name in reports), None)
            assert report or outcome.killed, f"the sync has said nothing of {table.name}"
            error = (report["error"] or {"exit": 0}) if report else {"exit": outcome.code}
            is_paused = bool(report) and report["result"] == "paused"
            assert not is_paused or "--max-rows" in flags, "a load has paused unasked"
            attempts[table] = Attempt("sync", tuple(flags), code=error["exit"], is_paused=is_paused,
                                      message=error.get("message", ""), hint=error.get("hint") or "")
        was_paused = any(table.was_paused for table in attempts)
        stops = self.check(attempts, outcome)
        codes = {attempt.code for attempt in attempts.values()} - {0}
        assert outcome.killed or outcome.code in (codes or {0}) or (is_labelling and was_paused), "a wrong exit code"
        if is_labelling:
            self.note_label(flags[flags.index("--label") + 1], outcome)
        return stops

    def note_label(self, label, outcome):
        with self.connect() as db:
            named = db.execute("SELECT sync FROM odp_labels WHERE label = ?", (label,)).fetchall()
        assert outcome.killed or bool(named) == (outcome.code == 0), "the exit code does not tell of the label"
        if named:
            assert named == [(self.past.newest,)], "the label does not name the newest sync"
            is_current = [any(each.basis.position == table.source.now for each in table.beliefs)
                          for table in self.tables if table.seen.contents]
            assert all(is_current), "a label names rows that are older than its run"
            self.past.labels[label] = self.past.newest

    def follow_hints(self, table, attempt, ways_out):
        """Does as the hints say until a sync exits 0. False if only settings with a hidden fault would be left."""
        calm, followed = self.runner.undisturbed, set()
        for _ in range(MOST_HINTS):
            untried = [(cause, way, settings) for cause, way, settings in ways_out
                       if (attempt, way.words) not in followed and way.flag not in attempt.flags]
            assert untried, f"the way out does not work: {attempt.message}; {attempt.hint}"
            _, way, settings = untried[0]
            followed.add((attempt, way.words))
            flags = tuple(flag for flag in attempt.flags if flag in DECISIONS)
            config = attempt.config
            if way.flag:
                flags += (way.flag,)
            else:
                settings = mended(self.choose, table.source, settings, **way.demands)
                if not settings:
                    return False
                config = (config or min(table.beliefs, key=repr).wanted)._replace(settings=settings)
                flags += ("--reload",) * ("--reload" in attempt.hint and "--reload" not in flags)
            stops = self.set(calm, table, config, flags) if config else self.sync(calm, [table], flags)
            if config and "--reload" in flags and not stops and table.source.is_chain_in_doubt:
                followed.clear()  # the load is stored, and a stop in its first delta may have lost the position anew
            is_still_to_take = "--take-over" in flags and not table.seen.contents  # that flag holds for one run
            stops = stops or (config and self.sync(calm, [table], ("--take-over",) * is_still_to_take))
            if not stops:
                self.counts["check", "ways out that were followed to exit 0"] += 1
                return True
            attempt, ways_out = stops[table]
        raise AssertionError(f"{MOST_HINTS} hints have not led out: {attempt.message}; {attempt.hint}")
