import fc from "fast-check";
import { expect, test } from "vitest";
import { covers, formatRule, parseRule, readRule } from "../../network/rule.ts";

test.each([
  [" Example.COM. ", "example.com"],
  ["example.com:80", "example.com:80"],
  ["https://user:pass@example.com/a?b", "example.com:443"],
  ["*.Example.com:8443", "*.example.com:8443"],
  ["bücher.example", "xn--bcher-kva.example"],
  ["0x7f.1:22", "127.0.0.1:22"],
  ["2130706433", "127.0.0.1"],
  ["::1", "[::1]"],
  ["[0:0::FFFF:10.0.0.1]:5", "10.0.0.1:5"],
])("reads %j as %s", (text, expected) => {
  expect(formatRule(parseRule(text))).toBe(expected);
});

test.each([
  "",
  "*",
  "a:0",
  "a:65536",
  "a b",
  "a;b",
  "$(a)",
  "-a",
  "a..b",
  "a@b",
  "10.0.0.0/8",
  "*.1.2.3.4",
  "a.*.b",
  "a".repeat(9999),
])("refuses %.20s", (text) => expect(() => parseRule(text)).toThrow("is not a host"));

test.each([
  ["example.com", "example.com", 443, true],
  ["example.com", "example.com", 22, false],
  ["example.com", "a.example.com", 443, false],
  ["*.example.com", "a.b.example.com", 80, true],
  ["*.example.com", "example.com", 80, false],
  ["*.example.com", "badexample.com", 80, false],
  ["localhost:5432", "::1", 5432, true],
  ["localhost:5432", "127.0.0.2", 5432, false],
])("%s covers %s:%d: %s", (rule, host, port, expected) => {
  expect(covers(parseRule(rule), { host, port })).toBe(expected);
});

test("whatever is read is plain text, and reads back the same", () => {
  const host = fc.oneof(
    fc.string(),
    fc.string({ unit: "grapheme" }),
    fc.domain(),
    fc.ipV4Extended(),
    fc.ipV6(),
    fc.webUrl(),
  );
  const property = fc.property(host, (text) => {
    const rule = readRule(text);
    if (!rule) return;
    expect(formatRule(rule)).toMatch(/^[\w.*:[\]-]+$/);
    expect(readRule(formatRule(rule))).toEqual(rule);
  });
  fc.assert(property, { seed: 1, numRuns: 2000 });
});
