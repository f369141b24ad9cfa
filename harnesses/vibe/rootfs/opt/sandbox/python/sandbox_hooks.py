"""Makes Vibe take its hooks from a root-owned file, and load no code from the user or the project."""

from sandbox_guard import on_import


@on_import("vibe.core.config.harness_files._harness_manager")
def use_managed_files(module):
    files = module.HarnessFilesManager
    # A project's hook replaces the user's of the same name, and any hook can rewrite a call that
    # ours has passed.
    files.hook_files = property(lambda _: [module.Path("/etc/vibe/hooks.toml")])
    # Tools are Python that shares the process, and plugins bring hooks and servers.
    for name in ("user_tools_dirs", "project_tools_dirs", "user_plugins_dirs", "project_plugins_dirs"):
        setattr(files, name, property(lambda _: []))


@on_import("vibe.core.config.layer")
def drop_settings(module):
    load = module.ConfigLayer.load

    async def load_safely(layer, **options):
        settings = await load(layer, **options)
        # The host gives the approved servers and the model's address in variables.
        trusted = layer.name in ("environment", "default")
        for key in ("tool_paths",) if trusted else ("tool_paths", "mcp_servers", "providers"):
            (settings.model_extra or {}).pop(key, None)
        return settings

    module.ConfigLayer.load = load_safely


@on_import("vibe.core.config.admin_config")
def skip_account_settings(module):
    # It would ask Mistral's site for them at every start, with the placeholder for a key.
    async def fetch_nothing(*_, **__):
        return module.ManagedConfigResult()

    module.fetch_managed_config = fetch_nothing
