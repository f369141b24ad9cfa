// A Stamper's thread. It takes the latest batch first, and so meets the survey, which begins with the earliest, half-way.
import { parentPort } from "node:worker_threads";
import { inspectAll, shortened } from "../fs/paths.ts";
import { share, stampOf } from "./stamp.ts";
import type { Job, Stamped } from "./stamper.ts";

const batches: Job[][] = [];
const shorten = shortened();

parentPort?.on("message", (jobs: Job[]) => {
  if (batches.push(jobs) === 1) setImmediate(work);
});

function work(): void {
  parentPort?.postMessage(batches.pop()?.map(stamp));
  if (batches.length > 0) setImmediate(work);
}

function stamp([folder, names]: Job): Stamped {
  const now = Date.now();
  const groups = share(names ? names.split("/") : []);
  return [folder, groups.map((group) => stampOf(group, inspectAll(shorten(folder), group), now))];
}
