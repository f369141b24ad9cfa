import { HttpResponse, http } from "msw";
import { setupServer } from "msw/node";
import { afterAll, beforeAll, expect, test } from "vitest";
import { SILENT } from "../../common/progress.ts";
import { ROOT_IMAGE } from "../../images/plan.ts";
import { ensureRoot } from "../../images/root.ts";
import { inspectImage, listImages, removeImage, withDiskSize } from "../../images/store.ts";
import { findEngine } from "../../runtime/docker/engine.ts";
import { scratch } from "../support/cli.ts";

// An engine with a registry behind it, which the test machine need not have.
const ENGINE = "http://127.0.0.1:2375";
const server = setupServer(http.get(`${ENGINE}/_ping`, () => HttpResponse.text("OK")));
beforeAll(() => server.listen({ onUnhandledRequest: "error" }));
afterAll(() => server.close());

const engine = () => findEngine({ DOCKER_HOST: "tcp://127.0.0.1:2375" });
const missing = http.get(`${ENGINE}/images/*/json`, () =>
  HttpResponse.json({ message: "none" }, { status: 404 }),
);
const getRoot = async (root, env = { HOME: scratch() }) =>
  ensureRoot(
    { engine: await engine(), env, progress: SILENT, scratchDir: "" },
    root,
    new AbortController().signal,
  );

test("the root image is pulled where a registry answers", async () => {
  const asked = [];
  const note = ({ request }) => {
    asked.push(decodeURIComponent(request.url.slice(ENGINE.length)));
  };
  server.use(
    missing,
    http.post(
      `${ENGINE}/images/create`,
      (info) => note(info) ?? HttpResponse.text('{"status":"Downloaded"}\r\n'),
    ),
    http.post(
      `${ENGINE}/images/*/tag`,
      (info) => note(info) ?? new HttpResponse(null, { status: 201 }),
    ),
  );
  await getRoot(ROOT_IMAGE);
  expect(asked).toEqual([
    "/images/create?fromImage=debian&tag=trixie-slim",
    "/images/debian:trixie-slim/tag?repo=sandbox/root&tag=trixie",
  ]);
});

test.each([
  ["mirror.test:5000/team/base:1", "work"],
  ["team/base", "hub"],
  ["other.test/base", ""],
])("the pull of %s brings the login of its own registry", async (base, username) => {
  const auths = {
    "mirror.test:5000": { auth: btoa("work:made-up") },
    "https://index.docker.io/v1/": { auth: btoa("hub:made-up") },
  };
  const logins = [];
  server.use(
    missing,
    http.post(`${ENGINE}/images/create`, ({ request }) => {
      logins.push(
        JSON.parse(Buffer.from(request.headers.get("x-registry-auth"), "base64url").toString()),
      );
      return HttpResponse.text("");
    }),
  );
  await getRoot(base, { HOME: scratch({ ".docker/config.json": JSON.stringify({ auths }) }) });
  expect(logins).toMatchObject([{ username }]);
});

test("a full disk, reported in mid-stream, is named", async () => {
  const log =
    '{"status":"Pulling"}\r\n{"errorDetail":{"message":"write /x: no space left on device"}}\r\n';
  server.use(
    missing,
    http.post(`${ENGINE}/images/create`, () => HttpResponse.text(log)),
  );
  await expect(getRoot("ubuntu:24.04")).rejects.toMatchObject({
    message: expect.stringContaining("no space left"),
    exitCode: 1,
  });
});

test("with the containerd store, a report has the size of the listing and not the compressed one", async () => {
  server.use(
    http.get(`${ENGINE}/images/*/json`, () =>
      HttpResponse.json({ Id: "sha256:a", Size: 3, Descriptor: {} }),
    ),
    http.get(`${ENGINE}/images/json`, () => HttpResponse.json([{ Id: "sha256:a", Size: 11 }])),
  );
  const image = await inspectImage(await engine(), "sandbox/codex:1");
  expect(await withDiskSize(await engine(), image)).toMatchObject({
    id: "sha256:a",
    sizeBytes: 11,
  });
});

test("an image that someone extended is not ours to list or remove, and one in use is kept", async () => {
  const Labels = { "sandbox.harness": "codex", "sandbox.version": "1.0.0" };
  const ours = "sandbox/codex:1.0.0-0123456789ab";
  server.use(
    http.get(`${ENGINE}/images/json`, () =>
      HttpResponse.json([
        { Id: "sha256:a", Size: 1, Labels, RepoTags: ["team/codex:1"] },
        { Id: "sha256:b", Size: 1, Labels, RepoTags: [`localhost/${ours}`, "team/pinned:1"] },
      ]),
    ),
    http.delete(`${ENGINE}/images/*`, () =>
      HttpResponse.json({ message: "in use" }, { status: 409 }),
    ),
  );
  const images = await listImages(await engine());
  expect(images).toMatchObject([{ id: "sha256:b", tags: [ours], role: "agent" }]);
  expect(await removeImage(await engine(), images[0])).toBe(false);
});

test.each(["", "/x", "a//b", "a/../b", "a/"])(
  "the engine is not asked for an image named %j",
  async (name) => {
    server.use(
      http.get(`${ENGINE}/images/*`, () => HttpResponse.json({ Id: "sha256:1", Size: 1 })),
    );
    expect(await inspectImage(await engine(), name)).toBeUndefined();
  },
);
