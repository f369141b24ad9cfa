import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { defaultContext } from "../../config/context.ts";
import { memorySchema } from "../../config/run.ts";
import { findHarness } from "../../harnesses/registry.ts";
import { admitVariables, readAssignments } from "../../sandbox/run/env.ts";
import { parseEnvFile, readEnvFile } from "../../sandbox/run/env-file.ts";
import { scratch } from "../support/cli.ts";

const read = (content) => Object.fromEntries(readEnvFile(join(scratch({ vars: content }), "vars")));

describe("an env file", () => {
  test.each([
    ["clean", "A=1\nB=two words\n"],
    ["with a BOM and CRLF", "\ufeffA=1\r\nB=two words\r\n"],
    ["with CR alone and no last line break", "A=1\rB=two words"],
    ["with tabs, spaces and comments", "# note\n\n\tA = 1 \t\n  B=\ttwo words # note\n"],
    ["for a shell", "export A='1'\nEXPORT B=\"two words\" # note\n"],
    ["that sets a name twice", "A=0\nB=two words\nA=1\n"],
  ])("%s", (_, content) => expect(read(content)).toEqual({ A: "1", B: "two words" }));

  test("keeps what is part of a value", () => {
    const content =
      "URL=http://h/?a=b#c\nCOLOUR=#fff\nPEM=\"a\r\nb\\nc\"\nDIR=C:\\new\nRAW='$HOME\\n'\nEMPTY=\nHOSTS\n";
    const values = {
      URL: "http://h/?a=b#c",
      COLOUR: "#fff",
      PEM: "a\nb\nc",
      DIR: "C:\\new",
      RAW: "$HOME\\n",
    };
    expect(read(content)).toStrictEqual({ ...values, EMPTY: "", HOSTS: undefined });
    expect(read("")).toEqual({});
  });

  test.each([
    ["A=1\nTOKEN: hunter2\n", /vars:2: expected NAME=VALUE\.$/],
    ['A=1\n\nB="hunter2\n', /vars:3: this quote is never closed\.$/],
    ['A="x" hunter2\n', /vars:1: there is text after the closing quote\.$/],
    [Buffer.from("\ufeffA=1", "utf16le"), /not UTF-8/],
    ["#".repeat(2 ** 20 + 1), /larger than 1 MB/],
  ])("names the fault and never the text (%#)", (content, message) =>
    expect(() => read(content)).toThrow(message),
  );

  test("gives back any value that was quoted, and on any text either parses or says where", () => {
    const quoted = (value) => `"${value.replace(/["\\$]/g, "\\$&").replaceAll("\r", "\\r")}"`;
    const text = fc.string({ unit: fc.constantFrom(..."aA=# \t\n\r\"'\\$n") });
    const property = fc.property(text, (value) => {
      expect(parseEnvFile(`A=${quoted(value)}`, "f")).toEqual([["A", value]]);
      try {
        parseEnvFile(value, "f");
      } catch (error) {
        expect(error.message).toMatch(/^f:\d+: /);
      }
    });
    fc.assert(property, { seed: 1, numRuns: 500 });
  });
});

describe("-e", () => {
  const key = "made-up-key-0123456789";
  const pass = (env, harness = "claude", unmaskEnv = []) =>
    admitVariables(
      defaultContext({ ANTHROPIC_API_KEY: key, OWN: "x", ALIAS: key }),
      findHarness(harness),
      readAssignments({ env, envFile: [] }),
      unmaskEnv,
    );

  test("takes a value, or the host's, and says when there is none", () => {
    expect(pass(["A=b=c", "OWN", "UNSET"])).toEqual({
      variables: { A: "b=c", OWN: "x" },
      notices: ["UNSET is not passed in: it is not set here."],
    });
    expect(() => pass(["a b=c"])).toThrow(/NAME=VALUE/);
  });

  test.each([
    "ANTHROPIC_API_KEY",
    "OPENAI_API_KEY=other",
    "openai_api_key=other",
    "ALIAS",
    `HEADER=Bearer ${key}`,
  ])("keeps a model key out unless it is unmasked: %s", (assignment) => {
    const [name] = assignment.split("=");
    const { variables, notices } = pass([assignment], "shell");
    expect([variables, notices]).toEqual([{}, [expect.stringContaining(`--unmask-env ${name}`)]]);
    expect(notices[0]).not.toContain(key);
    expect(pass([assignment], "shell", [name]).variables).toHaveProperty(name);
  });

  test.each([
    "CLAUDE_CODE_SIMPLE",
    "ANTHROPIC_BASE_URL",
    "LD_PRELOAD",
    "BASH_ENV",
    "HOME",
    "https_proxy",
  ])("cannot set %s for an agent, unmasked or not", (name) =>
    expect(pass([`${name}=1`], "claude", [name]).variables).toEqual({}),
  );

  test("leaves a plain shell its PATH and NODE_OPTIONS", () => {
    expect(pass(["PATH=/bin", "NODE_OPTIONS=-x"], "shell").variables).toEqual({
      PATH: "/bin",
      NODE_OPTIONS: "-x",
    });
  });
});

test("a memory size is read as Docker reads it", () => {
  const sizes = ["512m", "512MB", "0.5g", "512 MiB", 2 ** 29].map((size) =>
    memorySchema.parse(size),
  );
  expect(new Set(sizes)).toEqual(new Set([2 ** 29]));
  for (const bad of ["512", "-1g", "lots", "", "1e9", "99999999t"])
    expect(memorySchema.safeParse(bad).success).toBe(false);
});
