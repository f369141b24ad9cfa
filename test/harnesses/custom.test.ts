import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { INSIDE } from "../../common/inside.ts";
import { loadContext } from "../../config/context.ts";
import { HARNESSES } from "../../harnesses/registry.ts";
import { scratch } from "../support/cli.ts";

const MINIMAL = 'pin: "1.0.0"\ncommand: [mine]\nproviders: [openai]\n';
const RUN = { version: "1.0.0", project: "/p", headless: true, safe: false, args: [] };

function load(description = MINIMAL, { name = "mine", config = "", files = {} } = {}) {
  const home = scratch({
    "config.yaml": `harness_dir: agents\n${config}`,
    [`agents/${name}/harness.yaml`]: description,
    [`agents/${name}/Dockerfile`]: "FROM {{base}}",
    ...files,
  });
  return loadContext({ SANDBOX_HOME: home }).harnesses.at(-1);
}

test("with no folder configured there are only the built-in agents", () => {
  expect(loadContext({ SANDBOX_HOME: scratch() }).harnesses).toEqual(HARNESSES);
});

test("a description as people save it works, and its name serves as a connector", () => {
  const saved = `\uFEFF${MINIMAL.replace("providers: [openai]", "Providers: [OpenAI]\nenv:").replaceAll("\n", "\r\n")}`;
  const files = { "agents/README.md": "", "agents/.git/HEAD": "" };
  const harness = load(saved, {
    name: "Mine",
    files,
    config: "guardrail: { connectors: { mine: { mode: observe } } }",
  });
  expect(harness).toMatchObject({
    name: "mine",
    providers: [{ protocol: "chat" }],
    hooks: undefined,
    probes: {},
  });
  expect(() => load(MINIMAL, { config: "guardrail: { connectors: { mien: {} } }" })).toThrow(
    '"mien"',
  );
});

test.each(["codex", "Claude", "shell"])("it cannot take the name %s", (name) => {
  expect(() => load(MINIMAL, { name })).toThrow("already names");
});

test.each([
  ["", /harness.yaml:1: pin: expected a version/],
  [`${MINIMAL}probes: false`, /harness.yaml:4: unknown key "probes"/],
  [`${MINIMAL}hooks: { dialect: claude, file: /a, tier: managed }`, /unknown key "hooks.tier"/],
  [`${MINIMAL}env: { A: "{{prompt}}" }`, /env.A: \{\{prompt\}\} is not a placeholder here/],
  [`${MINIMAL}env: { A: {{model}} }`, /in quotes/],
  [`${MINIMAL}files: { ~/a: { b: ["{{modle}}"] } }`, /\{\{modle\}\} is not a placeholder/],
  [`${MINIMAL}files: { /etc/a: b }`, /files/],
  [`${MINIMAL}archive: { url: "https://a.test/b" }`, /archive.sha256/],
  [MINIMAL.replace("[openai]", "[]"), /providers/],
  [MINIMAL.replace('"1.0.0"', '"1\\nRUN x"'), /pin: not a version/],
])("a bad description is refused: %#", (description, message) => {
  expect(() => load(description)).toThrow(message);
});

test("a folder that is missing, misnamed or incomplete is named", () => {
  const at = (files) => () =>
    loadContext({ SANDBOX_HOME: scratch({ "config.yaml": "harness_dir: a", ...files }) });
  expect(at({})).toThrow("not a readable folder");
  expect(at({ "a/harness.yaml": MINIMAL })).toThrow("is one agent's folder");
  expect(at({ "a/mine/harness.yaml": MINIMAL })).toThrow(`${join("a", "mine")} has no Dockerfile`);
  expect(at({ "a/my agent/harness.yaml": MINIMAL })).toThrow("cannot name an agent");
});

test("a prompt, a model and a folder stay text", () => {
  const { launch } = load(`${MINIMAL}
args: { always: ["--in={{project}}"], headless: [-x], interactive: [-i], no_approvals: [--yes], prompt: [--, "{{prompt}}"] }
files: { ~/a.json: { model: "{{model}}", url: "{{base_url}}" } }`);
  const text = fc.oneof(fc.string(), fc.constantFrom("{{api_key}}", "$&", '"}'));
  const property = fc.property(text, text, text, (prompt, model, project) => {
    const { args, env } = launch({ ...RUN, prompt, model, project, args: ["own"] });
    expect(args).toEqual([`--in=${project}`, "-x", "--yes", "own", "--", prompt]);
    expect(JSON.parse(env.SANDBOX_FILE_0)).toEqual({ model, url: `${INSIDE.modelUrl}/v1` });
  });
  fc.assert(property, { seed: 1 });
  expect(launch({ ...RUN, headless: false, safe: true }).args).toEqual(["--in=/p", "-i"]);
});

test("described tools are judged and probed, and the rest guessed", () => {
  const { tools, probes } = load(
    `${MINIMAL}tools: { save: { write: name, content: text, example: { force: true } } }`,
  );
  const call = probes.write({ path: "a", content: "x" }, [{ name: "save" }]);
  expect(call).toEqual({ tool: "save", input: { name: "a", text: "x", force: true } });
  expect(probes.write({ path: "a", content: "x" }, [])).toBeUndefined();
  expect(tools.describe(call.tool, call.input)).toEqual([
    { kind: "write", path: "a", content: "x" },
  ]);
  expect(tools.describe("constructor", { cmd: "ls" })).toEqual([{ kind: "shell", command: "ls" }]);
});

test("an archive's digest is for the pin alone", () => {
  const { recipe } = load(
    `${MINIMAL}archive: { url: "https://a.test/b", sha256: "${"A".repeat(64)}" }`,
  );
  expect(recipe.downloads("1.0.0")).toMatchObject([{ integrity: `sha256-${"a".repeat(64)}` }]);
  expect(recipe.downloads("2.0.0")).toMatchObject([
    { source: { url: undefined }, integrity: undefined },
  ]);
});
