import type { Recognizer } from "../recognizer.ts";
import { apt } from "./apt.ts";
import { autoconf } from "./autoconf.ts";
import { biome } from "./biome.ts";
import { bun } from "./bun.ts";
import { cargo } from "./cargo.ts";
import { cmake } from "./cmake.ts";
import { coverage } from "./coverage.ts";
import { ctest } from "./ctest.ts";
import { dart } from "./dart.ts";
import { deno } from "./deno.ts";
import { docker } from "./docker.ts";
import { dotnet } from "./dotnet.ts";
import { eslint } from "./eslint.ts";
import { exunit } from "./exunit.ts";
import { gcc } from "./gcc.ts";
import { genericTestRunner } from "./generic-test-runner.ts";
import { git } from "./git.ts";
import { go } from "./go.ts";
import { googletest } from "./googletest.ts";
import { gradle } from "./gradle.ts";
import { jest } from "./jest.ts";
import { junit } from "./junit.ts";
import { make } from "./make.ts";
import { maven } from "./maven.ts";
import { meson } from "./meson.ts";
import { minitest } from "./minitest.ts";
import { mocha } from "./mocha.ts";
import { mypy } from "./mypy.ts";
import { nodeTest } from "./node-test.ts";
import { npm } from "./npm.ts";
import { pip } from "./pip.ts";
import { playwright } from "./playwright.ts";
import { pytest } from "./pytest.ts";
import { rspec } from "./rspec.ts";
import { ruff } from "./ruff.ts";
import { sanitizers } from "./sanitizers.ts";
import { shellcheck } from "./shellcheck.ts";
import { swiftTest } from "./swift-test.ts";
import { tap } from "./tap.ts";
import { terraform } from "./terraform.ts";
import { tsc } from "./tsc.ts";
import { unittest } from "./unittest.ts";
import { vite } from "./vite.ts";
import { vitest } from "./vitest.ts";
import { webpack } from "./webpack.ts";
import { xcodebuild } from "./xcodebuild.ts";

export const RECOGNIZERS: readonly Recognizer[] = [
  apt,
  autoconf,
  biome,
  bun,
  cargo,
  cmake,
  coverage,
  ctest,
  dart,
  deno,
  docker,
  dotnet,
  eslint,
  exunit,
  gcc,
  git,
  go,
  googletest,
  gradle,
  genericTestRunner,
  jest,
  junit,
  make,
  maven,
  meson,
  minitest,
  mocha,
  mypy,
  nodeTest,
  npm,
  pip,
  playwright,
  pytest,
  rspec,
  ruff,
  sanitizers,
  shellcheck,
  swiftTest,
  tap,
  terraform,
  tsc,
  unittest,
  vite,
  vitest,
  webpack,
  xcodebuild,
];
