import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { SUSPENDED_MARK } from "../../session/job-control.ts";
import { scratch } from "../support/cli.ts";
import { commandOnTerminal, onTerminal, sandboxCommand } from "../support/pty.ts";
import { SOON } from "./sandboxes-support.ts";

/** A user's shell with job control, in which `sandbox` has been started with these arguments. */
async function inShell(args, project) {
  const terminal = commandOnTerminal("bash --norc -i", project, { PS1: "host> " });
  await terminal.sees(/host> /);
  terminal.type(`${sandboxCommand(args)}\r`);
  return terminal;
}

test.each([
  ["claude", /shift\+tab/],
  ["codex", /gpt-\d/i],
])(
  "after Ctrl-Z and fg, %s goes on, and ends with the command that resumes it",
  async (agent, prompt) => {
    const project = scratch();
    const terminal = await inShell(
      ["run", agent, "--mock", "--memory", "2g", "-e", "A=secret"],
      project,
    );
    await terminal.sees(prompt);
    await terminal.typeUntil("\x1a", /Stopped.*host> /s);
    terminal.type("fg\r");
    await terminal.sees(new RegExp(`Stopped.*fg.*${prompt.source}`, "is"));

    await terminal.typeUntil("remember-me", /remember-me/);
    await terminal.typeUntil("\r", /Hello\s*from\s*\w+\s*in/);
    await terminal.sees(/Blocked/);
    await terminal.typeUntil("\x03\x03", /To resume/);
    await terminal.sees(/To resume.*host> /s);
    const [, command] = /guarded: sandbox (.*\S)/.exec(terminal.text());
    expect(command).toMatch(/ --mock --memory \d+ -- (--)?resume [\w-]+$/);

    await onTerminal(command.split(" "), scratch()).sees(/remember-me/);
  },
);

test("a program that only prints the mark of a suspension does not stop its host", async () => {
  const project = scratch({ mark: SUSPENDED_MARK });
  const script = "cat mark; sleep 0.5; touch done";
  const terminal = await inShell(["run", "shell", "--", "sh", "-c", script], project);
  await expect.poll(() => existsSync(join(project, "done")), SOON).toBe(true);
  await terminal.sees(/host> .*host> /s);
  expect(terminal.text()).not.toContain("Stopped");
});
