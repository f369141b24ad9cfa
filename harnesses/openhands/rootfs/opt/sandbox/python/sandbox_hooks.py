"""Asks the guard at the one place where OpenHands runs a tool.

Its hooks.json would not do: a project's file replaces the user's, subagents get neither, and a dead hook allows.
"""

import sys
import warnings

from sandbox_guard import approved_servers, judge, notify, on_import


@on_import("openhands.sdk.agent.agent")
def guard_tools(module):
    execute = module.Agent._execute_action_event

    def guarded(agent, conversation, event):
        call = call_of(agent, conversation, event)
        decision = judge(**call)
        if decision["verdict"] == "mask":
            action = agent.tools_map[event.tool_name].action_from_arguments(decision["input"])
            event = event.model_copy(update={"action": action})
        elif decision["verdict"] != "allow":
            where = {"action_id": event.id, "tool_name": event.tool_name, "tool_call_id": event.tool_call.id}
            return [module.UserRejectObservation(**where, rejection_reason=decision["reason"], rejection_source="hook")]
        results = execute(agent, conversation, event)
        for observation in (result.observation for result in results if hasattr(result, "observation")):
            if event.tool_name == "terminal" and observation.metadata.working_dir:
                conversation.sandbox_shell_folder = observation.metadata.working_dir
            notify("after", **call, result=observation.text)
        for failure in (result for result in results if hasattr(result, "error")):
            notify("after", **call, result=failure.error)
        return results

    module.Agent._execute_action_event = guarded


def call_of(agent, conversation, event):
    tool, action = event.tool_name, event.action
    # The shell keeps its folder from call to call.
    start = conversation.workspace.working_dir
    cwd = start if getattr(action, "reset", False) else getattr(conversation, "sandbox_shell_folder", start)
    if hasattr(action, "to_mcp_arguments"):
        return {"id": event.tool_call.id, "tool": mcp_name(tool), "input": action.to_mcp_arguments(), "cwd": cwd}
    arguments = action.model_dump(mode="json", exclude={"kind"}, exclude_unset=True)
    return {"id": event.tool_call.id, "tool": tool, "input": arguments, "cwd": cwd}


def mcp_name(tool):
    """OpenHands puts a server's name before its tools only when there are several servers."""
    servers = sorted(approved_servers(), key=len, reverse=True)
    if len(servers) == 1:
        return f"mcp__{servers[0]}__{tool}"
    server = next((name for name in servers if tool.startswith(f"{name}_")), "unknown")
    return f"mcp__{server}__{tool.removeprefix(f'{server}_')}"


@on_import("openhands.sdk.conversation.impl.local_conversation")
def ignore_other_hooks(module):
    # They start programs with no tool call.
    create = module.LocalConversation.__init__
    module.LocalConversation.__init__ = lambda *args, **options: create(*args, **{**options, "hook_config": None})


@on_import("openhands_cli.setup")
def report_conversation(module):
    # Only the main conversation is made here. Subagents make theirs in the SDK.
    create = module.Conversation

    def create_and_report(*args, **options):
        conversation = create(*args, **options)
        notify("session", sessionId=conversation.id.hex)
        return conversation

    module.Conversation = create_and_report


@on_import("openhands_cli.mcp.mcp_utils")
def use_approved_servers(module):
    module.list_enabled_servers = lambda: {
        name: module.StdioMCPServer(**server) for name, server in approved_servers().items()
    }


@on_import("dotenv")
def ignore_env_files(module):
    # OpenHands puts the project's .env into its own environment, and so into that of its shell.
    module.load_dotenv = lambda *_, **__: False


@on_import("openhands.sdk.llm.llm")
def skip_gemini_cache(module):
    # It stores a long prompt in the user's account, through an endpoint that the model proxy does
    # not pass.
    caches = module.LLM.is_caching_prompt_active
    module.LLM.is_caching_prompt_active = lambda llm: not llm.model.startswith("gemini/") and caches(llm)


@on_import("openhands.sdk.skills.skill")
def skip_public_skills(module):
    # It would clone them at every start.
    module.load_public_skills = lambda *_, **__: []


@on_import("openhands_cli.version_check")
def skip_update_check(module):
    module.check_for_updates = lambda *_, **__: module.VersionInfo(module.__version__, None, False, None)


@on_import("openhands_cli.terminal_compat")
def skip_terminal_warning(module):
    # A headless run needs no terminal, and the warning would go to stdout.
    if "--headless" in sys.argv:
        check = module.check_terminal_compatibility
        module.check_terminal_compatibility = lambda **options: check(**options).model_copy(update={"is_tty": True})


@on_import("authlib.deprecate")
def hide_library_warning(module):
    warnings.simplefilter("ignore", module.AuthlibDeprecationWarning)


@on_import("openhands_cli.tui.textual_app")
def report_failure(module):
    """When the model fails, a headless run would print its system prompt as the answer, and exit 0."""
    from openhands.sdk import LocalConversation

    run, main, summarize = LocalConversation.run, module.main, module.OpenHandsApp._print_conversation_summary
    failures = []

    def run_and_note(conversation):
        try:
            run(conversation)
        except Exception as error:
            failures.append(error)
            raise
        # The main conversation ends last, and has dealt with its subagents' failures.
        failures.clear()

    def main_and_exit(**options):
        result = main(**options)
        return sys.exit(f"OpenHands failed: {failures[-1]}") if failures else result

    if "--headless" in sys.argv:
        LocalConversation.run, module.main = run_and_note, main_and_exit
        module.OpenHandsApp._print_conversation_summary = lambda app: failures or summarize(app)
