import * as z from "zod";
import { guardrailSchema } from "../guard/posture.ts";
import { archivesSchema } from "../images/archives.ts";
import { networkSchema } from "../network/schema.ts";
import { runSchema } from "./run.ts";

/** The user's `config.yaml`. */
export const configSchema = z.strictObject({
  /** The format's version. */
  version: z.literal(1, "this release of sandbox reads version 1").default(1),
  /** Unset: OpenShell if it has a gateway configured, else Docker. */
  runtime: z.enum(["docker", "openshell"]).optional(),
  openshell: z
    .strictObject({
      /** What `setup`, a bare `image build` and `doctor` cover, on either runtime. */
      harnesses: z.array(z.string()).default(["claudecode", "codex"]),
      /** `upload` copies the project in even where the gateway could mount it. */
      files: z.enum(["auto", "upload"]).default("auto"),
      /** Who holds the model's key: this machine, as on Docker, or a provider on the gateway. */
      keys: z.enum(["host", "provider"]).default("host"),
    })
    .prefault({}),
  image: z
    .strictObject({
      /** A Debian or Ubuntu image to build on. Unset: slim Debian. */
      base: z.string().min(1).optional(),
      /** More Debian packages for the base. */
      packages: z
        .array(z.string().regex(/^[a-z0-9][a-z0-9+.:=~-]+$/, "not a Debian package name"))
        .default([]),
      /** The address and digest of a vendor's archive, by harness. */
      archives: archivesSchema,
    })
    .prefault({}),
  guardrail: guardrailSchema,
  network: networkSchema,
  run: runSchema,
  /** A folder with one folder for each of the user's own agents, relative to this file. */
  harness_dir: z.string().min(1).optional(),
});

export type Config = z.output<typeof configSchema>;
