import { chmodSync } from "node:fs";
import { join } from "node:path";
import { Readable } from "node:stream";
import { text } from "node:stream/consumers";
import { expect, test, vi } from "vitest";
import { SILENT } from "../../common/progress.ts";
import { ROOT_IMAGE } from "../../images/plan.ts";
import { ensureRoot } from "../../images/root.ts";
import { scratch } from "../support/cli.ts";

const RATE_LIMIT = "toomanyrequests: You have reached your pull rate limit.";
const onMac = () => false;
const onDebian = (program) => program === "apt-get";
const logOf = (message) => Readable.from([`${JSON.stringify(message)}\n`]);

/** A builder whose engine has no image and fails every pull, and whose mmdebstrap is a stand-in. */
function builderWhosePullFails(error: string) {
  const folder = scratch({ mmdebstrap: "#!/bin/sh\necho root-file-system\n" });
  chmodSync(join(folder, "mmdebstrap"), 0o755);
  const tag = vi.fn();
  const missing = Object.assign(new Error("no such image"), { statusCode: 404 });
  const api = {
    getImage: () => ({ inspect: () => Promise.reject(missing), tag, remove: async () => true }),
    pull: async () => logOf({ error }),
    importImage: async (tar) => logOf({ status: await text(tar) }),
  };
  const env = { HOME: folder, PATH: folder };
  return { engine: { api }, env, progress: SILENT, install: vi.fn(), tag };
}

test.each([
  [RATE_LIMIT, "docker login"],
  ["dial tcp: no such host", "docker pull"],
])("without apt, a pull that fails with %j is reported as that", async (error, fix) => {
  const builder = builderWhosePullFails(error);
  await expect(ensureRoot(builder, ROOT_IMAGE, onMac)).rejects.toMatchObject({
    message: expect.stringContaining(error),
    fix: expect.stringContaining(fix),
  });
  expect(builder.install).not.toHaveBeenCalled();
});

test("a full disk is not taken for a missing registry", async () => {
  const builder = builderWhosePullFails("write /var/lib/docker/x: no space left on device");
  await expect(ensureRoot(builder, ROOT_IMAGE, onDebian)).rejects.toThrow("no space left");
  expect(builder.install).not.toHaveBeenCalled();
});

test("with apt, Debian is bootstrapped when it cannot be pulled", async () => {
  const builder = builderWhosePullFails("dial tcp: no such host");
  await ensureRoot(builder, ROOT_IMAGE, onDebian);
  expect(builder.install).toHaveBeenCalledWith(["mmdebstrap", "debian-archive-keyring"]);
  expect(builder.tag).toHaveBeenCalledWith({ repo: "sandbox/root", tag: "trixie" });
});
