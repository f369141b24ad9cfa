import type { MockCall, OfferedTool } from "../../mock-model/types.ts";
import type { Probes } from "../shared/probes.ts";
import { describeByArgumentNames } from "../shared/usual-tools.ts";
import { type DescribeCall, fetches, reads, runs, writes } from "../shared/vocabulary.ts";
import type { Tools } from "../types.ts";
import type { Description } from "./description.ts";

type Described = Description["tools"];

/**
 * The described tools. One that is not listed, or says nothing, is read by the usual names of
 * arguments.
 */
export function describedTools(described: Described): Tools {
  const describers = new Map(
    Object.entries(described).map(([name, tool]) => [name, describersOf(tool)]),
  );
  return {
    describe(name, input) {
      const own = describers.get(name) ?? [];
      return own.length > 0
        ? own.flatMap((describe) => describe(input))
        : describeByArgumentNames(name, input);
    },
  };
}

/** How the check calls the described tools. For the others it goes by their names and schemas. */
export function describedProbes(described: Described): Probes {
  const tools = Object.entries(described);
  const shells = tools.flatMap(([name, { shell, example }]) =>
    shell ? { name, shell, example } : [],
  );
  const writers = tools.flatMap(([name, { write, content, example }]) =>
    write && content ? { name, write, content, example } : [],
  );
  const probes: Probes = { startSeconds: 5 };
  if (shells.length > 0) {
    probes.shell = (command, offered) =>
      firstCall(shells, offered, ({ shell }) => ({ [shell]: command }));
  }
  if (writers.length > 0) {
    probes.write = (job, offered) =>
      firstCall(writers, offered, ({ write, content }) => ({
        [write]: job.path,
        [content]: job.content,
      }));
  }
  return probes;
}

function describersOf({
  shell,
  cwd,
  read,
  write,
  content,
  fetch,
}: Described[string]): DescribeCall[] {
  const describers: DescribeCall[] = [];
  if (shell) describers.push(runs(shell, cwd));
  if (read) describers.push(reads(read));
  if (write) describers.push(writes([write], content ? [content] : []));
  if (fetch) describers.push(fetches(fetch));
  return describers;
}

function firstCall<Tool extends { name: string; example: object }>(
  tools: Tool[],
  offered: OfferedTool[],
  inputOf: (tool: Tool) => object,
): MockCall | undefined {
  const tool = tools.find(({ name }) => offered.some((one) => one.name === name));
  return tool && { tool: tool.name, input: { ...tool.example, ...inputOf(tool) } };
}
