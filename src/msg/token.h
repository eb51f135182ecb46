/* token.h - short names for the sends that await an answer, so that no pointer travels in a packet. */
#pragma once

#include <stdint.h>

/* Never 0. */
uint32_t token_issue(void *thing);

/* The thing, whose token is void from now on. */
void *token_redeem(uint32_t token);
