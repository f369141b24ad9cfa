# shellcheck shell=bash disable=SC2034
# The first step of every agent's launcher. Launchers run under `bash -p`, which ignores BASH_ENV
# and exported functions.

# The system's programs come first, so that nothing that the agent writes can stand in for one.
export PATH=/usr/local/bin:/usr/bin:/bin:/usr/local/sbin:/usr/sbin:/sbin:$PATH

# Each of these runs code in, or changes the meaning of, the shells and runtimes that start a hook.
unset BASH_ENV ENV CDPATH GLOBIGNORE GCONV_PATH LOCPATH SSH_CLIENT SSH2_CLIENT NODE_OPTIONS NODE_PATH BUN_OPTIONS "${!LD_@}"
export -n SHELLOPTS BASHOPTS
# A `bash -c` whose stdin is a socket, as Node's pipes are, runs ~/.bashrc first unless it is nested
# in another shell.
export SHLVL=3

# Stops the start, with the reason.
refuse() {
  printf 'sandbox: %s\n' "$1" >&2
  exit 2
}

# refuse_flags "FLAG..." ARGUMENT...: stops the start when one of these flags, which switch hooks
# off, is given.
refuse_flags() {
  local flags=" $1 " word
  for word in "${@:2}"; do
    [[ $word != -- ]] || break
    [[ $word != -* || $flags != *" ${word%%=*} "* ]] || refuse "${word%%=*} would switch the hooks off."
  done
}

# refuse_setting FILE JQ_TEST PROBLEM: stops the start when the test holds for this JSON file, which
# may have comments.
refuse_setting() {
  [[ -s $1 ]] || return 0
  local verdict
  verdict=$(perl -0777 -pe 's/\A\xEF\xBB\xBF//;
    s{("(?:[^"\\]++|\\.)*+")|//[^\r\n]*|/\*.*?\*/}{$1 // " "}gse;
    s{("(?:[^"\\]++|\\.)*+")|,(?=\s*[\]\}])}{$1}gs' <"$1" | HOME=/ jq -s "any(.[]; ($2)?)" 2>/dev/null)
  [[ $verdict != true ]] || refuse "$1 $3"
  [[ $verdict == false ]] || refuse "$1 is not valid JSON, so it cannot be checked for settings that switch the hooks off."
}

# seed FILE VARIABLE: puts the text that the host sent in this variable into the file, and drops the
# variable.
seed() {
  [[ -n ${!2:-} ]] || return 0
  # Another run may be reading the same home, so the file is replaced in one step.
  local draft=$1.$SRANDOM
  [[ ! -d $1 ]] || rm -rf "$1"
  if ! { mkdir -p "${1%/*}" && printf %s "${!2}" >"$draft" && mv -fT "$draft" "$1"; }; then
    refuse "$1 cannot be written."
  fi
  unset "$2"
}

# Puts the host's SANDBOX_PROMPT before whatever is piped in. There no agent takes it for a flag or
# a subcommand.
prompt_to_stdin() {
  [[ -n ${SANDBOX_PROMPT:-} ]] || return 0
  local prompt=$SANDBOX_PROMPT piped
  unset SANDBOX_PROMPT
  piped=$(tr -d '\0')
  exec < <(printf %s "$prompt${piped:+$'\n\n'}$piped")
}

# restore SOURCE FILE: puts the image's copy of a file back into the home.
restore() {
  local original
  original=$(<"$1") || refuse "$1 cannot be read."
  seed "$2" original
}

# amend FILE VARIABLE [DEFAULTS]: like seed for a JSON object, but the file keeps the keys that the
# variable lacks.
amend() {
  [[ -n ${!2:-} ]] || return 0
  local kept amended
  [[ ! -f $1 ]] || kept=$(HOME=/ jq -s 'first(.[] | objects)' "$1" 2>/dev/null)
  amended=$(printf '%s\n' "${3:-}" "${kept:-}" "${!2}" | HOME=/ jq -s add) || refuse "$1 cannot be written."
  seed "$1" amended
  unset "$2"
}

# In a headless run, sets $prompt to the host's SANDBOX_PROMPT and whatever is piped in. Fails in
# any other run.
take_prompt() {
  [[ -v SANDBOX_PROMPT ]] || return 1
  prompt_to_stdin
  prompt=$(tr -d '\0')
  unset SANDBOX_PROMPT
  [[ -n $prompt ]] || refuse "there is no prompt. Give one with -p or on stdin."
  # Linux starts no program with a longer argument.
  (($(printf %s "$prompt" | wc -c) < 131000)) || refuse "this agent takes a prompt of at most 128 kB. Name a file in it."
}
