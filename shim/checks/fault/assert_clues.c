#include "checks/fault/assert_clues.h"

#include "stack/names.h"
#include "util/bytes.h"
#include "util/scratch.h"

#define INDEX "an index is out of range for the dimension that it indexes: compare its min() and max() with that size"
#define TOKEN INDEX "; in an embedding, a token's id must be from 0 to num_embeddings - 1"
#define LABEL "a class label is not from 0 to the number of classes - 1, and is not ignore_index"
#define WEIGHTS \
    "the probabilities to sample from hold NaN, infinity or a negative number, or sum to 0: check the logits"

/* The first row that matches counts. An assert in a lambda does not name its kernel, so the row does. */
static const struct known_assert {
    char file[40], condition[56], kernel[40];
    const char *meaning;
} known[] = {
    {"*/native/cuda/IndexKernel.cu", "*index out of bounds*", "*index_elementwise_kernel*", INDEX},
    {"*/native/cuda/ScatterGatherKernel.cu", "*index out of bounds*", "*scatter_gather_elementwise_kernel*", INDEX},
    {"*/native/cuda/IndexKernelUtils.cu", "*index out of bounds*", "", TOKEN},
    {"*/native/cuda/Indexing.cu", "srcIndex < srcSelectDimSize*", "", TOKEN},
    {"*/native/cuda/EmbeddingBag.cu", "*@(numRows|index)*", "", TOKEN},
    {"*/native/cuda/*", "*@(ndex < *Size|[Ii]ndex out of bounds|idx < numel)*", "", INDEX},
    {"*/native/cuda/*Loss*.cu", "*@(t|cur_target|target_k) >= 0 && *", "", LABEL},
    {"*/native/cuda/Loss.cu", "input_val >= zero*", "*binary_cross_entropy*",
     "binary_cross_entropy got a prediction that is NaN or not from 0 to 1: for logits, use its with_logits form"},
    {"*/native/cuda/Loss.cu", "target_val >= zero*", "*binary_cross_entropy*",
     "binary_cross_entropy got a target that is NaN or not from 0 to 1"},
    {"*/native/cuda/*", "@(*probability tensor*|invalid multinomial*)", "*_assert_async*", WEIGHTS},
    {"*/native/cuda/MultinomialKernel.cu", "*", "", WEIGHTS},
    {"*/native/cuda/Distribution*", "0 <= p* && p* <= 1*", "*bernoulli*", "a probability is NaN or not from 0 to 1"},
    {"*", "index out of bounds: *tmp*", "", INDEX},
};

static const struct known_assert *find(const struct failed_assert *failed) {
    for (const struct known_assert *row = known; row < known + COUNT_OF(known); row++) {
        if (glob_matches(row->file, failed->place.file) && glob_matches(row->condition, failed->condition)) return row;
    }
    return NULL;
}

const char *assert_clues_meaning(const struct failed_assert *failed) {
    return find(failed) ? find(failed)->meaning : NULL;
}

static bool has_thread(const struct suspect *suspect, const struct failed_assert *failed) {
    const struct kernel_threads *thread = &failed->thread;
    const struct launch_shape *shape = &suspect->work.shape;
    bool has_it = true;
    for (int i = 0; i < 3 && shape->grid[0] && shape->block[0]; i++)
        has_it &= thread->block[i] < shape->grid[i] && thread->first[i] < shape->block[i];
    return has_it;
}

/* Triton's asserts name no function, so it is the one that the line is in. One that the file also calls is of no use.
 */
static const char *function_in_source(const struct frame *place) {
    struct bytes source;
    if (bytes_map(&source, place->file) != 0) return "";
    const char *text = scratch_printf("%.*s", (int)source.size, source.start ? (const char *)source.start : "");
    bytes_unmap(source);
    const char *name = "";
    const char *at = text;
    for (int line = 0; line < place->line && *at; line++, at += strcspn(at, "\n"), at += *at != '\0') {
        at += strspn(at, " \t");
        if (starts_with(at, "def ")) name = at + strlen("def ");
    }
    const char *call = scratch_printf("%.*s(", (int)strcspn(name, "(\n"), name);
    return strstr(text, call) == name && !strstr(name + 1, call) ? scratch_printf("%s)", call) : "";
}

struct clues {
    const struct failed_assert *failed;
    const char *identifier; /* of its function */
    bool needs_condition;   /* among the arguments, as torch._assert_async passes it */
};

static bool fits(const struct suspect *suspect, const void *data) {
    const struct clues *clues = data;
    const struct failed_assert *failed = clues->failed;
    const char *signature = kernel_signature(suspect->work.kernel);
    if (!signature || !has_thread(suspect, failed)) return false;
    if (clues->needs_condition && suspect->arguments &&
        !memmem(suspect->arguments, suspect->work.argument_size, failed->condition, strlen(failed->condition))) {
        return false;
    }
    return strcmp(names_identifier(names_function(signature)), clues->identifier) == 0 ||
           (find(failed) && glob_matches(find(failed)->kernel, signature));
}

/* The function can be followed by " [with T = int]". */
void assert_clues_sift(const struct failed_assert *failed, const struct fault_scope *fault, struct suspects *suspects) {
    if (suspects_are_one(suspects)) return;
    const char *function =
        glob_matches("*.py", failed->place.file) ? function_in_source(&failed->place) : failed->function;
    const char *with = strstr(function, " [with ");
    if (with) function = scratch_printf("%.*s", (int)(with - function), function);
    struct clues clues = {failed, names_identifier(names_function(function)),
                          strstr(function, "_assert_async") != NULL};
    struct suspects named = suspects_of_fault(fault, &(struct sieve){fits, &clues});
    if (named.count) *suspects = named;
}
