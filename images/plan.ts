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
  /** That with the agent installed. It is kept, so that a change of hooks downloads nothing. */
  install: ImagePlan;
  /** That with the hooks, the launcher and the relay: the image that runs. */
  agent: ImagePlan;
  /** Why it cannot be built, where that is known before anything is downloaded. */
  problem?: SandboxError;
}

/** Debian's own npm package brings 300 more with it. */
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
  const base = planBase(options);
  const { harness, version } = target;
  const { folder, files } = harness.recipe;
  const runtime = harness.recipe.runtime && planRuntime(harness.recipe.runtime, base, architecture);
  const values = { base: (runtime ?? base).tag, harness: harness.name, version, architecture };
  const render = (template: string): string => renderTemplate(template, values);
  const title = `${harness.title} ${version}`;
  const tagVersion = version.replaceAll("+", "_");

  const installSteps =
    render(join(folder, "Dockerfile")) + render(packagePath("images/labels.Dockerfile"));
  const own = readFolder(join(folder, "install"), "install");
  const kept = version === harness.pin ? own : own.filter(([path]) => !path.includes("lock"));
  const installFiles: Files = new Map([...stageFiles(installSteps, architecture), ...kept]);
  const installTag = `sandbox/install:${harness.name}-${tagVersion}`;
  const downloads = downloadsOf(target, architecture, options.archives);
  // An archive is known by its digest: the mirror that serves it is no part of the tag.
  const named = downloads.map((file) =>
    "url" in file.source ? { ...file, source: { url: undefined } } : file,
  );
  const installTitle = kept.length < own.length ? title + NO_LOCK : title;
  const install = { ...planImage(installTag, installTitle, installFiles, named), downloads };

  const shims =
    harness.probes && !harness.hooks ? render(packagePath("images/shims.Dockerfile")) : "";
  const hookSteps = render(packagePath("images/hooks.Dockerfile")) + shims;
  const hookFiles: Files = new Map([
    ["Dockerfile", Buffer.from(`FROM ${install.tag}\n${hookSteps}`)],
    ...readFolder(packagePath("images/rootfs"), "rootfs"),
    [`rootfs${INSIDE.tools}/relay.cjs`, readFileSync(packagePath("dist/relay.cjs"))],
    ...readFolder(join(folder, "rootfs"), "rootfs"),
  ]);
  for (const [path, text] of Object.entries(files?.(version) ?? {}))
    hookFiles.set(`rootfs${path}`, Buffer.from(text));
  const agent = planImage(
    `sandbox/${harness.name}:${tagVersion}`,
    `the hooks of ${title}`,
    hookFiles,
    [],
  );
  return {
    root: options.base ?? ROOT_IMAGE,
    base,
    runtime,
    install,
    agent,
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

/** A Dockerfile, with the shared installers that it names and no others: editing one rebuilds only its users. */
function stageFiles(dockerfile: string, architecture: Architecture): Files {
  const files: Files = new Map([["Dockerfile", Buffer.from(dockerfile)]]);
  const add = (name: string, source: string): unknown =>
    files.set(`install/${name}`, readFileSync(packagePath("images/runtimes", source)));
  for (const [, client, word] of dockerfile.matchAll(
    /\/install\/(apt|conda|npm|pip)-install (\w*)/g,
  )) {
    add(`${client}-install`, `install/${client}-install`);
    // A build of ours fills it. In a rendered context it stays empty, and the clients use their defaults.
    files.set("machine/env", Buffer.alloc(0));
    if (client === "pip") add("uv.txt", "locks/uv.txt");
    if (client !== "conda") continue;
    add("conda.py", "install/conda.py");
    add("rattler.txt", "locks/rattler.txt");
    add(`${word}.conda`, `locks/${word}-${architecture}.txt`);
  }
  return files;
}
