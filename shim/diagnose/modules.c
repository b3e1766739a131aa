/* Code that cannot be loaded. */
#include <elf.h>
#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "diagnose/bad_handles.h"
#include "diagnose/explainers.h"
#include "process/driver.h"
#include "process/peek.h"
#include "ptx/module.h"

enum { PEEK_STEP = 4096, LOG_BYTES = 2048, SHOWN_MAX = 40 };

#define FILE_NAME "@(fname|fileName|path)"

/* A copy of the text, from malloc. Null if it does not end in readable memory, or is too long. */
static char *copy_text(uintptr_t address, size_t most) {
    char part[PEEK_STEP];
    for (size_t length = 0; length < most;) {
        size_t step = min_u64(PEEK_STEP - (address + length) % PEEK_STEP, most - length);
        if (!peek(part, address + length, step)) return NULL;
        if (memchr(part, '\0', step) || (length += step) == most) return strndup((const char *)address, most);
    }
    return NULL;
}

/* The linker compiles as a load does, but loads nothing. The result is the first line of its errors, or empty. */
static struct phrase ask_compiler(const char *ptx) {
    char log[LOG_BYTES] = "";
    const int options[] = {JIT_ERROR_LOG, JIT_ERROR_LOG_SIZE};
    void *values[] = {log, (void *)(sizeof log - 1)};
    void *link;
    if (DRIVER(cuLinkCreate_v2, COUNT_OF(options), options, values, &link) != CODE_SUCCESS) return phrase("%s", "");
    if (DRIVER(cuLinkAddData_v2, link, LINK_INPUT_PTX, ptx, strlen(ptx) + 1, "PTX", 0, NULL, NULL) == CODE_SUCCESS)
        DRIVER(cuLinkComplete, link, &(void *){NULL}, &(size_t){0});
    DRIVER(cuLinkDestroy, link);
    const char *line = strstr(log, "line ");
    if (!line || line > log + strcspn(log, "\n")) line = log;
    return phrase("%.*s", (int)strcspn(line, "\n"), line);
}

static bool explain_ptx(const char *ptx, struct explanation *explanation) {
    struct phrase message = ask_compiler(ptx);
    if (!message.chars[0]) return false;
    explain_as(explanation, CAUSE_BAD_PTX, "the driver's compiler refuses the PTX: %s", message.chars);
    return explain_hint(explanation,
                        "fix that, or compile for this GPU; PTX in memory must end with a NUL, and "
                        "CU_JIT_ERROR_LOG_BUFFER or ptxas gives every message");
}

/* With another code the call can have failed before it compiled, and our linker can miss what a later input has. */
static bool blames_code(int code) {
    return code == CODE_INVALID_IMAGE || code == CODE_INVALID_PTX || code == CODE_INVALID_SOURCE;
}

static bool is_plain(const char *text) {
    while (((unsigned char)*text >= ' ' && *text != '\x7f') || *text == '\n' || *text == '\t' || *text == '\r') text++;
    return !*text;
}

static bool explain_text(const struct failed_call *failed, const char *subject, const char *text,
                         struct explanation *explanation) {
    bool is_file = failed_argument(failed, FILE_NAME);
    if (starts_with(text, "\x50\xed\x55\xba") || !is_plain(text)) return false;
    if (strstr(text, ".version")) return blames_code(failed->code) && explain_ptx(text, explanation);
    bool is_source = strstr(text, "__global__");
    bool is_name = !is_file && glob_matches("*.@(ptx|cubin|fatbin)", text) && !strchr(text, '\n');
    if (*text && !is_source && !is_name && !is_file && strlen(text) < SHOWN_MAX) return false;
    explain_as(explanation, CAUSE_BAD_IMAGE, "%s is %s, and not PTX, a cubin or a fat binary", subject,
               !*text      ? "empty or starts with a NUL"
               : is_source ? "CUDA C++ source"
               : is_name   ? phrase("the file name \"%s\"", text).chars
                           : "other text");
    if (is_name)
        return explain_hint(explanation, "pass the file's contents, or use cuModuleLoad or cuLibraryLoadFromFile");
    return explain_hint(explanation, "pass what NVRTC, nvcc -ptx or nvcc -cubin makes, and see that that succeeded");
}

