import { codeOf, SandboxError } from "../common/errors.ts";
import { shellCall } from "../harnesses/shared/shell-call.ts";
import { demoScript } from "../mock-model/demo.ts";
import { type MockModel, startMockModel } from "../mock-model/server.ts";
import type { Script } from "../mock-model/types.ts";

export interface MockModelOptions {
  /** Gives the reply to each request. Default: the demo, which runs the prompt's `$ ` lines. */
  script?: Script;
  /** On 127.0.0.1. Default: a free one. */
  port?: number;
}

/** As `sandbox mock-model`: serves a scripted model in every protocol. It takes any key. */
export async function serveMockModel(options: MockModelOptions = {}): Promise<MockModel> {
  const { script = demoScript(shellCall), port } = options;
  try {
    return await startMockModel({ script, port });
  } catch (cause) {
    const problem = codeOf(cause) === "EADDRINUSE" ? "it is in use" : codeOf(cause);
    const fix = "Leave out --port to get a free one.";
    throw new SandboxError(`cannot listen on port ${port}: ${problem}`, { fix, cause });
  }
}
