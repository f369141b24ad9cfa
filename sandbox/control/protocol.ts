import * as z from "zod";

/**
 * The control socket speaks HTTP/2. `/stop` ends the sandbox. `/open` gives the connection one
 * process, which the other paths then serve. All but the three streams are JSON.
 */
export type ControlPath =
  "/stop" | "/open" | "/stdin" | "/stdout" | "/stderr" | "/resize" | "/exit";

export const sizeSchema = z.object({
  columns: z.int().min(1).max(10_000),
  rows: z.int().min(1).max(10_000),
});
const terminal = sizeSchema.optional();

const agentJobSchema = z.object({
  prompt: z.string().optional(),
  model: z.string().optional(),
  safe: z.boolean(),
  args: z.array(z.string()),
  terminal,
});
/** One start of the agent. */
export type AgentJob = z.output<typeof agentJobSchema>;

const execJobSchema = z.object({
  argv: z.array(z.string()).min(1),
  env: z.record(z.string(), z.string()),
  cwd: z.string().optional(),
  terminal,
});
/** One command of the user's own. */
export type ExecJob = z.output<typeof execJobSchema>;

/** The body of `/open`. */
export const controlRequestSchema = z.discriminatedUnion("kind", [
  /** Joins the agent that runs in the background. */
  z.object({ kind: z.literal("attach"), terminal }),
  /** Starts the agent of a kept sandbox again, in the background. */
  agentJobSchema.extend({ kind: z.literal("restart"), attach: z.boolean() }),
  /** These two start a process that ends with the connection. */
  agentJobSchema.extend({ kind: z.literal("agent") }),
  execJobSchema.extend({ kind: z.literal("exec") }),
]);
export type ControlRequest = z.output<typeof controlRequestSchema>;

export const replySchema = z.object({
  value: z.unknown().optional(),
  error: z.object({ message: z.string(), fix: z.string().optional() }).optional(),
});

/** In place of an exit status: the agent goes on, but no longer on this connection. */
export const LEFT = -1;
