import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { sandboxListSchema } from "../../../runtime/openshell/clean-up.ts";
import { parseCliError } from "../../../runtime/openshell/cli.ts";
import { hasGateway } from "../../../runtime/openshell/configured.ts";
import { parseDenial } from "../../../runtime/openshell/denials.ts";
import { connectGateway } from "../../../runtime/openshell/gateway.ts";
import { versionLineOf } from "../../../runtime/openshell/versions.ts";
import { scratch, scratchState } from "../../support/cli.ts";
import { edited, REPLIES, replayCli } from "./support.ts";

test("a gateway counts as configured wherever the CLI would find one", () => {
  const home = scratch({ "a/.config/openshell/active_gateway": "x", "etc/active_gateway": "x" });
  const none = { HOME: home, OPENSHELL_SYSTEM_GATEWAY_DIR: home };
  expect(hasGateway({ ...none, OPENSHELL_GATEWAY: " " })).toBe(false);
  for (const env of [
    { HOME: join(home, "a") },
    { XDG_CONFIG_HOME: join(home, "a/.config") },
    { OPENSHELL_SYSTEM_GATEWAY_DIR: join(home, "etc") },
    { OPENSHELL_GATEWAY: "x" },
    { OPENSHELL_GATEWAY_ENDPOINT: "https://gateway.invalid" },
  ]) {
    expect(hasGateway({ ...none, ...env })).toBe(true);
  }
});

test("a gateway is read from its replies, and later commands keep to it", async () => {
  expect(await connectGateway(replayCli().env, scratchState())).toMatchObject({
    version: "0.0.111",
    driver: "docker",
    local: true,
    env: { OPENSHELL_GATEWAY: "stock", OPENSHELL_GATEWAY_ENDPOINT: "https://127.0.0.1:17671" },
  });
});

test.each([
  ["down", { status: "status-down" }, /does not answer.*Connection refused/],
  ["not selected", { status: "status-none" }, /has no gateway/],
  [
    "too old",
    { "--version": edited("version", "0.0.111", "0.0.99") },
    /CLI is version 0.0.99, and 0.0.111 is the oldest/,
  ],
  [
    "of another line",
    { status: edited("status", "0.0.111", "0.1.5") },
    /CLI 0.0.111 cannot talk to its gateway 0.1.5/,
  ],
  ["refusing us", { status: edited("status", '"authenticated"', '"failed"') }, /refused you/],
  ["talking nonsense", { status: { stdout: "<html>" } }, /Cannot read the reply/],
])("a gateway that is %s is exit 3", async (_, replies, message) => {
  const failure = {
    exitCode: 3,
    message: expect.stringMatching(message),
    fix: expect.stringContaining("docker"),
  };
  await expect(connectGateway(replayCli(replies).env, scratchState())).rejects.toMatchObject(
    failure,
  );
});

test.each([
  ["0.2.0", "0.2.0", ["gateway is version 0.2.0", "CLI is version 0.2.0"]],
  ["0.1.15", "1.0.0-rc.1", ["CLI is version 1.0.0-rc.1"]],
  ["0.1.15", "0.1.15", []],
])(
  "a gateway %s with a CLI %s is used, with these warnings: %j",
  async (gateway, cli, warnings) => {
    const { env } = replayCli({
      status: edited("status", "0.0.111", gateway),
      "--version": edited("version", "0.0.111", cli),
    });
    const state = scratchState();
    for (const start of ["first", "cached"]) {
      expect((await connectGateway(env, state)).warnings, start).toEqual(
        warnings.map((text) => expect.stringContaining(text)),
      );
    }
  },
);

test("a snap's gateway is found in the snap's own folder", () => {
  const HOME = scratch({ "snap/openshell/common/.config/openshell/active_gateway": "x" });
  const PATH = scratch({ snap: "" });
  const env = { HOME, PATH, OPENSHELL_SYSTEM_GATEWAY_DIR: HOME };
  expect(hasGateway(env)).toBe(false);
  symlinkSync("snap", join(PATH, "openshell"));
  expect(hasGateway(env)).toBe(true);
});

test("a missing CLI is exit 3", async () => {
  await expect(connectGateway({ PATH: scratch() }, scratchState())).rejects.toMatchObject({
    exitCode: 3,
    message: expect.stringMatching(/not on the PATH/),
  });
});

test.each([
  ["stock", false, { "sandbox create": "probe-stock" }],
  ["opted in", true, { "sandbox create": "probe-binds" }],
  [
    "elsewhere",
    false,
    { "sandbox create": "probe-binds", status: edited("status", "127.0.0.1", "127.0.0.1.invalid") },
  ],
  [
    "Kubernetes",
    false,
    { "sandbox create": "probe-binds", "gateway info": edited("info", "docker", "kubernetes") },
  ],
])("mounts on a gateway that is %s: %s", async (_, allowed, replies) => {
  expect((await connectGateway(replayCli(replies).env, scratchState())).mounts).toBe(allowed);
});

test("a local gateway's settings are recalled, and a refresh serves the next start", async () => {
  const [cli, state] = [
    replayCli({ "sandbox create": ["probe-stock", "probe-binds"] }),
    scratchState(),
  ];
  expect((await connectGateway(cli.env, state)).mounts).toBe(false);
  const asked = cli.calls().length;
  const second = await connectGateway(cli.env, state);
  expect([second.mounts, cli.calls().slice(asked)]).toEqual([false, ["status -o json"]]);
  await second.refreshFeatures();
  expect((await connectGateway(cli.env, state)).mounts).toBe(true);
  const upgraded = replayCli({ "--version": edited("version", "0.0.111", "0.1.5") });
  await expect(connectGateway(upgraded.env, state)).rejects.toThrow("CLI 0.1.5 cannot talk");
});

test("each line has its own command for profiles and its own list", () => {
  expect(versionLineOf("0.0.116", "CLI").profileCommand).toEqual(["provider", "profile"]);
  expect(versionLineOf("0.1.14-dev.3", "CLI").profileCommand).toEqual(["profile"]);
  const early = JSON.parse(REPLIES.list.stdout);
  for (const reply of [early, { sandboxes: early, next_page_token: "" }]) {
    expect(sandboxListSchema.parse(reply)).toEqual([{ name: "example" }]);
  }
});

test("an error is cut down to its message", () => {
  expect(parseCliError(REPLIES["probe-stock"].stderr)).toBe(
    "docker bind mounts require enable_bind_mounts = true in [openshell.drivers.docker]",
  );
});

test("refusals are read from the log", () => {
  expect(REPLIES.logs.stdout.split("\n").flatMap((line) => parseDenial(line) ?? [])).toEqual([
    { host: "nope.invalid", port: 443 },
    { host: "plain.invalid", port: 81 },
  ]);
});
