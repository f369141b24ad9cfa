import { hostCertificates } from "../../common/certificates.ts";
import type { Files } from "../context.ts";
import { type ClientHost, type PackageClient, sourcesPrintedBy } from "./client.ts";

export const apt: PackageClient = {
  sources: sourcesPrintedBy(
    "apt-get",
    "indextargets",
    "--no-release-info",
    "--format",
    "$(REPO_URI)",
  ),
};

/** One archive that the host's apt uses. */
export interface AptMirror {
  /** `debian` or `ubuntu`, as in `/etc/os-release`. */
  distribution: string;
  url: string;
  /** What follows the release's name in the suite, such as `-security`. */
  pocket: string;
}

/** The host's mirrors and authorities, for a step that runs apt. They hold no secret. */
export async function aptFiles(host: ClientHost): Promise<Files> {
  const mirrors = await aptMirrors(host);
  const sourceList = (distribution: string, components: string): Buffer =>
    Buffer.from(
      mirrors
        .filter((mirror) => mirror.distribution === distribution)
        .map(({ url, pocket }) => `deb ${url} RELEASE${pocket} ${components}\n`)
        .join(""),
    );
  return new Map([
    ["machine/apt/ca.crt", Buffer.from(hostCertificates(host.env).join(""))],
    ["machine/apt/debian.list", sourceList("debian", "main")],
    ["machine/apt/ubuntu.list", sourceList("ubuntu", "main universe")],
  ]);
}

/** The host's mirrors, without credentials. If it has no apt, a build uses the root image's own. */
export async function aptMirrors(host: ClientHost): Promise<AptMirror[]> {
  const format = "$(ORIGIN) $(CODENAME) $(RELEASE) $(REPO_URI)";
  const listing = await host.ask("apt-get", "indextargets", "--format", format);
  const mirrors = new Map<string, AptMirror>();
  const targets = listing.matchAll(/^(Debian|Ubuntu) \S+ [a-z]+(-security)? (https?:\S+)$/gm);
  for (const [, origin = "", pocket = "", address = ""] of targets) {
    if (mirrors.has(origin + pocket)) continue;
    const url = Object.assign(new URL(address), { username: "", password: "" }).href;
    mirrors.set(origin + pocket, { distribution: origin.toLowerCase(), url, pocket });
  }
  return [...mirrors.values()];
}

/** The host's proxy variables in both letter cases. apt's proxy stands in for one that is unset. */
export async function hostProxies({ env, ask }: ClientHost): Promise<Record<string, string>> {
  const keys = ["Acquire::http::Proxy", "Acquire::https::Proxy"];
  const aptConfig = await ask("apt-config", "dump", "--format", "%f %v%n", ...keys);
  const proxies: Record<string, string> = {};
  for (const scheme of ["http", "https", "no"]) {
    const name = `${scheme}_proxy`;
    const fromApt = new RegExp(`^Acquire::${scheme}::Proxy (http\\S+)`, "im").exec(aptConfig)?.[1];
    const value = env[name] || env[name.toUpperCase()] || fromApt;
    if (!value) continue;
    proxies[name] = value;
    proxies[name.toUpperCase()] = value;
  }
  return proxies;
}
