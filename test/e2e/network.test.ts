import { once } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import * as http from "node:http";
import * as https from "node:https";
import { createServer } from "node:net";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { execaSync } from "execa";
import { expect, onTestFinished, test } from "vitest";
import { freePort, listening } from "../support/channel.ts";
import { SHARED_HOME, sandboxAt, scratch } from "../support/cli.ts";
import { certificateFor } from "../support/network.ts";

/**
 * A loopback address that is not in the sandbox's NO_PROXY, so its clients treat it as any outside
 * host.
 */
const OUTSIDE = "127.0.0.2";

function runInside(
  script,
  flags = [],
  { home = SHARED_HOME, project = scratch(), ...options } = {},
) {
  const run = sandboxAt(home)(
    ["run", "shell", project, ...flags, "--", "bash", "-ec", script],
    options,
  );
  onTestFinished(() => run.kill());
  return run;
}

async function outside(server) {
  await once(server.listen(0, OUTSIDE), "listening");
  onTestFinished(() => server.close());
  return `${OUTSIDE}:${server.address().port}`;
}

/** Serves an npm package, a wheel and a git repository, each named `greet`. */
function registry(scheme) {
  const folder = scratch({
    "package/package.json": '{"name": "greet", "version": "1.0.0"}',
    "package/index.js": 'console.log("from npm")',
    "greet.py": 'print("from pip")',
    "greet-1.0.dist-info/METADATA": "Metadata-Version: 2.1\nName: greet\nVersion: 1.0\n",
    "greet-1.0.dist-info/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
    "greet-1.0.dist-info/RECORD": "",
    "simple/greet/index.html":
      '<a href="/greet-1.0-py3-none-any.whl">greet-1.0-py3-none-any.whl</a>',
    "repo/note": "from git\n",
    hello: "from curl\n",
  });
  const build = `tar czf greet.tgz package; python3 -m zipfile -c greet-1.0-py3-none-any.whl greet.py greet-1.0.dist-info
    cd repo; git init -q; git add .; git -c user.name=t -c user.email=t@example.com commit -qm one; git update-server-info`;
  execaSync("sh", ["-ec", build], { cwd: folder });
  return ({ url, headers }, response) => {
    const dist = { tarball: `${scheme}://${headers.host}/greet.tgz` };
    const versions = { "1.0.0": { name: "greet", version: "1.0.0", dist } };
    if (url === "/greet")
      return response.end(
        JSON.stringify({ name: "greet", "dist-tags": { latest: "1.0.0" }, versions }),
      );
    const file = join(folder, url.split("?")[0].replace(/\/$/, "/index.html"));
    if (existsSync(file)) response.setHeader("content-type", "text/html").end(readFileSync(file));
    else response.writeHead(404).end();
  };
}

const useAll = (url) => `
  npm install --fetch-retries 0 --no-audit greet >&2; node -e 'require("greet")'
  pip install -q --target lib greet; PYTHONPATH=lib python3 -m greet
  git clone -q ${url}/repo/.git clone; cat clone/note
  curl -fsS ${url}/hello`;
const ALL_WORKED = { exitCode: 0, stdout: "from npm\nfrom pip\nfrom git\nfrom curl" };
const mirrorsAt = (url) => ({ npm_config_registry: `${url}/`, PIP_INDEX_URL: `${url}/simple` });

test("npm, pip, git and curl use the host's mirror, under the host's own CA", async () => {
  // Behind a proxy, npm checks a registry that has only an address against the name localhost.
  const certificate = certificateFor(`IP:${OUTSIDE}`, "DNS:localhost");
  const url = `https://${await outside(https.createServer(certificate, registry("https")))}`;
  const env = { ...mirrorsAt(url), NODE_EXTRA_CA_CERTS: certificate.certFile };
  const used = await runInside(useAll(url), ["--network", "packages"], { env });
  expect(used, used.stderr).toMatchObject(ALL_WORKED);
  const untrusted = await runInside(`curl -sS ${url}/hello`, ["--allow-host", url]);
  expect(untrusted.stderr).toContain("certificate");
});

test.each(["127.0.0.1", OUTSIDE])("they use a plain mirror on %s too", async (host) => {
  const server = http.createServer(registry("http"));
  const url = `http://${host === OUTSIDE ? await outside(server) : `${host}:${await listening(server)}`}`;
  expect(
    await runInside(useAll(url), ["--network", "packages"], { env: mirrorsAt(url) }),
  ).toMatchObject(ALL_WORKED);
});

