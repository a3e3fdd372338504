import { expect, test } from "vitest";
import { analyzeShellEffects, getChangeCertainty } from "../../src/session/shell-effects.ts";

test.each([
  ["echo x >> src/a.ts", "changed"],
  ["cd src && perl -pi -e 's/a/b/' a.ts", "changed"],
  ["cp /backup/a.ts src", "changed"],
  ["rm -rf src", "changed"],
  ["mv src/a.ts src/b.ts", "changed"],
  ["git reset --hard", "likely"],
  ["find . -name '*.ts' -exec sed -i s/a/b/ {} +", "likely"],
  ["grep -rl x . | xargs sed -i s/a/b/", "likely"],
  ['for f in src/*; do sed -i s/a/b/ "$f"; done', "likely"],
  ["npm run format", "likely"],
  ["prettier --write src/a.ts", "likely"],
  ["prettier --write src/b.ts", "possible"],
  ["npm test > /dev/null 2>&1", "possible"],
  ["cat src/a.ts | grep -w x", undefined],
  ["git checkout -b fix && git status", "possible"],
])("%s: %s", (command, expected) => {
  expect(getChangeCertainty(analyzeShellEffects(command, "/shop"), command, "/shop/src/a.ts")).toBe(expected);
});
