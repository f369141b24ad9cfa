import { expect, test } from "vitest";
import { createProgress } from "../../cli/progress.ts";

async function written(isTTY, env, work) {
  let text = "";
  const stream = {
    isTTY,
    columns: 40,
    write: (piece) => {
      text += piece;
    },
  };
  await createProgress(stream as never, env)
    .step("Build", work)
    .catch(() => {});
  return text.replace(/\d+\.\d s/, "N s");
}

test("without a terminal, and in CI, steps are plain lines", async () => {
  expect(await written(false, {}, async () => {})).toBe("Build ...\nBuild: done (N s)\n");
  expect(await written(true, { CI: "1" }, () => Promise.reject())).toBe(
    "Build ...\nBuild: failed (N s)\n",
  );
});

test("a terminal shows the current detail, without its control characters", async () => {
  const text = await written(true, {}, (detail) => {
    detail("unpacking\x07");
    return new Promise((resolve) => setTimeout(resolve, 150));
  });
  expect(text).toContain("Build: unpacking\\u0007");
  expect(text.endsWith("\r\x1b[2KBuild: done (N s)\n")).toBe(true);
});
