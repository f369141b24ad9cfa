import { join } from "node:path";
import { execa } from "execa";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { debugLog } from "../../common/debug.ts";
import { findEngine } from "../../runtime/docker/engine.ts";
import { hasProgram } from "../../runtime/docker/install.ts";
import { hasGateway } from "../../runtime/openshell/configured.ts";
import { freePort } from "../support/channel.ts";
import { SHARED_HOME, sandboxAt, scratch } from "../support/cli.ts";
import { sandbox as onOpenShell, project } from "../support/openshell.ts";

const freeAddress = async () => `127.0.0.1:${await freePort()}`;

async function startRegistry() {
  const addr = await freeAddress();
  const folder = scratch({
    "config.yml": JSON.stringify({
      version: 0.1,
      http: { addr },
      storage: { filesystem: { rootdirectory: "data" } },
    }),
  });
  // Unpacked and not installed: installing it would start a service that the network can reach.
  await execa("sh", ["-ec", "apt-get download docker-registry; dpkg -x docker-registry_*.deb ."], {
    cwd: folder,
  });
  const registry = execa(
    join(folder, "usr/bin/docker-registry"),
    ["serve", join(folder, "config.yml")],
    {
      cwd: folder,
      reject: false,
      stdio: "ignore",
    },
  );
  onTestFinished(() => {
    registry.kill();
  });
  await vi.waitFor(() => fetch(`http://${addr}/v2/`), { timeout: 30_000 });
  return addr;
}

test("a push to a registry that is not there fails, with the reason", async () => {
  const pushed = await sandboxAt(SHARED_HOME)([
    "image",
    "push",
    "shell",
    `${await freeAddress()}/team/shell`,
  ]);
  expect(pushed).toMatchObject({
    exitCode: 1,
    stdout: "",
    stderr: expect.stringContaining("connection refused"),
  });
});

describe.runIf(hasProgram("apt-get"))(
  "with Debian's docker-registry (skipped where there is no apt to fetch it)",
  () => {
    test("an image is pushed, and a gateway, if there is one, runs it by digest", async () => {
      const registry = await startRegistry();
      const pushed = await sandboxAt(SHARED_HOME)([
        "image",
        "push",
        "shell",
        `${registry}/team/shell:v1`,
        "--json",
      ]);
      expect(pushed.exitCode, String(pushed.stderr)).toBe(0);
      const { image, imageId } = JSON.parse(String(pushed.stdout));
      const headers = {
        accept:
          "application/vnd.docker.distribution.manifest.v2+json, application/vnd.oci.image.manifest.v1+json",
      };
      const stored = await fetch(
        `http://${registry}/v2/team/shell/manifests/${image.split("@")[1]}`,
        { headers },
      );
      // An ID is the digest of the configuration, or with the containerd store that of the
      // manifest.
      expect([(await stored.json()).config.digest, image.split("@")[1]]).toContain(imageId);
      if (!hasGateway(process.env)) return;

      const { api } = await findEngine(process.env);
      onTestFinished(() =>
        api
          .getImage(image)
          .remove({ noprune: true })
          .catch(debugLog("test").dropped("remove the pulled image")),
      );
      const env = { DOCKER_HOST: "unix:///no-engine" };
      const run = await onOpenShell(
        ["run", "shell", project(), "--image", image, "--", "echo", "pulled"],
        { env },
      );
      expect(run.stdout, String(run.stderr)).toBe("pulled");
    });
  },
);
