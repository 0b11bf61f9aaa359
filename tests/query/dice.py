"""The random choices behind a statement."""
import random


class Dice:
    def __init__(self, seed):
        self.random = random.Random(seed).random

    def below(self, bound):
        return int(self.random() * bound)

    def chance(self, share):
        return self.random() < share

    def pick(self, choices):
        return choices[int(self.random() * len(choices))]

    def some(self, choices, count):
        left = list(choices)
        return [left.pop(self.below(len(left))) for _ in range(min(count, len(left)))]


def weighted(**weights):
    """A list to pick from."""
    return [name for name, weight in weights.items() for _ in range(weight)]
