import { randomBytes } from "node:crypto";
import { stripVTControlCharacters } from "node:util";
import { createGuard } from "../../guard/guard.ts";
import { DEFAULT_POSTURE } from "../../guard/posture.ts";
import { makeRules } from "../../guard/rules.ts";
import { shellCall } from "../../harnesses/shared/shell-call.ts";
import { demoScript } from "../../mock-model/demo.ts";
import { startMockModel } from "../../mock-model/server.ts";
import type { Script } from "../../mock-model/types.ts";
import { mockUpstream } from "../../model-proxy/upstream.ts";
import { type AgentOptions, openSession } from "../../session/session.ts";
import { answerTerminalQueries } from "../../verify/agent-run/terminal.ts";
import type { ImageUnderTest } from "../../verify/types.ts";

/** Starts an agent against the mock, which runs the prompt's `$ ` lines. `hidden` is masked. */
export async function startAgent(
  { imageId, target, backend }: ImageUnderTest,
  options: Partial<AgentOptions>,
  script?: Script,
) {
  const project = "/tmp/project";
  const rules = makeRules([
    { id: "test.mask", severity: "HIGH", reason: "A test.", contains: "hidden", mask: true },
  ]);
  const guard = createGuard({
    policy: () => ({ posture: DEFAULT_POSTURE, rules }),
    place: { project, home: "/sandbox" },
    abilities: { ask: false, mask: true },
    record() {
      // No test reads the audit log.
    },
  });
  const mock = await startMockModel({
    script: script ?? demoScript(target.harness.probes?.shell ?? shellCall),
  });
  const [provider] = target.harness.providers;
  const name = `test-${randomBytes(5).toString("hex")}`;
  const limits = { memoryBytes: 2 ** 32, pids: 2048 };
  const box = {
    id: name,
    name,
    imageId,
    user: { uid: 1000, gid: 1000 },
    mounts: [],
    env: {},
    limits,
  };
  const upstream = provider && mockUpstream(provider, mock.url);
  const session = await openSession({
    backend,
    box,
    target,
    project,
    guard,
    upstream,
    hostEnv: {},
  });
  const run = async (...argv: string[]) => {
    const { stdout, stderr } = await session.exec(argv, { cwd: "/" });
    stderr.resume();
    return (await stdout.toArray()).join("");
  };
  await run("mkdir", project);
  const terminal = options.headless ? undefined : { columns: 160, rows: 50 };
  const agent = await session.startAgent(
    { headless: false, safe: false, args: [], ...options },
    { terminal, env: { TERM: "xterm-256color" } },
  );
  if (terminal) answerTerminalQueries(agent);
  let output = "";
  for (const stream of [agent.stdout, agent.stderr]) {
    stream.on("data", (chunk) => {
      output += chunk;
    });
  }
  return {
    agent,
    /** All that it printed, without escapes or white space. */
    screen: () => stripVTControlCharacters(output).replace(/\s/g, ""),
    files: (folder = project) => run("ls", folder),
    close: () => Promise.all([session.close(), mock.close()]),
  };
}
