import { existsSync, readFileSync } from "node:fs";
import { join, relative } from "node:path";
import { expect, test } from "vitest";
import { fingerprint, project, REPO } from "../../support/workspace.ts";

/** How each path below the top appears inside. */
async function view(host, options = {}) {
  const workspace = await host.open(options);
  await workspace.ready;
  const kinds = workspace.mounts.map(({ type, source, target, readOnly }) => {
    const hidden = type === "empty" || source.endsWith("/workspaces/empty");
    const access = readOnly ? "ro" : "rw";
    return [relative(host.path, target) || ".", hidden ? "hidden" : access];
  });
  for (const mount of workspace.mounts) expect(existsSync(mount.source ?? mount.target)).toBe(true);
  await workspace.close();
  return { ...Object.fromEntries(kinds), notices: workspace.notices.join("\n") };
}

const hiddenIn = (seen) =>
  Object.keys(seen)
    .filter((path) => seen[path] === "hidden")
    .sort();

test("a folder without git or secrets is one mount", async () => {
  expect(await view(project("touch a"))).toEqual({ ".": "rw", notices: "" });
});

test("git's config and hooks are read-only, and nothing is left behind", async () => {
  const host = project(`${REPO}; rm -r .git/hooks .git/info`);
  const before = fingerprint(host.path);
  expect(await view(host)).toEqual({
    ...{ ".": "rw", ".git": "rw", notices: "" },
    ...{ ".git/config": "ro", ".git/hooks": "ro", ".git/info": "ro", ".git/commondir": "ro" },
  });
  expect(fingerprint(host.path)).toEqual(before);
});

test("what the config names is read-only, and the folders above it cannot move", async () => {
  const host = project(`${REPO}
    mkdir -p web/.husky/_ tools conf; touch tools/clean.sh tools/check conf/team
    git config core.hooksPath web/.husky/_; git config includeIf.onbranch:x.path ../conf/team
    git config -f conf/team include.path absent; git config filter.x.clean 'sh tools/clean.sh %f'
    git config --global core.hooksPath .githooks; ln -s ../../tools/check .git/hooks/pre-push`);
  const before = fingerprint(host.path);
  expect(await view(host)).toMatchObject({
    ...{
      web: "rw",
      "web/.husky": "ro",
      ".githooks": "ro",
      conf: "rw",
      "conf/team": "ro",
      "conf/absent": "ro",
    },
    ...{ tools: "rw", "tools/clean.sh": "ro", "tools/check": "ro" },
  });
  expect(fingerprint(host.path)).toEqual(before);
});

test("submodules are protected like the project", async () => {
  const host = project(
    `(mkdir ../lib; cd ../lib; ${REPO}); ${REPO}; git -c protocol.file.allow=always submodule -q add ../lib deps/lib`,
  );
  expect(await view(host)).toMatchObject({
    ...{ deps: "rw", "deps/lib": "rw", "deps/lib/.git": "ro", ".git/modules/deps/lib": "rw" },
    ...{ ".git/modules/deps/lib/config": "ro", ".git/modules/deps/lib/hooks": "ro" },
  });
});

test("a linked worktree gets its repository, and other worktrees stay out of reach", async () => {
  const host = project(
    `mkdir ../main; cd ../main; ${REPO}; git worktree add -q ../project; git worktree add -q ../other`,
  );
  const seen = await view(host);
  expect(seen).toMatchObject({
    ".git": "ro",
    "../main/.git": "rw",
    "../main/.git/config": "ro",
    "../main/.git/worktrees/other": "ro",
  });
  expect(seen["../main/.git/worktrees/project/commondir"]).toBe("ro");
  expect(seen["../main"]).toBeUndefined();
});

test("a .git file does not get a stranger's repository mounted", async () => {
  const seen = await view(
    project(`(mkdir ../private; cd ../private; ${REPO}); echo 'gitdir: ../private/.git' > .git`),
  );
  expect(Object.keys(seen).filter((path) => path.includes("private"))).toEqual([]);
  expect(seen.notices).toContain("Git will not work inside");
});

