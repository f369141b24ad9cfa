import { createCipheriv, randomBytes } from "node:crypto";
import { posix } from "node:path";
import { shellQuote } from "../common/text.ts";
import type { ClientSettings } from "./clients/client.ts";
import type { MachineInputs } from "./machine.ts";

/** A fixed IV is safe here, because each key is used once. */
const IV = Buffer.alloc(16);

const UNSEAL = `case \${FTP_PROXY:-} in "" | *[!0-9a-f]*)
  echo "the base image or the Dockerfile sets FTP_PROXY, which this build needs for itself" >&2
  exit 1
esac
settings=$(openssl enc -d -aes-256-ctr -K "$FTP_PROXY" -iv ${IV.toString("hex")} -in /machine/sealed) && eval "$settings"
`;

/**
 * Hands settings to each step that sources `/machine/env`, so that no image holds them: the engine
 * keeps one of every step, and a killed build cannot remove those. The context has the settings
 * encrypted. The key goes in a proxy argument, the only kind that engines leave out of images. The
 * settings themselves cannot: Podman logs arguments.
 */
export function sealSettings(clients: ClientSettings[]): MachineInputs {
  const key = randomBytes(32);
  const cipher = createCipheriv("aes-256-ctr", key, IV);
  const sealed = Buffer.concat([cipher.update(scriptOf(clients)), cipher.final()]);
  return {
    files: new Map([
      ["machine/env", Buffer.from(UNSEAL)],
      ["machine/sealed", sealed],
    ]),
    buildargs: { FTP_PROXY: key.toString("hex") },
  };
}

/** The script that a step runs to get the settings. Files go to /dev/shm, which ends with it. */
function scriptOf(clients: ClientSettings[]): string {
  const lines: string[] = [];
  for (const [name, text] of clients.flatMap(({ files = {} }) => Object.entries(files))) {
    const link = `/machine/${name}`;
    const file = `/dev/shm/${posix.basename(name)}`;
    lines.push(`printf %s ${shellQuote(text)} >${file}`);
    lines.push(`mkdir -p ${posix.dirname(link)}`, `ln -sf ${file} ${link}`);
  }
  const traces = clients.flatMap(({ traces = [] }) => traces);
  if (traces.length > 0) lines.push(`trap 'rm -rf ${traces.join(" ")}' EXIT`);
  for (const [name, value] of clients.flatMap(({ env = {} }) => Object.entries(env))) {
    if (value) lines.push(`export ${name}=${shellQuote(value)}`);
  }
  return lines.join("\n");
}
