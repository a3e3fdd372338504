import { availableParallelism } from "node:os";
import { defineConfig } from "vitest/config";
import type { Reporter } from "vitest/node";

/** Lists the suites that `describeIfInstalled` skipped. In CI, any skipped test fails the run. */
const skipReporter: Reporter = {
  onTestRunEnd(modules) {
    for (const suite of modules.flatMap(({ children }) => [...children.allSuites()])) {
      const { missingDependencies } = suite.meta() as { missingDependencies?: string };
      if (missingDependencies) console.warn(`SKIPPED "${suite.fullName}": it requires ${missingDependencies}.`);
    }
    if (!process.env.CI) return;
    for (const test of modules.flatMap(({ children }) => [...children.allTests("skipped")])) {
      console.error(`CI does not allow skipped tests, but "${test.fullName}" did not run.`);
      process.exitCode = 1;
    }
  },
};

export default defineConfig({
  test: {
    include: ["test/**/*.test.ts"],
    reporters: ["default", skipReporter],
    // Importing pi takes about a second, so test files share a worker.
    isolate: false,
    setupFiles: ["test/harness/reset-modules.ts"],
    restoreMocks: true,
    unstubEnvs: true,
    // An end-to-end test runs several processes, and CPU starvation would trigger the extension's own timeouts.
    maxWorkers: Math.max(2, Math.floor(availableParallelism() / 2)),
    // These timeouts only terminate a hung test; no test asserts a duration.
    testTimeout: 120_000,
    hookTimeout: 120_000,
    expect: { poll: { timeout: 30_000 } },
  },
});
