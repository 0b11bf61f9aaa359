"""What `verify` has to say of a table."""
from collections import Counter

from exclusions import cannot_be_verified
from filters import passes
from oracle import Oracle
from source import UNPARSABLE, WHOLE_ROWS


def compared_view(oracle, at):
    """What `verify` compares at the least, at one version of the source: rows, or else totals."""
    settings, fields = oracle.settings, oracle.fields
    rows = [row for row in oracle.source.versions[at].rows.values()
            if oracle.is_kept(row) and passes(settings.load_filter, row, fields)]
    names = sorted(name for name in oracle.layout.columns if fields[name].kind != "mode")
    has_images = oracle.source.process in WHOLE_ROWS + ("none",) and oracle.source.sap_key(at)
    if settings.mode == "upsert" or (settings.mode == "append" and has_images):
        return Counter(tuple(row.values[name] for name in names) for row in rows)
    totals = Counter()
    for row in rows:
        for name in (name for name in names if fields[name].kind == "amount"):
            totals[name, *(row.values[part] for part in sorted(oracle.layout.key))] += row.values[name]
    return {group: total for group, total in totals.items() if total}


def allowed_codes(table, belief):
    source, basis = table.source, belief.basis
    if not basis:
        return {1, 2, 4, 5}
    settings = basis.settings
    is_rejected = source.switches["select"] == "rejected" and settings.fields
    is_odd = not settings.ignore_unexpected and any(UNPARSABLE in row.values.values()
                                                    for row in source.latest.rows.values())
    failures = {1} if is_rejected or is_odd else set()
    if not settings.needed_fields <= set(source.latest.fields):
        return {0, 5, 6} | failures
    if cannot_be_verified(source, settings):
        return {0, 6} | failures
    if basis.position == source.now:
        return {0} | failures
    if source.alterations(basis.loaded_at):
        return {0, 6, 5, 2} | failures
    oracle = Oracle(source, basis, ())
    differs = compared_view(oracle, basis.position) != compared_view(oracle, source.now)
    return ({6} if differs and not basis.filled else {0, 6}) | failures
