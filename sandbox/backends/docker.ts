import { usageError } from "../../common/errors.ts";
import type { Engine } from "../../runtime/docker/engine.ts";
import { isRemote } from "../../runtime/docker/remote.ts";
import { containerStarter } from "../../runtime/docker/runtime.ts";
import type { Backend } from "../../session/backend.ts";

/** Sandboxes as containers. All their traffic goes through this machine's proxy. */
export function dockerBackend(engine: Engine): Backend {
  const startContainer = containerStarter(engine);
  return {
    name: "docker",
    noun: "engine",
    identity: `${engine.host} ${engine.product}`,
    address: engine.host,
    pullsByDigest: false,
    engine: async () => engine,

    async openProject(options) {
      const { Workspace } = await import("../../workspace/workspace.ts");
      const canMount = !isRemote(engine);
      const backend = { name: "docker", identity: engine.host };
      if (options.direct && !canMount) {
        throw usageError(`--direct cannot work on ${engine.host}, which is another machine.`);
      }
      return new Workspace(
        { ...options, canMount },
        { backend, isKept: true, insideOf: (path) => path },
      );
    },

    async start({ env, project, network, model: _dialledByHost, ...spec }) {
      const mounts = [...spec.mounts, ...(project?.mounts ?? []), ...(network?.proxy.mounts ?? [])];
      const box = await startContainer({ ...spec, mounts });
      const proxyEnv = { ...network?.env, ...network?.proxy.env };
      return { ...box, env: { ...proxyEnv, ...env }, proxyEnv };
    },
  };
}
