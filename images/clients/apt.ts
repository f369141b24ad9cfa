import { hostCertificates } from "../../common/certificates.ts";
import type { Env } from "../../common/paths.ts";
import type { Files } from "../context.ts";
import { ask } from "./client.ts";

/** One archive that the host's apt uses. */
export interface AptMirror {
  /** As in `/etc/os-release`. */
  distribution: "debian" | "ubuntu";
  url: string;
  /** What follows the release's name in the suite, such as `-security`. */
  pocket: string;
}

/** The host's mirrors and authorities, for a step that runs apt. They hold no secret. */
export async function aptFiles(env: Env): Promise<Files> {
  const mirrors = await aptMirrors(env);
  const sources = (distribution: string, components: string): Buffer =>
    Buffer.from(
      mirrors
        .filter((mirror) => mirror.distribution === distribution)
        .map(({ url, pocket }) => `deb ${url} RELEASE${pocket} ${components}\n`)
        .join(""),
    );
  return new Map([
    ["machine/apt/ca.crt", Buffer.from(hostCertificates(env).join(""))],
    ["machine/apt/debian.list", sources("debian", "main")],
    ["machine/apt/ubuntu.list", sources("ubuntu", "main universe")],
  ]);
}

/** The host's mirrors, without credentials. None where it has no apt: the root image's own are then used. */
export async function aptMirrors(env: Env): Promise<AptMirror[]> {
  const format = "$(ORIGIN) $(CODENAME) $(RELEASE) $(REPO_URI)";
  const listing = await ask(env, "apt-get", "indextargets", "--format", format);
  const mirrors = new Map<string, AptMirror>();
  for (const line of listing.split("\n")) {
    const [, origin, pocket = "", address] =
      /^(Debian|Ubuntu) \S+ [a-z]+(-security)? (https?:\S+)$/.exec(line) ?? [];
    if (!origin || !address || mirrors.has(origin + pocket)) continue;
    const url = Object.assign(new URL(address), { username: "", password: "" }).href;
    mirrors.set(origin + pocket, {
      distribution: origin === "Debian" ? "debian" : "ubuntu",
      url,
      pocket,
    });
  }
  return [...mirrors.values()];
}
