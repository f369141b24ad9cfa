import { expect, test } from "vitest";
import { describeContainer } from "../../../runtime/docker/container.ts";
import { askEngineFeatures } from "../../../runtime/docker/features.ts";
import { podmanMounts } from "../../../runtime/docker/mounts.ts";
import { containerStarter } from "../../../runtime/docker/runtime.ts";

const SPEC = {
  ...{ name: "a", imageId: "sha256:1", user: { uid: 501, gid: 20 } },
  mounts: [{ type: "bind", source: "/a:b,c", target: "/a:b,c", readOnly: false }],
  limits: { cpus: 8, memoryBytes: 2 ** 30, pids: 100 },
};
const on = async (info) =>
  describeContainer(SPEC, await askEngineFeatures({ api: { info: async () => info } }));

test("under a rootless engine the agent is uid 0, which is the user outside", async () => {
  expect((await on({ SecurityOptions: ["name=rootless"] })).Cmd).toEqual(["0", "0"]);
  expect((await on({ SecurityOptions: null })).Cmd).toEqual(["501", "20"]);
});

test("only the limits that the engine can enforce are asked for", async () => {
  const limitsOn = async (info) => {
    const { PidsLimit, Memory, MemorySwap, NanoCpus } = (await on(info)).HostConfig;
    return [PidsLimit, Memory, MemorySwap, NanoCpus];
  };
  expect(await limitsOn({ NCPU: 2 })).toEqual([100, 2 ** 30, 2 ** 30, 2e9]);
  expect(await limitsOn({ CpuCfsQuota: false, SwapLimit: false })).toEqual([
    100,
    2 ** 30,
    undefined,
    undefined,
  ]);
  expect(await limitsOn({ CgroupDriver: "none" })).toEqual([
    undefined,
    undefined,
    undefined,
    undefined,
  ]);
});

test("on cgroup v2, Podman's limits are those of the controllers that it lists", async () => {
  const info = {
    BuildahVersion: "1.43.0",
    CgroupVersion: "2",
    CpuCfsQuota: false,
    SwapLimit: false,
    MemoryLimit: true,
  };
  const limitsWith = async (cgroupControllers) => {
    const modem = { dial: (_request, done) => done(null, { host: { cgroupControllers } }) };
    return (await askEngineFeatures({ api: { info: async () => info, modem } })).limits;
  };
  expect(await limitsWith(["cpu", "memory", "pids"])).toEqual({
    cpus: true,
    memory: true,
    swap: true,
    pids: true,
  });
  expect(await limitsWith(["pids"])).toEqual({
    cpus: false,
    memory: false,
    swap: false,
    pids: true,
  });
});

test("under SELinux no file of the user's is relabelled", async () => {
  const { SecurityOpt, Mounts, Binds } = (await on({ SecurityOptions: ["name=selinux"] }))
    .HostConfig;
  expect(SecurityOpt).toContain("label=disable");
  expect(Binds).toEqual(undefined);
  expect(Mounts).toEqual([{ Type: "bind", Source: "/a:b,c", Target: "/a:b,c", ReadOnly: false }]);
});

test("Podman is told not to copy a hidden folder into its mask, and is given no tmpfs owner", async () => {
  const traits = await askEngineFeatures({
    api: { info: async () => ({ BuildahVersion: "1.43.0" }) },
  });
  const { Tmpfs, Mounts } = describeContainer(
    { ...SPEC, mounts: [{ type: "empty", target: "/p/.aws" }] },
    traits,
  ).HostConfig;
  expect(Tmpfs["/p/.aws"]).toBe("ro,notmpcopyup");
  expect(Mounts).toEqual([]);
  expect(Object.values(Tmpfs).join()).not.toContain("uid=");
});

test("no folder's name can add an option to one of Podman's mounts", () => {
  const bind = (path) => ({ type: "bind", source: path, target: path, readOnly: true });
  const { Mounts, Binds } = podmanMounts([bind("/p/a,src=/home"), bind("/p/b:rw")]);
  expect(Mounts.map(({ Source }) => Source)).toEqual(["/p/b:rw"]);
  expect(Binds).toEqual(["/p/a,src=/home:/p/a,src=/home:ro"]);
  for (const mount of [bind("/p/a,b:c"), { type: "empty", target: "/p/a:rw" }])
    expect(() => podmanMounts([mount])).toThrow("colon");
  expect(() => podmanMounts([{ ...bind("/sandbox"), source: "/state,a:b" }])).toThrow(
    "mount /state,a:b, because",
  );
});

test("the channel is attached with no detach keys, so that Podman holds back none of its bytes", async () => {
  const dial = ({ path }, done) =>
    path.includes("/create") ? done(null, { Id: "c" }) : done(new Error(path));
  const api = {
    info: async () => ({}),
    modem: { dial },
    getContainer: (id) => ({ id, remove: async () => undefined }),
  };
  await expect(containerStarter({ api, host: "tcp://engine" })(SPEC)).rejects.toThrow(
    /attach\?.*&detachKeys=&/,
  );
});
