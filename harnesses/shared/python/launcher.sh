# shellcheck shell=bash
# The first step of a Python agent's launcher.
# shellcheck source=/dev/null
. /opt/sandbox/launcher.sh
# These choose the code that the agent's helper processes load.
unset "${!PYTHON@}"

# start SCRIPT ARGUMENT...: becomes this script of the agent's virtual environment.
start() {
  prompt_to_stdin
  exec /opt/agent/bin/python -I /opt/sandbox/python/start.py "/opt/agent/bin/$1" "${@:2}"
}

# set_aside PATH: renames a file or folder of the home from which the agent would load code or
# variables.
set_aside() {
  [[ -e $1 || -L $1 ]] && ! rmdir "$1" 2>/dev/null || return 0
  mv -T --backup=numbered "$1" "$1.ignored" || refuse "$1 could switch the hooks off."
  echo "sandbox: $1 could switch the hooks off, so it is now $1.ignored." >&2
}
