import * as z from "zod";
import { RULE_FORMS, readRule } from "./rule.ts";

export const NETWORK_MODES = ["strict", "packages", "open"] as const;

export type NetworkMode = (typeof NETWORK_MODES)[number];

const hosts = z
  .array(z.string().refine((text) => readRule(text) !== undefined, `write ${RULE_FORMS}`))
  .default([]);

/** The `network:` section of the configuration. */
export const networkSchema = z
  .strictObject({
    mode: z.enum(NETWORK_MODES).default("strict"),
    /** Allowed in every mode. */
    allow: hosts,
    /** More domains that `open` leaves out, each with all below it. */
    block: hosts,
    /** Names that may resolve to private addresses. This alone allows nothing. */
    private_hosts: hosts,
  })
  .prefault({});

export type NetworkSettings = z.output<typeof networkSchema>;
