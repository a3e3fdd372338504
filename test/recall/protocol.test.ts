import { expect, test } from "vitest";
import { normalizeRequest } from "../../src/recall/protocol.ts";

test.each([
  [undefined, {}],
  [{ query: " tax ", id: null, lines: "", pattern: "", offset: 0 }, { query: "tax" }],
  [
    { query: ["tax", "total"], offset: "3" },
    { query: "tax total", offset: 3 },
  ],
  [
    { id: 4_200_017, lines: [5, 9] },
    { id: "004200017", lines: "5-9" },
  ],
  [
    { id: "id 123456789", lines: 5 },
    { id: "123456789", lines: "5" },
  ],
  [{ id: "all" }, { id: "all" }],
])("%j is normalized to %j", (input, expected) => expect(normalizeRequest(input)).toEqual(expected));
