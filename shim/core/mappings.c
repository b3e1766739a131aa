#include "core/mappings.h"

#include <stdio.h>
#include <stdlib.h>

bool mapping_at(uintptr_t address, struct mapping *mapping) {
    FILE *maps = fopen("/proc/self/maps", "re");
    if (!maps) return false;
    *mapping = (struct mapping){0};
    char *line = NULL;
    size_t size = 0;
    while (!mapping->name && getline(&line, &size, maps) > 0) {
        char *rest;
        if (address < strtoul(line, &rest, 16) || address >= strtoul(rest + 1, &rest, 16)) continue;
        char rights[5] = "";
        int name_at = 0;
        sscanf(rest, "%4s %*s %*s %*s %n", rights, &name_at);
        char *name = strndup(rest + name_at, strcspn(rest + name_at, "\n"));
        *mapping = (struct mapping){rights[1] == 'w', name};
    }
    free(line);
    fclose(maps);
    return mapping->name != NULL;
}
