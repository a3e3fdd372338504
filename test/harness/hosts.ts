import { join } from "node:path";

export const REPOSITORY_ROOT: string = join(import.meta.dirname, "../..");

export interface Host {
  name: "legacy" | "current";
  /** The argv that starts pi. */
  command: [string, ...string[]];
  /** The directory of the host's npm scope. */
  packages: string;
}

const LEGACY_HOST: Host = {
  name: "legacy",
  command: [process.execPath, join(REPOSITORY_ROOT, "node_modules/@mariozechner/pi-coding-agent/dist/cli.js")],
  packages: join(REPOSITORY_ROOT, "node_modules/@mariozechner"),
};

const CURRENT_HOST_PACKAGES = join(REPOSITORY_ROOT, "test/hosts/current/node_modules/@earendil-works");

export const CURRENT_HOST: Host = {
  name: "current",
  command: [process.execPath, join(CURRENT_HOST_PACKAGES, "pi-coding-agent/dist/bundle/cli.js")],
  packages: CURRENT_HOST_PACKAGES,
};

export const HOSTS: readonly Host[] = [LEGACY_HOST, CURRENT_HOST];
