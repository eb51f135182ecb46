/* units.h - measured values for people. Use as units_time(value).text within one expression. */
#pragma once

#include <stdint.h>

struct value_text {
    char text[32];
};

/* "30 ns", "10 us", "1.5 s". */
struct value_text units_time(int64_t nanoseconds);

/* "850 MB/s", "12.4 GB/s". */
struct value_text units_rate(int64_t bytes_per_second);
