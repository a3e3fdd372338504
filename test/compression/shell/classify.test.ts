import { describe, expect, test } from "vitest";
import { classifyCommandLine } from "../../../src/compression/shell/classify.ts";

const COMMANDS = {
  noise: [
    "cd x && npm run check 2>&1 | tail -80",
    "CI=1 timeout -k 5 60 npx --yes vitest@3 run | tee run.log",
    "uv run python -m pytest -x; echo exit=$?",
    "(cd a && cargo +nightly test) 2>&1 | grep -v Compiling",
    "for d in a b; do echo $d; make -C $d; done",
    'bash -lc "pnpm --filter web test:unit"',
    "git status --short && ./gradlew build",
    "cat > a.test.js <<'E'\ntest()\nE\nnpx jest",
    "sed -i s/a/b/ x.go && go test ./...",
    "python manage.py test",
    "./scripts/run-tests.sh",
    "unheard-of build",
    "docker compose build",
  ],
  exact: [
    "cat x; npm test",
    "npm test > log; tail -50 log",
    "npm test | tail -n 5 other.log",
    "npm test | grep ✓",
    "npm test | jq .",
    'echo "$(cat notes)"; npm test',
    "grep -rn x .; npm test",
    "grep error build.log",
    "find . -name '*.log' -exec cat {} +",
    "git diff",
    "git stash show -p",
    "git log --oneline -p",
    "curl -s localhost:3000/logs",
    "psql -c 'select 1'",
    "make -n test",
    "gcc -E a.c",
    "pytest --collect-only -q",
    "eslint --format json .",
    "cargo test --help",
    "npm ls",
    "./show.sh run.log",
    "tokf run --no-mask-exit-code cargo test",
    "npm test 'unclosed",
    "make && node dump.js",
    "python -W ignore -c 'check()'",
    "node -e 'console.log(1)' && npm test",
    "python3 - <<'E'\nprint(1)\nE",
    'make; for i in 1 2; do echo "ok $i"; done',
    'make; while read a; do printf "$a"; done <f',
  ],
  printout: ["python export.py", "node build_report.js", "npm run print-config", "node replay.js | head"],
  script: ["python orders.py", "npm run totals", "make ledger", "cargo run"],
  job: ["SMOKE=1 node server.js", "npm start", "make && ./a.out", "./ci.sh | tail", "docker compose logs web"],
  matches: ["rg -n x src", "grep -rn x . | grep -v test | head"],
  listing: ["ls -la", "git status", "grep x f | wc -l"],
  silent: ["git diff > p", "cd x"],
};

describe.each(Object.entries(COMMANDS))("%s", (intent, commands) => {
  test.each(commands)("%s", (command) => {
    expect(classifyCommandLine(command)).toBe(intent);
  });
});
