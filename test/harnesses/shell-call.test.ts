import fc from "fast-check";
import { expect, it } from "vitest";
import { shellCall } from "../../harnesses/shared/shell-call.ts";

const text = { type: "string" };
const tool = (name, properties) => ({
  name,
  schema: { properties, required: Object.keys(properties) },
});

it.each([
  [tool("exec_command", { cmd: text }), { cmd: "ls" }],
  [tool("run_commands", { commands: { type: "array" } }), { commands: ["ls"] }],
  [tool("shell", { command: { type: "array" } }), { command: ["bash", "-c", "ls"] }],
  [
    tool("run_command", { CommandLine: text, Cwd: text, Safe: { type: "BOOLEAN" } }),
    { CommandLine: "ls", Cwd: ".", Safe: false },
  ],
  [
    tool("terminal", { command: text, risk: { enum: ["LOW", "HIGH"] } }),
    { command: "ls", risk: "LOW" },
  ],
])("fills the arguments of $name", (offered, input) => {
  expect(shellCall("ls", [tool("editor", { command: text }), offered])).toEqual({
    tool: offered.name,
    input,
  });
});

it("finds none among other tools", () => {
  expect(
    shellCall("ls", [
      tool("editor", { command: text }),
      tool("exec", { code: text }),
      { name: "exec" },
    ]),
  ).toBeUndefined();
});

it.each([
  ["exec_command", "cmd"],
  ["shell_command", "command"],
])("keeps a command as text in code mode's %s", async (nested, field) => {
  const description = `For example tools.exec_command(...).\ndeclare const tools: { ${nested}(args): Promise<unknown> }`;
  const property = fc.asyncProperty(fc.string({ unit: "binary" }), async (command) => {
    const { input } = shellCall(command, [{ name: "exec", description }]);
    const run = new Function("tools", "text", `return (async () => ${input})()`);
    expect(await run({ [nested]: (args) => args[field] }, String)).toBe(command);
  });
  await fc.assert(property, { seed: 1 });
});
