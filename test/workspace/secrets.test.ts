import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { foldPath } from "../../workspace/fs/names.ts";
import { hasSecretName, withoutSecrets } from "../../workspace/rules/secrets.ts";
import { project, REPO } from "../support/workspace.ts";

const TOKEN = `ghp_${"a1".repeat(18)}`;
const SEED = { seed: 13, numRuns: 300 };

describe("names", () => {
  test.each([
    ...[
      ".env",
      ".ENV",
      "api/.env.local",
      ".env copy",
      ".env.",
      ".env (1)",
      "..env.swp",
      "#.env#",
      "prod.env.bak",
    ],
    ...[
      "secrets/db_password.txt",
      "secrets.prod.yaml",
      ".envs/.production/.django",
      "secrets copy.yaml",
    ],
    ...["terraform.tfstate.1735689600.backup", "id_ed25519", "x/.ssh/config", "tls.key~"],
  ])("%s is secret", (path) => expect(hasSecretName(path)).toBe(true));

  test.each([
    ...[".env.example", "src/secrets/index.ts", "secrets/README.md", "id_ed25519.pub", "env.ts"],
    ...["chart/templates/secret.yaml", "keyboard.json", "secrets.ts", ".envrc", "credentials.go"],
  ])("%s is not", (path) => expect(hasSecretName(path)).toBe(false));

  test("folding takes no notice of letter case, and is stable", () => {
    const names = fc.string({ unit: fc.constantFrom(..."aZ./ é-K\u212a\u200c") });
    const holds = (name: string) => {
      expect(foldPath(name.toUpperCase())).toBe(foldPath(name));
      expect(foldPath(foldPath(name))).toBe(foldPath(name));
    };
    fc.assert(fc.property(names, holds), SEED);
  });
});

describe("content", () => {
  test.each([
    [
      ".npmrc",
      "registry=https://ci:SECRET@npm.example.com/\n//npm.example.com/:_authToken=SECRET\nfund=false",
    ],
    [
      ".mcp.json",
      '{"env":{"GITHUB_TOKEN":"SECRET"},"headers":{"A":"Bearer SECRETSECRET"},"args":["--api-key", "SECRET"],"fund":false}',
    ],
    [
      ".envrc",
      "export DATABASE_URL=postgres://app:SECRET@db/prod\nexport API_KEY='SECRET'\nfund=false",
    ],
    ["prod.tfvars", 'db_pass = "SECRET"\nfund = false'],
  ])("%s loses only its secrets", (path, text) => {
    const shown = String(withoutSecrets(path, Buffer.from(text)));
    expect(shown).not.toContain("SECRET");
    expect(shown).toMatch(/fund\W+false/);
    if (path.endsWith(".json")) expect(() => JSON.parse(shown)).not.toThrow();
  });

  test.each([
    [".npmrc", "//npm.example.com/:_authToken=${NPM_TOKEN}\nalways-auth=true"],
    ["pem.ts", 'const HEADER = "-----BEGIN PRIVATE KEY-----";\nconst password = form.password;'],
  ])("%s is left alone", (path, text) => {
    const bytes = Buffer.from(text);
    expect(withoutSecrets(path, bytes)).toBe(bytes);
  });

  test("a token goes from any bytes, and all around it stays", () => {
    const holds = (before: Uint8Array, after: Uint8Array) => {
      const around = (middle: string) => Buffer.concat([before, Buffer.from(` ${middle} `), after]);
      expect(withoutSecrets("any", around(TOKEN))).toEqual(around("hidden-by-sandbox"));
    };
    fc.assert(fc.property(fc.uint8Array(), fc.uint8Array(), holds), SEED);
  });
});

describe("in a run", () => {
  const found = (host) => host.sh("grep -rl -e made-up -e ghp_ ../disk || true");

  test("a secret that is made, saved, copied or linked never enters", async () => {
    const host = project(
      `${REPO}; echo KEY=made-up-1 > .env; mkfifo pipe.env; echo made-up-3 > real; ln -s real .env.local`,
    );
    const { call, notices } = await host.open();
    host.sh(`echo KEY=made-up-2 > saved; mv saved .env; cp .env notes; echo ${TOKEN} >> a.txt`);
    expect(await call("cat a.txt; git status -s")).toBe("one\nhidden-by-sandbox\n?? .env.local");
    expect(found(host)).toBe("");
    expect(notices.join()).toContain("A secret in a.txt is hidden");
  });

  test("nor does one that the user stages or stashes", async () => {
    const host = project();
    const { call } = await host.open();
    host.sh(`echo KEY=made-up > .env; git stash -qu; echo ${TOKEN} > new; git add new; rm new`);
    expect(
      await call("git cat-file --batch-all-objects --batch | grep -ac -e made-up -e ghp_ || true"),
    ).toBe("0");
    await call("echo two > a.txt; git commit -qam agent");
    expect(host.sh("git stash list | wc -l; git status -s")).toBe("1\nAD new");
  });

  test("nothing aimed at a hidden path comes out, in any spelling or by a commit", async () => {
    const host = project(`${REPO}; echo KEY=made-up > .env`);
    await host.run("echo x > .env; echo x > .ENV; git add -f .env; git commit -qm overwrite");
    expect(host.sh("git reset -q --hard; cat .env; ls -A | xargs")).toBe(
      "KEY=made-up\n.env .git a.txt src",
    );
    expect(host.sh("git log -1 --format=%s sandbox/one")).toBe("overwrite");
  });

  test("a change to a file that lacks its secret is held, and apply keeps the secret", async () => {
    const host = project("printf '_authToken=made-up\\n\\n\\nfund=true\\n' > .npmrc");
    await host.run("sed -i s/true/false/ .npmrc");
    expect(host.sh("tail -1 .npmrc")).toBe("fund=true");
    expect((await host.cli(["diff"])).stdout).not.toContain("made-up");
    await host.cli(["apply"]);
    expect(host.sh("xargs < .npmrc")).toBe("_authToken=made-up fund=false");
  });

  test("--unmask holds for one run only", async () => {
    const host = project("echo KEY=made-up > .env");
    await host.run("true");
    expect((await host.run("echo B=1 >> .env; head -1 .env", { unmask: [".env"] })).output).toBe(
      "KEY=made-up",
    );
    await host.run("true");
    expect(found(host)).toBe("");
    expect(host.sh("xargs < .env")).toBe("KEY=made-up B=1");
  });

  test("a tracked secret is neither shown as deleted nor committed so", async () => {
    const host = project(`echo old > .env; ${REPO}; echo made-up > .env`);
    await host.run("echo two > a.txt; git add -A; git commit -qm agent");
    expect(host.sh("git show --format= --name-only; git status -s")).toBe("a.txt\n M .env");
  });

  test("a read-only folder is mounted only if it holds no secret", async () => {
    const host = project(
      "mkdir ../plain ../mixed; touch ../plain/a ../mixed/a; echo made-up > ../mixed/.env",
    );
    const extraMounts = ["plain", "mixed"].map((name) => `${host.top}/${name}:ro`);
    const { workspace, call } = await host.open({ extraMounts });
    expect(workspace.mounts.filter(({ type }) => type === "bind")).toMatchObject([
      { source: `${host.top}/plain` },
    ]);
    expect(await call("ls -A ../mixed; echo x > ../mixed/a")).toBe("a");
    expect(host.sh("cat ../mixed/a")).toBe("");
  });
});