test("a subfolder of a repository cannot be given a .git of its own", async () => {
  const host = project(`cd ..; ${REPO}; git config core.hooksPath app/hooks`, "repo/app");
  expect(await view(host)).toEqual({
    ".": "rw",
    ".git": "ro",
    hooks: "ro",
    notices: expect.stringContaining("--mount"),
  });
  expect(host.sh("ls -A")).toBe("");
  expect(await view(host, { extraMounts: [join(host.top, "repo")] })).toMatchObject({
    "../.git/hooks": "ro",
    notices: "",
  });
});

test("a repository of dotfiles at home is not taken for the project's", async () => {
  expect(await view(project("git init -q ~", "home/project"))).toEqual({ ".": "rw", notices: "" });
});

test("secrets are hidden, and their look-alikes are not", async () => {
  const secret = [
    ".ENV",
    ".aws",
    ".env.local",
    ".npmrc",
    "a/b/id_ed25519",
    "credentials.json",
    "private.pem",
    "prod.env",
    "real",
    "x.key",
  ];
  const host = project(`${REPO}; git branch secrets; mkdir -p a/b .aws sub
    touch .ENV .env.local .env.example a/b/id_ed25519{,.pub} credentials.{json,ts} prod.env x.key .aws/credentials real env.ts
    echo '-----BEGIN CERTIFICATE-----' > ca.pem; echo '-----BEGIN PRIVATE KEY-----' > private.pem; ln -s ../real sub/.env
    echo '//r/:_authToken=abc' > .npmrc; echo '//r/:_authToken=\${T}' > sub/.npmrc; echo 'use nix' > .envrc`);
  expect(hiddenIn(await view(host))).toEqual(secret);
  const unmask = ["./x.key", "id_*", join(host.path, ".npmrc"), "sub/.env", ".aws/", "*.pem"];
  expect(hiddenIn(await view(host, { unmask }))).toEqual([
    ".ENV",
    ".env.local",
    "credentials.json",
    "prod.env",
  ]);
});

test("a secret stays hidden after its folder is moved to where no walk goes", async () => {
  const host = project("mkdir app; echo x > app/.env");
  await host.run("mkdir node_modules; mv app node_modules/app");
  expect(hiddenIn(await view(host))).toEqual(["node_modules/app/.env"]);
});

test("the copy of .env in a Next.js build is hidden", async () => {
  const host = project(
    "mkdir -p .next/standalone/web; touch .next/standalone/web/{.env,server.js}",
  );
  expect(hiddenIn(await view(host))).toEqual([".next/standalone/web/.env"]);
});

test("a file is shown again once its token is gone", async () => {
  const host = project("echo _authToken=abc > .npmrc");
  expect(hiddenIn(await view(host))).toEqual([".npmrc"]);
  host.sh("echo fund=false > .npmrc");
  expect(hiddenIn(await view(host))).toEqual([]);
});

test("closing before the snapshot is done stops it, and leaves nothing", async () => {
  const host = project();
  const before = fingerprint(host.path);
  const workspace = await host.open();
  await workspace.close();
  await expect(workspace.ready).rejects.toThrow("aborted");
  expect(fingerprint(host.path)).toEqual(before);
});

test("a mask that the host knocks off is a breach", async () => {
  const host = project("echo x > .env");
  const workspace = await host.open();
  await workspace.ready;
  host.sh("echo y > new; mv new .env");
  expect(await workspace.breach).toContain(".env was replaced");
  await workspace.close();
});

test("git inside sees no token in its config", async () => {
  const host = project(
    `${REPO}; git remote add origin https://me:hunter2@example.com/r; git config http.extraHeader 'Authorization: hunter2'`,
  );
  const workspace = await host.open();
  const text = readFileSync(
    workspace.mounts.find(({ target }) => target.endsWith(".git/config")).source,
    "utf8",
  );
  await workspace.close();
  expect(text).toContain("https://example.com/r");
  expect(text).not.toContain("hunter2");
});

