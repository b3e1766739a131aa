/* Suppression rules, as the library and the wrapper both read and apply them. docs/ci.md has the format. */
#pragma once

#include "report/finding.h"

enum { SUPPRESSIONS_MAX = 10000, SUPPRESSIONS_LINE_MAX = 4096, SUPPRESSIONS_FILE_MAX = 16 << 20 };

enum rule_field {
    FIELD_ID,
    FIELD_KIND,
    FIELD_CAUSE,
    FIELD_CALL,
    FIELD_ERROR, /* up to here, letter case does not matter */
    FIELD_KERNEL,
    FIELD_TEST,
    FIELD_PROGRAM,
    FIELD_FUNCTION,
    FIELD_FILE,
    FIELD_MODULE,
    FIELD_COUNT
};

struct rule_term {
    struct rule_term *next;
    enum rule_field field;
    const char *literal_brackets; /* the glob with each [ escaped, for a name like test[1-2]; null if it has none */
    char glob[];
};

struct rule {
    struct rule *next;
    struct rule_term *terms;
    size_t line;
    bool has_matched;
    char text[]; /* without its comment */
};

/* Zeroed, there are none. They are never freed. */
struct suppressions {
    struct rule *first;
    size_t count;
};

/* Hears "FILE:LINE: cause", or "FILE: cause". */
typedef void suppressions_complaint(const char *problem);

/* Leaves out each line that it complains of. Returns the file's text, which is in scratch memory. */
const char *suppressions_read(struct suppressions *rules, const char *path, suppressions_complaint *complain);

/* Why no finding can have a value in this field that the glob matches. Null if one can. */
const char *suppressions_why_never(enum rule_field field, const char *glob);

/* Marks each rule that matches, and returns a hash of which they are: 0 for none. No rule matches a note. */
uint64_t suppressions_match(struct suppressions *rules, const struct finding *finding);
