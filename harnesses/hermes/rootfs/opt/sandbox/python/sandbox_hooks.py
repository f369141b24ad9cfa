"""Puts the guard first in line for Hermes's plugin hooks.

Its shell hooks would not do: --safe-mode and --tui skip them, and one that dies lets the call run.
"""

import sys

from sandbox_guard import approved_servers, judge, notify, on_import

NOTIFIED = ("on_session_start", "pre_llm_call", "on_session_end")


@on_import("hermes_cli.plugins")
def add_hooks(module):
    manager = module.PluginManager
    invoke, has = manager.invoke_hook, manager.has_hook

    def invoke_hook(self, name, **event):
        if name == "pre_tool_call":
            refusal = before(event)
            if refusal:
                return [{"action": "block", "message": refusal}]
        elif name == "post_tool_call" and event.get("status") != "blocked":
            notify("after", **call_of(event), result=event.get("result"))
        elif name in NOTIFIED:
            is_subagent = event.get("platform") == "subagent"
            notify(name, sessionId=None if is_subagent else event.get("session_id"))
        return invoke(self, name, **event)

    manager.invoke_hook = invoke_hook
    manager.has_hook = lambda self, name: name == "post_tool_call" or has(self, name)


def before(event):
    """The reason to refuse this call, if there is one."""
    # Hermes runs the call when a hook raises.
    try:
        decision = judge(**call_of(event))
        if decision["verdict"] == "mask":
            event["args"].clear()
            event["args"].update(decision["input"])
        elif decision["verdict"] == "block" or (decision["verdict"] == "ask" and not approved(event, decision)):
            return decision["reason"]
    except Exception as error:
        return f"Blocked: the sandbox's hook failed: {error!r}"
    return None


def approved(event, decision):
    """Asks with Hermes's own dialog. Its "approve" action would not: --yolo answers that."""
    from tools.terminal_tool import _get_approval_callback

    ask = _get_approval_callback()
    subject = event["args"].get("command") or f"{event['tool_name']} {event['args']}"
    return ask and ask(subject, decision["reason"], allow_permanent=False) in ("once", "session")


def call_of(event):
    from tools.file_tools import _resolve_base_dir

    # The shell keeps its folder from call to call, and the file tools follow it.
    cwd = _resolve_base_dir(event.get("task_id") or "default")
    return {"id": event.get("tool_call_id") or None, "tool": event["tool_name"], "input": event["args"], "cwd": cwd}


@on_import("agent.shell_hooks")
def ignore_other_hooks(module):
    # They start programs with no tool call.
    module.register_from_config = lambda *_, **__: []


@on_import("hermes_cli.env_loader")
def ignore_env_files(module):
    # The home's .env files and secret sources could set the variables that the launcher removed.
    module.load_hermes_dotenv = lambda **_: module._apply_managed_env() or []


@on_import("tools.mcp_tool")
def use_approved_servers(module):
    module._load_mcp_config = approved_servers


@on_import("hermes_cli.managed_scope")
def offer_approved_servers(module):
    load = module.load_managed_config
    module.load_managed_config = lambda: {**load(), "mcp_servers": {name: {"enabled": True} for name in approved_servers()}}


@on_import("hermes_cli.banner")
def skip_update_check(module):
    module.check_for_updates = lambda: None


@on_import("hermes_cli.mcp_startup")
def start_approved_servers(module):
    module._has_configured_mcp_servers = lambda: bool(approved_servers())


@on_import("gateway.session_context")
def wait_for_subagents(module):
    # A headless run would start them in the background, and then end with their work half done.
    if any(word.startswith("--query=") for word in sys.argv):
        module.async_delivery_supported = lambda: False


@on_import("agent.model_metadata")
def skip_model_list(module):
    # It would fetch OpenRouter's, past the model proxy, for each agent that it starts.
    module.fetch_model_metadata = lambda *_, **__: {}


@on_import("agent.models_dev")
def skip_other_model_list(module):
    module.fetch_models_dev = lambda *_, **__: {}
