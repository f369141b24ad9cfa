import * as z from "zod";
import { messageOf } from "../common/errors.ts";
import { OPERATIONS, TRAITS, ZONES } from "./facts.ts";
import { SEVERITIES } from "./posture.ts";

export interface RuleFile {
  rules?: z.output<typeof rule>[];
  disable?: string[];
}

/** The schema of a rule file. An entry whose id is in `known` changes that rule; others add one. */
export function ruleFileSchema(known: ReadonlySet<string>): z.ZodType<RuleFile> {
  const completeRule = rule.superRefine((entry, context) => {
    if (known.has(entry.id)) return;
    const names = Object.keys(matchers);
    if (!names.some((name) => name in entry)) {
      context.addIssue(
        `no rule "${entry.id}" exists, and a new one needs one of: ${names.join(", ")}`,
      );
    } else if (!entry.severity || !entry.reason) {
      context.addIssue("a new rule needs a severity and a reason");
    }
  });
  return z.strictObject({
    version: z.literal(1).optional(),
    rules: z.array(completeRule).optional(),
    disable: z.array(z.string().refine((id) => known.has(id), "no rule has this id")).optional(),
  });
}

const text = z.string().trim().min(1).max(4000);

const regex = text.superRefine((source, context) => {
  try {
    new RegExp(source);
  } catch (error) {
    context.addIssue(messageOf(error));
  }
});

/** One value, or a list of them. */
function oneOrMany<Item extends z.ZodType>(item: Item): z.ZodOptional<z.ZodType<z.output<Item>[]>> {
  return z.preprocess((value) => [value].flat(), z.array(item).min(1)).optional();
}

const fileMatch = z
  .strictObject({
    op: oneOrMany(z.enum(OPERATIONS)),
    zone: oneOrMany(z.enum(ZONES)),
    path: oneOrMany(text),
    except: oneOrMany(text),
  })
  .refine((match) => match.zone ?? match.path, "needs a `path` or a `zone`");

const matchers = {
  run: oneOrMany(text),
  file: oneOrMany(fileMatch),
  trait: oneOrMany(z.enum(TRAITS)),
  query: oneOrMany(regex),
  request: oneOrMany(regex),
  env: oneOrMany(regex),
  mcp: oneOrMany(text),
  contains: oneOrMany(text),
  regex: oneOrMany(regex),
  secret: z.enum(["any", "outbound"]).optional(),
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
    (entry) => !entry.mask || entry.contains || entry.regex || entry.secret,
    "a mask rule needs `contains`, `regex` or `secret`",
  );
