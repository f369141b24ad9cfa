import { homedir } from "node:os";
import { join } from "node:path";
import { parse } from "yaml";
import * as z from "zod";
import { readTextIfPresent } from "../../common/files.ts";
import type { Env } from "../../common/paths.ts";
import {
  type ClientHost,
  type ClientSettings,
  type ClientSources,
  type PackageClient,
  urlsIn,
} from "./client.ts";

export const conda: PackageClient = { sources, build: { usedBy: /\bconda\b/, settings } };

const CHANNEL = "conda-forge";
const USER_FILES = [".mambarc", ".condarc", ".conda/.condarc", ".config/conda/.condarc"];
const SYSTEM_FILES = ["/etc/conda/.condarc", "/etc/conda/condarc"];

const condarcSchema = z.object({
  channel_alias: z.string().nullish(),
  channels: z.array(z.string()).nullish(),
  custom_channels: z.record(z.string(), z.string()).nullish(),
  mirrored_channels: z.record(z.string(), z.array(z.string())).nullish(),
  ssl_verify: z.union([z.string(), z.boolean()]).nullish(),
});

type Condarc = z.output<typeof condarcSchema>;

async function sources(host: ClientHost): Promise<ClientSources> {
  const answers = await Promise.all([
    host.ask("conda", "config", "--show", "channel_alias", "channels"),
    host.ask("micromamba", "config", "list", "channel_alias", "channels"),
  ]);
  return { urls: answers.flatMap(urlsIn) };
}

/** The user's mirror of conda-forge. It reads conda's files, because few hosts have a client. */
async function settings({ env }: ClientHost): Promise<ClientSettings> {
  const files = readCondarcs(env);
  const mirror = [channelBelow(env.CONDA_CHANNEL_ALIAS), ...files.flatMap(mirrorsIn)].find(Boolean);
  return {
    env: {
      CONDA_FORGE_MIRROR: mirror?.replace(/\$\{(\w+)\}/g, (_, name: string) => env[name] ?? ""),
    },
    traces: ["/opt/runtime/conda-meta"],
    bundles: files.map(({ ssl_verify }) => ssl_verify).filter((file) => typeof file === "string"),
  };
}

/** The settings files that exist and are valid, the strongest first. */
function readCondarcs(env: Env): Condarc[] {
  const home = env.HOME || homedir();
  const named = [env.MAMBARC, env.CONDARC].flatMap((file) => file || []);
  return [...named, ...USER_FILES.map((name) => join(home, name)), ...SYSTEM_FILES]
    .flatMap((file) => readTextIfPresent(file) ?? [])
    .flatMap((text) => condarcSchema.safeParse(parse(text)).data ?? []);
}

function mirrorsIn(file: Condarc): (string | undefined)[] {
  return [
    file.mirrored_channels?.[CHANNEL]?.[0],
    channelBelow(file.custom_channels?.[CHANNEL]),
    file.channels?.find((channel) => /^https?:.*\/conda-forge\/?$/.test(channel)),
    channelBelow(file.channel_alias),
  ];
}

function channelBelow(root?: string | null): string | undefined {
  if (!root) return undefined;
  return `${root.replace(/\/$/, "")}/${CHANNEL}`;
}
