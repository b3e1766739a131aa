#include "util/source_line.h"

#include <limits.h>

#include "util/bytes.h"
#include "util/scratch.h"
#include "util/text.h"

enum { SOURCE_SHOWN = 200 };

/* A file that has another size than it had when it was compiled would show another line. */
const char *source_line(const char *path, uint64_t compiled_size, int number) {
    struct bytes file;
    bytes_map(&file, path);
    struct bytes rest = compiled_size && compiled_size != file.size ? (struct bytes){0} : file;
    for (const uint8_t *end; rest.start && number > 1; number--) {
        end = memchr(rest.start, '\n', rest.size);
        rest = bytes_from(rest, end ? (uint64_t)(end + 1 - rest.start) : UINT64_MAX);
    }
    const char *line = rest.start ? scratch_printf("%.*s", (int)min_u64(rest.size, PATH_MAX), rest.start) : "";
    bytes_unmap(file);

    line += starts_with(line, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0;
    line += strspn(line, " \t");
    size_t length = strcspn(line, "\r\n");
    size_t shown = min_u64(length, SOURCE_SHOWN);
    while (shown > SOURCE_SHOWN - 3 && (line[shown] & 0xc0) == 0x80) shown--; /* to the start of a character */
    line = scratch_printf("%.*s%s", (int)shown, line, length > shown ? " ..." : "");
    return length ? text_replaced(line, '\t', " ") : NULL;
}
