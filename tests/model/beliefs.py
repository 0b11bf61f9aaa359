"""The states that a table may be in after a command.

A kill leaves open how far a command came. So the model keeps every state that the docs allow, and drops those that the
table contradicts. When none is left, the table is wrong.
"""
from typing import NamedTuple

from oracle import Basis, Oracle
from settings import OFFLINE_OPTIONS, Config, layout


class Belief(NamedTuple):
    config: Config
    basis: Basis = None  # None until it is loaded
    pending: Config = None  # that of a load which has begun

    @property
    def wanted(self):
        return self.pending or self.config


class Attempt(NamedTuple):
    """What one command was to do to one table, and how that ended."""
    command: str
    flags: tuple = ()
    config: Config = None  # the one that `set` asks for
    options: frozenset = frozenset()  # those that `set` was given
    code: int = 0  # negative for a kill
    is_paused: bool = False
    message: str = ""
    hint: str = ""

    @property
    def reloads(self):
        return "--reload" in self.flags or "--take-over" in self.flags


class Table:
    """All that the model knows of one mirrored table."""

    def __init__(self, source, config):
        self.source, self.seen = source, None
        self.beliefs = {Belief(config)}
        self.loads = []  # the versions at which SAP began a load that may still be finished
        self.deltas = set()  # and those at which it made a delta
        self.has_new_load = False  # in the last command
        self.was_paused = False  # whether --max-rows has had a part in the unfinished load

    @property
    def name(self):
        return self.seen.name

    @property
    def is_fresh(self):
        return all(each.basis and not each.pending and each.basis.position == self.source.now for each in self.beliefs)

    def note_reads(self, kinds, attempt):
        """Takes the kinds of extraction that the simulator has made for the last command."""
        source = self.source
        self.has_new_load = attempt.command != "verify" and ("init" if source.has_delta else "snapshot") in kinds
        if self.has_new_load:
            self.loads = [source.now] + ([] if source.has_delta else self.loads)
        if "delta" in kinds:
            self.deltas.add(source.now)
        self.was_paused |= "--max-rows" in attempt.flags

    # What a command may do

    def amended(self, belief, attempt):
        """After a `set` that has not loaded again."""
        source, basis, config = self.source, belief.basis, attempt.config
        if not basis:
            yield Belief(config, None, belief.pending and config)
            return
        if belief.pending:
            at_once = {option: getattr(config.settings, option) for option in attempt.options & OFFLINE_OPTIONS}
            settings = belief.config.settings._replace(**at_once)
            yield Belief(config._replace(settings=settings), basis._replace(settings=settings), config)
        for shape in {basis.shape, source.latest.shape} if not belief.pending else ():
            before = layout(source, basis.settings, basis.loaded_at, basis.shape).columns
            added = layout(source, config.settings, basis.loaded_at, shape).columns - before
            is_converted = basis.settings.mode == "upsert" != config.settings.mode
            is_chosen = "fields" in attempt.options and basis.settings.fields != config.settings.fields
            for filled in (added, added & set(source.versions[basis.shape].fields)):
                yield Belief(config, basis._replace(
                    settings=config.settings, shape=shape, chosen_at=source.now if is_chosen else basis.chosen_at,
                    converted_at=basis.position if is_converted else basis.converted_at,
                    filled=tuple((dict(basis.filled) | dict.fromkeys(filled, source.now)).items())))

    def decided(self, belief, attempt):
        """The states that the command's own words may bring about, before any rows are read."""
        code, is_new = attempt.code, self.has_new_load
        if attempt.command == "convert":
            storage = attempt.flags[-1]
            converted = Belief(belief.config._replace(storage=storage), belief.basis,
                               belief.pending and belief.pending._replace(storage=storage))
            return [converted] * (code <= 0) + [belief] * (code != 0)
        if attempt.command == "sync":
            begins = attempt.reloads or not belief.basis or not self.source.has_delta or belief.pending
            states = [belief._replace(pending=belief.wanted)] * bool(begins)
            states += [belief] * (not is_new and not (code == 0 and "--reload" in attempt.flags))
            return states + [belief._replace(pending=belief.config)] * bool(belief.pending and code == 5)
        if attempt.command != "set":
            return [belief]
        touches_rows = attempt.config.settings.differing(belief.config.settings) - OFFLINE_OPTIONS
        reloads = attempt.reloads or (belief.basis and not self.source.has_delta and (touches_rows or is_new))
        states = [belief._replace(pending=attempt.config)] * bool(reloads and code not in (2, 5))
        if code <= 0 and "--reload" not in attempt.flags and not is_new:
            states += self.amended(belief, attempt)
        if code != 0 and not (is_new and self.source.has_delta):
            states.append(belief)
        if reloads and (code in (2, 5) or (code < 0 and is_new)):  # a kill may come just after a stop
            states += [belief._replace(pending=belief.config), belief._replace(pending=belief.wanted)]
        return states

    def advanced(self, belief):
        """The states that reading rows may lead to."""
        source, bases = self.source, []
        for at in self.loads if belief.pending else ():
            config, old = belief.pending, belief.basis
            is_kept = old and old.settings.fields == config.settings.fields
            chosen_at = old.chosen_at if is_kept else at
            bases.append((config, Basis(config.settings, at, at, source.versions[at].shape, at, chosen_at,
                                        was_narrowed=bool(config.settings.fields))))
        bases += [(belief.config, belief.basis)] * bool(belief.basis and not belief.pending)
        for config, basis in bases:
            yield Belief(config, basis)
            for position in {basis.position} | {at for at in self.deltas if at > basis.position}:
                yield Belief(config, basis._replace(position=position, shape=source.latest.shape))

    def is_finished(self, belief, attempt):
        """What exit 0 promises of a sync or a reload."""
        if not belief.basis or belief.pending:
            return False
        may_be_old = self.was_paused and not self.source.has_delta and "--label" not in attempt.flags
        return (belief.basis.position == self.source.now or may_be_old) and (
            "--reload" not in attempt.flags or self.has_new_load)

    def successors(self, attempt):
        states = {state for belief in self.beliefs for state in self.decided(belief, attempt)}
        if attempt.command in ("sync", "set") and (attempt.command == "sync" or self.has_new_load):
            states |= {later for state in states for later in self.advanced(state)}
        is_loading = attempt.command == "sync" or (attempt.command == "set" and self.has_new_load)
        if attempt.code == 0 and is_loading and not attempt.is_paused:
            states = {state for state in states if self.is_finished(state, attempt)}
        return {state for state in states if state.pending or not attempt.is_paused}

    # What the table shows

    def contradiction(self, belief, seen, verdicts):
        config = belief.config
        if (seen.name, seen.storage) != (config.name, config.storage):
            return f"is {seen.name}, {seen.storage} in place of {config.name}, {config.storage}"
        settings = [config.settings] + [belief.wanted.settings] * (not belief.basis)
        if seen.settings not in [each.as_json() for each in settings]:
            return f"has the settings {seen.settings} in place of {config.settings.as_json()}"
        if not seen.contents or not belief.basis:
            return None if not seen.contents and not belief.basis else "has rows" if seen.contents else "is missing"
        if belief.basis not in verdicts:
            verdicts[belief.basis] = Oracle(self.source, belief.basis, seen.contents.columns).difference(
                seen.key, seen.contents.rows)
        return verdicts[belief.basis]

    def update(self, attempt, seen):
        assert seen, f"the table of {self.source.name} has gone"
        verdicts = {each.basis: None for each in self.beliefs} if seen == self.seen else {}
        contradictions = {state: self.contradiction(state, seen, verdicts) for state in self.successors(attempt)}
        assert contradictions, f"{seen.name} was loaded again unasked, or exit 0 has left it behind"
        assert not all(contradictions.values()), f"wrong table: {seen.name} " + "\n  or ".join(sorted({
            f"{contradiction}, as of version {state.basis and state.basis.position}"
            for state, contradiction in contradictions.items()}))
        self.beliefs = {state for state, contradiction in contradictions.items() if not contradiction}
        self.seen = seen
        if not any(each.pending for each in self.beliefs):
            self.loads, self.was_paused = [], False
