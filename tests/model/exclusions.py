"""The one list of what the model leaves out: faults that no client can see in what SAP sends.

Four of them are kept out where the source changes, and not by `hidden_fault`:

- A source that sends no deletes (`after_images`) deletes no row and changes no key, since nothing would tell of it.
- A field comes back only once its table has seen it go. Between two syncs, it would seem never to have left.
- A record mode is not dropped while it alone marks reversals, which would then look like rows.
- SAP changes no value without a delta, apart from a new field's first value and the zeros of digits.
"""
from settings import amounts, layout, record_mode
from source import DIFFERENCES, WHOLE_ROWS


def hidden_fault(source, settings):
    """Why these settings could give a wrong table whatever the client does; or None."""
    switches, process, fields = source.switches, source.process, source.latest.fields
    mode = fields.get(record_mode(source, settings, source.now))
    has_true_mode = bool(mode) and mode.kind == "mode"
    is_marked = has_true_mode and switches["record_mode"] != "odq_only"
    shape = layout(source, settings, source.now, source.now)
    is_upsert, is_sum = settings.mode == "upsert", settings.mode == "sum"

    if settings.record_mode and mode and not has_true_mode and not is_upsert:
        return "the user names as the record mode of totals or records a field that is none"
    if not source.has_delta:
        return None
    if settings.record_mode and mode and not has_true_mode and process in DIFFERENCES:
        return "the user names as the record mode a field whose values say that differences are whole rows"
    if not is_upsert and process in WHOLE_ROWS and settings.differences:
        return "the user declares that whole rows are differences"
    if is_upsert and process in DIFFERENCES and settings.apply:
        return "the user declares that differences are whole rows"
    if is_sum and process in WHOLE_ROWS and switches["delta_counter"] == "zero":
        return "whole rows with a row count of 0 look exactly like differences"
    may_leave_unnamed = not is_upsert and settings.filter and not source.sap_key(source.now)
    if may_leave_unnamed and process in WHOLE_ROWS and switches["delta_counter"] == "zero":
        return "without a key, a row that leaves a filter with a row count of 0 looks like a difference outside it"
    if switches["first_delta_repeats"] and (is_sum or (not is_upsert and process not in WHOLE_ROWS)):
        return "amounts that the first delta repeats look exactly like new postings"
    is_unsigned = switches["record_mode"] == "field_only" or switches["delta_counter"] == "zero"
    if process == "abr" and is_unsigned and not is_marked and not is_sum:
        return "reversals that nothing known to the client marks look exactly like rows"
    if process == "abr" and switches["record_mode"] == "field_only" and not is_marked and switches["deletes"] != "full":
        return "a delete with neither a mark nor amounts looks exactly like a posting of zero"
    is_delete_unmarked = switches["delta_mode"] == "unknown" and switches["delete_counter"] != -1 and not is_marked
    if may_leave_unnamed and is_delete_unmarked and switches["deletes"] != "full":
        return "a delete with no known mark, no key and no values looks exactly like a posting of zero outside a filter"
    if is_sum and any(fields[name].kind == "mode" for name in shape.key if name in fields):
        return "a record mode that the client is not told of looks like a field to sum by"
    if is_upsert and process == "additive_counted" and switches["delta_counter"] != "zero":
        if switches["delta_mode"] in ("updates", "blank"):
            return "differences that are marked as updates of one row look exactly like whole rows"
        if settings.load_filter or {each.field for each in settings.filter} & set(amounts(fields)):
            return "a difference that is marked as created, for a row that the table lacks, looks like a new row"
        if "NET" not in shape.columns:
            return "without its amounts, a difference that deletes a row looks like a repeat of that row"
    if is_upsert and source.key_form != "declared" and settings.key and {*settings.key} != {*source.latest.identity}:
        return "where SAP declares no key, nothing shows that a --key changes or is shared"
    leaves_silently = process == "after_images" or (process == "cdc" and switches["leaving_rows"] == "silent")
    if settings.filter_in_sap and settings.filter and leaves_silently:
        return "SAP does not report a row that leaves a filter which the user has had it apply"
    return None


def hidden_cut(switches):
    """Why an ordinary service could keep rows back whatever the client does; or None."""
    if switches["paging"] == "silent" and "honoured" not in map(switches.get, ("skip", "orderby", "inlinecount")):
        return "a reply that is cut short, with no link, no count and no other order, looks like the whole set"
    has_tiny_pages = any(0 < switches[limit] <= 12 for limit in ("max_page_size", "page_size_without_top"))
    if switches["natural_order"] == "unstable" and has_tiny_pages:
        return "two reads of a dozen rows that are shuffled for each page can agree by chance"
    return None


def cannot_be_verified(source, settings):
    """Why no client could tell whether this table is right; or None. The model still checks the table itself."""
    fields, shape = source.latest.fields, layout(source, settings, source.now, source.now)
    taken_for_data = shape.columns - {record_mode(source, settings, source.now)}
    is_replayed_by_key = source.process != "additive" and source.sap_key(source.now)
    groups_by_marks = settings.mode == "sum" or (settings.mode == "append" and not is_replayed_by_key)
    keeps_marks = source.switches["record_mode"] == "new_images" or groups_by_marks
    if keeps_marks and any(fields[name].kind == "mode" for name in taken_for_data):
        return "a record mode that the client is not told of looks like data, which snapshots do not repeat"
    if settings.mode == "upsert" or not source.has_delta:
        return None
    lasting = shape.key or set(source.sap_key(source.now))
    has_totals = settings.mode == "sum" or source.process not in WHOLE_ROWS
    if has_totals and not {each.field for each in settings.load_filter} <= lasting:
        return "a total that has entered a load filter lacks what it was before, which SAP has never sent"
    if settings.mode == "sum":
        return None
    if source.process in WHOLE_ROWS and source.key_form != "declared":
        return "without a key, nothing says which earlier record a whole row replaces"
    if source.process in WHOLE_ROWS and source.switches["delta_counter"] == "zero":
        return "whole rows with a row count of 0 look exactly like differences"
    if source.process == "additive_counted" and source.switches["delta_mode"] in ("updates", "blank"):
        return "differences that are marked as updates of one row look exactly like whole rows"
    if source.process in DIFFERENCES and not shape.columns & set(amounts(fields)):
        return "without their amounts, differences do not say which rows are left"
    if source.switches["delta_mode"] == "unknown":
        return "nothing says what a record with an unknown change mode does to a row"
    if source.process == "abr" and source.key_form != "declared" and source.switches["deletes"] != "full":
        return "a delete with neither a key nor amounts does not say what it takes away"
    return None
