/* perf's --control protocol: enable, disable, ping and stop, each answered with "ack". */
#pragma once

#include "events/capture.h"

struct control {
	int commands, acks; /* -1 when absent */
	byte_buf partial;
};

#define NO_CONTROL ((struct control){ .commands = -1, .acks = -1 })

/* "fifo:CTL[,ACK]" or "fd:CTL[,ACK]". */
MUST_USE struct error *control_open(struct control *control, const char *text);
void control_cleanup(struct control *control);
/* Carries out the commands that have arrived. Returns whether one was "stop". */
bool control_serve(struct control *control, struct capture *capture, note_vec *notes);
