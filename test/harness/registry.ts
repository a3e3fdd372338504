import { execFile } from "node:child_process";
import { createHash } from "node:crypto";
import { once } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { basename, dirname, join } from "node:path";
import { promisify } from "node:util";
import { REPOSITORY_ROOT } from "./hosts.ts";

export interface Registry {
  url: string;
  stop(): void;
}

interface Release {
  manifest: { name: string; version: string };
  tarball: Buffer;
}

const execFileAsync = promisify(execFile);
const readManifest = (directory: string): Release["manifest"] =>
  JSON.parse(readFileSync(join(directory, "package.json"), "utf8"));

/** Excludes development dependencies, so that importing one at run time fails. */
function getRuntimeDependencyDirectories(): string[] {
  const { packages } = JSON.parse(readFileSync(join(REPOSITORY_ROOT, "package-lock.json"), "utf8"));
  return Object.entries<{ dev?: boolean }>(packages)
    .flatMap(([directory, { dev }]) => (directory && !dev ? join(REPOSITORY_ROOT, directory) : []))
    .filter((directory) => existsSync(directory));
}

/** Packs an installed package as it was published: without its dependencies and compiled files. */
async function packRelease(directory: string): Promise<Release> {
  const name = basename(directory);
  const excludedNames = ["node_modules", ...(existsSync(join(directory, "binding.gyp")) ? ["build"] : [])];
  const args = [
    "-czf",
    "-",
    ...excludedNames.map((child) => `--exclude=${name}/${child}`),
    "-C",
    dirname(directory),
    name,
  ];
  const { stdout } = await execFileAsync("tar", args, { encoding: "buffer", maxBuffer: Number.POSITIVE_INFINITY });
  return { manifest: readManifest(directory), tarball: stdout };
}

/** An npm registry on loopback. It serves this project's tarball, and its dependencies from node_modules. */
export async function startRegistry(tarballPath: string): Promise<Registry> {
  const releases: Release[] = [
    { manifest: readManifest(REPOSITORY_ROOT), tarball: readFileSync(tarballPath) },
    ...(await Promise.all(getRuntimeDependencyDirectories().map(packRelease))),
  ];
  const bodiesByPath = new Map<string, string | Buffer>();
  const server = createServer((request, response) => {
    const body = bodiesByPath.get(decodeURIComponent(request.url ?? ""));
    response.writeHead(body ? 200 : 404).end(body ?? "{}");
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;

  const versionsByName = new Map<string, object>();
  for (const { manifest, tarball } of releases) {
    const { name, version } = manifest;
    const path = `/${name}/-/${basename(name)}-${version}.tgz`;
    const dist = { tarball: url + path, integrity: `sha512-${createHash("sha512").update(tarball).digest("base64")}` };
    const versions = { ...versionsByName.get(name), [version]: { ...manifest, dist } };
    versionsByName.set(name, versions);
    bodiesByPath
      .set(path, tarball)
      .set(`/${name}`, JSON.stringify({ name, versions, "dist-tags": { latest: version } }));
  }
  return { url, stop: () => server.close().closeAllConnections() };
}
