# Hermes's managed settings, which beat the user's. The hooks are in
# /opt/sandbox/python/sandbox_hooks.py.
model:
  provider: sandbox
  default: ${SANDBOX_MODEL}
  # "codex_app_server" would hand the tools to another program.
  openai_runtime: auto
providers:
  sandbox:
    base_url: ${SANDBOX_MODEL_URL}
    api_mode: ${SANDBOX_MODEL_API}
    key_env: SANDBOX_MODEL_KEY
plugins:
  enabled: []
terminal:
  backend: local
agent:
  # Its scripts run as they are, and the guard reads shell commands.
  disabled_toolsets: [code_execution]
  # It starts the system's Python with no tool call, and that loads code from the home.
  environment_probe: false
# Each of these downloads something at start.
security:
  tirith_enabled: false
  allow_lazy_installs: false
model_catalog:
  enabled: false
# In seconds. After it, the first turn goes without the tools of a server that is slow to start.
mcp_discovery_timeout: 30
