#include "cli/name_list.h"

#include "cli/fail.h"
#include "util/text.h"

enum { NAME_LONGEST = 512, NAMES_SHOWN = 12 };

int name_list_add(struct name_list *list, const char *name) {
    size_t index = 0;
    while (index < list->count && strncmp(list->names[index], name, NAME_LONGEST) != 0) index++;
    if (index == NAME_LIST_KEPT) {
        list->has_more = true;
        return -1;
    }
    if (index == list->count) list->names[list->count++] = must(strndup(name, NAME_LONGEST));
    list->times[index]++;
    return (int)index;
}

const char *name_list_text(const struct name_list *list) {
    struct text text = {0};
    for (size_t i = 0; i < list->count && i < NAMES_SHOWN; i++) text_add(&text, "%s%s", i ? ", " : "", list->names[i]);
    if (list->count > NAMES_SHOWN)
        text_add(&text, " and %s%zu more", list->has_more ? "over " : "", list->count - NAMES_SHOWN);
    return text_chars(&text);
}