static bool explain_host_code(const char *subject, struct bytes image, struct explanation *explanation) {
    if (bytes_number(image, 0, SELFMAG) != bytes_number((struct bytes){(const uint8_t *)ELFMAG, SELFMAG}, 0, SELFMAG) ||
        bytes_number(image, offsetof(Elf64_Ehdr, e_machine), sizeof(Elf64_Half)) == EM_CUDA)
        return false;
    explain_as(explanation, CAUSE_BAD_IMAGE, "%s is an object file or a program for the host, and no cubin", subject);
    return explain_hint(explanation, "compile with nvcc -cubin, -fatbin or -ptx, and not with -c or -shared");
}

static bool explain_unreadable(const char *path, int error, struct explanation *explanation) {
    char folder[PATH_MAX];
    if (strstr(path, ".version")) {
        explain_as(explanation, CAUSE_BAD_FILE, "the file's name is the text of PTX");
        return explain_hint(explanation, "load code in memory with cuModuleLoadData or cuLibraryLoadData");
    }
    explain_as(explanation, CAUSE_BAD_FILE, "%s cannot be read: %s", phrase("\"%s\"", path).chars,
               error == ENOENT   ? "there is no such file"
               : error == EACCES ? "permission is denied"
                                 : "it is no regular file");
    if (error != ENOENT || path[0] == '/' || !getcwd(folder, sizeof folder))
        return explain_hint(explanation, "check the path, and that the build has made the file");
    return explain_hint(explanation, "a relative path starts from the working directory, which is %s", folder);
}

static bool explain_file(const struct failed_call *failed, const char *path, struct explanation *explanation) {
    struct bytes file = {0};
    struct stat status;
    int error = stat(path, &status) != 0 || access(path, R_OK) != 0 ? errno : S_ISREG(status.st_mode) ? 0 : EISDIR;
    if (error) return explain_unreadable(path, error, explanation);
    if (status.st_size && bytes_map(&file, path) != 0) return false;
    struct phrase subject = phrase("the file \"%s\"", path);
    char *text = strndup(file.start ? (const char *)file.start : "", min_u64(file.size, PTX_BYTES_MAX));
    bool may_be_object = failed_is(failed, "cuLink*") && failed_word(failed, "type") != LINK_INPUT_PTX;
    bool is_explained = !may_be_object && (explain_host_code(subject.chars, file, explanation) ||
                                           (text && explain_text(failed, subject.chars, text, explanation)));
    free(text);
    if (file.start) bytes_unmap(file);
    return is_explained;
}

bool explain_load(const struct failed_call *failed, struct explanation *explanation) {
    const struct arg *path = failed_pointer(failed, FILE_NAME);
    const struct arg *image = failed_pointer(failed, "@(image|code|fatCubin|data)");
    Elf64_Ehdr header;
    if (!path && (!image || (failed_is(failed, "cuLink*") && failed_word(failed, "type") != LINK_INPUT_PTX)))
        return false;
    if (image && peek(&header, image->number, sizeof header) &&
        explain_host_code(image->name, (struct bytes){(const uint8_t *)&header, sizeof header}, explanation))
        return true;
    char *text = copy_text(path ? path->number : image->number, value_or(failed_number(failed, "size"), PTX_BYTES_MAX));
    bool is_explained =
        text && (path ? explain_file(failed, text, explanation) : explain_text(failed, image->name, text, explanation));
    free(text);
    return is_explained;
}

/* A library is compiled when it is first used. By then the program can have put other text where its image was. */
bool explain_late_compile(const struct failed_call *failed, struct explanation *explanation) {
    struct handle_record library;
    if (!failed_handle(failed, "@(library|lib)", HANDLE_LIBRARY, &library)) return false;
    struct phrase code = explain_handle(explanation, &library);
    char *text = library.parent ? copy_text(library.parent, PTX_BYTES_MAX) : NULL;
    bool is_ptx = failed->code == CODE_INVALID_PTX;
    struct explanation early = {0};
    bool has_reason =
        text && *text && is_ptx == !!strstr(text, ".version") && explain_text(failed, "its image", text, &early);
    free(text);
    if (has_reason) explanation->likelihood = "likely";
    explain_as(explanation, is_ptx ? CAUSE_BAD_PTX : CAUSE_BAD_IMAGE, "%s is compiled only now, and %s", code.chars,
               has_reason ? early.why
               : is_ptx   ? "the driver's compiler refuses its PTX"
                          : "its image is not valid PTX, cubin or fat binary");
    return explain_hint(
        explanation, "%s",
        has_reason ? early.hint : "for the reason, load it with cuModuleLoadData, which compiles at once");
}
