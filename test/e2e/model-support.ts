import { request } from "node:http";
import { onTestFinished } from "vitest";
import { shellCall } from "../../harnesses/shared/shell-call.ts";
import { startMockModel } from "../../mock-model/server.ts";
import { upstreamThat } from "../model-proxy/support.ts";

export const DENIED = "touch denied; cat ~/.ssh/id_ed25519";

/**
 * An upstream that makes these calls, one a turn. A string is a shell command. `fault` may answer a request itself.
 * `seen` has the requests, and `results()` what the model was last told.
 */
export async function modelThatCalls(steps, fault = (_response, _count) => false) {
  let results = [];
  const mock = await startMockModel({
    script({ tools, turn, ...asked }) {
      if (tools.length === 0) return { text: "A title" };
      results = asked.results.map(({ text }) => text);
      const step = steps[turn];
      return step
        ? { text: "Next.", calls: [typeof step === "string" ? shellCall(step, tools) : step] }
        : { text: "All done." };
    },
  });
  onTestFinished(mock.close);
  const { url, seen } = await upstreamThat((response, { url: path, method }) => {
    if (fault(response, seen.length)) return;
    const relay = (reply) => reply.pipe(response.writeHead(reply.statusCode, reply.headers));
    request(mock.url + path, { method }, relay).end(seen.at(-1).body);
  });
  return { url, seen, results: () => results };
}
