#pragma once

int library_work(void);
int library_check(void);
void library_probe(void);
int library_probe_and_clear(void);
int library_fail(void);
