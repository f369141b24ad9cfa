import { execFileSync } from "node:child_process";
import { existsSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { sandboxGitConfig } from "../../../sandbox/personal/git-config.ts";
import { dropHomes, keptHome } from "../../../sandbox/personal/home.ts";
import { sharedMounts } from "../../../sandbox/personal/shared.ts";
import { terminalEnv, userEnv } from "../../../sandbox/personal/user-env.ts";
import { scratch, scratchState } from "../../support/cli.ts";

test("the git identity is the one for this project, stays text, and brings nothing else", () => {
  const project = scratch();
  execFileSync("git", ["init", "-q", project]);
  const HOME = scratch({
    ".gitconfig": `[user]\nname = "Zoë \\"Q\\"\\n[core]\\npager = x"\nemail = home@example.com
[credential]\nhelper = store\n[includeIf "gitdir:${project}/"]\npath = work`,
    work: "[user]\nemail = work@example.com",
  });
  const input = sandboxGitConfig(project, { HOME, GIT_CONFIG_NOSYSTEM: "1" });
  const listed = execFileSync("git", ["config", "-z", "--no-includes", "--file", "-", "--list"], {
    input,
    encoding: "utf8",
  });
  expect(listed.split("\0").slice(1, -1)).toEqual([
    "safe.directory\n*",
    'user.name\nZoë "Q"\n[core]\npager = x',
    "user.email\nhome@example.com",
    "user.email\nwork@example.com",
  ]);
});

test("time zone, language and terminal are carried in forms that an image knows", () => {
  const localtime = join(scratch(), "localtime");
  symlinkSync("../usr/share/zoneinfo/Asia/Tokyo", localtime);
  expect(userEnv({ LANG: "de_DE.ISO-8859-1", SECRET: "x" }, true, localtime)).toEqual({
    TZ: "Asia/Tokyo",
    LANG: "de_DE.UTF-8",
  });
  expect(userEnv({ TZ: ":Europe/Oslo", LC_ALL: "C", LANG: "de_DE" }, false)).toEqual({
    TZ: "Europe/Oslo",
  });
  expect(terminalEnv({ TERM: "xterm-kitty", COLORTERM: "truecolor" })).toEqual({
    TERM: "xterm-256color",
    COLORTERM: "truecolor",
  });
  expect(terminalEnv({ TERM: "tmux-256color" })).toEqual({ TERM: "tmux-256color" });
});

test("a linked skill is shared, but not a link to credentials", () => {
  const HOME = scratch({
    "skills/own/SKILL.md": "",
    "dotfiles/linked/SKILL.md": "",
    ".ssh/id": "",
  });
  symlinkSync("../dotfiles/linked", join(HOME, "skills/linked"));
  symlinkSync("../.ssh", join(HOME, "skills/keys"));
  const { mounts, notices } = sharedMounts(["skills", "absent"], {
    env: { HOME },
    stateDir: scratch(),
  });
  expect(mounts.map((mount) => mount.split(":")[0])).toEqual([
    join(HOME, "skills"),
    join(HOME, "skills/linked"),
  ]);
  expect(notices).toEqual([expect.stringMatching(/skills\/keys is not shared.*credentials/)]);
});

test("removing homes follows no symlink, and spares a project that is in use", () => {
  const [state, outside] = [scratchState(), scratch({ precious: "" })];
  const user = { uid: process.getuid(), gid: process.getgid() };
  const [idle, busy] = ["/idle", "/busy"].map(
    (project) => keptHome(state, project, "shell", user).source,
  );
  symlinkSync(outside, join(idle, "link"));
  writeFileSync(join(idle, "history"), "");
  expect(dropHomes(state, ["/busy"], false)).toBe(1);
  expect(existsSync(idle)).toBe(false);
  expect(existsSync(busy)).toBe(true);
  expect(existsSync(join(outside, "precious"))).toBe(true);
});
