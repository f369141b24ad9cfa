import { createHash, randomBytes } from "node:crypto";
import { chmodSync, readFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { execa } from "execa";
import { onTestFinished } from "vitest";
import { packagePath } from "../../common/paths.ts";
import { newRunId } from "../../common/state-folder.ts";
import { findHarness } from "../../harnesses/registry.ts";
import { dockerBackend } from "../../sandbox/backends/docker.ts";
import { openSession } from "../../session/session.ts";
import { testGuard } from "../guard/support.ts";
import { listening } from "./channel.ts";
import { sandboxAt, scratch } from "./cli.ts";
import { engine } from "./images.ts";

/** Where each vendor's archive has its program. */
const PROGRAMS = {
  kiro: "kirocli/bin/kiro-cli-chat",
  antigravity: "antigravity",
  cursor: "dist-package/cursor-agent",
  devin: "bin/devin",
  junie: "junie/bin/junie",
  picoclaw: "picoclaw",
};

/** Serves a stand-in for this agent's archive on loopback, and returns a command line that is configured to use it. */
export async function withStandIn(name, { sha256 = undefined } = {}) {
  const script = readFileSync(packagePath("test/support/stand-in-agent.cjs"), "utf8");
  const program = PROGRAMS[name];
  const folder = scratch({
    [program]: script.replace("{{identity}}", `${name} ${findHarness(name).pin}`),
  });
  chmodSync(join(folder, program), 0o755);
  const [top] = program.split("/");
  await (name === "junie"
    ? execa("python3", ["-m", "zipfile", "-c", "archive", top], { cwd: folder })
    : execa("tar", ["-czf", "archive", top], { cwd: folder }));
  const archive = readFileSync(join(folder, "archive"));
  const url = `http://127.0.0.1:${await listening(createServer((_, response) => response.end(archive)))}/archive`;
  const archives = {
    [name]: { url, sha256: sha256 ?? createHash("sha256").update(archive).digest("hex") },
  };
  return sandboxAt(scratch({ "config.yaml": JSON.stringify({ image: { archives } }) }));
}

/** The report of `image build`. The image, and the layer that has the stand-in, are removed when the test ends. */
export async function buildStandIn(sandbox, name, ...flags) {
  const { stdout, stderr } = await sandbox(["image", "build", name, "--json", ...flags]);
  const [report] = JSON.parse(stdout);
  if (!report.imageId) throw new Error(stderr);
  const { api } = await engine();
  const history = await api.getImage(report.imageId).history();
  const tags = history.flatMap(({ Tags }) => Tags ?? []).filter((tag) => tag.includes(name));
  onTestFinished(async () => {
    for (const tag of tags) await api.getImage(tag).remove({ force: true });
  });
  return report;
}

/** A sandbox of this image with the default guard and no gate, no model and no network. */
export async function sessionOf(name, imageId, tap = undefined) {
  const harness = findHarness(name);
  const limits = { memoryBytes: 2 ** 31, pids: 512 };
  const user = { uid: 1000, gid: 1000 };
  const session = await openSession({
    backend: dockerBackend(await engine()),
    box: {
      id: newRunId(),
      name: `test-${randomBytes(5).toString("hex")}`,
      imageId,
      user,
      mounts: [],
      env: {},
      limits,
    },
    target: { harness, version: harness.pin },
    project: "/tmp",
    guard: testGuard({ project: "/tmp" }).guard,
    hostEnv: {},
    tap,
  });
  onTestFinished(session.close);
  return {
    sh: async (command) => outcomeOf(await session.exec(["bash", "-c", command])),
    start: async ({ env = {}, input = "", ...options } = {}) =>
      outcomeOf(
        await session.startAgent({ headless: true, safe: false, args: [], ...options }, { env }),
        input,
      ),
    stopGuard: () => session.channel.stopListening("hook"),
  };
}

async function outcomeOf(child, input = "") {
  child.stdin.end(input);
  const [stdout, stderr, status] = await Promise.all([
    text(child.stdout),
    text(child.stderr),
    child.exited,
  ]);
  return { stdout, stderr, status };
}
