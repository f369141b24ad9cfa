import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Readable } from "node:stream";
import { execa } from "execa";
import { type Env, packagePath } from "../common/paths.ts";
import { median } from "./measure.ts";

/** Each in MB/s, the median of three transfers, as curl measures it. */
export interface Egress {
  /** curl on the host, straight to the server. */
  direct: number;
  /** curl in a sandbox, through a CONNECT tunnel, as all HTTPS goes. */
  tunnel: number;
  plainHttp: number;
  upload: number;
}

const BYTES = 400 * 1024 * 1024;
const CHUNK = Buffer.alloc(1024 * 1024);

/** Moves bytes between a loopback server and a real sandbox. `env` is that of `sandbox run`. */
export async function measureEgress(env: Env): Promise<Egress> {
  const server = createServer((request, response) => {
    if (request.method === "PUT") {
      request.resume().once("end", () => response.end());
      return;
    }
    Readable.from(Array(BYTES / CHUNK.length).fill(CHUNK)).pipe(
      response.setHeader("content-length", BYTES),
    );
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const target = `127.0.0.1:${(server.address() as AddressInfo).port}`;
  const project = mkdtempSync(join(tmpdir(), "sandbox-bench-"));
  const run = [
    packagePath("dist", "sandbox.js"),
    "run",
    "shell",
    project,
    "--allow-host",
    target,
    "--",
  ];
  const options = { env, extendEnv: false, stdin: "ignore" } as const;
  const curl = (flags: string, speed = "download"): string =>
    `curl -fsS -o /dev/null -w '%{speed_${speed}}\\n' ${flags} http://${target}/file`;
  const thrice = (line: string): string[] => ["-ec", `for _ in 1 2 3; do ${line}; done`];
  const inside = async (line: string): Promise<number> =>
    medianSpeed(await execa(process.execPath, [...run, "sh", ...thrice(line)], options));
  try {
    return {
      direct: medianSpeed(await execa("sh", thrice(curl("--noproxy '*'")), options)),
      tunnel: await inside(curl("--noproxy '' --proxytunnel")),
      plainHttp: await inside(curl("--noproxy ''")),
      upload: await inside(
        `head -c ${BYTES} /dev/zero | ${curl("--noproxy '' --proxytunnel -T -", "upload")}`,
      ),
    };
  } finally {
    server.close();
    rmSync(project, { recursive: true, force: true });
  }
}

function medianSpeed({ stdout }: { stdout: string }): number {
  const speeds = stdout.split("\n").map((line) => Number(line) / 1e6);
  return median(speeds);
}
