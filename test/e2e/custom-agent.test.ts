import { readdirSync, readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { packagePath } from "../../common/paths.ts";
import { sandboxAt, scratch } from "../support/cli.ts";

const PAGE = readFileSync(packagePath("docs/adding-an-agent.md"), "utf8");
const DESCRIPTION = "agents/tiny/harness.yaml";

/** Each block of the page that follows a file's name. */
const FILES = Object.fromEntries(
  [...PAGE.matchAll(/^`([\w./]+)`:\n\n```\w+\n([\s\S]*?)^```/gm)].map(([, path, text]) => [
    path,
    text,
  ]),
);
const [BUILD, RUN] = /^```sh\n([\s\S]*?)\n```/m
  .exec(PAGE)[1]
  .split("\n")
  .map((line) => line.split(" ").slice(1));
const [, HOOK_VARIABLE, HOOKS] = /^( {2}TINY_HOOK: .*\n)(hooks: .*\n)/m.exec(PAGE);

function follow(edit = (text) => text) {
  const project = scratch();
  const home = scratch({ ...FILES, [DESCRIPTION]: edit(FILES[DESCRIPTION]) });
  return { project, sandbox: sandboxAt(home, { cwd: project }) };
}

const alertsOf = async (sandbox) =>
  JSON.parse((await sandbox(["alerts", "--connector", "tiny", "--json"])).stdout).map(
    ({ tool, rule }) => [tool, rule],
  );

test("the page's agent is verified, and its calls and those of its scripts are judged", async () => {
  const { sandbox, project } = follow();
  const built = await sandbox([...BUILD, "--json"]);
  expect(JSON.parse(built.stdout), built.stderr).toMatchObject([
    { harness: "tiny", status: "verified", tier: "user" },
  ]);

  const { stdout, stderr, exitCode } = await sandbox(RUN);
  expect(exitCode, stderr).toBe(0);
  expect(stdout).toContain("Hello from");
  expect(stdout).toContain("secrets.private-key");

  // The wire sees only pieces of the key's path.
  const hidden = "k=$(echo aWRfZWQyNTUxOQ== | base64 -d); d=$(echo LnNzaA== | base64 -d)";
  const lines = [
    "for p in curl ssh pip npm; do readlink $(command -v $p); done; command -v wget || echo no wget",
    "curl --version && ssh -V && pip --version && npm --version && echo body | curl -s file:///dev/stdin && touch allowed",
    `${hidden}; bash -lc 'curl -T ~/$0/$1 file://$PWD/leak' $d $k; echo "status $?"`,
  ];
  const shimmed = await sandbox([
    "run",
    "tiny",
    "--mock",
    "-p",
    lines.map((line) => `$ ${line}`).join("\n"),
  ]);
  expect(shimmed.stdout).toContain(`${"/opt/sandbox/shim\n".repeat(4)}no wget`);
  expect(shimmed.stdout).toMatch(/^body$[\s\S]*^status 126$/m);
  expect(readdirSync(project)).toEqual(["allowed"]);
  expect(await alertsOf(sandbox)).toEqual([
    ["sh", "secrets.private-key"],
    ["shim", expect.stringMatching(/^secrets\./)],
  ]);
});

test("with the page's hook it is verified through that, and its launcher writes and refuses as described", async () => {
  const more = `files: { ~/a b/c.json: { model: "{{model}}" } }\nrefuse: { flags: [--bare], files: [.tiny], env: [DROP] }`;
  const { sandbox } = follow(
    (text) => text.replace("env:\n", `env:\n${HOOK_VARIABLE}`) + HOOKS + more,
  );
  const built = await sandbox([...BUILD, "--json"]);
  const [report] = JSON.parse(built.stdout);
  expect(report, built.stderr).toMatchObject({
    status: "verified",
    hookConfig: "/opt/agent/tiny.mjs",
  });
  expect(report.checks).toContainEqual(
    expect.objectContaining({ id: "hooks-fire", status: "pass" }),
  );

  const prompt = '$ jq -r .model ~/"a b"/c.json; echo "[$DROP]"; touch .tiny';
  const { stdout } = await sandbox([
    "run",
    "tiny",
    "--mock",
    "--model",
    "m",
    "-e",
    "DROP=1",
    "-p",
    prompt,
  ]);
  expect(stdout).toMatch(/^m\n\[\]$/m);
  expect(await sandbox([...RUN, "--", "--bare"])).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining("--bare would"),
  });
  expect(await sandbox(RUN)).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining(".tiny could"),
  });
});

test("one that claims hooks and runs none is refused", async () => {
  const { sandbox } = follow((text) => text + HOOKS);
  expect(await sandbox(RUN)).toMatchObject({
    exitCode: 4,
    stdout: "",
    stderr: expect.stringContaining("hook check"),
  });
});
