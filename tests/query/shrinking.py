"""Cuts a statement down to the part that makes it fail."""
import re
import time

from statements import TOKEN

WORD = re.compile(rf"(?:{TOKEN.pattern})\s*", re.DOTALL)


def without_some(words, start):
    """The words less a stretch that begins at `start`, and less the parentheses that open there or just after it."""
    depth, ends, closing = 0, [], None
    for end in range(start, len(words)):
        depth += {"(": 1, ")": -1}.get(words[end].strip(), 0)
        if depth < 0:
            break
        if depth == 0:
            ends.append(end + 1)
            closing = closing or (words[end].strip() == ")" and end)
    opening = next((at for at in range(start, min(start + 2, len(words))) if words[at].strip() == "("), None)
    if closing and opening is not None:
        yield words[opening + 1:closing]
    for end in reversed(ends):
        yield words[:start] + [" "] * (start > 0 and words[start - 1][-1] not in " (.") + words[end:]
    if closing and opening is not None:
        yield words[:start] + words[opening + 1:closing] + [" "] + words[closing + 1:]


def shrink(sql, fails, most_seconds):
    """A shorter statement for which fails(statement) still holds."""
    deadline, before = time.process_time() + most_seconds, None
    while sql != before:
        before, start = sql, 0
        while start < len(words := WORD.findall(sql)) and time.process_time() < deadline:
            texts = ("".join(shorter).strip() for shorter in without_some(words, start))
            found = next((text for text in texts if len(text) < len(sql) and fails(text)), None)
            sql, start = found or sql, start + (not found)
    return sql
