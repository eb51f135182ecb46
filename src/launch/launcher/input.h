/* input.h - reading the launcher's standard input, one block each time rank 0's agent asks. */
#pragma once

/* Sends one FRAME_INPUT as soon as there is something to send. */
void input_forward_block(void);
