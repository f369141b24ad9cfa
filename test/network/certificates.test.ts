import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { shareCertificates } from "../../network/certificates.ts";
import { scratch, scratchState } from "../support/cli.ts";
import { certificateFor } from "../support/network.ts";

test("shares the host's CA, without the key beside it, and follows a change", async () => {
  const state = scratchState();
  const env = { NODE_EXTRA_CA_CERTS: join(scratch(), "company.pem"), PIP_CERT: "/no/such/file" };
  for (const { key, cert } of [certificateFor("DNS:old"), certificateFor("DNS:new")]) {
    writeFileSync(env.NODE_EXTRA_CA_CERTS, `\uFEFF${key}${cert}`.replaceAll("\n", "\r\n"));
    const [mount] = (await shareCertificates(env, state)).mounts;
    expect(mount.readOnly).toBe(true);
    const [bundle, extra] = ["bundle.pem", "extra.pem"].map((name) =>
      readFileSync(join(mount.source, name), "utf8"),
    );
    expect(bundle.includes(cert)).toBe(true);
    expect(extra.includes(cert)).toBe(true);
    expect((bundle + extra).includes("KEY-----")).toBe(false);
    expect(bundle.length).toBeGreaterThan(extra.length);
  }
});

test.each(["bundle.pem", "extra.pem"])("makes a damaged %s again", async (name) => {
  const state = scratchState();
  const file = join((await shareCertificates({}, state)).mounts[0].source, name);
  const whole = readFileSync(file, "utf8");
  writeFileSync(file, "junk");
  await shareCertificates({}, state);
  expect(readFileSync(file, "utf8")).toBe(whole);
});
