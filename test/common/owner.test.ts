import { execa } from "execa";
import { describe, expect, onTestFinished, test } from "vitest";
import { isRunning, signalOwner, startTimeOf } from "../../common/owner.ts";

// Off Linux it asks `ps`, which answers the same here.
describe.each(["linux", "darwin"] as const)("on %s", (platform) => {
  function startProcess() {
    const child = execa("sleep", ["60"], { reject: false });
    onTestFinished(() => child.kill());
    return { child, owner: { pid: child.pid, since: startTimeOf(child.pid, platform) } };
  }

  test("an owner runs until it is signalled", async () => {
    const { child, owner } = startProcess();
    expect(owner.since).toMatch(/^\d+$/);
    expect(isRunning(owner, platform)).toBe(true);
    expect(signalOwner(owner, "SIGKILL", platform)).toBe(true);
    expect((await child).signal).toBe("SIGKILL");
    expect(isRunning(owner, platform)).toBe(false);
  });

  test("a later process with the owner's pid is neither taken for it nor signalled", () => {
    const { owner } = startProcess();
    const earlier = { pid: owner.pid, since: String(Number(owner.since) - 1) };
    expect(isRunning(earlier, platform)).toBe(false);
    expect(signalOwner(earlier, "SIGKILL", platform)).toBe(false);
    expect(signalOwner({ pid: owner.pid, since: "" }, "SIGKILL", platform)).toBe(false);
    expect(isRunning(owner, platform)).toBe(true);
  });
});
