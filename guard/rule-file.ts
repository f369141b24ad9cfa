import * as z from "zod";
import { messageOf } from "../common/errors.ts";
import { OPERATIONS, TRAITS, ZONES } from "./facts.ts";
import { SEVERITIES } from "./posture.ts";

const text = z.string().trim().min(1).max(4000);

const regex = text.superRefine((source, context) => {
  try {
    new RegExp(source);
  } catch (error) {
    context.addIssue(messageOf(error));
  }
});

/** One value, or a list of them. */
function some<Item extends z.ZodType>(item: Item): z.ZodOptional<z.ZodType<z.output<Item>[]>> {
  return z
    .preprocess((value) => (Array.isArray(value) ? value : [value]), z.array(item).min(1))
    .optional();
}

const fileMatch = z
  .strictObject({
    op: some(z.enum(OPERATIONS)),
    zone: some(z.enum(ZONES)),
    path: some(text),
    except: some(text),
  })
  .refine((match) => match.zone ?? match.path, "needs a `path` or a `zone`");

const matchers = {
  run: some(text),
  file: some(fileMatch),
  trait: some(z.enum(TRAITS)),
  query: some(regex),
  request: some(regex),
  env: some(regex),
  mcp: some(text),
  contains: some(text),
  regex: some(regex),
};

const rule = z
  .strictObject({
    id: z.string().regex(/^[\w.-]{1,80}$/, "an id is up to 80 letters, digits, dots and dashes"),
    severity: z.enum(SEVERITIES).optional(),
    reason: text.optional(),
    mask: z.boolean().optional(),
    ...matchers,
  })
  .refine(
    (entry) => !entry.mask || entry.contains || entry.regex,
    "a mask rule needs `contains` or `regex`",
  );

type Entry = z.output<typeof rule>;

/** A file of rules. An entry whose id is in `known` changes that rule; any other must be a whole rule. */
export function ruleFileSchema(known: ReadonlySet<string>): z.ZodType<RuleFile> {
  const whole = rule.superRefine((entry, context) => {
    if (known.has(entry.id)) return;
    if (!Object.keys(matchers).some((key) => key in entry)) {
      context.addIssue(
        `no rule "${entry.id}" exists, and a new one needs one of: ${Object.keys(matchers).join(", ")}`,
      );
    } else if (!entry.severity || !entry.reason)
      context.addIssue("a new rule needs a severity and a reason");
  });
  return z.strictObject({
    version: z.literal(1).optional(),
    rules: z.array(whole).optional(),
    disable: z.array(z.string().refine((id) => known.has(id), "no rule has this id")).optional(),
  });
}

export interface RuleFile {
  rules?: Entry[];
  disable?: string[];
}
