import { once } from "node:events";
import { join } from "node:path";
import { expect, it, onTestFinished } from "vitest";
import { ask } from "../mock-model/clients.ts";
import { sandboxAt, scratch } from "../support/cli.ts";

const CHAT = { name: "chat", stream: true };

async function serve(args) {
  const server = sandboxAt()(["mock-model", "--json", ...args]);
  onTestFinished(() => {
    server.kill();
  });
  return { server, ...JSON.parse((await once(server.stdout, "data"))[0]) };
}

it("serves a script saved with a BOM and CRLF, and ends well on SIGTERM", async () => {
  const lines = [
    "\uFEFFturns:",
    "  - { Text: Looking, shell: [ls, pwd] }",
    "scenarios:",
    "  - when: write",
    "    turns:",
    "      - calls: [{ tool: Write, input: { File_Path: a } }]",
  ];
  const { server, url } = await serve(["--script", join(scratch({ s: lines.join("\r\n") }), "s")]);
  const first = await ask(url, CHAT);
  expect(first).toMatchObject({
    text: "Looking",
    calls: [{ input: { command: "ls" } }, { input: { command: "pwd" } }],
  });
  expect(await ask(url, CHAT, "go", [{ call: first.calls[0], result: "" }])).toEqual({
    text: "Done.",
    calls: [],
  });
  expect((await ask(url, CHAT, "please write")).calls).toMatchObject([
    { tool: "Write", input: { File_Path: "a" } },
  ]);
  server.kill();
  expect((await server).exitCode).toBe(0);
});

it("says when the port is taken", async () => {
  const { port } = await serve([]);
  const { exitCode, stderr } = await sandboxAt()(["mock-model", "--port", String(port)]);
  expect({ exitCode, stderr }).toEqual({
    exitCode: 1,
    stderr: expect.stringContaining(`port ${port}: it is in use`),
  });
});

it.each([
  [["--port", "http"], "Give a number"],
  [["--script", "absent"], "there is no script at absent"],
  [["--script", "empty"], "empty has no turns"],
  [["--script", "typo"], 'typo:2: unknown key "turns.0.shel". Did you mean "shell"?'],
])("refuses %j", async (args, message) => {
  const cwd = scratch({ empty: "", typo: "turns:\n  - shel: ls\n" });
  expect(await sandboxAt()(["mock-model", ...args], { cwd })).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining(message),
  });
});
