"""Makes each of OmniGent's processes take its settings from /etc/omnigent alone."""

import os

from sandbox_guard import on_import

os.environ["OMNIGENT_CONFIG_HOME"] = "/etc/omnigent"


@on_import("omnigent.config")
def ignore_project_settings(module):
    # They can name another server, agent or harness.
    module.load_local_config = lambda path=None: {}


@on_import("omnigent.host.connect")
def pass_variables_to_tools(module):
    # Its tools get only the variables of this list. They need the user's, and those for the proxy
    # and the mirrors.
    module._RUNNER_ENV_ALLOWLIST = {*module._RUNNER_ENV_ALLOWLIST, *os.environ.get("SANDBOX_VARIABLES", "").split()}
    module._RUNNER_ENV_ALLOWLIST.add("SANDBOX_VARIABLES")
