import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { generateLines, getFirstHit, RecallSession } from "./support.ts";

const ERROR_LINE = "TypeError: Cannot read properties of undefined (reading 'items[0]') at $sum (cart.ts:41:7) *+?";

describe("the first hit", () => {
  const session = new RecallSession()
    .addUserMessage("Never retry a declined payment.")
    .addResponse("A declined payment gets one retry in the legacy client.")
    .addCall(
      "read",
      { path: "/project/src/cart.ts" },
      "export function computeCartTotal() {\n  return max_line_count;\n}",
    )
    .addBash("npm test", `PASS test/a.test.ts\nFAIL test/tax.test.ts > rounds down\n${ERROR_LINE}`, 1)
    .addBash(
      "cat notes",
      "数据库连接超时，请稍后重试\nПРЕВЫШЕН лимит\n결제가 실패했습니다\n\x1b[31mred\x1b[0m alert\nvalid 14239\nid 42\n✗ broken",
    )
    .addCall("deploy", { target: { region: "eu-north-7" } })
    .message(
      { role: "bashExecution", command: "kubectl get pods", output: "checkout CrashLoopBackOff", exitCode: 0 },
      9,
    )
    .addCompressedBash("cargo test", "test tax::case_77 ... ok", "000000077")
    .addBash("git status", "modified: src/cart.ts\nThe tests are a total mess, with properties.")
    .compact();

  test.each([
    ["keywords in another order", "down rounds", "2: FAIL test/tax.test.ts > rounds down"],
    ["a question", "which tests were failing?", "2: FAIL test/tax.test.ts"],
    ["a question about the user", "What did the user say about declined payments?", "1: Never retry"],
    ["an error line with regex characters", ERROR_LINE, `3: ${ERROR_LINE}`],
    ["an error line that differs in a number", ERROR_LINE.replace("41", "58"), `3: ${ERROR_LINE}`],
    ["a part of a camelCase name", "CartTot", "1: export function computeCartTotal() {"],
    ["a part of a snake_case name", "line_count", "2:   return max_line_count;"],
    ["another naming convention", "MAX_LINE_COUNT compute_cart_total", "computeCartTotal"],
    ["a misremembered name", "calculateCartTotal", "1: export function computeCartTotal"],
    ["a regular expression", String.raw`\bcompute.*Total\b`, "1: export function computeCartTotal"],
    ["a relative path", "src/cart.ts", ": read src/cart.ts;"],
    ["a path with a leading ./", "./src/cart.ts", ": read src/cart.ts;"],
    ["an absolute path", "/project/src/cart.ts", ": read src/cart.ts;"],
    ["a command", "npm test", "bash npm test, exit 1;"],
    ["a Chinese word", "超时", "1: 数据库连接超时"],
    ["a Chinese question", "为什么数据库超时了", "1: 数据库连接超时"],
    ["a Korean word with another particle", "결제는 실패", "3: 결제가 실패했습니다"],
    ["another letter case", "превышен", "2: ПРЕВЫШЕН лимит"],
    ["text with color codes", "red alert", "4: red alert"],
    ["a short word", "id", "6: id 42"],
    ["a number", "42", "6: id 42"],
    ["a symbol", "✗", "7: ✗ broken"],
    ["a nested argument", "eu-north-7", "1: target.region: eu-north-7"],
    ["the output of a ! command", "crashloop", "! kubectl get pods"],
    ["a ! command", "kubectl", "1- checkout CrashLoopBackOff"],
    ["a line that compression removed", "case_77", "1: test tax::case_77 ... ok"],
  ])("for %s", async (_kind, query, expected) => {
    expect(getFirstHit(await session.recall({ query }))).toContain(expected);
  });
});

test("an exact phrase ranks before newer lines with the same words", async () => {
  const session = new RecallSession().addResponse("the connection was reset");
  for (let index = 0; index < 350; index++) session.addResponse(`reset connection ${index}: was the cause`);
  for (const query of ["the connection was reset", '"The connection was reset"'])
    expect(getFirstHit(await session.recall({ query }))).toContain("1: the connection was reset");
});

