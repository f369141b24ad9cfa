import { homedir } from "node:os";
import { join } from "node:path";
import { parse } from "yaml";
import * as z from "zod";
import { readTextIfPresent } from "../../common/files.ts";
import type { Env } from "../../common/paths.ts";
import type { ClientSettings } from "./client.ts";

const CHANNEL = "conda-forge";

const settingsSchema = z.object({
  channel_alias: z.string().nullish(),
  channels: z.array(z.string()).nullish(),
  custom_channels: z.record(z.string(), z.string()).nullish(),
  mirrored_channels: z.record(z.string(), z.array(z.string())).nullish(),
  ssl_verify: z.union([z.string(), z.boolean()]).nullish(),
});

/** The mirror of conda-forge that the user's conda settings name. The files are read: few hosts have a client. */
export function condaSettings(env: Env): ClientSettings {
  const home = env.HOME || homedir();
  const own = [".mambarc", ".condarc", ".conda/.condarc", ".config/conda/.condarc"].map((name) =>
    join(home, name),
  );
  const settings = [
    env.MAMBARC,
    env.CONDARC,
    ...own,
    "/etc/conda/.condarc",
    "/etc/conda/condarc",
  ].flatMap(
    (file) => (file && settingsSchema.safeParse(parse(readTextIfPresent(file) ?? "")).data) || [],
  );
  const below = (root?: string | null): string | undefined =>
    root ? `${root.replace(/\/$/, "")}/${CHANNEL}` : undefined;
  const mirrors = settings.flatMap(
    ({ mirrored_channels, custom_channels, channels, channel_alias }) => [
      mirrored_channels?.[CHANNEL]?.[0],
      below(custom_channels?.[CHANNEL]),
      channels?.find((channel) => /^https?:.*\/conda-forge\/?$/.test(channel)),
      below(channel_alias),
    ],
  );
  const mirror = [below(env.CONDA_CHANNEL_ALIAS), ...mirrors].find(Boolean);
  return {
    env: {
      CONDA_FORGE_MIRROR: mirror?.replace(/\$\{(\w+)\}/g, (_, name: string) => env[name] ?? ""),
    },
    traces: ["/opt/runtime/conda-meta"],
    bundles: settings.map(({ ssl_verify }) =>
      typeof ssl_verify === "string" ? ssl_verify : undefined,
    ),
  };
}
