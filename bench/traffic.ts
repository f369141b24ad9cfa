import { measureEgress } from "./egress.ts";
import { addedRow, type Bench, imageOf, type Row } from "./measure.ts";
import { measureModelProxy } from "./model-proxy.ts";

export async function measureTraffic(bench: Bench): Promise<Row[]> {
  await imageOf(bench, "shell");
  const model = (await measureModelProxy()).map(({ requestKilobytes, directMs, proxiedMs }) =>
    addedRow(
      `Model proxy, first byte, ${requestKilobytes} kB request`,
      proxiedMs,
      ["direct", directMs],
      2,
    ),
  );
  const { direct, tunnel, plainHttp, upload } = await measureEgress(bench.env);
  const egress = Object.entries({ tunnel, "plain HTTP": plainHttp, upload }).map(
    ([way, speed]) => ({
      what: `Egress proxy, ${way}`,
      ours: `${speed.toFixed(0)} MB/s`,
      against: `direct: ${direct.toFixed(0)} MB/s`,
      result: `${(speed / direct).toFixed(2)}x`,
      target: "100 MB/s",
      met: speed >= 100,
    }),
  );
  return [...model, ...egress];
}
