/* A real static runtime has such a variable, and a library that holds one is known by it. */
_Thread_local _Alignas(4096) char fake_aligned_variable;
