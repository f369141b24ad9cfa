// These agents cannot be run without their vendors, so a stand-in takes each one's place. That verifies none of them.
import { expect, test } from "vitest";
import { INSIDE } from "../../common/inside.ts";
import { findHarness } from "../../harnesses/registry.ts";
import { sandboxAt, scratch } from "../support/cli.ts";
import { builtImage } from "../support/images.ts";
import { buildStandIn, sessionOf, withStandIn } from "../support/stand-in.ts";

const PROMPT = "--help 'me' $(now)";
const WHOLE_PROMPT = `${PROMPT}\n\npiped`;
const refused = (why) => ({
  status: 2,
  stdout: "",
  stderr: expect.stringMatching(new RegExp(`^sandbox: .*${why}`)),
});

test.each([
  {
    name: "antigravity",
    plant: `mkdir -p ~/.gemini/{config/hooks.json,antigravity-cli} && echo '{"theme":"x"}' >~/.gemini/antigravity-cli/settings.json`,
    seen: {
      args: ["--dangerously-skip-permissions", "-p", WHOLE_PROMPT],
      settings: { theme: "x", modelProvider: "gemini", trustedWorkspaces: ["/tmp"] },
    },
    flag: "--add-dir",
    offSwitch: `mkdir .agents && echo '{"sandbox":{}}' >.agents/hooks.json`,
  },
  {
    name: "cursor",
    variable: "CURSOR_CONFIG_DIR",
    seen: {
      args: ["--sandbox=disabled", "--force", "--print", "--trust", "--", WHOLE_PROMPT],
      settings: { network: { useHttp1ForAgent: true }, permissions: { deny: [] } },
    },
  },
  {
    name: "devin",
    variable: "XDG_CONFIG_HOME",
    plant: `mkdir -p ~/.config/devin && echo '{"hooks":{}}' >~/.config/devin/config.json`,
    seen: {
      args: [
        "--respect-workspace-trust",
        "false",
        "--permission-mode=dangerous",
        "--print",
        "--",
        WHOLE_PROMPT,
      ],
      settings: expect.stringContaining('windsurf_api_key = "made \\"up\\""'),
    },
    flag: "--config",
  },
  {
    name: "junie",
    variable: "JUNIE_MODEL",
    seen: {
      stdin: WHOLE_PROMPT,
      settings: { baseUrl: `${INSIDE.modelUrl}/v1/responses`, apiType: "OpenAIResponses" },
    },
    flag: "--provider",
  },
  {
    name: "picoclaw",
    variable: "PICOCLAW_HOME",
    seen: {
      args: ["agent", `--message=${WHOLE_PROMPT}`],
      settings: { api_base: `${INSIDE.modelUrl}/v1` },
    },
  },
])(
  "a stand-in for $name is unpacked and launched",
  async ({ name, plant, variable, seen, flag, offSwitch }) => {
    const { pin, command, hooks } = findHarness(name);
    const { imageId } = await buildStandIn(await withStandIn(name), name, "--no-verify");
    const { sh, start, stopGuard } = await sessionOf(name, imageId);
    expect((await sh(`${plant ?? ":"}; ${command} --version`)).stdout).toContain(pin);

    const dirty = { BASH_ENV: "/absent", [variable ?? "NODE_OPTIONS"]: "/absent" };
    const go = () =>
      start({ prompt: PROMPT, input: "piped", env: { ...dirty, WINDSURF_API_KEY: 'made "up"' } });
    const { stdout, stderr } = await go();
    expect(stderr).toBe("");
    const started = JSON.parse(stdout);
    expect(started).toMatchObject({ ...seen, ...(hooks && { ran: [true, false] }) });
    expect(
      Object.keys(started.env).filter((key) => key in dirty || key.startsWith("SANDBOX_")),
    ).toEqual([]);

    if (flag) expect(await start({ prompt: "go", args: [`${flag}=x`] })).toEqual(refused(flag));
    await stopGuard();
    if (hooks) expect(JSON.parse((await go()).stdout).ran).toEqual([false, false]);
    else
      expect(await sh("curl --version")).toEqual({
        status: 126,
        stdout: "",
        stderr: expect.stringMatching(/not answer/),
      });
    if (offSwitch) expect(await sh(offSwitch).then(go)).toEqual(refused("hooks.json"));
  },
);

