/**
 * A streamed reply's body: AWS's binary event stream at Bedrock's path, and server-sent events
 * elsewhere.
 */
export async function encodeStream(
  events: (object | string)[],
  path: string,
): Promise<{ type: string; body: Buffer | string }> {
  if (path.endsWith("/invoke-with-response-stream")) {
    return { type: "application/vnd.amazon.eventstream", body: await awsEventStream(events) };
  }
  return { type: "text/event-stream", body: events.map(serverSentEvent).join("") };
}

function serverSentEvent(data: object | string): string {
  if (typeof data === "string") return `data: ${data}\n\n`;
  return `${"type" in data ? `event: ${data.type}\n` : ""}data: ${JSON.stringify(data)}\n\n`;
}

async function awsEventStream(events: unknown[]): Promise<Buffer> {
  const { EventStreamCodec } = await import("@smithy/eventstream-codec");
  const codec = new EventStreamCodec(String, Buffer.from);
  const text = (value: string): { type: "string"; value: string } => ({ type: "string", value });
  const headers = {
    ":event-type": text("chunk"),
    ":content-type": text("application/json"),
    ":message-type": text("event"),
  };
  const asJson = (value: unknown): Buffer => Buffer.from(JSON.stringify(value));
  return Buffer.concat(
    events.map((event) =>
      codec.encode({ headers, body: asJson({ bytes: asJson(event).toString("base64") }) }),
    ),
  );
}
