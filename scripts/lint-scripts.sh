#!/bin/bash
# Lints what Biome cannot read: the shell, Python and Perl that go into images or help the build.
set -euo pipefail
cd "$(dirname "$0")/.."

if ! command -v shellcheck >/dev/null || ! command -v pyflakes3 >/dev/null; then
  as_root=$([ "$(id -u)" = 0 ] || echo sudo)
  $as_root apt-get update -qq || true
  $as_root apt-get install -y -qq --no-install-recommends shellcheck pyflakes3 >/dev/null
fi

# The files whose first line, or else whose name, says that they are in a language.
written_in() {
  git ls-files | while read -r file; do
    first_line="^(#!.*\b$1\b|# shellcheck shell=$1)"
    if [[ $file == *."$2" ]] || head -n 1 "$file" | grep -aqE "$first_line"; then
      echo "$file"
    fi
  done
}

written_in '(ba)?sh' sh | xargs shellcheck --external-sources \
  --source-path=SCRIPTDIR --source-path=images/rootfs/opt/sandbox
written_in 'python3?' py | xargs pyflakes3
written_in perl pl | xargs -n 1 perl -c
