import { expect, test } from "vitest";
import { Refused } from "../../network/refusal.ts";
import { RefusalLog } from "../../network/refusal-log.ts";

test("a host that the agent's own program asks is listed at once, and announced only at a second try", () => {
  const told = [];
  const reported = [];
  const log = new RefusalLog("app", {
    notify: (line) => told.push(line),
    report: ({ host }) => reported.push(host),
    expected: ["tips.example"],
  });
  const toldAfter = (host) => log.add(new Refused({ host, port: 443 }, "no")) && told.length;
  expect(toldAfter("tips.example")).toBe(0);
  expect(reported).toEqual(["tips.example"]);
  expect(["tips.example", "tips.example", "other.example", "other.example"].map(toldAfter)).toEqual(
    [1, 1, 2, 2],
  );
});
