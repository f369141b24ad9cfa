import type { NetworkMode } from "../../network/schema.ts";

const REACH: Readonly<Record<NetworkMode, string>> = {
  strict: "There is no network, apart from hosts that the user has allowed.",
  packages: "The network reaches package registries, and hosts that the user has allowed.",
  open: "The network reaches the public internet, less a list of blocked services.",
};

/** What the agent is told of where it is, so that it reports a limit and does not fight it. */
export function sandboxNote(network: NetworkMode): string {
  return `# You are in a sandbox

- You run in a container. Of the user's files you see only the project and what else was mounted.
- The system is read-only, and there is no sudo. Install tools in the project or under ~/.local.
- ${REACH[network]} A refusal names the \`sandbox allow\` command that lifts it. Only the user can run that, so pass it on.
- Secret files such as .env look empty. Git's hooks and config are read-only; commits work.
- A guard checks each tool call. When it blocks one, tell the user why you wanted it. Do not look for a way around.
`;
}
