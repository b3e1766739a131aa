// For a program that is run as `PROGRAM NAME 1` with a case's mistake, and as `PROGRAM NAME 0` without.
#pragma once

#include <cstring>

#define CASE(name)                                \
    static void name(int wrong);                  \
    static NamedCase name##_listing(#name, name); \
    static void name(int wrong)

struct NamedCase {
    static inline const NamedCase *last;
    const char *name;
    void (*run)(int wrong);
    const NamedCase *previous;

    NamedCase(const char *name, void (*run)(int wrong)) : name(name), run(run), previous(last) { last = this; }
};

// Null if the command line names none.
inline const NamedCase *chosen_case(int argc, char **argv) {
    const NamedCase *each = argc == 3 ? NamedCase::last : nullptr;
    while (each && strcmp(each->name, argv[1]) != 0) each = each->previous;
    return each;
}
