import * as z from "zod";

/**
 * HTTP/2 over the control socket. `/activity` and `/stop` concern the sandbox. `/open` gives the connection one
 * process, which `/stdin`, `/stdout`, `/stderr`, `/resize` and `/exit` then serve. All but the three streams are JSON.
 */
export type Path =
  "/activity" | "/stop" | "/open" | "/stdin" | "/stdout" | "/stderr" | "/resize" | "/exit";

export const sizeSchema = z.object({
  columns: z.int().min(1).max(10_000),
  rows: z.int().min(1).max(10_000),
});
const terminal = sizeSchema.optional();

const jobSchema = z.object({
  prompt: z.string().optional(),
  model: z.string().optional(),
  safe: z.boolean(),
  args: z.array(z.string()),
  terminal,
});
/** One start of the agent. */
export type Job = z.output<typeof jobSchema>;

export const orderSchema = z.discriminatedUnion("kind", [
  /** The agent that runs in the background. */
  z.object({ kind: z.literal("attach"), terminal }),
  /** Starts the agent of a kept sandbox again, in the background. */
  jobSchema.extend({ kind: z.literal("restart"), attach: z.boolean() }),
  /** These two end with the connection. */
  jobSchema.extend({ kind: z.literal("agent") }),
  z.object({
    kind: z.literal("exec"),
    argv: z.array(z.string()).min(1),
    env: z.record(z.string(), z.string()),
    cwd: z.string().optional(),
    terminal,
  }),
]);
export type Order = z.output<typeof orderSchema>;

export const replySchema = z.object({
  value: z.unknown().optional(),
  error: z.object({ message: z.string(), fix: z.string().optional() }).optional(),
});

/** In place of an exit status: the agent goes on, but no longer on this connection. */
export const LEFT = -1;
