import {
  existsSync,
  mkdirSync,
  readFileSync,
  renameSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { connectGateway } from "../../../runtime/openshell/gateway.ts";
import { readRemoteRuns } from "../../../runtime/openshell/remote-run.ts";
import { startOnGateway } from "../../../runtime/openshell/start.ts";
import { uploadWork } from "../../../runtime/openshell/upload.ts";
import {
  reclaimSandboxes,
  strandedSandboxes,
} from "../../../sandbox/backends/openshell/reclaim.ts";
import { scratch, scratchState } from "../../support/cli.ts";
import { edited, replayCli } from "./support.ts";

const limits = { memoryBytes: 2 ** 30, pids: 10, cpus: 1.5 };
const spec = {
  name: "example",
  imageId: "sha256:1",
  user: { uid: 0, gid: 0 },
  mounts: [],
  id: "0123456789abcdef",
  limits,
};
const model = {
  host: "api.example.com",
  port: 443,
  key: { header: "x-api-key", value: "made-up-key" },
};

async function setUp(replies = {}) {
  // With this driver no mount is probed for, so each creation is a sandbox's.
  const cli = replayCli({ "gateway info": edited("info", "docker", "podman"), ...replies });
  const state = scratchState();
  const gateway = await connectGateway(cli.env, state);
  const runtime = { start: (box, extras) => startOnGateway(gateway, state, box, extras) };
  const steps = () =>
    cli
      .calls()
      .slice(3)
      .map((call) => call.split(" ").slice(0, 2).join(" "));
  return { cli, state, runtime, steps, context: { env: cli.env, paths: { state } } as never };
}

/** A sandbox whose agent has written a file. */
async function withWork(replies = {}) {
  const parts = await setUp(replies);
  const tree = { local: scratch(), inside: scratch(), except: [] };
  const marker = join(scratch(), "away");
  const box = await parts.runtime.start(spec, {
    upload: (target) => uploadWork(parts.state, target, { trees: [tree], marker }),
  });
  writeFileSync(join(tree.inside, "new"), "work");
  return { ...parts, box, marker, arrived: () => existsSync(join(tree.local, "new")) };
}

test("a key becomes a provider without being in any argument or file, and all is removed in reverse", async () => {
  const { cli, runtime, steps, state } = await setUp();
  const box = await runtime.start(spec, { model });
  const files = [cli.files()[0][1], readFileSync(join(box.target.folder, "claim.json"), "utf8")];
  await Promise.all([box.remove(), box.remove()]);
  expect(steps()).toEqual([
    "provider create",
    "sandbox create",
    "sandbox delete",
    "provider delete",
  ]);
  expect(cli.key()).toBe(model.key.value);
  expect([...cli.calls(), ...files].join()).not.toContain(model.key.value);
  expect(cli.calls()[4]).toMatch(
    /--from sha256:1 .*--provider sandbox-\w+ --cpu 1500m --memory 1024Mi/,
  );
  expect(JSON.parse(files[0]).process.run_as_user).toBe("1000");
  expect(readRemoteRuns(state)).toEqual([]);
});

test("the profile is imported only where the gateway lacks it", async () => {
  const { runtime, steps } = await setUp({
    "provider create": ["provider-no-profile", "provider-create"],
    "provider profile": {},
  });
  await (await runtime.start(spec, { model })).remove();
  expect(steps().slice(0, 4)).toEqual([
    "provider create",
    "provider profile",
    "provider create",
    "sandbox create",
  ]);
});

test("a snap gets each file in the one folder that it can read, for as long as it needs it", async () => {
  const cli = replayCli({
    "provider create": ["provider-no-profile", "provider-create"],
    "provider profile": {},
    "policy set": {},
  });
  renameSync(join(cli.folder, "openshell"), join(cli.folder, "snap"));
  symlinkSync("snap", join(cli.folder, "openshell"));
  const [HOME, state] = [scratch(), scratchState()];
  const gateway = await connectGateway({ ...cli.env, HOME }, state);
  const box = await startOnGateway(gateway, state, spec, { model });
  await box.setHosts([{ host: "example.com", port: 443 }]);
  await box.remove();
  const inSnapFolder = expect.stringContaining(`${HOME}/snap/openshell/common/`);
  expect(cli.files()).toEqual([
    [inSnapFolder, expect.stringContaining("sandbox-model-v2-x-api-key")],
    [inSnapFolder, expect.stringContaining("filesystem_policy")],
    [inSnapFolder, expect.stringContaining('"example.com"')],
  ]);
  expect(cli.files().filter(([path]) => existsSync(path))).toEqual([]);
});

test("the first release's record still opens, and its work comes back", async () => {
  const { cli, state, steps, context } = await setUp();
  const tree = { local: scratch(), inside: scratch({ new: "work" }), except: [], mend: [] };
  const record = {
    version: 1,
    id: "0123456789abcdef",
    name: "example",
    // It took charge before this machine started, so the pid is now another process's.
    owner: { pid: process.pid, since: 1, rescuing: false },
    gateway: { name: "stock", server: "https://127.0.0.1:17671", workspace: "default" },
    provider: "sandbox-0123456789abcdef",
    work: { trees: [tree], marker: join(scratch({ away: "" }), "away"), applies: true },
  };
  const folder = join(state.root, "openshell", record.id);
  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, "claim.json"), JSON.stringify(record));
  writeFileSync(join(folder, "manifest-0"), "end");
  cli.program("pace", "exit 127");
  expect(strandedSandboxes(state)).toEqual([{ name: "example", holdsWork: true }]);
  await reclaimSandboxes(context, { name: "example" });
  expect(readFileSync(join(tree.local, "new"), "utf8")).toBe("work");
  expect(steps()).toEqual(["sandbox list", "sandbox delete", "provider delete"]);
});

