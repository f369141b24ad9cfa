import { parse } from "smol-toml";
import { expect, test } from "vitest";
import { codex } from "../../harnesses/codex/harness.ts";
import { mcpArguments } from "../../harnesses/codex/mcp.ts";
import { requirementsFor } from "../../harnesses/codex/requirements.ts";

test.each([
  ["0.146.0", { unified_exec: false }],
  ["0.160.0", { unified_exec: false, unified_exec_tty: false }],
  ["0.177.4", { unified_exec_tty: false }],
])("%s gets the keys that shut write_stdin", (version, keys) => {
  expect(parse(requirementsFor(version)).features).toEqual({ hooks: true, ...keys });
});

test("each approved MCP server gets a slot of the allow-list, and the guard gets its name back", () => {
  const names = Array.from({ length: 16 }, (_, index) => `server${index}`);
  const given = parse(
    mcpArguments(names)
      .filter((word) => word !== "-c")
      .join("\n"),
  ).mcp_servers as object;
  expect(Object.keys(given)).toEqual(
    Object.keys(parse(requirementsFor(codex.pin)).mcp_servers as object),
  );
  expect(codex.tools.describe("mcp__approved2__drop", {}, names)).toEqual([
    { kind: "mcp", server: "server1", tool: "drop" },
  ]);
  expect(() => mcpArguments([...names, "more"])).toThrow("at most 16");
});
