// The public API of the package. Importing it prints nothing and installs no handler.
export { SandboxError } from "./common/errors.ts";
export { startMockModel } from "./mock-model/server.ts";
