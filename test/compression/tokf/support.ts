import { afterEach, beforeEach, vi } from "vitest";
import { createTestDirectory } from "../../harness/suites.ts";

/** Hides the developer's own tokf filters and shell startup file from each test. */
export function isolateEnvironment() {
  beforeEach(() => {
    vi.stubEnv("TOKF_HOME", createTestDirectory());
    vi.stubEnv("BASH_ENV", undefined);
  });
  afterEach(() => vi.unstubAllEnvs());
}
