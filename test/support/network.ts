import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer, request } from "node:http";
import { join } from "node:path";
import { execaSync } from "execa";
import { onTestFinished } from "vitest";
import { loadContext } from "../../config/context.ts";
import { openNetwork } from "../../network/open.ts";
import { channelTo, dial, listening, received } from "./channel.ts";
import { scratch } from "./cli.ts";

/**
 * A network behind a real channel, in a made-up world: `dns` answers every lookup, and every dial, whatever its
 * address, lands on the loopback port `lands`. No packet can leave the machine.
 */
export async function networkWith({
  dns = {},
  lands = undefined,
  config = "",
  env = {},
  home = undefined,
  ...options
} = {}) {
  const seen = { lookups: [], dials: [], notices: [], refusals: [], requests: [] };
  const port = lands ?? (await listening(recordingServer(seen.requests)));
  const system = {
    async resolve(name) {
      seen.lookups.push(name);
      const answer = typeof dns[name] === "function" ? dns[name]() : dns[name];
      return (
        answer ?? Promise.reject(Object.assign(new Error("no such name"), { code: "ENOTFOUND" }))
      );
    },
    async dial(addresses, wanted) {
      seen.dials.push(`${addresses.join(",")}:${wanted}`);
      const socket = dial(port);
      await once(socket, "connect");
      return socket;
    },
    interfaces: () => ["127.0.0.1/8", "93.184.0.77/24", "2a00:1:2:3::10/64"],
  };
  const folder = home ?? scratch({ "config.yaml": config });
  const context = loadContext({
    SANDBOX_HOME: folder,
    HOME: folder,
    PATH: join(folder, "bin"),
    ...env,
  });
  const notify = (line) => seen.notices.push(line);
  const report = (refusal) => seen.refusals.push(refusal);
  const grantsFile = join(scratch(), "grants.jsonl");
  const network = await openNetwork(
    context,
    { sandbox: "box", grantsFile, notify, report, ...options },
    system,
  );
  onTestFinished(() => network.close());
  const { channel, ports } = await channelTo({ egress: network.accept });
  await network.attach(channel);

  const open = (options) =>
    request({ host: "127.0.0.1", port: ports.egress, agent: false, ...options });
  return {
    ...seen,
    network,
    home: folder,
    port: ports.egress,
    async connect(path) {
      const [{ statusCode, statusMessage }, socket] = await once(
        open({ method: "CONNECT", path }).end(),
        "connect",
      );
      onTestFinished(() => {
        socket.destroy();
      });
      return { status: statusCode, reason: statusMessage, socket: socket.on("error", () => {}) };
    },
    async get(path, { body = undefined, ...options } = {}) {
      const [response] = await once(open({ path, ...options }).end(body), "response");
      return {
        status: response.statusCode,
        headers: response.headers,
        body: String(await received(response)),
      };
    },
  };
}

export function recordingServer(requests) {
  return createServer(async (request, response) => {
    requests.push({
      url: request.url,
      headers: request.headers,
      body: String(await received(request)),
    });
    response.setHeader("set-cookie", ["a=1", "b=2"]).end("served");
  });
}

/** A fresh self-signed certificate for these subject names, such as `DNS:example.com`. */
export function certificateFor(...names) {
  const [keyFile, certFile] = ["key.pem", "cert.pem"].map((name) => join(scratch(), name));
  const subject = ["-subj", "/CN=test", "-addext", `subjectAltName=${names.join(",")}`];
  const files = ["-nodes", "-keyout", keyFile, "-out", certFile];
  execaSync("openssl", [
    "req",
    "-x509",
    "-newkey",
    "ec",
    "-pkeyopt",
    "ec_paramgen_curve:P-256",
    ...subject,
    ...files,
  ]);
  return { key: readFileSync(keyFile, "utf8"), cert: readFileSync(certFile, "utf8"), certFile };
}
