import { describe, expect, onTestFinished, test } from "vitest";
import { startAgent } from "../support/agent.ts";
import { subjectOf } from "../support/check.ts";

const soon = { timeout: 90_000 };

describe.each([
  ["claudecode@2.1.358", "opus", /Doyouwanttoproceed/],
  ["claudecode@2.1.156", "opus", /Doyouwanttoproceed/],
  ["codex@0.177.4", "gpt-5.5", /Wouldyouliketorun/],
  ["codex@0.146.0", "gpt-5.4", /Wouldyouliketorun/],
])("%s", (spec, model, question) => {
  async function start(options) {
    const started = await startAgent(await subjectOf(spec), options);
    onTestFinished(async () => {
      await started.close();
    });
    return started;
  }

  test("with --safe and --model, the TUI asks before a masked call, and runs it after a yes", async () => {
    const { agent, screen, files } = await start({
      safe: true,
      model,
      prompt: "$ touch file-hidden",
    });
    const answer = async (done: () => unknown) =>
      (await done()) || !agent.stdin.write("\r") || false;
    // Its only way to ask before commands starts with this question.
    if (spec === "codex@0.177.4") {
      await expect.poll(screen, soon).toContain("Openrestricted");
      await expect
        .poll(() => answer(() => screen().includes("file-hidden")), { ...soon, interval: 1000 })
        .toBe(true);
    }
    await expect.poll(screen, soon).toMatch(question);
    expect(await files()).toBe("");
    await expect.poll(() => answer(files), { ...soon, interval: 300 }).toBe("file-REDACTED\n");
    expect(screen()).not.toMatch(/warning|⚠/i);
  });

  test("it takes a prompt and piped input together", async () => {
    const { agent, files } = await start({ headless: true, prompt: "Do this:\n$ touch given\n" });
    agent.stdin.end("\n$ touch piped\n");
    expect(await agent.exited).toBe(0);
    expect(await files()).toBe("given\npiped\n");
  });
});

test.each(["rmdir", "chmod 0"])(
  "Codex 0.146.0 runs no command after `%s` of its project",
  async (spoil) => {
    const commands = [`touch before; ${spoil} /tmp/project`, "touch unjudged"];
    const script = ({ turn }) => {
      const command = commands[turn];
      return command
        ? { calls: [{ tool: "shell_command", input: { command, workdir: "/var/tmp" } }] }
        : { text: "Done." };
    };
    const options = { headless: true, model: "gpt-5.5", prompt: "Go." };
    const { agent, files, screen, close } = await startAgent(
      await subjectOf("codex@0.146.0"),
      options,
      script,
    );
    onTestFinished(async () => {
      await close();
    });
    agent.stdin.end();
    await agent.exited;
    expect(await files("/var/tmp")).toBe("before\n");
    expect(screen()).toContain("theprojectfoldercannotbeentered");
  },
);
