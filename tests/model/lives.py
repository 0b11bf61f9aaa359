"""Runs one seed of one model, against a simulator of its own."""
import traceback
from collections import Counter
from typing import NamedTuple

from crash_model import CrashLife
from settings_model import SettingsLife
from simulator import Simulator

CRASH_SEEDS = 11  # every so many; it shares no factor with the number of that model's variants


class Result(NamedTuple):
    counts: Counter  # by heading and name
    failure: str = ""  # with the story that led to it


def model_for(seed):
    return SettingsLife if seed % CRASH_SEEDS else CrashLife


def live(model, folder, seed, preload, rounds=None):
    with Simulator(folder) as sim:
        life = model(sim, folder, seed, preload)
        try:
            life.begin()
            for _ in range(rounds or life.rounds):
                life.round()
            life.finish()
        except Exception as failure:
            is_worded = isinstance(failure, AssertionError) and str(failure)
            verdict = str(failure) if is_worded else traceback.format_exc()
            return Result(life.counts, "\n".join([*life.story, f"FAILED seed {seed}: {verdict}"]))
    return Result(life.counts)


def steps(counts):
    return sum(count for (heading, _), count in counts.items() if heading == "step")
