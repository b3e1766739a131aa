#include <criterion/criterion.h>

#include "stack/names.h"
#include "util/base.h"

Test(names, lose_what_changes_between_builds) {
    cr_assert_str_eq(names_signature("_Z4stepPf.constprop.0"), "step(float*)");
    cr_assert_str_eq(names_signature("_ZN20_INTERNAL_ab12_4_a_c4stepEv"), "step()");
    cr_assert_str_eq(names_signature("__nv_static_25__01fa18dc_4_k_cu_de0d5701__Z4stepv"), "step()");
    cr_assert_str_eq(names_signature("f"), "f");
    cr_assert_str_eq(names_signature("_Znonsense"), "_Znonsense");
}

Test(names, functions_and_identifiers) {
    static const char *const cases[][3] = {
        {"main", "main", "main"},
        {"Pool::grow(unsigned long) const", "Pool::grow", "grow"},
        {"unsigned int ns::f<a::b, void (*)(int)>(void (*)(int))", "ns::f<a::b, void (*)(int)>", "f"},
        {"(anonymous namespace)::run(int)", "(anonymous namespace)::run", "run"},
        {"main::{lambda()#1}::operator()() const", "main::{lambda()#1}::operator()", "operator()"},
        {"Buffer::operator bool() const", "Buffer::operator bool", "operator bool"},
        {"operator new(unsigned long)", "operator new", "operator new"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        cr_assert_str_eq(names_function(cases[i][0]), cases[i][1]);
        cr_assert_str_eq(names_identifier(cases[i][1]), cases[i][2]);
    }
}

Test(names, long_templates_keep_their_classes_and_the_functions_of_their_lambdas) {
    static const char *const cases[][2] = {
        {"void scale<float, 2>(float*)", "void scale<float, 2>(float*)"},
        {"void at::native::vectorized_elementwise_kernel<4, at::native::FillFunctor<float>, std::array<char*, 1ul>, "
         "unsigned long>(int, at::native::FillFunctor<float>, std::array<char*, 1ul>)",
         "at::native::vectorized_elementwise_kernel<FillFunctor>"},
        {"void at::native::reduce_kernel<512, 1, at::native::ReduceOp<float, at::native::sum_functor<float, float>::"
         "operator()(at::TensorIterator&)::{lambda(float, float)#1}, unsigned int> >(int)",
         "at::native::reduce_kernel<ReduceOp<sum_functor>>"},
        {"void at::native::kernel<4, at::native::(anonymous namespace)::launch_clamp(at::TensorIteratorBase&, int)::"
         "{lambda()#1}::operator()() const::{lambda(float)#1}, std::array<char*, 2ul> >(int)",
         "at::native::kernel<launch_clamp>"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) cr_assert_str_eq(names_shortened(cases[i][0]), cases[i][1]);
}
