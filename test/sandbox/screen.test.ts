import { expect, test } from "vitest";
import { Screen } from "../../sandbox/run/screen.ts";

test("it answers a query, and its picture has the text and the modes but neither the query nor what was erased", async () => {
  const answers = [];
  const screen = new Screen({ columns: 20, rows: 5 }, (text) => answers.push(text));
  await screen.write(
    "\x1b[?1049h\x1b[?2004h\x1b[?25l\x1b[>1u\x1b]52;c;eA==\x07old\r\x1b[Knew\x1b[6n",
  );
  expect(answers).toEqual(["\x1b[1;4R"]);
  for (const part of ["new", "\x1b[?1049h", "\x1b[?2004h", "\x1b[?25l", "\x1b[>1u"])
    expect(screen.picture()).toContain(part);
  for (const part of ["old", "\x1b[6n", "\x1b]52"]) expect(screen.picture()).not.toContain(part);
});
