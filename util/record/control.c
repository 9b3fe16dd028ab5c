#include "record/control.h"

#include <errno.h>
#include <fcntl.h>

#include "base/file.h"
#include "base/parse.h"

static struct error *open_end(const char *name, bool is_fifo, int *fd)
{
	struct stat status;
	int64_t number = 0;
	if (!is_fifo)
		TRY(parse_integer(name, 0, INT32_MAX, &number));
	/* Holding both ends of a FIFO lets its clients come and go. */
	*fd = is_fifo ? open(name, O_RDWR | O_NONBLOCK | O_CLOEXEC)
		      : fcntl((int)number, F_DUPFD_CLOEXEC, 3);
	if (*fd < 0)
		return error_hint(error_system(errno, "cannot open %s", name), "%s",
				  is_fifo ? "create it first, with mkfifo"
					  : "open the descriptor before starting tprof");
	if (is_fifo && (fstat(*fd, &status) != 0 || !S_ISFIFO(status.st_mode)))
		return error_hint(error_new("%s is not a FIFO", name), "create it with mkfifo");
	return NULL;
}

struct error *control_open(struct control *control, const char *text)
{
	const char *fifos = after_prefix(text, "fifo:"),
		   *list = fifos ? fifos : after_prefix(text, "fd:");
	AUTO(str_vec) str_vec names = { 0 };
	str_vec_split(&names, list ? list : "", ",");
	if (names.len != 1 && names.len != 2)
		return error_hint(error_usage("'%s' is not a control channel", text),
				  "use fifo:CTL[,ACK] or fd:CTL[,ACK]");
	TRY(open_end(names.at[0], fifos, &control->commands));
	return names.len == 2 ? open_end(names.at[1], fifos, &control->acks) : NULL;
}

void control_cleanup(struct control *control)
{
	fd_cleanup(&control->commands);
	fd_cleanup(&control->acks);
	vec_free(&control->partial);
}

static bool obey(struct control *control, struct capture *capture, note_vec *notes)
{
	AUTO(str_vec) str_vec words = { 0 };
	str_vec_split(&words, buf_cstr(&control->partial), " \r");
	if (!words.len)
		return false;
	const char *verb = words.at[0], *event = words.len > 1 ? words.at[1] : NULL;
	const bool switches = streq(verb, "enable") || streq(verb, "disable");
	if (switches ? !capture_switch(capture, event, streq(verb, "enable"))
		     : !streq(verb, "stop") && !streq(verb, "ping")) {
		note_add(notes, "control", "ignored the control command '%s'", control->partial.at);
		note_hint(notes, "the commands are enable [EVENT], disable [EVENT], ping and stop");
	}
	/* Clients of perf read five bytes. */
	if (control->acks >= 0 && write_all(control->acks, "ack\n", 5) == EPIPE)
		fd_cleanup(&control->acks);
	return streq(verb, "stop");
}

bool control_serve(struct control *control, struct capture *capture, note_vec *notes)
{
	char bytes[256];
	bool must_stop = false;
	const ssize_t got = read(control->commands, bytes, sizeof(bytes));
	if (got == 0)
		fd_cleanup(&control->commands);
	for (ssize_t i = 0; i < got; i++) {
		if (bytes[i] && bytes[i] != '\n' && control->partial.len < sizeof(bytes)) {
			buf_char(&control->partial, bytes[i]);
			continue;
		}
		must_stop |= obey(control, capture, notes);
		control->partial.len = 0;
	}
	/* As for perf, a command need not end in a newline. */
	if (got > 0 && got < (ssize_t)sizeof(bytes)) {
		must_stop |= obey(control, capture, notes);
		control->partial.len = 0;
	}
	return must_stop;
}
