import { expect, test } from "vitest";
import { shellCall, testGuard } from "./support.ts";

test.each([
  [{ run: "deploy prod" }, "sudo ./bin/deploy --region eu prod", "deploy staging prod"],
  [{ run: "deploy ... prod $" }, "deploy a b prod", "deploy prod b"],
  [{ run: "deploy --force|-f !--check" }, "deploy -vf", "deploy -f --check"],
  [{ run: "deploy --env=prod*" }, "deploy --env production", "deploy --env dev prod"],
  [{ run: "deploy" }, "deploy", "deploy --help"],
  [
    { file: { op: "write", path: "migrations/**" } },
    "cd migrations; echo a > 1.sql",
    "cat migrations/1.sql",
  ],
  [{ file: { path: "secret/" } }, "cat secret/a/b", "cat secrets/a"],
  [{ file: { path: "./**/project/*" } }, "cat a/project/b", "cat b"],
  [{ file: { path: "*.csv", except: "public.*" } }, "head data/a.csv", "head data/public.csv"],
  [{ file: { op: "delete", zone: "in-project" } }, "rm -r docs", "rm -r /tmp/docs"],
  [
    { query: "^insert into audit" },
    "psql -c 'INSERT  INTO audit values (1)'",
    "echo insert into audit",
  ],
  [
    { request: "^POST https://prod" },
    "curl -d a https://prod.example.com",
    "curl https://prod.example.com",
  ],
  [{ env: "^STAGE=prod$" }, "env STAGE=prod make", "STAGE=dev make"],
  [{ contains: "a.c" }, "echo a.c", "echo abc"],
  [{ regex: "ticket-\\d+" }, "echo ticket-12", "echo ticket-x"],
])("%j matches `%s` and not `%s`", (matcher, hit, miss) => {
  const { guard } = testGuard({
    specs: [{ id: "mine", severity: "CRITICAL", reason: "No.", ...matcher }],
  });
  expect([hit, miss].map((command) => guard.judge(shellCall(command)).verdict)).toEqual([
    "block",
    "allow",
  ]);
});