test("our own state and config are hidden when they lie in the project", async () => {
  const host = project("touch a");
  const options = {
    stateDir: join(host.path, "var/state"),
    env: { ...host.env, XDG_CONFIG_HOME: join(host.path, "etc") },
  };
  expect(await view(host, options)).toMatchObject({
    var: "rw",
    "var/state": "hidden",
    etc: "rw",
    "etc/sandbox": "hidden",
  });
  expect(host.sh("ls")).toBe("a\nvar");
});

test("rule packs in the project are read-only", async () => {
  const host = project("mkdir -p ops/rules");
  expect(await view(host, { trusted: [join(host.path, "ops/rules"), host.top] })).toEqual({
    ".": "rw",
    ops: "rw",
    "ops/rules": "ro",
    notices: "",
  });
});

test("another mount gets the same protection, wherever it goes", async () => {
  const host = project(`mkdir ../lib ../docs; touch ../docs/.env; cd ../lib; ${REPO}; touch .env`);
  const extraMounts = [`${host.top}/lib:${host.path}/vendor/lib`, `${host.top}/docs:ro`];
  expect(await view(host, { extraMounts })).toMatchObject({
    ...{ "vendor/lib": "rw", "vendor/lib/.git/hooks": "ro", "vendor/lib/.env": "hidden" },
    ...{ "../docs": "ro", "../docs/.env": "hidden" },
  });
  expect(host.sh("ls -A")).toBe("");
  await expect(host.open({ extraMounts: [`${host.top}/lib:${host.path}`] })).rejects.toThrow(
    "same destination",
  );
});

test("what two runs share stays until the second ends", async () => {
  const host = project(`${REPO}; echo x > .env; git add .env`);
  const first = await host.open();
  await first.ready;
  const second = await host.open({ name: "two" });
  await second.ready;
  await first.close();
  expect(host.sh("cat .git/commondir; git ls-files -v .env")).toBe("./\nS .env");
  await second.close();
  expect(host.sh("test ! -e .git/commondir; git ls-files -v .env")).toBe("H .env");
  await host.cli(["undo", "two", "--yes"]);
  expect(host.sh("test ! -e .git/commondir; git ls-files -v .env")).toBe("H .env");
});

test("a hook manager's settings are read-only once its hooks are installed", async () => {
  const host = project(
    `${REPO}; touch lefthook.yml .pre-commit-config.yaml; echo 'lefthook run' > .git/hooks/pre-push`,
  );
  const seen = await view(host);
  expect([seen["lefthook.yml"], seen[".pre-commit-config.yaml"]]).toEqual(["ro", undefined]);
  host.sh("test -e lefthook.yml");
});

test.each([true, false])(
  "a token in git's config stops the run when its mount comes off (ready: %s)",
  async (isReady) => {
    const host = project(`${REPO}; git remote add origin https://me:made-up@example.com/r`);
    const workspace = await host.open();
    if (isReady) await workspace.ready;
    host.sh("git config alias.st status");
    expect(await workspace.breach).toContain("token in it was no longer hidden");
    await workspace.close();
    expect(hiddenIn(await view(host))).toEqual([".git/config.disarmed"]);
  },
);

test("a run in a repository with a token goes on while its config stays", async () => {
  const host = project(`${REPO}; git remote add origin https://me:made-up@example.com/r`);
  const workspace = await host.open();
  await workspace.ready;
  // A repair shows that the watch has made a round.
  host.sh("ln -s nowhere .git/planted");
  await expect.poll(() => host.sh("ls .git"), { timeout: 30_000 }).toContain("planted.disarmed");
  await workspace.close();
  expect(await Promise.race([workspace.breach, "none"])).toBe("none");
});

test("backups and variants of secret files are hidden too", async () => {
  const host =
    project(`touch .env~ prod.env.bak secrets.yaml.orig terraform.tfstate.backup notes.bak .env.example~
    echo 'export API_KEY=x' > .envrc.local; echo '{"db_password": "x"}' > a.tfvars.json; echo '{"size": 1}' > b.tfvars.json`);
  expect(hiddenIn(await view(host))).toEqual([
    ".envrc.local",
    ".env~",
    "a.tfvars.json",
    "prod.env.bak",
    "secrets.yaml.orig",
    "terraform.tfstate.backup",
  ]);
});
