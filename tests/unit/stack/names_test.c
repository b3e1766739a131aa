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
