import * as z from "zod";
import type { ConversationStep } from "../conversation.ts";
import type { MockCall, OfferedTool, Protocol } from "../types.ts";

/** How the mock speaks one wire protocol. */
export interface MockProtocol {
  name: Protocol;
  /** The paths that ask for a reply. */
  path: RegExp;
  /** Throws on a body that the real service would refuse to parse. */
  read(body: unknown, path: string): ParsedMockRequest;
  /** The body of a reply that is not streamed. */
  whole(answer: CompleteMockReply): object;
  /**
   * The data of each event of a streamed reply. An event is named after its `type`, where it has
   * one.
   */
  events(answer: CompleteMockReply): (object | string)[];
}

export interface ParsedMockRequest {
  model: string;
  stream: boolean;
  tools: OfferedTool[];
  history: ConversationStep[];
  /** The JSON schema that the reply's text must fit. */
  replySchema?: Record<string, unknown>;
}

/** A script's reply, with everything filled in. */
export interface CompleteMockReply {
  id: string;
  model: string;
  text: string;
  calls: (MockCall & { id: string })[];
}

export const jsonSchema = z.record(z.string(), z.unknown()).optional();

/** Content that is either a string or a list of parts, as its text. */
export const textContent = z
  .union([z.string(), z.array(z.object({ text: z.string().optional() }))])
  .nullish()
  .transform(
    (content) =>
      (Array.isArray(content) ? content.map((part) => part.text ?? "").join("\n") : content) ?? "",
  );

/** Cuts text in two, so that a client has to join the pieces as it must with a real model. */
export function splitInHalf(text: string): string[] {
  const characters = [...text];
  const middle = Math.ceil(characters.length / 2);
  return [characters.slice(0, middle).join(""), characters.slice(middle).join("")].filter(Boolean);
}
