import type { Engine } from "../../runtime/docker/engine.ts";
import { containerStarter } from "../../runtime/docker/runtime.ts";
import type { Backend } from "../../session/backend.ts";

/** Sandboxes as containers. All their traffic goes through this machine's proxy. */
export function dockerBackend(engine: Engine): Backend {
  const startContainer = containerStarter(engine);
  return {
    name: "docker",
    noun: "engine",
    identity: `${engine.host} ${engine.product}`,
    pullsByDigest: false,
    engine: async () => engine,

    async openProject(options) {
      const { openWorkspace } = await import("../../workspace/workspace.ts");
      const workspace = await openWorkspace(options);
      return { ...workspace, inside: workspace.path };
    },

    async start({ env, project, network, model: _dialledByHost, ...spec }) {
      const mounts = [...spec.mounts, ...(project?.mounts ?? []), ...(network?.proxy.mounts ?? [])];
      const box = await startContainer({ ...spec, mounts });
      const proxyEnv = { ...network?.env, ...network?.proxy.env };
      return { ...box, env: { ...proxyEnv, ...env }, proxyEnv };
    },
  };
}
