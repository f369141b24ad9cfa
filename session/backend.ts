import type { Route } from "../model-proxy/route.ts";
import type { Upstream } from "../model-proxy/upstream.ts";
import type { Network } from "../network/open.ts";
import type { Engine } from "../runtime/docker/engine.ts";
import type { UploadPlan } from "../runtime/openshell/upload.ts";
import type { Box, BoxSpec, RuntimeName } from "../runtime/types.ts";
import type { Workspace, WorkspaceOptions } from "../workspace/workspace.ts";

/** One engine or gateway. Runs and the hook check both start their sandboxes here. */
export interface Backend {
  /** For messages and records. Code does not branch on it. */
  name: RuntimeName;
  /** What to call it in a message. */
  noun: "engine" | "gateway";
  /**
   * Differs for each engine or gateway, and for each way to set one up. Evidence is bound to it.
   */
  identity: string;
  /** It pulls an image that is named by digest, so that no engine is needed on this machine. */
  pullsByDigest: boolean;
  /** The engine whose images it can start. Throws if it cannot see this machine's. */
  engine(): Promise<Engine>;
  /** Makes a run's files ready to go in. Close the sandbox before the project. */
  openProject(options: WorkspaceOptions): Promise<Project>;
  /**
   * Starts a sandbox with only the relay in it. It goes when its channel closes, for any reason.
   */
  start(plan: BackendPlan): Promise<BackendBox>;
}

/** What a sandbox is to have. Each backend provides it in its own way. */
export interface BackendPlan extends BoxSpec {
  /** Variables for every process. A value may be a path in one of the mounts. */
  env: Record<string, string>;
  /** Its mounts are added to the others. */
  project?: Project;
  /** The hosts that it may reach. Absent: none. */
  network?: Network;
  /** The model service, with its key. */
  model?: Upstream;
  /** The model is the hook check's mock. Its requests must take the route of a real model's. */
  checksModelRoute?: boolean;
}

/** The files of one run. */
export interface Project extends Workspace {
  /** The project's path in the sandbox. */
  inside: string;
  /** What to send in. Absent: the project is mounted. */
  upload?(): Promise<UploadPlan>;
}

/** A running sandbox, and how its processes get what the plan asked for. */
export interface BackendBox extends Box {
  /** The plan's variables, and those that lead to the allowed hosts. */
  env: Record<string, string>;
  /** The variables that lead through this machine's proxy, for programs that inherit none. */
  proxyEnv: Record<string, string>;
  /**
   * Where model requests go, and by which route, if this machine is not to dial the plan's model.
   */
  model?: { upstream: Upstream; route(): Promise<Route> };
}
