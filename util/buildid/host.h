/* The running kernel and its vDSO. */
#pragma once

#include "base/buf.h"
#include "base/build_id.h"

struct build_id host_kernel_build_id(void);
/* `name` is as in /proc/modules. */
struct build_id host_module_build_id(const char *name);
/* Where the kernel's code starts, by `symbol`. It is 0 when addresses are hidden from this user. */
uint64_t host_kernel_start(const char **symbol);
/* Wall time. */
uint64_t host_boot_ns(void);
/* A descriptor for a copy of the vDSO that this process was given, or -1. */
int host_open_vdso(void);
