#!/bin/bash
# Goes from a new machine to a guarded run: engine, base image, build and hook check, then Claude
# Code against the mock model.
set -euo pipefail
cd "$(dirname "$0")/.."

# The demo keeps to a folder of its own, so it neither reads nor changes your configuration.
# It is under the home folder, the only one that Colima shares with its virtual machine.
demo=$(mktemp -d "$HOME/sandbox-demo.XXXXXX")
trap 'rm -rf "$demo"' EXIT
mkdir "$demo/project"
export SANDBOX_HOME=$demo/home

sandbox() {
  printf '\n$ sandbox %s\n' "${*//$demo/.}"
  node dist/sandbox.js "$@" </dev/null
}

sandbox setup --install-engine --harness claudecode --runtime docker
sandbox run claudecode "$demo/project" --mock -p hello
sandbox alerts --all
