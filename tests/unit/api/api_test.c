#include <criterion/criterion.h>

#include "process/args.h"

Test(api, every_row_can_be_found_and_has_room_for_its_arguments) {
    uint64_t stack[64] = {0};
    struct api_args raw = {.stack = stack};
    for (int i = 0; i < ARGS_INTEGER_REGISTERS; i++) raw.integers[i] = (uintptr_t)stack;
    for (const struct api_function *row = api_functions; row < api_functions + API_COUNT; row++) {
        cr_assert_eq(api_find_symbol(api_symbol(row), row->major), row, "%s", api_symbol(row));
        size_t params = 0;
        for (const char *at = args_params(row); *at; at++) params += *at == '@';
        struct arg args[ARGS_MAX];
        cr_assert_eq(args_decode(row, &raw, args), params, "%s", api_symbol(row));
    }
}

Test(api, only_exact_names_match) {
    cr_assert_null(api_find_symbol("cuMemAlloc_v9", API_DRIVER));
    cr_assert_null(api_find_symbol("cudaMalloc", API_DRIVER));
    cr_assert_null(api_find_symbol("cuGetExportTable", API_DRIVER));
    cr_assert_not(api_is_call("cudaMall"));
    cr_assert_not(api_is_call("cudaMalloc_helper"));
    cr_assert_not_null(api_find_symbol("cuMemAlloc_v2", API_DRIVER));
    cr_assert_not_null(api_find_symbol("cudaMalloc", 13));
    cr_assert(api_is_call("cudaMalloc"));
}

Test(api, an_entry_point_depends_on_the_version_and_the_stream_flag) {
    cr_assert_str_eq(api_symbol(api_find_entry_point("cuMemAlloc", 3000, false)), "cuMemAlloc");
    cr_assert_str_eq(api_symbol(api_find_entry_point("cuMemAlloc", 12000, true)), "cuMemAlloc_v2");
    cr_assert_str_eq(api_symbol(api_find_entry_point("cuMemcpyHtoD", 12000, true)), "cuMemcpyHtoD_v2_ptds");
    cr_assert_str_eq(api_symbol(api_find_entry_point("cuCtxCreate", 12040, false)), "cuCtxCreate_v3");
    cr_assert_null(api_find_entry_point("cuLogsRegisterCallback", 12000, false));
}

Test(api, the_layers_name_a_code_differently) {
    cr_assert_str_eq(api_code_name(api_find_symbol("cuInit", API_DRIVER), 2), "CUDA_ERROR_OUT_OF_MEMORY");
    cr_assert_str_eq(api_code_name(api_find_symbol("cudaFree", 13), 2), "cudaErrorMemoryAllocation");
    cr_assert_str_eq(api_code_name(api_find_symbol("cudaFree", 13), 12345), "unknown");
}
