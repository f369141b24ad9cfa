import * as z from "zod";

/** The relay and a shell need this much. */
const MIN_MEMORY = 64 * 2 ** 20;
const UNITS = "bkmgt";

/** A size as Docker takes it, such as `512m`, `2g` or `1.5GB`, in bytes. */
export const memorySchema = z.coerce
  .string()
  .transform((text) => {
    const [, number, unit = "b"] =
      /^(\d+(?:\.\d+)?) ?(?:([kmgt])i?)?b?$/.exec(text.trim().toLowerCase()) ?? [];
    return number ? Math.floor(Number(number) * 1024 ** UNITS.indexOf(unit)) : 0;
  })
  .refine(
    (bytes) => bytes >= MIN_MEMORY && Number.isSafeInteger(bytes),
    "give a size of at least 64m, such as 512m or 4g",
  );

const CPUS = "give a number of at least 0.01, such as 2 or 0.5";
export const cpusSchema = z.coerce.number(CPUS).min(0.01, CPUS).max(4096, CPUS);

const PIDS = "give a whole number from 32 to 4000000";
export const pidsSchema = z.coerce.number(PIDS).int(PIDS).min(32, PIDS).max(4_000_000, PIDS);

export const VARIABLE_NAME = /^[A-Za-z_][\w.-]*$/;
const assignment = z
  .string()
  .refine((text) => VARIABLE_NAME.test(text.split("=")[0] ?? ""), "expected NAME or NAME=VALUE");

/** The `run` section of the configuration. */
export const runSchema = z
  .strictObject({
    /** Unset: no limit. */
    cpus: cpusSchema.optional(),
    /** Unset: three quarters of the machine's. */
    memory: memorySchema.optional(),
    /** Processes and threads. */
    pids: pidsSchema.default(4096),
    /** As for `-e`. */
    env: z.array(assignment).default([]),
    /** Keep each agent's home from run to run in a project. */
    history: z.boolean().default(true),
    /** Share the user's agent instructions and skills. */
    instructions: z.boolean().default(true),
    /** The MCP servers that agents may start inside. */
    mcp_servers: z
      .record(
        z.string().regex(/^[\w-]{1,64}$/, "a server's name is made of letters, digits, - and _"),
        z.strictObject({
          command: z.string().min(1),
          args: z.array(z.string()).default([]),
          env: z.record(z.string(), z.string()).default({}),
        }),
      )
      .default({}),
  })
  .prefault({});
