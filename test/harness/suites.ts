import { existsSync } from "node:fs";
import { join } from "node:path";
import { describe, onTestFinished } from "vitest";
import { findExecutable } from "../../src/utils/paths.ts";
import { HOSTS, type Host, REPOSITORY_ROOT } from "./hosts.ts";
import { createTemporaryDirectory, type FileContents } from "./temporary-directory.ts";

const SPEAKER_ADDON = join(REPOSITORY_ROOT, "node_modules/speaker/build/Release/binding.node");

/** A suite that needs system programs. If one is missing, the suite is skipped with a reason; in CI it fails. */
export function describeIfInstalled(programs: string[], title: string, suite: () => void) {
  // Suites that capture audio expect `speaker`, which npm omits if it cannot be compiled.
  const isSpeakerMissing = programs.includes("aplay") && !existsSync(SPEAKER_ADDON);
  const missingDependencies = [
    ...programs.filter((program) => !findExecutable(program)),
    ...(isSpeakerMissing ? ["the speaker package (install a C compiler and ALSA's headers, then run npm ci)"] : []),
  ].join(", ");
  if (!missingDependencies) return describe(title, suite);
  if (process.env.CI)
    throw new Error(`"${title}" requires ${missingDependencies}, and CI does not allow skipped tests.`);
  return describe.skip(title, { meta: { missingDependencies } }, suite);
}

/** Declares `suite` once for each pi host. */
export function describeEachHost(title: string, programs: string[], suite: (host: Host) => void) {
  for (const host of HOSTS) describeIfInstalled(programs, `${title} (${host.name} host)`, () => suite(host));
}

/** Calls the resource's `stop` when the current test ends. */
export async function stopAfterTest<Resource extends { stop(): unknown }>(pendingResource: Promise<Resource>) {
  const resource = await pendingResource;
  onTestFinished(async () => void (await resource.stop()));
  return resource;
}

/** Returns the path of a temporary directory that contains `files` and is removed when the current test ends. */
export function createTestDirectory(files?: FileContents) {
  const { path, remove } = createTemporaryDirectory(files);
  onTestFinished(remove);
  return path;
}
