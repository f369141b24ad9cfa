import { createCipheriv, randomBytes } from "node:crypto";
import { posix } from "node:path";
import { shellQuote } from "../common/text.ts";
import type { ClientSettings } from "./clients/client.ts";
import type { MachineInputs } from "./machine.ts";

/** Each key is used once. */
const IV = Buffer.alloc(16);

const UNSEAL = `case \${FTP_PROXY:-} in "" | *[!0-9a-f]*)
  echo "the base image or the Dockerfile sets FTP_PROXY, which this build needs for itself" >&2
  exit 1
esac
settings=$(openssl enc -d -aes-256-ctr -K "$FTP_PROXY" -iv ${IV.toString("hex")} -in /machine/sealed) && eval "$settings"
`;

/**
 * Hands settings to each step that sources `/machine/env`, so that no image holds them: the engine keeps one of every
 * step, and a killed build cannot remove those. The context has the settings encrypted. The key goes in a proxy
 * argument, the only kind that engines leave out of images. The settings themselves cannot: Podman logs arguments.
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

/** The files go to /dev/shm, which ends with the step. */
function scriptOf(clients: ClientSettings[]): string {
  const files = clients.flatMap((client) => Object.entries(client.files ?? {}));
  const variables = clients.flatMap((client) => Object.entries(client.env ?? {}));
  const traces = clients.flatMap((client) => client.traces ?? []);
  return [
    ...files.flatMap(([name, text]) => {
      const [link, file] = [`/machine/${name}`, `/dev/shm/${posix.basename(name)}`];
      return [
        `printf %s ${shellQuote(text)} >${file}`,
        `mkdir -p ${posix.dirname(link)}`,
        `ln -sf ${file} ${link}`,
      ];
    }),
    ...(traces.length > 0 ? [`trap 'rm -rf ${traces.join(" ")}' EXIT`] : []),
    ...variables.flatMap(([name, value]) => (value ? `export ${name}=${shellQuote(value)}` : [])),
  ].join("\n");
}
