import { execFileSync } from "node:child_process";
import { readdirSync } from "node:fs";
import { Readable } from "node:stream";
import fc from "fast-check";
import { pack } from "tar-stream";
import { expect, test } from "vitest";
import { downloadChanges } from "../../../runtime/openshell/download.ts";
import { parseListing } from "../../../runtime/openshell/listing.ts";
import { SafeExtractor } from "../../../runtime/openshell/safe-extractor.ts";
import { uploadWork } from "../../../runtime/openshell/upload.ts";
import { scratch, scratchState } from "../../support/cli.ts";
import { replayCli, standInTarget } from "./support.ts";

const bash = (cwd, script) => execFileSync("bash", ["-ec", script], { cwd, encoding: "latin1" });
const stateOf = (folder) =>
  bash(folder, `find . -mindepth 1 -printf '%p %y %m %l\\n' -type f -exec cksum {} + | sort`);

async function uploaded(setUp, except = [], stage = undefined, cli = replayCli()) {
  const tree = { local: scratch(), inside: scratch(), except };
  bash(tree.local, setUp);
  const target = standInTarget(cli);
  await uploadWork(scratchState(), target, { trees: [tree] }, stage);
  return { ...tree, fetch: () => downloadChanges(target, [tree]) };
}

const onLinux = test.runIf(process.platform === "linux");

onLinux("a stage goes to its own place, in the same command as a tree", async () => {
  const target = scratch();
  const folder = scratch({ [`${target}/notes/a`]: "staged", [`${target}/.b`]: "" });
  bash(folder + target, "ln -s notes/a link");
  const { local, inside } = await uploaded("echo 1 >f; ln f hard; ln -s f link", [], {
    folder,
    tops: [target],
  });
  expect([stateOf(inside), stateOf(target)]).toEqual([stateOf(local), stateOf(folder + target)]);
});

onLinux("every kind of change comes back, and an unchanged file does not travel", async () => {
  const { local, inside, fetch } = await uploaded(
    "mkdir -p a b tofile/x ro; echo 1 >a/f; echo 2 >b/f; touch -r a/f b/f; touch gone todir same mode ro/f -- -T; ln -s a link; chmod 555 ro",
  );
  expect(stateOf(inside)).toBe(stateOf(local));
  const inode = bash(local, "stat -c '%i %z' same");
  bash(
    inside,
    `mv a t; mv b a; mv t b; rm -r gone tofile todir link; echo x >tofile; mkdir todir link empty; echo y >link/f
     chmod 755 mode ro; echo z >ro/f; chmod 555 ro; ln a/f hard; ln -s /nowhere out; echo n >$'new\\nline \\xff*\\\\'
     mkdir -p ${"long/".repeat(40)}; head -c 3000000 /dev/urandom >${"long/".repeat(40)}big`,
  );
  await fetch();
  expect(stateOf(local)).toBe(stateOf(inside));
  await fetch();
  expect(stateOf(local)).toBe(stateOf(inside));
  expect(bash(local, "stat -c '%i %z' same")).toBe(inode);
  bash(local, `chmod 755 ro ${inside}/ro`);
});

onLinux("excepted paths go neither way", async () => {
  const { local, inside, fetch } = await uploaded("mkdir -p work deep/work; touch work/mine", [
    "work",
  ]);
  expect(stateOf(inside)).toMatch(/^\.\/deep .*\n\.\/deep\/work .*\n$/);
  bash(inside, "mkdir work; touch work/theirs");
  await fetch();
  expect(readdirSync(`${local}/work`)).toEqual(["mine"]);
});

onLinux("a tar that excludes a name at any depth, as macOS's does, loses no folder", async () => {
  const cli = replayCli();
  cli.program("tar", `exec /bin/tar "\${@/--exclude=.\\//--exclude=}"`);
  const setUp = "mkdir -p work a/work a/b/.cache é/x é/y";
  const { inside } = await uploaded(setUp, ["work", ".cache", "é/x"], undefined, cli);
  const kept = ["a", "a/b", "a/b/.cache", "a/work", "é", "é/y"];
  expect(readdirSync(inside, { recursive: true }).sort()).toEqual(kept);
});

onLinux("more names than one command may take come back from an image without `pace`", async () => {
  const cli = replayCli();
  const { local, inside, fetch } = await uploaded("touch seed", [], undefined, cli);
  cli.program("pace", "exit 127");
  const deep = `${"d".repeat(250)}/`.repeat(12);
  bash(inside, `mkdir -p ${deep}; cd ${deep}; seq 1500 | xargs touch`);
  await fetch();
  expect(readdirSync(`${local}/${deep}`)).toHaveLength(1500);
});

onLinux("a tree that has vanished deletes nothing", async () => {
  const { local, inside, fetch } = await uploaded("touch kept");
  bash("/", `rm -r ${inside}`);
  await expect(fetch()).rejects.toThrow(/failed/);
  expect(readdirSync(local)).toEqual(["kept"]);
});

test("a listing that was cut short is refused", () => {
  expect(() => parseListing(Buffer.from("d:1:1 .\0f:2:2 ./a\0"))).toThrow(/cut short/);
});

test("no archive writes outside its folder", async () => {
  const name = fc.array(fc.constantFrom("a", "b", "..", ".", ""), { minLength: 1, maxLength: 3 });
  const entry = fc.record({
    name: name.map((parts) => `./${parts.join("/")}`),
    type: fc.constantFrom(
      "file" as const,
      "directory" as const,
      "symlink" as const,
      "link" as const,
    ),
    linkname: fc.constantFrom("..", "../a", "../b"),
  });
  const property = fc.asyncProperty(
    fc.array(entry, { maxLength: 6 }),
    name,
    async (entries, removed) => {
      const outer = scratch({ "a/b": "theirs", "copy/seed": "" });
      const outside = () => stateOf(outer).replace(/^.*\.\/copy\/.*\n/gm, "");
      const before = outside();
      const archive = pack();
      for (const header of entries) archive.entry(header, "");
      archive.finalize();
      const extractor = new SafeExtractor(`${outer}/copy`);
      await Promise.allSettled([extractor.unpack(Readable.from(archive))]);
      extractor.remove(`./${removed.join("/")}`);
      extractor.finish();
      expect(outside()).toBe(before);
    },
  );
  const link = { name: "./a", type: "symlink" as const, linkname: "../a" };
  const examples = [
    [
      [link, { ...link, name: "./a/b", type: "file" }],
      ["a", "b"],
    ],
  ] as never;
  await fc.assert(property, { seed: 1, numRuns: 60, examples });
});
