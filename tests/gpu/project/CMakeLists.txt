cmake_minimum_required(VERSION 3.18)
project(sums LANGUAGES CUDA)
enable_testing()

add_executable(sums sums.cu)
foreach(name whole half twice)
    add_test(NAME ${name} COMMAND sums ${name})
    set_tests_properties(${name} PROPERTIES ENVIRONMENT CUDACHECK_TEST=${name})
endforeach()

add_executable(shift shift.cu)
add_test(NAME shift COMMAND shift)
