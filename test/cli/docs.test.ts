import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { packagePath } from "../../common/paths.ts";
import { parseYaml } from "../../common/yaml.ts";
import { configSchema } from "../../config/schema.ts";
import { postureOf } from "../../guard/posture.ts";

const PAGES = [
  "README.md",
  "CHANGELOG.md",
  ...readdirSync(packagePath("docs"))
    .filter((name) => name.endsWith(".md"))
    .map((name) => `docs/${name}`),
];
const read = (page) => readFileSync(packagePath(page), "utf8");
const anchorsOf = (page) =>
  [...read(page).matchAll(/^#+ (.*)/gm)].map(([, title]) =>
    title
      .toLowerCase()
      .replace(/[^\w -]/g, "")
      .replaceAll(" ", "-"),
  );

test.each(PAGES)("the links in %s lead somewhere", (page) => {
  const links = [...read(page).matchAll(/\]\((?!https?:)([^)#\s]*)(?:#([^)]*))?\)/g)];
  const broken = links.filter(([, file, anchor]) => {
    const target = file ? join(dirname(page), file) : page;
    return !existsSync(packagePath(target)) || (anchor && !anchorsOf(target).includes(anchor));
  });
  expect(broken.map(([link]) => link)).toEqual([]);
});

test("the README lists every page", () => {
  expect(
    PAGES.filter((page) => page.startsWith("docs/") && !read("README.md").includes(`(${page})`)),
  ).toEqual([]);
});

test("the configuration page shows the real defaults", () => {
  const [, example] = /```yaml\n(.*?)```/s.exec(read("docs/configuration.md"));
  const inForce = ({ guardrail, ...rest }) => ({ ...rest, posture: postureOf(guardrail, "codex") });
  expect(inForce(parseYaml(example, configSchema, "example"))).toEqual(
    inForce(configSchema.parse({})),
  );
});
