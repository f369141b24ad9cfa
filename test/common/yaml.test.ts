import fc from "fast-check";
import { describe, expect, test } from "vitest";
import * as z from "zod";
import { SandboxError } from "../../common/errors.ts";
import { parseYaml } from "../../common/yaml.ts";

const schema = z.strictObject({
  mode: z.enum(["action", "observe"]).default("action"),
  hilt: z.strictObject({ min_severity: z.enum(["HIGH", "LOW"]).default("HIGH") }).prefault({}),
  rules: z.array(z.strictObject({ id: z.string() })).default([]),
  safe: z.boolean().optional(),
  version: z.literal(1).optional(),
  some: z
    .preprocess((value) => [value].flat(), z.array(z.strictObject({ path: z.string() })))
    .optional(),
});
const parse = (text) => parseYaml(text, schema, "f.yaml");

describe("files as people save them", () => {
  test.each(["", "\n", "# only a comment\n", "---\n", "hilt:\nmode:\n"])(
    "%j gives the defaults",
    (text) => {
      expect(parse(text)).toEqual({ mode: "action", hilt: { min_severity: "HIGH" }, rules: [] });
    },
  );

  test("CRLF and letter case change nothing", () => {
    const clean = parse("mode: observe\nhilt:\n  min_severity: LOW\nrules:\n  - id: Ab\n");
    expect(
      parse("Mode: OBSERVE\r\nHILT:\r\n  Min_Severity: low\r\nrules:\r\n  - ID: Ab\r\n"),
    ).toEqual(clean);
    expect(clean.rules).toEqual([{ id: "Ab" }]);
  });

  test("text that looks like a number stays as written, also through an alias", () => {
    const { rules } = parse(
      "rules: [{id: &a 1.10}, {id: 007}, {id: 12345678901234567890}, {id: True}, {ID: *a}]",
    );
    expect(rules.map(({ id }) => id)).toEqual([
      "1.10",
      "007",
      "12345678901234567890",
      "True",
      "1.10",
    ]);
  });

  test("yes, off and quotes are understood where only one meaning is possible", () => {
    expect(
      ["Yes", "on", '"true"', "no", "OFF", '"false"'].map((word) => parse(`safe: ${word}`).safe),
    ).toEqual([true, true, true, false, false, false]);
    expect(parse('version: "1"\nsome: {Path: no}')).toMatchObject({
      version: 1,
      some: [{ path: "no" }],
    });
  });
});

test.each([
  [
    "hilt:\n  min_severty: LOW\n",
    'f.yaml:2: unknown key "hilt.min_severty". Did you mean "min_severity"?',
  ],
  [
    "\nzzzzzzzzzz: 1\n",
    'f.yaml:2: unknown key "zzzzzzzzzz". Known keys: mode, hilt, rules, safe, version, some.',
  ],
  ["rules:\n  - id: a\n  - id: [3]\n", "f.yaml:3: rules.1.id: expected text"],
  ["rules:\n  - {}\n", "f.yaml:2: rules.0.id: it is missing"],
  ["rules:\n  - idd: a\n", 'f.yaml:2: unknown key "rules.0.idd". Did you mean "id"?'],
  ["rules:\n  id: a\n", "f.yaml:1: rules: expected a list, as in [a, b]"],
  ["some:\n  pth: a\n", 'f.yaml:2: unknown key "some.0.pth". Did you mean "path"?'],
  ["mode: observ\n", "f.yaml:1: mode: expected action or observe"],
  ["safe: maybe\n", "f.yaml:1: safe: expected true or false"],
  ["rules:\n  - id: *.example.com\n", "f.yaml:2: bad YAML: put quotes around *.example.com"],
  ["m\0o\0d\0e\0", "f.yaml:1: this is not UTF-8 text"],
  ["hilt:\n\tmin_severity: LOW\n", "f.yaml:2: bad YAML: Tabs are not allowed as indentation"],
  ["mode: action\nmode: observe\n", "f.yaml:2: bad YAML: Map keys must be unique"],
  ["mode: action\nMode: observe\n", 'f.yaml:2: unknown key "Mode". Did you mean "mode"?'],
])("%j is refused with its line", (text, message) => {
  expect(() => parse(text)).toThrow(message);
});

test("any text gives a value or a usage error with a line", () => {
  const pieces = fc.constantFrom(
    "mode",
    "hilt",
    "rules",
    "id",
    ": ",
    "- ",
    "\n",
    "  ",
    "[",
    "{",
    "&a ",
    "*a",
    "1",
    '"',
  );
  fc.assert(
    fc.property(fc.array(pieces, { maxLength: 14 }), (parts) => {
      try {
        expect(parse(parts.join(""))).toHaveProperty("mode");
      } catch (error) {
        expect(error).toBeInstanceOf(SandboxError);
        expect(error).toMatchObject({
          exitCode: 2,
          message: expect.stringMatching(/^f\.yaml:\d+: /),
        });
      }
    }),
    { seed: 1, numRuns: 1000 },
  );
});
