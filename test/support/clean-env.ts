import { hasGateway } from "../../runtime/openshell/configured.ts";

/** What a test may inherit: how to find programs, the engine and the package mirrors. Never a key or a model URL. */
const INHERITED =
  /^(PATH|HOME|LANG|TMPDIR|DOCKER_.*|NODE_EXTRA_CA_CERTS|SSL_CERT_(FILE|DIR)|PIP_.*|(HTTPS?|NO)_PROXY|npm_config_(registry|cafile|userconfig))$/i;

/** On a machine with a gateway, a test runs on Docker unless it adds `gatewayVariables`. */
const NO_GATEWAY = hasGateway(process.env)
  ? { XDG_CONFIG_HOME: "/nonexistent", OPENSHELL_SYSTEM_GATEWAY_DIR: "/nonexistent" }
  : {};

export function cleanEnv(
  extra: Record<string, string | undefined> = {},
): Record<string, string | undefined> {
  const inherited = Object.entries(process.env).filter(([name]) => INHERITED.test(name));
  return { ...Object.fromEntries(inherited), ...NO_GATEWAY, ...extra };
}

/** How OpenShell's CLI finds its gateway. */
export function gatewayVariables(): Record<string, string | undefined> {
  const names = [
    ...Object.keys(NO_GATEWAY),
    ...Object.keys(process.env).filter((name) => name.startsWith("OPENSHELL_")),
  ];
  return Object.fromEntries(names.map((name) => [name, process.env[name]]));
}
