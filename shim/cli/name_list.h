/* The first few of any number of names. Zeroed, it is empty. */
#pragma once

#include "util/base.h"

enum { NAME_LIST_KEPT = 64 };

struct name_list {
    char *names[NAME_LIST_KEPT];
    uint64_t times[NAME_LIST_KEPT];
    size_t count;
    bool has_more;
};

/* Returns the name's index, or -1 if there is no room for it. */
int name_list_add(struct name_list *list, const char *name);

/* "a, b and 3 more". */
const char *name_list_text(const struct name_list *list);
