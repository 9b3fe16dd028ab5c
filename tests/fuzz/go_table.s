# The smallest table of Go functions, as a seed: two, of 16 bytes each, at 0x300.
	.section .go.buildinfo, "a"
	.byte 0
	.section .gopclntab, "a"
	.balign 8
table:	.long 0xfffffff1, 0x08010000
	.quad 2, 0, 0x300, names - table, 0, 0, steps - table, functions - table
names:	.asciz "", "main.main", "runtime.mcall"
steps:	.byte 0, 2, 4, 32, 12, 0
functions:
	.long 0, first - functions, 16, second - functions, 32, 0
first:	.long 0, 1, 0, 0, 1, 0, 0, 0, 0, 0, 0
second:	.long 16, 11, 0, 0, 1, 0, 0, 0, 0, 0, 0x200
	.section .note.GNU-stack, ""