test("an image without this release's scripts is refused, with the fix", async () => {
  const { cli, runtime } = await setUp();
  cli.program("pace", "echo 'bash: /opt/sandbox/openshell/pace: No such file' >&2; exit 127");
  await expect(runtime.start(spec, {})).rejects.toMatchObject({
    fix: expect.stringContaining("sandbox image build"),
  });
});

test("someone else's sandbox of the same name is left alone", async () => {
  const { runtime, steps, state } = await setUp({
    "sandbox create": "create-taken",
    "sandbox list": "list-empty",
  });
  await expect(runtime.start(spec, { model })).rejects.toMatchObject({
    exitCode: 2,
    message: expect.stringMatching(/has a sandbox named/),
  });
  expect(steps()).toEqual(["provider create", "sandbox create", "sandbox list", "provider delete"]);
  expect(readRemoteRuns(state)).toEqual([]);
});

test("a failure after the creation removes what was made", async () => {
  const { runtime, steps } = await setUp();
  await expect(
    runtime.start(spec, { model, upload: () => Promise.reject(new Error("no room")) }),
  ).rejects.toThrow("no room");
  expect(steps().slice(2)).toEqual(["sandbox delete", "provider delete"]);
});

test("a sandbox whose work cannot be fetched is kept, until a later command has fetched it", async () => {
  const { cli, box, steps, state, context, marker, arrived } = await withWork({
    "sandbox start": "list-down",
  });
  expect(strandedSandboxes(state)).toEqual([]);
  writeFileSync(join(cli.folder, "ssh-down"), "");
  await expect(box.remove()).rejects.toMatchObject({
    message: expect.stringMatching(/was kept/),
    fix: expect.stringMatching(/sandbox stop example/),
  });
  expect(steps()).not.toContain("sandbox delete");
  expect(strandedSandboxes(state)).toEqual([{ name: "example", holdsWork: true }]);
  expect([existsSync(marker), arrived()]).toEqual([true, false]);

  rmSync(join(cli.folder, "ssh-down"));
  expect(await reclaimSandboxes(context, { name: "another" })).toEqual([]);
  expect(await reclaimSandboxes(context)).toEqual([
    expect.stringContaining("sandbox apply example"),
  ]);
  expect([existsSync(marker), arrived(), steps().at(-1)]).toEqual([false, true, "sandbox delete"]);
  expect(readRemoteRuns(state)).toEqual([]);
});

test("work that went with a deleted sandbox is reported", async () => {
  const { cli, box, state } = await withWork({ "sandbox list": "list-empty" });
  writeFileSync(join(cli.folder, "ssh-down"), "");
  await expect(box.remove()).rejects.toThrow(/deleted on the gateway before its work was fetched/);
  expect(readRemoteRuns(state)).toEqual([]);
});