test("each client shows the agent the command that lifts a refusal, and the user sees it once", async () => {
  let connections = 0;
  const target = await outside(createServer((socket) => socket.end(String(++connections))));
  const clients = [
    `curl -fsS https://${target}/`,
    `curl -fsS http://${target}/`,
    `git clone https://${target}/repo`,
    `git clone ssh://${target}/repo`,
    `pip download --retries 1 -i https://${target}/ greet`,
    `npm view --registry https://${target}/ greet`,
  ];
  const script = clients
    .map((client) => `if ${client} 2>&1; then exit 9; fi; echo =====`)
    .join("\n");
  const { stdout, stderr, exitCode } = await runInside(script);
  const command = `sandbox allow ${target} --sandbox `;
  expect(stdout.split("=====").slice(0, -1)).toEqual(
    clients.map(() => expect.stringContaining(command)),
  );
  expect(exitCode).toBe(0);
  expect(stderr.split(command).length - 1).toBe(1);
  expect(connections).toBe(0);
});

test("there is no way out but the proxy: no interface, no route", async () => {
  const target = await outside(http.createServer((_, response) => response.end("reached")));
  const script = `ip -o link show up | cut -d: -f2; ip route; curl -s --noproxy '*' http://${target}/ || echo $?`;
  expect((await runInside(script, ["--network", "open"])).stdout).toBe(" lo\n7");
});

test("sandbox allow takes effect in a running sandbox, for a host and for a port of the host's", async () => {
  const home = scratch();
  const project = scratch();
  const sandbox = sandboxAt(home, { cwd: project });
  const serve = () => http.createServer((_, response) => response.end("reached\n"));
  const targets = [await outside(serve()), `localhost:${await listening(serve())}`];
  const tryAll = `for target in ${targets.join(" ")}; do curl -fs http://$target/ || echo refused; done`;
  const run = runInside(`${tryAll}; read; ${tryAll}; read; ${tryAll}`, [], {
    home,
    project,
    input: undefined,
  });
  const lines = createInterface(run.stdout)[Symbol.asyncIterator]();
  const nextTwo = async () => [(await lines.next()).value, (await lines.next()).value];
  expect(await nextTwo()).toEqual(["refused", "refused"]);
  await sandbox(["allow", ...targets]);
  run.stdin.write("\n");
  expect(await nextTwo()).toEqual(["reached", "reached"]);
  await sandbox(["allow", ...targets, "--remove"]);
  run.stdin.end("\n");
  expect(await nextTwo()).toEqual(["refused", "refused"]);
  await run;
});

test("ports go both ways, plain TCP included", async () => {
  const [database, web] = [
    await listening(createServer((socket) => socket.end("from the host"))),
    await freePort(),
  ];
  const script = `cat </dev/tcp/127.0.0.1/5432 >answer; python3 -m http.server --bind localhost 3000 & read`;
  const run = runInside(script, ["--host-port", `${database}:5432`, "--publish", `${web}:3000`], {
    input: undefined,
  });
  const page = async () => (await fetch(`http://127.0.0.1:${web}/answer`)).text();
  await expect.poll(page, { timeout: 120_000, interval: 200 }).toBe("from the host");
  await expect(fetch(`http://${OUTSIDE}:${web}/`)).rejects.toThrow();
  run.stdin.end("\n");
  expect((await run).exitCode).toBe(0);
});

test("ssh reaches an allowed server through the proxy", async () => {
  let said = "";
  const server = createServer((socket) =>
    socket
      .once("data", (bytes) => socket.end(() => (said = String(bytes))))
      .write("SSH-2.0-test\r\n"),
  );
  const target = await outside(server);
  const { stderr } = await runInside(`ssh -v ssh://${target}`, ["--allow-host", target]);
  expect(stderr).toContain("remote software version test");
  expect(said).toMatch(/^SSH-2.0-OpenSSH/);
});

test("ending the curl wrapper ends curl", async () => {
  const target = await outside(createServer((socket) => socket.resume()));
  const script = `curl -s http://${target}/ & until pgrep -x curl -P $! >/dev/null; do sleep 0.1; done
    kill -KILL $!; sleep 1; pgrep -x curl -r S,R || echo gone`;
  expect((await runInside(script, ["--allow-host", target])).stdout).toBe("gone");
});
