import fc from "fast-check";
import { expect, test } from "vitest";
import { classifyAddress } from "../../network/addresses.ts";
import { networkWith } from "../support/network.ts";

const PUBLIC = "93.184.216.34";

test("strict refuses a name without looking it up, and says what allows it", async () => {
  const net = await networkWith({ dns: { "secret.example.com": [PUBLIC] } });
  const command = "sandbox allow secret.example.com --sandbox box";
  expect(await net.connect("secret.example.com:443")).toMatchObject({
    status: 403,
    reason: expect.stringContaining(command),
  });
  expect(await net.get("http://secret.example.com/")).toMatchObject({
    status: 403,
    body: expect.stringContaining(command),
  });
  await net.connect("secret.example.com:443");
  expect(net.lookups).toEqual([]);
  expect(net.dials).toEqual([]);
  expect(net.notices).toHaveLength(2);
  const atPort = net.refusals.filter(({ port }) => port === 443);
  expect(atPort).toMatchObject(Array(2).fill({ host: "secret.example.com", command }));
  expect((await net.get("/refused")).body).toContain(command);
  expect((await net.get("/refused")).body).toBe("");
});

test("a grant covers its own ports only", async () => {
  const net = await networkWith({
    allowHosts: ["example.com"],
    dns: { "example.com": [PUBLIC, PUBLIC] },
  });
  expect((await net.connect("EXAMPLE.com.:443")).status).toBe(200);
  expect((await net.connect("example.com:22")).reason).toContain("sandbox allow example.com:22 ");
  expect(net.dials).toEqual([`${PUBLIC}:443`]);
});

test("open allows the public internet, less the block lists", async () => {
  const dns = { "example.com": [PUBLIC], "paste.rs": [PUBLIC], "notpastebin.com": [PUBLIC] };
  const net = await networkWith({
    dns,
    config: "network: {mode: OPEN, allow: [paste.rs], block: [example.org]}",
  });
  for (const host of [...Object.keys(dns), PUBLIC])
    expect((await net.connect(`${host}:443`)).status).toBe(200);
  for (const host of ["PasteBin.com.", "a.b.ngrok-free.app", "webhook.site", "www.example.org"]) {
    expect((await net.connect(`${host}:8443`)).status).toBe(403);
  }
  expect(net.lookups).toEqual(Object.keys(dns));
});

const NOT_PUBLIC =
  `127.0.0.1 127.9.9.9 0.0.0.0 10.0.0.1 172.16.0.1 192.168.1.1 100.64.0.1 169.254.169.254 168.63.129.16
  100.100.100.200 192.0.0.192 198.18.0.2 224.0.0.1 255.255.255.255 :: ::1 fe80::1 fc00::1 fec0::1 fd00:ec2::254 ff02::1
  ::ffff:127.0.0.1 ::ffff:a9fe:a9fe ::10.0.0.1 ::ffff:0:a00:1 64:ff9b::a00:1 64:ff9b:1::a00:1 2002:a00:1:: 2001::1
  93.184.0.77 64:ff9b::93.184.0.77 2a00:1:2:3::10 2a00:1:2:3::1`.split(/\s+/);

test("no address that is not public is dialled, by number or through an allowed name", async () => {
  let answer: string;
  const net = await networkWith({
    mode: "open",
    allowHosts: ["example.com"],
    dns: { "example.com": () => [answer] },
  });
  for (answer of NOT_PUBLIC) {
    const literal = answer.includes(":") ? `[${answer}]` : answer;
    for (const host of [literal, "example.com"]) {
      expect((await net.connect(`${host}:443`)).status, answer).toBe(403);
      expect((await net.get(`http://${host}/`)).status, answer).toBe(403);
    }
  }
  for (const host of ["localhost", "0x7f.1", "2130706433", "0"])
    expect((await net.connect(`${host}:22`)).status).toBe(403);
  expect(net.dials).toEqual([]);
});

test("an IPv4 address is the same kind in mapped and NAT64 form", () => {
  const property = fc.property(
    fc.ipV4(),
    fc.constantFrom("::ffff:", "64:ff9b::"),
    (address, prefix) => {
      expect(classifyAddress(prefix + address, [])).toBe(classifyAddress(address, []));
    },
  );
  fc.assert(property, { seed: 1, numRuns: 500 });
  expect(classifyAddress("2606:2800::1", [])).toBe("public");
});

test("a name is resolved once, and only its checked addresses are dialled", async () => {
  const answers = [["10.0.0.1", PUBLIC], ["127.0.0.1"]];
  const net = await networkWith({
    allowHosts: ["example.com"],
    dns: { "example.com": () => answers.shift() },
  });
  expect((await net.connect("example.com:443")).status).toBe(200);
  expect((await net.connect("example.com:443")).reason).toContain("sandbox allow 127.0.0.1 ");
  expect(net.dials).toEqual([`${PUBLIC}:443`]);
});

test.each([
  [
    "a grant of the address",
    "git.example.com",
    "10.0.0.1",
    "allow: [git.example.com, 10.0.0.1]",
    200,
  ],
  ["a grant of the address alone", "git.example.com", "10.0.0.1", "allow: [10.0.0.1]", 403],
  [
    "private_hosts",
    "git.example.com",
    "10.0.0.1",
    "allow: [git.example.com], private_hosts: ['*.example.com']",
    200,
  ],
  ["private_hosts alone", "git.example.com", "10.0.0.1", "private_hosts: ['*.example.com']", 403],
  ["a granted private name", "git.internal", "10.0.0.1", "allow: [git.internal]", 200],
  ["a private name in open", "git.internal", "10.0.0.1", "mode: open", 403],
  [
    "a private name for metadata",
    "metadata.internal",
    "169.254.169.254",
    "allow: [metadata.internal]",
    403,
  ],
])("a name with a private address, under %s", async (_, name, address, settings, status) => {
  const net = await networkWith({ config: `network: {${settings}}`, dns: { [name]: [address] } });
  expect((await net.get(`http://${name}/`)).status).toBe(status);
  expect(net.dials).toHaveLength(status === 200 ? 1 : 0);
});

test("host.docker.internal is the host's loopback, and needs a grant like it", async () => {
  const net = await networkWith({ allowHosts: ["host.docker.internal:18931"] });
  expect((await net.connect("host.docker.internal:18931")).status).toBe(200);
  expect((await net.connect("host.docker.internal:22")).status).toBe(403);
  expect(net.lookups).toEqual([]);
  expect(net.dials).toEqual(["127.0.0.1,::1:18931"]);
});

test("endless made-up names are all reported, and do not fill the terminal", async () => {
  const net = await networkWith();
  for (let count = 0; count < 220; count++)
    expect((await net.get(`http://h${count}.example.com/`)).status).toBe(403);
  expect(net.notices.length).toBe(21);
  expect(net.refusals).toHaveLength(220);
});
