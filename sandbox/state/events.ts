import * as z from "zod";
import {
  type LogLayout,
  type LogPosition,
  LogReader,
  parseLogLine,
} from "../../common/segmented-log.ts";
import { SEVERITIES } from "../../guard/posture.ts";

/** Something that happened in a run. Its texts are short and hold no secrets. */
export type RunEvent = RunEventBody & {
  /** In ISO 8601 form. */
  time: string;
};

export type RunEventBody =
  /** The agent has started. In a kept sandbox that can happen again. */
  | { type: "start" }
  /** The guard has judged a tool call. */
  | ({ type: "call" } & Judgement)
  /** A tool call has returned. */
  | ({ type: "result" } & Judgement)
  /** A fault that is no rule's verdict, such as a hook that fell silent. */
  | ({ type: "incident" } & Judgement)
  /** One of the agent's hooks has fired. */
  | { type: "hook"; name: string }
  /** A connection was refused. `command`, run on the host, allows it. */
  | { type: "refused"; host: string; port: number; reason: string; command?: string }
  /** A line that the command line would show to the user. */
  | { type: "notice"; message: string }
  /** The sandbox is gone. This is the last event. */
  | { type: "end"; exitCode: number };

export interface Judgement {
  /** The agent's id for the call. It ties a result to its call. */
  id?: string;
  tool: string;
  /** The verdict applied. */
  verdict: "allow" | "alert" | "mask" | "ask" | "block";
  /** The verdict that the rule called for, before the posture changed it. */
  raw: Judgement["verdict"];
  rule?: string;
  severity?: (typeof SEVERITIES)[number];
  /** What the call does, or an incident's detail. */
  call?: string;
  /** The start of what the tool returned. */
  result?: string;
}

const verdictSchema = z.enum(["allow", "alert", "mask", "ask", "block"]);
const bodySchema: z.ZodType<RunEventBody> = z.union([
  z.object({ type: z.literal("start") }),
  z.object({
    type: z.enum(["call", "result", "incident"]),
    id: z.string().optional(),
    tool: z.string(),
    verdict: verdictSchema,
    raw: verdictSchema,
    rule: z.string().optional(),
    severity: z.enum(SEVERITIES).optional(),
    call: z.string().optional(),
    result: z.string().optional(),
  }),
  z.object({ type: z.literal("hook"), name: z.string() }),
  z.object({
    type: z.literal("refused"),
    host: z.string(),
    port: z.number(),
    reason: z.string(),
    command: z.string().optional(),
  }),
  z.object({ type: z.literal("notice"), message: z.string() }),
  z.object({ type: z.literal("end"), exitCode: z.number() }),
]);
const lineSchema = z.intersection(z.object({ time: z.string() }), bodySchema);

/** A run's events, as JSON Lines in its folder. The last 32 MB are kept. */
export function eventLogLayout(folder: string): LogLayout {
  return {
    folder,
    fileName: (segment) => `events.${segment}.jsonl`,
    firstSegment: 0,
    segmentBytes: 4 * 2 ** 20,
    segments: 8,
  };
}

export function formatEvent(event: RunEvent): string {
  return `${JSON.stringify({ version: 1, ...event })}\n`;
}

/** The events stored in a run's folder. Damaged lines and unknown types are passed over. */
export function* readEvents(folder: string, from?: LogPosition): Generator<RunEvent> {
  for (const chunk of new LogReader(eventLogLayout(folder), from).chunks({ wholeLines: true })) {
    for (const value of chunk.toString().split("\n").flatMap(parseLogLine)) {
      const { data } = lineSchema.safeParse(value);
      if (data) yield data;
    }
  }
}
