import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { decodeName, native } from "../../../workspace/fs/paths.ts";
import { parseMount, projectRoot } from "../../../workspace/layout/roots.ts";
import { project } from "../../support/workspace.ts";

test.each([
  ["/", "whole file system"],
  ["HOME", "a home folder"],
  ["TOP", "holds your home folder"],
  ["TOP/to-home", "a home folder"],
  ["HOME/.ssh", "credentials"],
  ["HOME/.aws/sso", "credentials"],
  ["HOME/.config", "credentials"],
  ["HOME/.claude", "credentials"],
  ["HOME/.netrc", "credentials"],
  ["TOP/dotfiles/kube", "credentials"],
  ["TOP/state", "own state"],
  ["HOME/.config/sandbox", "own state or config"],
  ["/opt/agent", "system folder"],
  ["/etc", "system folder"],
  ["/tmp", "system folder|home folder"],
  ["TOP/missing", "does not exist"],
  ["TOP/pipe", "not a file or folder"],
])("refuses %s as a project and as a mount", (written, reason) => {
  const host = project(
    "cd ..; ln -s home to-home; mkfifo pipe; mkdir -p dotfiles/kube; ln -s ../dotfiles/kube home/.kube",
  );
  const path = written.replace("HOME", host.home).replace("TOP", host.top);
  for (const attempt of [
    () => projectRoot(path, host),
    () => parseMount(`${path}:/data:ro`, host),
  ]) {
    expect(attempt).toThrow(
      expect.objectContaining({ exitCode: 2, message: expect.stringMatching(reason) }),
    );
  }
});

test("reads every form of --mount", () => {
  const host = project("mkdir data 'a:b, é' odd:ro ../home/notes");
  const parse = (spec) => Object.values(parseMount(spec, host, host.path));
  const [data, odd] = [join(host.path, "data"), join(host.path, "a:b, é")];
  expect(parse("data")).toEqual([data, data, false]);
  expect(parse("data:RO")).toEqual([data, data, true]);
  expect(parse("./data/:/mnt/x/:rw")).toEqual([data, "/mnt/x", false]);
  expect(parse("a:b, é:ro")).toEqual([odd, odd, true]);
  expect(parse("a:b, é:/mnt/c:d")).toEqual([odd, "/mnt/c:d", false]);
  expect(parse("odd:ro")[2]).toBe(false);
  expect(parse("~/notes:/sandbox/notes:ro")).toEqual([
    join(host.home, "notes"),
    "/sandbox/notes",
    true,
  ]);
  for (const spec of ["", ":ro", "data:relative", "data:"])
    expect(() => parse(spec)).toThrow("Cannot read --mount");
  for (const target of [
    "/",
    "/etc/codex",
    "/opt",
    "/opt/sandbox/bin",
    "/sandbox",
    "/usr",
    "/x/../etc",
  ]) {
    expect(() => parse(`data:${target}`)).toThrow("Refusing to mount over");
  }
});

test("any file name survives being held as text", () => {
  const holds = (bytes) => {
    expect(Buffer.from(native(`/é/${decodeName(Buffer.from(bytes))}`))).toEqual(
      Buffer.concat([Buffer.from("/é/"), bytes]),
    );
  };
  fc.assert(fc.property(fc.uint8Array(), holds), { seed: 1 });
  holds(Buffer.from("💀📁"));
});
