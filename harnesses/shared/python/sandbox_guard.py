"""How code in a Python agent's own process asks the guard. The host's side is harnesses/shared/plugin-dialect.ts."""

import os
import sys

SILENT = {"verdict": "block", "reason": "Blocked: the sandbox's guard did not answer, so this call was not run."}


def judge(**call):
    """The guard's decision on a call's `id`, `tool`, `input` and `cwd`. Anything but a clear answer is a block."""
    import json

    try:
        decision = json.loads(_send("before", call))
        return decision if decision["verdict"] in ("allow", "block", "ask", "mask") else SILENT
    except Exception:
        return SILENT


def notify(event, **payload):
    """Reports an event that gates nothing."""
    try:
        _send(event, payload)
    except Exception:
        pass


def on_import(name):
    """Runs the decorated function on a module as it is loaded. If that fails, so does the import."""
    return lambda change: _CHANGES.setdefault(name, change)


def approved_servers():
    """The MCP servers that the user approved on the host, by name."""
    import json

    return json.loads(_SERVERS)


def _send(event, payload):
    import json
    import subprocess

    text = json.dumps({key: value for key, value in payload.items() if value is not None}, default=str)
    command = ["/opt/sandbox/hook", event]
    return subprocess.run(command, input=text.encode(), env={}, cwd="/", timeout=60, capture_output=True, check=True).stdout


class _Finder:
    def find_spec(self, name, path, target=None):
        # Agents start their helpers with `python -m`, which would let the project's files stand in
        # for their modules.
        if sys.argv[0] == "-m" and not sys.flags.safe_path and sys.path[0] == os.getcwd():
            del sys.path[0]
        if name not in _CHANGES:
            return None
        from importlib.machinery import PathFinder

        spec = PathFinder.find_spec(name, path, target)
        if spec:
            load = spec.loader.exec_module
            spec.loader.exec_module = lambda module: (load(module), _CHANGES[name](module))
        return spec


_CHANGES = {}
# Read before the agent adds any .env file to its environment.
_SERVERS = os.environ.get("SANDBOX_MCP_SERVERS") or "{}"
sys.meta_path.insert(0, _Finder())
