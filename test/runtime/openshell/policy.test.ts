import { expect, test } from "vitest";
import {
  agentFolders,
  COURIER,
  describeOpenShellPolicy,
} from "../../../runtime/openshell/policy.ts";
import { describeProfile } from "../../../runtime/openshell/provider.ts";
import type { Mount } from "../../../runtime/types.ts";
import fields from "./fields-0.1.5.json" with { type: "json" };

const user = { uid: 501, gid: 20 };
const bind = (target, readOnly): Mount => ({ type: "bind", source: "/x", target, readOnly });
const hosts = [
  { host: "*.example.com", port: 443 },
  { host: "db.example.com", port: 5432 },
];
const model = { host: "api.example.org", port: 443, provider: "sandbox-1" };
const policy = describeOpenShellPolicy(
  { user, mounts: [bind("/home/me/app", false), bind("/data", true)] },
  { hosts, model },
);

/**
 * The paths in `value` that do not fit 0.1.5's `type`. Its YAML has short names for enums, and one
 * other key.
 */
function misfits(value, type: string, path = "") {
  const [kind, ...rest] = type.split(" ");
  const within = (typeOf) =>
    Object.entries(value).flatMap(([key, one]) => misfits(one, typeOf(key), `${path}/${key}`));
  if (kind === "list" || kind === "map")
    return Array.isArray(value) === (kind === "list") ? within(() => rest.join(" ")) : [path];
  if (kind === "enum")
    return rest.some((name) => name.endsWith(`_${value.toUpperCase()}`)) ? [] : [path];
  const message = fields.messages[kind];
  if (message)
    return within((key) => message[key === "filesystem_policy" ? "filesystem" : key] ?? "unknown");
  return typeof value === kind ? [] : [path];
}

test("the policy and the profile fit OpenShell 0.1.5's schema", () => {
  expect(misfits(policy, "SandboxPolicy")).toEqual([]);
  expect(misfits(describeProfile("x-api-key"), "ProviderProfile")).toEqual([]);
  const wrong = {
    version: "1",
    network_policies: { a: { harness: true, endpoints: [{ access: "all" }] } },
  };
  expect(misfits(wrong, "SandboxPolicy")).toHaveLength(3);
});

test.each([
  ["x-api-key", "header"],
  ["x-goog-api-key", "header"],
  ["authorization", "bearer"],
])("a key in %s has a profile of its own that declares it", (header, style) => {
  expect(describeProfile(header)).toMatchObject({
    id: `sandbox-model-v2-${header}`,
    credentials: [{ auth_style: style, header_name: header }],
  });
});

test("/dev/ptmx is named only in a virtual machine, where it is no link", () => {
  const writableOn = (driver) =>
    describeOpenShellPolicy({ user, mounts: [] }, { hosts }, driver).filesystem_policy.read_write;
  expect(writableOn("vm")).toContain("/dev/ptmx");
  expect(writableOn("docker")).not.toContain("/dev/ptmx");
});

test("nothing is reachable by default", () => {
  expect(describeOpenShellPolicy({ user, mounts: [] }, { hosts: [] }).network_policies).toEqual({});
});

test("only the courier reaches the model, and web rules are enforced", () => {
  expect(policy.network_policies).toMatchObject({
    model: {
      binaries: [{ path: COURIER }],
      endpoints: [
        { host: model.host, enforcement: "enforce", credential_binding: { provider: "sandbox-1" } },
      ],
    },
    allowed: {
      endpoints: [
        { host: "**.example.com", enforcement: "enforce" },
        { ...hosts[1], tls: "skip" },
      ],
    },
  });
  expect(agentFolders(policy)).toEqual(
    expect.arrayContaining(["/home", "/data", "/sandbox", "/usr"]),
  );
  expect(agentFolders(policy)).not.toContain("/courier");
});

test("mounts keep their access, and masks add no paths", () => {
  const masks = Array.from({ length: 300 }, (_, at) => bind(`/home/me/app/${at}/.env`, true));
  const { filesystem_policy: files, process } = describeOpenShellPolicy(
    { user, mounts: [bind("/home/me/app", false), bind("/data", true), ...masks] },
    { hosts, model },
  );
  expect(files).toEqual(policy.filesystem_policy);
  expect(files.read_write).toContain("/home/me/app");
  expect(files.read_only).toContain("/data");
  expect(files.read_write).not.toContain("/data");
  expect(process).toEqual({ run_as_user: "501", run_as_group: "20" });
});
