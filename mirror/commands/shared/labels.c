#include "commands/shared/labels.h"

#include "ui/json.h"

json_t *cli_labels_json(const odp_labels *labels)
{
    json_t *list = json_array();
    for (const odp_label *label = labels->items; label < labels->items + labels->count; label++)
        cli_json_append(&list, json_pack("{so sI so}", "label", cli_json_text(label->name), "sync",
                                         (json_int_t)label->sync, "time", cli_json_text(label->time)));
    return list;
}
