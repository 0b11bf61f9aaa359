"""Random switches and settings. In each list, the repeated values are the likelier ones."""
from exclusions import hidden_fault
from filters import random_filters
from settings import INTERVALS_MS, Settings, amounts, objections
from source import DIFFERENCES

# What a system's records mean is fixed for its life.
MEANING_SWITCHES = {
    "record_mode": ["both"] * 3 + ["new_images", "field_only", "odq_only"],
    "deletes": ["full"] * 20 + ["keys_only"] * 7 + ["tombstone"],
    "delete_counter": [-1, -1, 0, 1],
    "delta_mode": ["usual"] * 25 + ["updates", "blank"] * 2 + ["unknown"],
    "delta_counter": ["usual"] * 9 + ["zero"],
    "init_mode": ["created", "created", "blank"],
    "first_delta_repeats": [0] * 7 + [2],
    "delta_options": ["request"] * 3 + ["init", "init", "must_match", "ignored", "rejected"],
    "select": ["honoured"] * 16 + ["ignored"] * 3 + ["rejected"],
    "filter": ["honoured"] * 4 + ["ranges_only", "ignored", "rejected"],
    "literals": ["compared", "converted", "rejected"],
    "leaving_rows": ["silent", "deleted"],
    "odq_fields": ["always", "delta_only"],
    "repeat": ["same", "since", "since_unlisted", "replace"],
    "confirm": ["never"] * 4 + ["next_token"] * 3 + ["last_page"],
}


def random_switches(choose):
    switches = {name: choose.choice(values) for name, values in MEANING_SWITCHES.items()}
    if switches["first_delta_repeats"]:
        switches["repeat"] = "since"  # or the simulator would join today's rows to an earlier delta
    return switches


def random_value(choose, source, option):
    fields = source.latest.fields
    names = list(fields)
    if option == "fields":
        return tuple(name for name in names if choose.random() < (0.8 if name == "NET" else 0.4)) or ("ST",)
    if option in ("filter", "load_filter"):
        return random_filters(choose, fields)
    if option == "key":
        return choose.choice([source.latest.identity or ("DOC",)] * 3 + [("CODE",)] * 3 + [
            ("DOC",), ("DOC", "POS"), ("DOC", "ST"), ("ST",), ("CODE", choose.choice(names[3:]))])
    if option == "apply":
        return choose.choice(["upsert", "sum", "sum", "append", "append"])
    if option == "sum":
        return tuple(name for name in amounts(fields) if choose.random() < 0.6) or ("NET",)
    if option == "record_mode":
        return choose.choice(["none"] + [name for name in names if fields[name].kind in ("mode", "letter")] * 2)
    if option == "page_size":
        return choose.choice([300, 1000, 5000] if source.is_large else [2, 4, 7, 100])
    return choose.choice(list(INTERVALS_MS)) if option == "every" else True


LIKELIHOOD = {"fields": 0.45, "filter": 0.5, "load_filter": 0.12, "filter_in_sap": 0.1, "key": 0.3, "apply": 0.7,
              "sum": 0.1, "differences": 0.05, "record_mode": 0.2, "ignore_unexpected": 0.1, "dates_as_text": 0.08,
              "page_size": 0.25, "every": 0.05}


def completed(choose, source, settings):
    """Adds and removes what a user would, to go with the apply mode."""
    if settings.mode != "sum":
        return settings._replace(sum=(), differences=settings.differences and settings.mode == "append")
    if not settings.sum and not source.marks_measures:
        return settings._replace(sum=random_value(choose, source, "sum"))
    return settings


def first_allowed(choose, source, propose):
    """Settings with no hidden fault. One time in twelve they may be ones that the tool has to refuse."""
    may_be_refused = choose.random() < 1 / 12
    for _ in range(200):
        settings = propose() if may_be_refused else completed(choose, source, propose())
        if not hidden_fault(source, settings) and (may_be_refused or not any(objections(source, settings))):
            return settings
    return None


def random_settings(choose, source):
    def propose():
        options = {option: random_value(choose, source, option) for option, likelihood in LIKELIHOOD.items()
                   if choose.random() < likelihood}
        knows_better = source.process in DIFFERENCES and choose.random() < 0.4
        return Settings(**options | ({"apply": "sum"} if knows_better else {}))
    return first_allowed(choose, source, propose)


def changed_settings(choose, source, old):
    def propose():
        options = choose.choices(list(LIKELIHOOD), list(LIKELIHOOD.values()), k=choose.choice([0, 1, 1, 1, 1, 2, 2, 4]))
        new = old._replace(**{option: getattr(Settings(), option) if getattr(old, option) and choose.random() < 0.4
                              else random_value(choose, source, option) for option in options})
        return new._replace(sum=()) if old.mode == "sum" != new.mode else new
    return first_allowed(choose, source, propose)


def mended(choose, source, settings, **demands):
    """The settings that a hint asks for, with as few other options given up as it takes. None if there are none."""
    live, identity = source.latest.fields, source.latest.identity
    settings = settings._replace(
        fields=tuple(name for name in settings.fields if name in live),
        sum=tuple(name for name in settings.sum if name in live),
        key=settings.key if set(settings.key) <= set(live) else (),
        filter=tuple(each for each in settings.filter if each.field in live),
        load_filter=tuple(each for each in settings.load_filter if each.field in live),
        record_mode=settings.record_mode if settings.record_mode in ("none", *live) else "")
    true_mode = next((name for name in live if live[name].kind == "mode"), "none")
    concessions = [{}, {"filter": (), "load_filter": ()}, {"key": () if source.key_form == "declared" else identity},
                   {"fields": ()}, {"record_mode": true_mode}, {"apply": "append"}]
    for concession in concessions:
        settings = completed(choose, source, settings._replace(**concession | demands))
        if not hidden_fault(source, settings) and not any(objections(source, settings)):
            return settings
    return None
