// Runs in the sandbox as the agent's user. Arguments: the checkout's folder and the history's.
import { mkdirSync } from "node:fs";
import { messageOf } from "../../common/errors.ts";
import { NO_BYTES } from "../fs/version.ts";
import { FileService } from "./file-service.ts";
import { GitService } from "./git-service.ts";
import { type Arguments, type Operation, readFrames, writeFrame } from "./protocol.ts";

type Handler = (args: unknown, body: Buffer, reply: { body: Buffer }) => unknown;

const [root = "", history = ""] = process.argv.slice(2);
// So that an agent's `pkill node` passes it by.
process.title = "sandbox-checkout";
// It ends when the host hangs up. A stop signals all of the agent's processes, and SIGUSR1 would
// open Node's debugger.
for (const signal of ["SIGTERM", "SIGHUP", "SIGINT", "SIGUSR1"]) process.on(signal, () => {});
for (const folder of [root, history]) mkdirSync(folder, { recursive: true });

let hasAnnounced = false;
const files = new FileService(root, () => {
  if (!hasAnnounced) writeFrame(process.stdout, { hasChanges: true });
  hasAnnounced = true;
});
const git = new GitService(files, history);

const handlers = {
  open: (args: Arguments<"open">) => ({
    ...files.open(args),
    hasHistory: git.hasHistory(),
  }),
  watch: files.watch.bind(files),
  async poll(args: Arguments<"poll">) {
    hasAnnounced = false;
    for (const repo of args.isFilling ? args.repos : []) git.removeLocks(repo);
    files.isRunOver = args.isOver;
    return { ...(await files.poll()), repos: args.repos.map((repo) => git.status(repo)) };
  },
  list: files.list.bind(files),
  read: files.read.bind(files),
  write: files.write.bind(files),
  upload: files.upload.bind(files),
  putHistory: git.putHistory.bind(git),
  getHistory: git.getHistory.bind(git),
  listLfs: git.listLfs.bind(git),
  prepareGit: git.prepare.bind(git),
  removeGit: git.remove.bind(git),
  readGit: git.read.bind(git),
  writeGit: git.write.bind(git),
  findObjects: git.findObjects.bind(git),
  addPack: git.addPack.bind(git),
  makePack: git.makePack.bind(git),
  isInHead: git.isInHead.bind(git),
} satisfies Record<Operation, unknown>;

async function serve(): Promise<void> {
  for await (const { header, body } of readFrames(process.stdin)) {
    const { operation, args } = header as { operation: Operation; args: unknown };
    const reply = { body: NO_BYTES };
    try {
      const result = await (handlers[operation] as Handler)(args, body, reply);
      writeFrame(process.stdout, { result: result ?? null }, reply.body);
    } catch (error) {
      writeFrame(process.stdout, { error: messageOf(error) });
    }
  }
}

process.stdout.on("error", () => process.exit());
serve().then(() => process.exit());
