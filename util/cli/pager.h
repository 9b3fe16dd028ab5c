/* Pages standard output, if it is a terminal. */
#pragma once

/* `configured` may be NULL. Returns the pager's pid, or 0 when there is none. */
int pager_start(const char *configured);
/* Waits until the reader leaves it. */
void pager_finish(int pid);
