import { readdirSync } from "node:fs";
import { expect, test } from "vitest";
import { clearKilledBuilds } from "../../images/scratch.ts";
import { ownerMark } from "../../runtime/docker/orphans.ts";
import { scratch } from "../support/cli.ts";

test("a killed build's downloads go at once, and its stage when the engine lets go of it", async () => {
  const [dead, alive] = ["99999999-a", `${process.pid}-b`];
  const scratchDir = scratch({ [`${dead}/agent.tgz`]: "", [`${alive}/agent.tgz`]: "" });
  const stages = [
    {
      Id: "dead",
      Labels: { "sandbox.stage": ownerMark().replace(`/${process.pid}/`, "/99999999/") },
    },
    { Id: "elsewhere", Labels: { "sandbox.stage": "0@another-machine/99999999/1" } },
  ];
  const clear = async (remove) => {
    const api = {
      listImages: async () => stages,
      getImage: (id) => ({ remove: () => remove(id) }),
    };
    await clearKilledBuilds({ engine: { api }, scratchDir });
    return new Set(readdirSync(scratchDir, { recursive: true }));
  };
  expect(await clear(() => Promise.reject(new Error("in use")))).toEqual(
    new Set([dead, alive, `${alive}/agent.tgz`]),
  );
  const removed = [];
  expect(await clear((id) => removed.push(id))).toEqual(new Set([alive, `${alive}/agent.tgz`]));
  expect(removed).toEqual(["dead"]);
});
