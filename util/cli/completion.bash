# shellcheck shell=bash
_tprof() {
	local words typed
	read -ra words <<<"${COMP_LINE:0:COMP_POINT}"
	[[ ${COMP_LINE:COMP_POINT-1:1} != ' ' ]] || words+=('')
	typed=${words[-1]}
	mapfile -t COMPREPLY < <("$1" complete -- "${words[@]:1}" 2>/dev/null)
	# bash takes a colon, as in a tracepoint's name, for the start of a word.
	[[ $typed != *:* ]] || COMPREPLY=("${COMPREPLY[@]#"${typed%:*}:"}")
}
complete -o default -F _tprof tprof