test("equal matches are merged into the newest, and distinct ones are ordered newest first", async () => {
  const session = new RecallSession().addBash("a", "ENOSPC disk 1");
  for (const command of ["b", "c", "d"]) session.addBash(command, "ENOSPC disk 2");
  const [first, , third, fourth] = session.getItems("toolResult").map(({ id }) => id);
  expect((await session.recall({ query: "enospc" })).match(/^\[.*/gm)).toEqual([
    `[id ${fourth}: bash d; 0 turns ago; also in id ${third} and 1 more]`,
    `[id ${first}: bash a; 3 turns ago]`,
  ]);
});

test("a summary's quotation is merged into its source", async () => {
  const session = new RecallSession().addBash("make", "ENOSPC disk 1").compact("ENOSPC disk 1");
  expect(await session.recall({ query: "enospc" })).toMatch(/^\[id \d+: bash make;.*also in id/);
});

test("a line of output ranks before a command with the same words, and equal capitals before prose", async () => {
  const session = new RecallSession().addBash("go test", "--- FAIL: TestTax").addResponse("The tax may fail.");
  session.addBash("cd api && grep -r fail tax/ | head", "");
  expect(getFirstHit(await session.recall({ query: "tax FAIL" }))).toContain("1: --- FAIL: TestTax");
});

test("an identifier as it was typed ranks before newer text in another naming convention", async () => {
  const session = new RecallSession().addResponse("send(deviceCode, userId)").addResponse("the device code, user_id");
  expect(getFirstHit(await session.recall({ query: "userId deviceCode" }))).toContain("1: send(deviceCode, userId)");
});

test("invalid tool arguments and empty messages do not break a search or the listing", async () => {
  const session = new RecallSession().addResponse("needle");
  for (const name of ["edit", "write", "read", "bash", "grep"])
    for (const args of [{}, { path: 7, command: [], content: null }, { edits: [null] }, { edits: { oldText: 1 } }])
      session.addCall(name, args, "needle is invalid", true);
  session.message({ role: "user" }, 0).message({ role: "toolResult", toolCallId: "orphan" }, 0).compact();
  expect(await session.recall({ query: "needle edit write read bash grep" })).toContain("needle is invalid");
  expect(await session.recall({})).toContain("that left the context");
  for (const { id } of session.getArchive().history.items) expect(await session.recall({ id })).toContain(id);
});

test("a long log does not hide an older item's match", async () => {
  const log = generateLines(15_000, (lineNumber) => `request ${lineNumber} had a timeout upstream`);
  const session = new RecallSession().addUserMessage("The timeout is 9 s.").addBash("cat log", log);
  expect(await session.recall({ query: "timeout" })).toContain("1: The timeout is 9 s.");
});

test("recall's own calls, thinking and !! output are not searched", async () => {
  const session = new RecallSession()
    .addCall("context_recall", { query: "needle" }, "needle")
    .addResponse("Done.", [], { thinking: "needle" })
    .message({ role: "bashExecution", command: "needle", output: "needle", excludeFromContext: true }, 0)
    .addResponse("", [], {
      with: {
        content: [
          { type: "text", text: "I will search for needle." },
          { type: "toolCall", id: "running", name: "context_recall", arguments: { query: "needle" } },
        ],
      },
    });
  expect(await session.recall({ query: "needle" })).toMatch(
    /^No match for "needle" in any message, tool call or result/,
  );
});

test("an item that another extension redacts after a search is indexed again", async () => {
  const session = new RecallSession().addCompressedBash("env", "token=hunter2", "000000001");
  expect(await session.recall({ query: "token" })).toContain("hunter2");
  const replacement = { content: [{ type: "text", text: "token=redacted" }] };
  session.entry("context_edit", { targetId: session.entries.at(-1).id, replacement });
  expect(getFirstHit(await session.recall({ query: "token" }))).toMatch(/\n1: token=redacted$/);
  expect(await session.recall({ id: "000000001" })).toBeUndefined();
});

test("every word of a text is found at its line, wherever the chunks end", async () => {
  const paddingLengths = fc.array(fc.oneof(fc.nat(80), fc.integer({ min: 1900, max: 4300 })), { minLength: 1 });
  const property = fc.asyncProperty(paddingLengths, fc.nat(), async (lengths, seed) => {
    const lineIndex = seed % lengths.length;
    const lines = lengths.map((length, index) => `${"- ".repeat(length >> 1)}${index === lineIndex ? "needle" : ""}`);
    const page = await new RecallSession().addBash("cat", lines.join("\n")).recall({ query: "needle" });
    expect(page).toMatch(new RegExp(`^${lineIndex + 1}(@\\d+)?: .*needle$`, "m"));
  });
  await fc.assert(property, { seed: 1, numRuns: 40 });
});
