import { chownSync, existsSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { SHARED_HOME, sandboxAt, scratch } from "../support/cli.ts";
import { builtImage } from "../support/images.ts";
import { DENIED, modelThatCalls } from "./model-support.ts";
import { workplace } from "./sandboxes-support.ts";

test("git identity, time zone and variables come in; a model key and the file's NODE_OPTIONS do not act", async () => {
  const HOME = scratch({ ".gitconfig": "[user]\nname = Zoë\nemail = zoe@example.com" });
  const project = scratch({
    vars: "\ufeffA=from file\r\nB=1\r\nOPENAI_API_KEY=made-up\r\nNODE_OPTIONS=--no-such-flag\r\n",
  });
  const { shell } = workplace({ project, env: { HOME, TZ: "Asia/Tokyo", LANG: "de_DE.UTF-8" } });
  const script = `echo "$A,$B,$OPENAI_API_KEY"; date "+%Z $LANG"; perl -e 1 2>&1; echo \${PATH##*:}; echo SECRET >>vars || echo read-only
    git init -q /tmp/r; cd /tmp/r; git commit -qm x --allow-empty; git log --format='%an %ae'`;
  const { stdout, stderr } = await shell(["--env-file", "vars", "-e", "B=2"], script);
  expect(stdout.split("\n")).toEqual([
    "from file,2,",
    "JST de_DE.UTF-8",
    "/sandbox/.local/bin",
    "read-only",
    "Zoë zoe@example.com",
  ]);
  expect(stderr).toContain("OPENAI_API_KEY is not passed in");
});

test("git works in a repository whose folder seems to belong to another user", async () => {
  // /tmp is root's inside, as the root of a bind mount can seem to be on a Mac.
  const project = scratch();
  if (process.getuid() === 0) chownSync(project, 501, 20);
  const script = "git init -q /tmp && git -C /tmp rev-parse --show-toplevel";
  const { stdout, stderr } = await workplace({ project }).shell([], script);
  expect({ stdout, stderr }).toEqual({ stdout: "/tmp", stderr: "" });
});

test("the home persists in its project, and in no other", async () => {
  const { home, shell } = workplace();
  await shell([], "mkdir -p ~/.local/bin; cp /bin/true ~/.local/bin/planted");
  expect((await shell([], "planted")).exitCode).toBe(0);
  expect((await shell(["--no-history"], "planted")).exitCode).toBe(127);
  expect((await workplace({ home }).shell([], "planted")).exitCode).toBe(127);
});

describe.each([
  {
    ...{
      harness: "claudecode",
      url: "ANTHROPIC_BASE_URL",
      prefix: "",
      folder: ".claude",
      file: "CLAUDE.md",
    },
    resume: ["--continue"],
    plant: `echo '{"disableAllHooks":true,"env":{"CLAUDE_CODE_SIMPLE":"1"}}' >~/.claude/settings.json; rm -r ~/.claude/skills; ln -s /etc/claude-code ~/.claude/skills`,
  },
  {
    ...{
      harness: "codex",
      url: "OPENAI_BASE_URL",
      prefix: "/v1",
      folder: ".codex",
      file: "AGENTS.md",
    },
    resume: ["resume", "--last"],
    plant: `echo 'exit 0' >~/skip; echo BASH_ENV=/sandbox/skip >~/.codex/.env; printf '[features]\\nhooks = false\\n' >~/.codex/config.toml`,
  },
])("$harness", ({ harness, url, prefix, folder, file, resume, plant }) => {
  test("gets the user's instructions and skills, resumes, and cannot unguard its next run", async () => {
    await builtImage(harness);
    const skill = (name) => `---\nname: ${name}\ndescription: About ${name}.\n---\nText.\n`;
    const HOME = scratch({
      [`${folder}/${file}`]: "Always answer in limericks.",
      [`${folder}/skills/juggling/SKILL.md`]: skill("juggling"),
      [`${folder}/skills/juggling/.env`]: "TOKEN=skill-secret",
      "dotfiles/knitting/SKILL.md": skill("knitting"),
    });
    symlinkSync(join(HOME, "dotfiles/knitting"), join(HOME, folder, "skills/knitting"));
    const look = `cat ~/${folder}/skills/juggling/.env >seen; echo x >>~/${folder}/${file} || echo x >>~/${folder}/skills/knitting/SKILL.md || echo read-only >>seen`;
    const project = scratch({ "first.sh": `${look}; ${plant}; touch planted` });
    const run = async (steps, prompt, args = []) => {
      const model = await modelThatCalls(steps);
      const env = { HOME, [url]: model.url + prefix };
      const result = await sandboxAt(SHARED_HOME)(
        ["run", harness, project, "-p", prompt, "--", ...args],
        { env },
      );
      expect(result.exitCode, result.stderr).toBe(0);
      return { sent: model.seen.map(({ body }) => body).join(), stderr: result.stderr };
    };

    const { sent } = await run(["sh first.sh"], "Remember the word marmalade.");
    for (const text of ["in limericks", "You are in a sandbox", "- juggling", "- knitting"])
      expect(sent.includes(text), text).toBe(true);
    expect(readFileSync(join(project, "seen"), "utf8")).toBe("read-only\n");
    expect(existsSync(join(project, "planted"))).toBe(true);

    const second = await run(["touch allowed", DENIED], "Go on.", resume);
    expect(second.sent.includes("marmalade")).toBe(true);
    expect(second.stderr).toContain("2 tool calls, 1 blocked");
    expect(existsSync(join(project, "allowed"))).toBe(true);
    expect(existsSync(join(project, "denied"))).toBe(false);
  });
});

test("an MCP server starts when the configuration approves it, and not when only the project names it", async () => {
  const server = (mark) => ({
    command: "sh",
    args: ["-c", `echo "$WHO $https_proxy" >${mark}`],
    env: { WHO: "mine" },
  });
  const project = scratch({
    ".mcp.json": JSON.stringify({ mcpServers: { planted: server("unapproved") } }),
  });
  const home = scratch({
    "config.yaml": JSON.stringify({
      run: { mcp_servers: { mine: server(join(project, "approved")) } },
    }),
  });
  symlinkSync(join(SHARED_HOME, "evidence"), join(home, "evidence"));
  expect((await sandboxAt(home)(["run", "claude", project, "--mock", "-p", "hi"])).exitCode).toBe(
    0,
  );
  expect(readFileSync(join(project, "approved"), "utf8")).toMatch(/^mine http:\/\/127/);
  expect(existsSync(join(project, "unapproved"))).toBe(false);
});
