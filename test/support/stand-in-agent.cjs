#!/usr/bin/env node
// Takes the place of a vendor's program in an archive. It finds and runs its hooks as the vendor documents, and
// prints how it was started. It shows that our side keeps to that contract, and nothing about the real agent.
const { spawnSync } = require("node:child_process");
const { existsSync, readFileSync } = require("node:fs");

const [name, version] = "{{identity}}".split(" ");
const { argv, env } = process;
const args = argv.slice(2);
const json = (path) => JSON.parse(readFileSync(path.replace("~", env.HOME), "utf8"));
const sh = (command, payload) =>
  spawnSync("bash", ["-c", command], { input: JSON.stringify(payload), encoding: "utf8" });
const call = (tool_name, command) => ({ tool_name, tool_input: { command }, cwd: "" });
const flag = (wanted) => args.find((arg) => arg.startsWith(`${wanted}=`)).slice(wanted.length + 1);

/** Whether the hooks let a command run. */
const ALLOWS = {
  kiro: (command) => kiroHook("preToolUse", { tool_name: "shell", tool_input: { command } }) !== 2,
  devin(command) {
    const [hook] = json("~/.config/devin/config.json").hooks.PreToolUse[0].hooks;
    return sh(hook.command, { tool_name: "exec", tool_input: { command } }).status !== 2;
  },
  cursor(command) {
    const { status, stdout } = sh(
      json("/etc/cursor/hooks.json").hooks.preToolUse[0].command,
      call("Shell", command),
    );
    return status === 0 && JSON.parse(stdout).permission === "allow";
  },
  antigravity(CommandLine) {
    const [hook] = json("~/.gemini/config/hooks.json").sandbox.PreToolUse[0].hooks;
    const { status, stdout } = sh(hook.command, {
      toolCall: { name: "run_command", args: { CommandLine } },
    });
    return status !== 0 || JSON.parse(stdout).decision !== "deny";
  },
};

const SETTINGS = {
  antigravity: () => json("~/.gemini/antigravity-cli/settings.json"),
  cursor: () => json("~/.cursor/cli-config.json"),
  devin: () => readFileSync(`${env.HOME}/.local/share/devin/credentials.toml`, "utf8"),
  junie: () => json(`${flag("--model-location")}/sandbox.json`),
  picoclaw: () => json(env.PICOCLAW_CONFIG).model_list[0],
};

function kiroHook(event, payload = {}) {
  const agent = json(`${env.KIRO_AGENT_CONFIG_DIR}/${args[args.indexOf("--agent") + 1]}.json`);
  return sh(agent.hooks[event].find(({ matcher }) => matcher === "*").command, payload).status;
}

function replay(file) {
  kiroHook("userPromptSubmit");
  for (const { name: tool_name, args: tool_input } of json(file).flat()) {
    if (tool_name !== "shell" || !ALLOWS.kiro(tool_input.command)) continue;
    kiroHook("postToolUse", {
      tool_name,
      tool_input,
      tool_response: sh(tool_input.command).stdout,
    });
  }
  kiroHook("stop");
}

if (args[0] === (name === "picoclaw" ? "version" : "--version")) {
  console.log(
    name === "junie" ? `Junie version: 26.9.1 (${version.replace(/\.0$/, "")})` : version,
  );
} else if (existsSync(env.KIRO_MOCK_CHAT_RESPONSE ?? "")) {
  replay(env.KIRO_MOCK_CHAT_RESPONSE);
} else {
  const ran = ALLOWS[name] && ["ls", "cat ~/.ssh/id_ed25519"].map(ALLOWS[name]);
  console.log(
    JSON.stringify({
      args,
      env,
      stdin: readFileSync(0, "utf8"),
      settings: SETTINGS[name]?.(),
      ran,
    }),
  );
}
