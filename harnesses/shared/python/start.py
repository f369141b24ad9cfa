"""Usage: start.py SCRIPT ARGUMENT... Runs an agent's script. In a headless run, stdin becomes its prompt flag's value.

Piped text can be longer than the system lets an argument be, so it is added only here.
"""

import os
import runpy
import sys

del sys.argv[0]
flag = os.environ.pop("SANDBOX_PROMPT_FLAG", None)
prompt = flag and sys.stdin.buffer.read().decode(errors="replace")
if prompt:
    sys.argv.append(f"{flag}={prompt}")
runpy.run_path(sys.argv[0], run_name="__main__")
