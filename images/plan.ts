import { readFileSync } from "node:fs";
import { join } from "node:path";
import { type SandboxError, usageError } from "../common/errors.ts";
import { INSIDE } from "../common/inside.ts";
import { packagePath } from "../common/paths.ts";
import type { Architecture, Download, LanguageRuntime } from "../harnesses/shared/recipe.ts";
import type { Target } from "../harnesses/types.ts";
import { type Archives, archiveProblem, downloadsOf } from "./archives.ts";
import { type Files, type ImagePlan, planImage, readFolder, renderTemplate } from "./context.ts";

export const DEBIAN_RELEASE = "trixie";
export const OFFICIAL_IMAGE = `debian:${DEBIAN_RELEASE}-slim`;
/** Slim Debian, pulled or bootstrapped. */
export const ROOT_IMAGE = `sandbox/root:${DEBIAN_RELEASE}`;

/** The user's choices for the base, and for vendors' archives. */
export interface BaseOptions {
  /** A Debian or Ubuntu image. Default: `ROOT_IMAGE`. */
  base?: string;
  packages: string[];
  archives?: Archives;
}

/** An agent's image, with the images that it is built on. */
export interface Plans {
  root: string;
  base: ImagePlan;
  /** The base with a language runtime, which the harnesses that need it share. */
  runtime?: ImagePlan;
  /** The image above with the agent installed. It is kept, so new hooks need no download. */
  install: ImagePlan;
  /** The install image with the hooks, the launcher and the relay. This one runs. */
  agent: ImagePlan;
  /** Why it cannot be built, where that is known before anything is downloaded. */
  problem?: SandboxError;
}

/** The npm that the base installs. Debian's own package would bring 300 more with it. */
const NPM: Download = {
  file: "npm.tgz",
  source: { npm: "npm@11.19.1" },
  integrity:
    "sha512-ztsxKxt/kkIaAs+2i0GU6I+DRmUdrNasxTZKJe9TCdSjKxlhah/4r/hl5ygMD6XAg1qZ9c2TNomR4qgOydp10g==",
};

const NO_LOCK = " (no lock for it: its packages are resolved afresh)";

/** Works out the Dockerfiles, contexts and tags. It asks neither the engine nor the network. */
export function planImages(
  target: Target,
  options: BaseOptions,
  architecture: Architecture,
): Plans {
  const { harness, version } = target;
  const base = planBase(options);
  const runtime = harness.recipe.runtime && planRuntime(harness.recipe.runtime, base, architecture);
  const values = { base: (runtime ?? base).tag, harness: harness.name, version, architecture };
  const downloads = downloadsOf(target, architecture, options.archives);
  const install = planInstall(target, values, downloads);
  return {
    root: options.base ?? ROOT_IMAGE,
    base,
    runtime,
    install,
    agent: planAgent(target, values, install),
    problem: archiveProblem(target, downloads),
  };
}

export function planBase({ base = ROOT_IMAGE, packages }: BaseOptions): ImagePlan {
  if (!/^\w[\w./:@-]{0,400}$/.test(base))
    throw usageError(`${JSON.stringify(base)} is not an image reference.`);
  const folder = packagePath("images/base");
  const files: Files = new Map([
    ...readFolder(folder, ""),
    ["Dockerfile", Buffer.from(renderTemplate(join(folder, "Dockerfile"), { root: base }))],
    ["setup/extra-packages", Buffer.from(packages.toSorted().join("\n"))],
  ]);
  return planImage(
    `sandbox/base:${base === ROOT_IMAGE ? DEBIAN_RELEASE : "custom"}`,
    "the base image",
    files,
    [NPM],
  );
}

export function planRuntime(
  name: LanguageRuntime,
  base: ImagePlan,
  architecture: Architecture,
): ImagePlan {
  const steps = renderTemplate(packagePath("images/runtimes/Dockerfile"), {
    base: base.tag,
    runtime: name,
  });
  const files = stageFiles(steps, architecture);
  const locked = /\.conda /.test(String(files.get(`install/${name}.conda`)));
  return planImage(
    `sandbox/runtime:${name}`,
    `the ${name} runtime${locked ? "" : NO_LOCK}`,
    files,
    [],
  );
}

/** What a recipe's templates can name. */
type TemplateValues = {
  base: string;
  harness: string;
  version: string;
  architecture: Architecture;
};

function planInstall(target: Target, values: TemplateValues, downloads: Download[]): ImagePlan {
  const { harness, version } = target;
  const steps =
    renderTemplate(join(harness.recipe.folder, "Dockerfile"), values) +
    renderTemplate(packagePath("images/labels.Dockerfile"), values);
  const own = readFolder(join(harness.recipe.folder, "install"), "install");
  // The recipe's lock files are for the pinned version only.
  const kept = own.filter(([path]) => version === harness.pin || !path.includes("lock"));
  let title = `${harness.title} ${version}`;
  if (kept.length < own.length) title += NO_LOCK;
  const files: Files = new Map([...stageFiles(steps, values.architecture), ...kept]);
  const tagPrefix = `sandbox/install:${harness.name}-${versionInTag(version)}`;
  return { ...planImage(tagPrefix, title, files, downloads.map(withoutAddress)), downloads };
}

/** Leaves an archive's address out of the tag. Its digest identifies it, whatever the mirror. */
function withoutAddress(download: Download): Download {
  if (!("url" in download.source)) return download;
  return { ...download, source: { url: undefined } };
}

function planAgent(target: Target, values: TemplateValues, install: ImagePlan): ImagePlan {
  const { harness, version } = target;
  let steps = renderTemplate(packagePath("images/hooks.Dockerfile"), values);
  if (harness.probes && !harness.hooks) {
    steps += renderTemplate(packagePath("images/shims.Dockerfile"), values);
  }
  const files: Files = new Map([
    ["Dockerfile", Buffer.from(`FROM ${install.tag}\n${steps}`)],
    ...readFolder(packagePath("images/rootfs"), "rootfs"),
    [`rootfs${INSIDE.tools}/relay.cjs`, readFileSync(packagePath("dist/relay.cjs"))],
    ...readFolder(join(harness.recipe.folder, "rootfs"), "rootfs"),
  ]);
  for (const [path, text] of Object.entries(harness.recipe.files?.(version) ?? {})) {
    files.set(`rootfs${path}`, Buffer.from(text));
  }
  const title = `the hooks of ${harness.title} ${version}`;
  return planImage(`sandbox/${harness.name}:${versionInTag(version)}`, title, files, []);
}

function versionInTag(version: string): string {
  return version.replaceAll("+", "_");
}

/**
 * A Dockerfile, with the shared installers that it names and no others: editing one rebuilds only
 * its users.
 */
function stageFiles(dockerfile: string, architecture: Architecture): Files {
  const files: Files = new Map([["Dockerfile", Buffer.from(dockerfile)]]);
  const add = (name: string, source: string): unknown =>
    files.set(`install/${name}`, readFileSync(packagePath("images/runtimes", source)));
  for (const [, client, word] of dockerfile.matchAll(
    /\/install\/(apt|conda|npm|pip)-install (\w*)/g,
  )) {
    add(`${client}-install`, `install/${client}-install`);
    // Our builds fill this file. In a rendered context it is empty, so clients use their defaults.
    // defaults.
    files.set("machine/env", Buffer.alloc(0));
    if (client === "pip") add("uv.txt", "locks/uv.txt");
    if (client !== "conda") continue;
    add("conda.py", "install/conda.py");
    add("rattler.txt", "locks/rattler.txt");
    add(`${word}.conda`, `locks/${word}-${architecture}.txt`);
  }
  return files;
}