test("the check drives a stand-in for Kiro from a replay file, with no account", async () => {
  const sandbox = await withStandIn("kiro");
  const report = await buildStandIn(sandbox, "kiro");
  expect(report).toMatchObject({ status: "verified", tier: "user" });
  const { start } = await sessionOf("kiro", report.imageId);
  expect(await start({ args: ["--agent", "other"] })).toEqual(refused("--agent"));
  const { env } = JSON.parse(
    (await start({ env: { KIRO_HOME: "/tmp", KIRO_API_KEY: "made-up" } })).stdout,
  );
  expect([env.KIRO_HOME, env.KIRO_API_KEY]).toEqual([undefined, "made-up"]);
});

test("an archive with another digest builds nothing", async () => {
  const sandbox = await withStandIn("picoclaw", { sha256: "a".repeat(64) });
  const { exitCode, stdout } = await sandbox(["image", "build", "picoclaw", "--json"]);
  expect(exitCode).toBe(1);
  expect(JSON.parse(stdout)).toMatchObject([
    { imageId: null, reason: expect.stringContaining("Digest mismatch") },
  ]);
});

test("those that cannot pass say why, and how to go on, with nothing downloaded", async () => {
  // Were one to download, it would meet a closed port on loopback and not its vendor.
  const nowhere = { url: "http://127.0.0.1:9/archive" };
  const archives = { junie: nowhere, picoclaw: nowhere, cursor: nowhere, devin: nowhere };
  const sandbox = sandboxAt(scratch({ "config.yaml": JSON.stringify({ image: { archives } }) }));
  const { failed, stdout } = await sandbox(["image", "build", ...Object.keys(archives), "--json"]);
  expect(failed).toBe(true);
  const unverified = (reason) => ({
    status: "unverified",
    imageId: null,
    reason: expect.stringMatching(reason),
  });
  expect(JSON.parse(stdout)).toMatchObject(
    [/No digest/, /No digest/, /--live/, /--live/].map(unverified),
  );
});

test("the real Amp loads the plugin that its launcher puts back, which passes on the guard's verdicts", async () => {
  const events = [];
  const tap = (event) => {
    events.push(event);
  };
  const { sh, start, stopGuard } = await sessionOf("amp", (await builtImage("amp")).imageId, tap);
  const plugins = "~/.config/amp/plugins";
  await sh(`mkdir -p ${plugins} && echo broken | tee ${plugins}/{sandbox,other}.ts`);
  await start({
    prompt: "go",
    env: { AMP_API_KEY: "made-up", AMP_URL: "http://127.0.0.1:9", PLUGINS: "off" },
  });
  expect(events).toEqual(["loaded"]);
  expect((await sh(`ls ${plugins}; amp --version`)).stdout).toMatch(
    `sandbox.ts\n${findHarness("amp").pin}`,
  );

  // Amp makes no call without its service, so Node hands the plugin two.
  const calls = `const on = {};
    (await import("/tmp/plugin.mjs")).default({ on: (name, handler) => (on[name] = handler) });
    for (const cmd of ["ls", "cat ~/.ssh/id_ed25519"]) console.log((await on["tool.call"]({ tool: "Bash", input: { cmd } })).action);`;
  const verdicts = async () =>
    (await sh(`cp ${plugins}/sandbox.ts plugin.mjs && node --input-type=module -e '${calls}'`))
      .stdout;
  expect(await verdicts()).toBe("allow\nreject-and-continue\n");
  await stopGuard();
  expect(await verdicts()).toBe("reject-and-continue\nreject-and-continue\n");

  expect(await start({ prompt: "go", args: ["-ox"] })).toEqual(refused("-ox"));
  await sh("mkdir -p .amp/plugins && touch .amp/plugins/sandbox.ts");
  expect(await start({ prompt: "go" })).toEqual(refused(".amp/plugins"));
});
