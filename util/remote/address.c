#include "remote/address.h"

bool ssh_address_parse(const char *text, struct ssh_address *address)
{
	const char *at = strrchr(text, '@'), *after_user = at ? at + 1 : text;
	const bool is_bracketed = *after_user == '[';
	const char *host = after_user + is_bracketed;
	const size_t length = strcspn(host, is_bracketed ? "]" : ":/");
	*address = (struct ssh_address){ 0 };
	if (!length || at == text || *text == '-' || *host == '-' ||
	    (is_bracketed && !host[length]))
		return false;
	const char *rest = host + length + is_bracketed;
	address->destination =
		must_asprintf("%.*s%.*s", (int)(after_user - text), text, (int)length, host);
	if (*rest == ':') {
		address->port = must_strndup(rest + 1, strspn(rest + 1, "0123456789"));
		rest += 1 + strlen(address->port);
	}
	return (!address->port || *address->port) && (!*rest || streq(rest, "/"));
}

void ssh_address_cleanup(struct ssh_address *address)
{
	free(address->destination);
	free(address->port);
}
