import * as fc from "fast-check";
import { expect, test } from "vitest";
import { planWrapping } from "../../../src/compression/tokf/policy.ts";
import { verifyRewrite } from "../../../src/compression/tokf/verify.ts";
import { createTestDirectory } from "../../harness/suites.ts";
import { TOKF_MOCK_FILES } from "../support.ts";
import { isolateEnvironment } from "./support.ts";

isolateEnvironment();

const RUN = "tokf run --no-mask-exit-code";
const ORIGINAL = "cd app && cargo build && cargo test 2>&1; echo 'tokf run x'";
const REWRITTEN = ORIGINAL.replaceAll("cargo", "tokf run cargo");
const OFFSETS = [...ORIGINAL.matchAll(/cargo/g)].map(({ index }) => index);

test("accepts only the safe recorded rewrites, with the exit code flag on every segment", () => {
  const cwd = createTestDirectory();
  const acceptedCommands = TOKF_MOCK_FILES["rewrites.jsonl"]
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line))
    .flatMap(({ command, rewritten }) => {
      const { offsets = new Set() } = planWrapping({ command, cwd, shellSettings: {} });
      return verifyRewrite(command, rewritten, offsets).command ?? [];
    });
  expect(acceptedCommands).toEqual([
    `${RUN} git status`,
    `${RUN} git push origin main`,
    `git add -A && ${RUN} git commit -m 'run tokf run now'`,
    `${RUN} cargo test`,
    `${RUN} cargo test 2>&1`,
    `${RUN} cargo build && ${RUN} cargo test && echo DEPLOY`,
    `${RUN} cargo build; ${RUN} cargo test`,
    `${RUN} cargo test || echo failed`,
    `cd app && ${RUN} cargo test`,
    `cd 'my app' && ${RUN} npm test`,
    `CI=1 ${RUN} npm test`,
    `${RUN} npm test -- --grep '--no-mask-exit-code'`,
    `${RUN} npm run build`,
    `${RUN} tsc --noEmit`,
    `${RUN} pytest -q`,
    `${RUN} go test ./...`,
    `${RUN} go build ./... && ${RUN} go vet ./...`,
    `git diff > p.patch; ${RUN} git status`,
    `echo 'tokf run x' && ${RUN} cargo test`,
    `${RUN} cargo test # now`,
    `${RUN} docker ps`,
    `${RUN} docker build .`,
    `${RUN} kubectl get pods`,
    `${RUN} gh pr list`,
    `echo héllo && ${RUN} cargo test`,
  ]);
});

test("keeps only the insertions at the allowed offsets", () => {
  expect(verifyRewrite(ORIGINAL, REWRITTEN, new Set(OFFSETS.slice(1)))).toEqual({
    command: ORIGINAL.replace("cargo test", `${RUN} cargo test`),
  });
});

test("rejects any other edit", async () => {
  await fc.assert(
    fc.property(fc.nat(REWRITTEN.length - 1), fc.constantFrom("", "&", "|", "\n", "#"), (index, replacement) => {
      fc.pre(REWRITTEN[index] !== replacement);
      const edited = REWRITTEN.slice(0, index) + replacement + REWRITTEN.slice(index + 1);
      expect(verifyRewrite(ORIGINAL, edited, new Set(OFFSETS))).toHaveProperty("rejectionReason");
    }),
    { seed: 2, numRuns: 300 },
  );
});
