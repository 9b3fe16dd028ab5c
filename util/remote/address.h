/* The part of a target's URL that follows ssh://. */
#pragma once
#include "base/error.h"

struct ssh_address {
	char *destination; /* [USER@]HOST, which ssh cannot take for an option */
	char *port;	   /* may be NULL */
};

/* Reads [USER@]HOST[:PORT][/], where HOST may be in brackets. Cleaning up is needed either way. */
bool ssh_address_parse(const char *text, struct ssh_address *address);
void ssh_address_cleanup(struct ssh_address *address);
