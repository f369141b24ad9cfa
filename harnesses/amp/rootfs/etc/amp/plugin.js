import { judge, notify } from "/opt/sandbox/plugin-client.mjs";

/** Amp runs a tool once `tool.call` has answered. The launcher installs this file as its plugin. */
export default function guard(amp) {
  const callOf = ({ toolUseID: id, tool, input }) => ({ id, tool, input: input ?? {} });
  amp.on("tool.call", async (event) => {
    const { verdict, reason } = await judge(callOf(event));
    return verdict === "allow"
      ? { action: "allow" }
      : { action: "reject-and-continue", message: reason };
  });
  amp.on("tool.result", (event) =>
    notify("after", { ...callOf(event), result: event.output ?? event.error }),
  );
  amp.on("session.start", (event) => notify("session", { sessionId: event.thread?.id }));
  notify("loaded");
}
