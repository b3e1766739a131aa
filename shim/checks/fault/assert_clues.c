#include "checks/fault/assert_clues.h"

#include "stack/names.h"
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

static bool has_thread(const struct suspect *suspect, const void *data) {
    const struct kernel_threads *thread = &((const struct failed_assert *)data)->thread;
    const struct launch_shape *shape = &suspect->work.shape;
    bool fits = true;
    for (int i = 0; i < 3 && shape->grid[0] && shape->block[0]; i++)
        fits &= thread->block[i] < shape->grid[i] && thread->first[i] < shape->block[i];
    return fits;
}

/* The function can be followed by " [with T = int]". */
static bool is_named(const struct suspect *suspect, const void *data) {
    const struct failed_assert *failed = data;
    const char *signature = kernel_signature(suspect->work.kernel);
    const char *with = strstr(failed->function, " [with ");
    const char *function =
        with ? scratch_printf("%.*s", (int)(with - failed->function), failed->function) : failed->function;
    if (!signature || !has_thread(suspect, failed)) return false;
    return strcmp(names_identifier(names_function(signature)), names_identifier(names_function(function))) == 0 ||
           (find(failed) && glob_matches(find(failed)->kernel, signature));
}

void assert_clues_sift(const struct failed_assert *failed, const struct fault_scope *fault, struct suspects *suspects) {
    if (suspects_are_one(suspects)) return;
    struct suspects named = suspects_of_fault(fault, &(struct sieve){is_named, failed});
    if (named.count) *suspects = named;
}
