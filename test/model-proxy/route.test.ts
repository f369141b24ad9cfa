import { once } from "node:events";
import { createServer } from "node:http";
import { createServer as createTlsServer } from "node:https";
import { connect } from "node:net";
import { expect, it } from "vitest";
import { certificateFor } from "../support/network.ts";
import { KEY, listen, proxyTo, upstreamThat } from "./support.ts";

/** Every name is this machine's loopback. */
const system = {
  resolve: async () => ["127.0.0.1"],
  async dial(_addresses, port) {
    const socket = connect(port, "127.0.0.1");
    await once(socket, "connect");
    return socket;
  },
};

const post = async (baseUrl, env) =>
  (
    await fetch(`${await proxyTo(baseUrl, { env, system })}/v1/messages`, { method: "POST" })
  ).text();

/** An upstream with a certificate of its own for model.test, and a company proxy in front of it. */
async function company(scheme = "http") {
  const { key, cert, certFile } = certificateFor("DNS:model.test", "IP:127.0.0.1");
  const upstream = createTlsServer({ key, cert }, ({ headers }, response) =>
    response.end(`key ${headers["x-api-key"] === KEY}`),
  );
  const { port } = new URL(await listen(upstream));
  const tunnels = [];
  const proxy = (scheme === "http" ? createServer() : createTlsServer({ key, cert })).on(
    "connect",
    ({ url }, client) => {
      tunnels.push(url);
      client.write("HTTP/1.1 200 OK\r\n\r\n");
      upstream.emit("connection", client);
    },
  );
  return {
    port,
    tunnels,
    env: { HTTPS_PROXY: (await listen(proxy)).replace("http", scheme), SSL_CERT_FILE: certFile },
  };
}

it.each(["http", "https"])(
  "tunnels through an %s proxy, except for NO_PROXY, and trusts the host's CA",
  async (scheme) => {
    const { port, tunnels, env } = await company(scheme);
    expect(await post(`https://model.test:${port}`, { ...env, NO_PROXY: ".test" })).toBe(
      "key true",
    );
    expect(tunnels).toEqual([]);
    expect(await post("https://model.test", env)).toBe("key true");
    expect(tunnels).toEqual(["model.test:443"]);
  },
);

it("sends the key to no server that it cannot verify", async () => {
  const { port, env } = await company();
  expect(await post(`https://model.test:${port}`, {})).toContain("self-signed certificate");
  expect(await post("https://other.test", env)).toContain("does not match");
});

it("gives a plain request to HTTP_PROXY whole, with the proxy's credentials", async () => {
  const { url, seen } = await upstreamThat((response) => response.end());
  await post("http://model.test/base", { HTTP_PROXY: url.replace("//", "//a:b@") });
  expect(seen).toMatchObject([
    { url: "http://model.test/base/v1/messages", headers: { "proxy-authorization": "Basic YTpi" } },
  ]);
});

it("says what is wrong with a proxy that it cannot use", async () => {
  expect(await post("https://model.test", { HTTPS_PROXY: "socks5://127.0.0.1:1" })).toContain(
    "not an http or https URL",
  );
});
