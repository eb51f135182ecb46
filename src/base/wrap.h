/* wrap.h - where a counter of 32 bits or fewer starts: just below its wrap, which every test then crosses. */
#pragma once

#include <stdint.h>

/* It is even, for counters whose lowest bit means something. */
#define WRAP_START (UINT32_MAX - 7)
