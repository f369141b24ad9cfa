import { createHash } from "node:crypto";
import { readdirSync } from "node:fs";
import { createServer } from "node:http";
import { buffer } from "node:stream/consumers";
import { gzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { fetchDownload } from "../../images/download.ts";
import { versionOfTag } from "../../images/npm.ts";
import { contextStream } from "../../images/tar.ts";
import { listening } from "../support/channel.ts";
import { cleanEnv, scratch } from "../support/cli.ts";

const manifest = { name: "agent", version: "1.0.0" };
const tarball = gzipSync(
  await buffer(
    contextStream(
      new Map([["package/package.json", Buffer.from(JSON.stringify(manifest))]]),
      [],
      "",
    ),
  ),
);
const digestOf = (bytes) => `sha512-${createHash("sha512").update(bytes).digest("base64")}`;

/** A mirror that the user's npm is set to. */
async function mirror(integrity = digestOf(tarball)) {
  const port = await listening(
    createServer((request, response) => {
      if (request.url.endsWith(".tgz")) return response.end(tarball);
      const dist = { integrity, tarball: `http://${request.headers.host}/agent.tgz` };
      response.end(
        JSON.stringify({
          name: "agent",
          "dist-tags": { latest: "1.0.0" },
          versions: { "1.0.0": { ...manifest, dist } },
        }),
      );
    }),
  );
  return cleanEnv({
    npm_config_registry: `http://127.0.0.1:${port}/`,
    npm_config_cache: scratch(),
    npm_config_fetch_retries: "0",
  });
}

const download = (npm, integrity = undefined) => ({
  file: "agent.tgz",
  source: { npm },
  integrity,
});

test("a download comes from the user's mirror", async () => {
  const [folder, env] = [scratch(), await mirror()];
  await fetchDownload(download("agent@1.0.0", digestOf(tarball)), folder, env);
  expect(readdirSync(folder)).toEqual(["agent.tgz"]);
  expect(await versionOfTag("agent", "latest", env)).toBe("1.0.0");
});

test.each([
  ["the committed digest", digestOf("other"), undefined, "Digest mismatch for agent@1.0.0"],
  ["the registry's digest", undefined, digestOf("other"), "digest does not match"],
])(
  "a file that does not match %s is refused and not kept",
  async (_, committed, served, message) => {
    const folder = scratch();
    await expect(
      fetchDownload(download("agent@1.0.0", committed), folder, await mirror(served)),
    ).rejects.toThrow(message);
    expect(readdirSync(folder)).toEqual([]);
  },
);

test("an unknown version or tag is a usage error", async () => {
  const env = await mirror();
  await expect(fetchDownload(download("agent@9.9.9"), scratch(), env)).rejects.toMatchObject({
    exitCode: 2,
    message: "The npm registry has no agent@9.9.9.",
  });
  await expect(versionOfTag("agent", "nightly", env)).rejects.toMatchObject({ exitCode: 2 });
});
