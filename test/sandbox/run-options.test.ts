import { Command } from "commander";
import { expect, test } from "vitest";
import { addRunOptions } from "../../cli/run/options.ts";
import { checkRunOptions, givenFlags, mergeSettings } from "../../config/run-options.ts";
import { configSchema } from "../../config/schema.ts";

test("each flag of run is an option of the library, and is known again by its flag", () => {
  const command = new Command();
  addRunOptions(command);
  const values = { name: "a", runtime: "docker", network: "open", memory: "1g", pids: "64" };
  for (const option of command.options) {
    const one = new Command();
    addRunOptions(one);
    const value = option.required ? [values[option.attributeName()] ?? "1"] : [];
    const options = one.parse([option.long, ...value], { from: "user" }).opts();
    expect([...givenFlags(checkRunOptions(options)).keys()]).toEqual([option.long]);
  }
});

test("an option beats the configuration, which beats the default", () => {
  const config = configSchema.parse({
    run: { cpus: 2, memory: "1g", history: false },
    network: { mode: "open" },
  });
  expect(mergeSettings(config, checkRunOptions({ cpus: 1, publish: 80 }))).toMatchObject({
    limits: { cpus: 1, memoryBytes: 2 ** 30, pids: 4096 },
    network: "open",
    history: false,
    publish: ["80"],
  });
});

test.each([
  [{ promt: "hi" }, /no option "promt"/, /Did you mean prompt/],
  [{ memory: "lots" }, /memory.*at least 64m/, /--help/],
  [{ name: "a b" }, /name.*19 letters/, /--help/],
  [{ mount: [{}] }, /mount/, /--help/],
  [{ runtime: "vmware" }, /runtime.*docker/, /--help/],
])("%j is refused with its cause", (options, message, fix) => {
  const error = {
    code: "USAGE",
    message: expect.stringMatching(message),
    fix: expect.stringMatching(fix),
  };
  expect(() => checkRunOptions(options)).toThrow(expect.objectContaining(error));
});
