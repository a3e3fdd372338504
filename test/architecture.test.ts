import { readdirSync, readFileSync } from "node:fs";
import { join, posix } from "node:path";
import { expect, test } from "vitest";
import { REPOSITORY_ROOT } from "./harness/hosts.ts";

/** Top down. A component may import itself and the rows below it, but not its own row. */
const LAYERS = [
  ["src/index.ts"],
  ["src/extension.ts"],
  [
    "src/alerts",
    "src/compression",
    "src/context-management",
    "src/inspector",
    "src/recall",
    "src/report",
    "src/settings-command",
  ],
  ["src/accounting"],
  ["src/runtime", "src/session", "src/ui"],
  ["src/settings", "src/host"],
  ["src/utils"],
];

/** Static, dynamic, type-only and JSDoc imports, re-exports and `require`. */
const RELATIVE_IMPORT_PATTERN = /\b(?:from|import|require)\s*\(?\s*["'`](\.\.?\/[^"'`]*)["'`]/g;
const COMPUTED_IMPORT_PATTERN = /\bimport\(\s*(?!["'][^"']*["']\s*[,)])[^\s)]/;
const UNQUEUED_IMPORT_PATTERN = /(?<!createLazyImport\(\s*\(\) =>\s*|typeof )\bimport\(/;

const getComponent = (path: string) => path.split("/", path.startsWith("src/") ? 2 : 1).join("/");
const getLayerIndex = (path: string) => LAYERS.findIndex((components) => components.includes(getComponent(path)));

function findViolations(file: string, source: string) {
  const targets = [...source.matchAll(RELATIVE_IMPORT_PATTERN)].map(([, path]) =>
    posix.join(posix.dirname(file), path),
  );
  // native-audio is in no layer: it is spawned, so nothing imports it and it imports nothing from src.
  const isAllowed = (target: string) =>
    getComponent(target) === getComponent(file) ||
    (getLayerIndex(file) >= 0 && getLayerIndex(target) > getLayerIndex(file));
  return [
    ...(file.startsWith("src/") && getLayerIndex(file) < 0 ? [`${file} is in no layer`] : []),
    ...(COMPUTED_IMPORT_PATTERN.test(source) ? [`${file} imports a computed path, which cannot be checked`] : []),
    ...(/^src\/.+\/.+\.ts$/.test(file) && UNQUEUED_IMPORT_PATTERN.test(source)
      ? [`${file} must use createLazyImport`]
      : []),
    ...targets.filter((target) => !isAllowed(target)).map((target) => `${file} imports ${target}`),
  ];
}

test("every import targets the same component or a lower layer", () => {
  const files = ["src", "native-audio"]
    .flatMap((directory) =>
      readdirSync(join(REPOSITORY_ROOT, directory), { recursive: true }).map((name) => `${directory}/${name}`),
    )
    .map((file) => file.replaceAll("\\", "/"))
    .filter((file) => /\.[cm]?[jt]s$/.test(file));
  expect(new Set(files.map(getComponent))).toEqual(new Set([...LAYERS.flat(), "native-audio"]));
  expect(files.flatMap((file) => findViolations(file, readFileSync(join(REPOSITORY_ROOT, file), "utf8")))).toEqual([]);
});

test.each([
  ["an upward import", "src/session/a.ts", 'import { ContextTracker } from "../accounting/context-tracker.ts";'],
  [
    "an import of another feature",
    "src/alerts/a.ts",
    'import type {\n  Plan,\n} from "../context-management/plan.ts";',
  ],
  ["a dynamic import", "src/inspector/tabs/a.ts", 'createLazyImport(() => import(\n  "../../alerts/policy.ts"\n));'],
  ["a re-export", "src/host/a.ts", 'export * from "../settings/store.ts";'],
  ["a side-effect import", "src/utils/a.ts", 'import "../index.ts";'],
  ["an import of the player", "src/alerts/worker/a.mjs", 'import("../../../native-audio/play.mjs");'],
  ["an import by the player", "native-audio/a.mjs", 'require("../src/utils/format.ts");'],
  ["a computed import", "src/alerts/a.ts", "createLazyImport(() => import(path));"],
  ["an import that bypasses the queue", "src/alerts/a.ts", 'await import("./b.ts");'],
  ["a directory that has no layer", "src/misc/a.ts", ""],
])("findViolations detects %s", (_name, file, source) => {
  expect(findViolations(file, source)).toHaveLength(1);
});
