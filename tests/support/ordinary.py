"""Ordinary sets, the ways in which services page them, and seeded changes to make between pages."""
from collections import Counter

IGNORES_ALL = dict.fromkeys(["top", "skip", "orderby", "inlinecount"], "ignored")

# Services on which a read can be proven while it goes on.
STEADY = {
    "offset_links": {"max_page_size": 10},
    "skip_links": {"max_page_size": 10, "paging": "skip"},
    "capped": {"max_page_size": 50, "paging": "silent"},
    "rap": {"page_size_without_top": 10, "max_page_size": 40},
    "prefers": {"maxpagesize": "honoured"},
    "no_limit": {},
    "no_top": {"max_page_size": 20, "top": "ignored"},
    "no_count": {"max_page_size": 20, "paging": "silent", "inlinecount": "ignored"},
    "page_count": {"max_page_size": 20, "paging": "silent", "inlinecount": "of_page"},
    "refuses_count": {"max_page_size": 20, "inlinecount": "rejected"},
    "refuses_top": {"max_page_size": 20, "top": "rejected"},
    "own_order": {"max_page_size": 20, "text_order": "digits_last"},
    "sorted_anyway": {"max_page_size": 20, "orderby": "ignored", "natural_order": "key"},
}
# Services that have to be read again if their rows change.
UNSTEADY = {
    "no_order": {"max_page_size": 20, "orderby": "ignored", "natural_order": "scattered"},
    "refuses_order": {"max_page_size": 20, "paging": "silent", "orderby": "rejected"},
    "sorts_pages": {"max_page_size": 20, "orderby": "within_page", "natural_order": "scattered"},
    "no_skip": {"max_page_size": 20, "skip": "ignored"},
    "no_skip_no_limit": {"skip": "ignored"},
    "refuses_skip": {"max_page_size": 20, "skip": "rejected"},
    "ignores_all": IGNORES_ALL,
    "only_links": {**IGNORES_ALL, "max_page_size": 20, "natural_order": "scattered"},
    "refuses_all": {**dict.fromkeys(IGNORES_ALL, "rejected"), "max_page_size": 20},
    "shuffles": {"orderby": "ignored", "natural_order": "unstable"},
    "shuffles_ignores_all": {**IGNORES_ALL, "natural_order": "unstable"},
}
SERVICES = STEADY | UNSTEADY


def key(number):
    """Keys whose order depends on where a service puts digits."""
    return f"{'1A'[number // 10 % 2]}{number:06}"


def create(sim, count=120, **description):
    """The set T, stored out of key order, with room between its keys."""
    rows = [(key(n * 10), f"row {n}") for n in sorted(range(count), key=lambda n: n * 37 % 101)]
    return sim.create("T", "K String(7) key, NAME String(20)", rows, process="ordinary", **description)


def random_changes(rng, count, size=120):
    """Scripts that each insert, update or delete a few rows of T, and now and then many."""
    def change():
        start = rng.randrange(size * 10)
        numbers = range(start, start + rng.choice([1, 1, 1, 3, 40]))
        span = f"rowid IN (SELECT rowid FROM T WHERE K >= '{key(start)}' ORDER BY K LIMIT {min(len(numbers), 12)})"
        added = ", ".join(f"('{key(n)}', 'new {rng.random():.9f}')" for n in numbers)
        return rng.choice([
            f"INSERT OR IGNORE INTO T VALUES {added}",
            f"UPDATE T SET NAME = 'changed {rng.random():.9f}' WHERE {span}",
            f"DELETE FROM T WHERE {span}",
        ])
    return [change() for _ in range(count)]


def assert_whole(got, before, after, has_key=True):
    """Each row that is the same before and after has come once. No script of random_changes restores a row."""
    lasting = Counter(before) & Counter(after)
    counts = Counter(got)
    assert {row: counts[row] for row in lasting} == lasting
    assert not has_key or len({row[0] for row in got}) == len(got)
