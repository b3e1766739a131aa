/* A sanitizer's own dependencies call __gmon_start__, which is before its constructor has run. The library's function
 * of that name is renamed, and is reached by a jump, since it goes by its return address. */
void __asan_init(void) __attribute__((weak));
void __tsan_init(void) __attribute__((weak));
void library_gmon_start(void);

void __gmon_start__(void) {
    if (__asan_init) __asan_init();
    if (__tsan_init) __tsan_init();
    library_gmon_start();
}
