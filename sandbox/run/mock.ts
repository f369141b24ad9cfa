import type { Defer } from "../../common/scope.ts";
import { shellCall } from "../../harnesses/shared/shell-call.ts";
import type { Harness } from "../../harnesses/types.ts";
import { demoScript } from "../../mock-model/demo.ts";
import { startMockModel } from "../../mock-model/server.ts";
import { mockUpstream, type Upstream } from "../../model-proxy/upstream.ts";

/** The model of `--mock`. A harness that uses none gets none. */
export async function startMock(harness: Harness, defer: Defer): Promise<Upstream | undefined> {
  const [provider] = harness.providers;
  if (!provider) return undefined;
  const mock = await startMockModel({ script: demoScript(harness.probes?.shell ?? shellCall) });
  defer(mock.close);
  return mockUpstream(provider, mock.url);
}
