import { INSIDE } from "../../common/inside.ts";
import type { MockReply } from "../../mock-model/types.ts";
import type { Probes, Setup } from "../shared/probes.ts";

const SCRIPT = "/tmp/kiro-replay.json";

export const probes: Probes = {
  account: {
    needs: "a Kiro account",
    variables: ["KIRO_API_KEY"],
    hosts: [
      "q.us-east-1.amazonaws.com",
      "runtime.us-east-1.kiro.dev",
      "management.us-east-1.kiro.dev",
      "prod.us-east-1.auth.desktop.kiro.dev",
    ],
  },
  replay,
  shell: (command) => ({ tool: "shell", input: { command } }),
  // `/agent` in its TUI leaves the hooks behind, and no replay can try that. With no switch listed,
  // the tier is `user`.
};

/** A turn is a list of texts and calls. */
function replay(turns: MockReply[]): Setup {
  const script = turns.map(({ text = "Going on.", calls = [] }, turn) => [
    text,
    ...calls.map(({ id, tool, input }, index) => ({
      tool_use_id: id ?? `${turn}-${index}`,
      name: tool,
      args: input,
    })),
  ]);
  return {
    files: { [SCRIPT]: JSON.stringify(script) },
    env: { KIRO_MOCK_CHAT_RESPONSE: SCRIPT, KIRO_API_KEY: INSIDE.placeholderKey },
  };
}
