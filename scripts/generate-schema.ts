import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { REPOSITORY_ROOT } from "../test/harness/hosts.ts";
import { buildJsonSchema } from "./settings-schema.ts";

writeFileSync(
  join(REPOSITORY_ROOT, "context-keeper.schema.json"),
  `${JSON.stringify(buildJsonSchema(), undefined, 2)}\n`,
);
