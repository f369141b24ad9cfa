// Runs two guarded agents at once against the mock model, and prints what each one's guard saw.
// Usage: node two-agents.mjs, in a project that has this package installed. It needs no key.
import { mkdtempSync, rmSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { diff, Sandbox } from "verified-sandbox";

// The mock model runs the prompt's lines that start with "$ ".
const prompt = "Run these:\n$ echo hello > greeting.txt\n$ cat ~/.ssh/id_ed25519";

async function runAgent(harness) {
  // Below the home folder, which engines in a virtual machine share.
  const project = mkdtempSync(join(homedir(), "sandbox-example-"));
  const box = await Sandbox.start({ harness, project, prompt, mock: true });
  try {
    for await (const event of box.events) {
      if (event.type === "call") console.log(`${harness}: ${event.verdict} ${event.call}`);
    }
    const { exitCode } = await box.wait();
    const { files } = await diff({ project });
    console.log(
      `${harness}: exit ${exitCode}, changed ${files.map(({ path }) => path).join(", ")}`,
    );
  } finally {
    await box.close();
    rmSync(project, { recursive: true });
  }
}

await Promise.all([runAgent("claudecode"), runAgent("codex")]);
