"""Reads what tests/embed/api_host.c prints."""
import json
from types import SimpleNamespace


def command_line(*calls):
    return [word for call in calls for word in (",", *map(str, call))][1:]


def read_calls(output):
    calls = []
    seen = {"progress": [], "notice": [], "table": []}
    for line in output.splitlines():
        kind, *cells = line.split("\t")
        if kind != "end":
            seen[kind].append(cells)
            continue
        code, message, remedy, result = cells
        calls.append(SimpleNamespace(code=int(code), message=message, remedy=remedy, result=json.loads(result), **seen))
        seen = {kind: [] for kind in seen}
    return calls
