"""Runs one seed of one model, against a simulator of its own."""
import traceback
from collections import Counter
from typing import NamedTuple

from amounts_model import AmountsLife
from crash_model import CrashLife
from masks_model import MasksLife
from ordinary_model import OrdinaryLife
from settings_model import SettingsLife
from simulator import Simulator

CYCLE = 11  # of seeds; it shares no factor with the number of the crash model's variants
RARE_LIVES = {0: CrashLife, 3: MasksLife, 5: OrdinaryLife, 8: AmountsLife}  # by their place in the cycle


class Result(NamedTuple):
    counts: Counter  # by heading and name
    failure: str = ""  # with the story that led to it


def model_for(seed):
    return RARE_LIVES.get(seed % CYCLE, SettingsLife)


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
