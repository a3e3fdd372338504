import { describe, expect, test } from "vitest";
import { filterProcessOutput } from "../../../../src/compression/filters/pipeline.ts";
import { createLogLine, filterText, formatTime, generateLines } from "../support.ts";

test("keeps the first line, the last, significant values, and the line before an error", async () => {
  const log = generateLines(50, (index) => {
    if (index === 31) return createLogLine(index, "ERROR lost the lease");
    return createLogLine(
      index,
      `INFO job ${index} state=${index === 10 ? "stale" : "fresh"} ${index === 20 ? 9000 : 4}ms`,
    );
  });
  expect((await filterText(log)).match(/(?<=job )\d+|ERROR/g)).toEqual(["0", "10", "20", "30", "ERROR", "49"]);
});

describe("log formats", () => {
  // TIME, LEVEL and TEXT are placeholders. The levels are those of a routine line and of an error.
  const FORMATS = [
    ["LEVEL1103 TIME.000101       1 lease.go:281] TEXT", "I", "E"],
    ["LEVEL20261103 TIME.000101 4242 lease.cc:28] TEXT", "I", "W"],
    ["11-03 TIME.123  1234  1250 LEVEL Lease: TEXT", "D", "E"],
    ["LEVEL/Lease   ( 1234): TEXT", "I", "W"],
    ["LEVEL (1234) lease: TEXT", "I", "E"],
    ["[LEVEL 2026-11-03 TIME.123 ServerApp] TEXT", "I", "E"],
    ["2026-11-03TTIMEZ LEVEL! [agent] TEXT", "I", "E"],
    ["[2026-11-03 TIME.123] [LEVEL] TEXT", "I", "E"],
    ["LEVEL, [2026-11-03TTIME.123 #7]  -- : TEXT", "I", "F"],
    ["[TIME LEVEL] TEXT", "INF", "WRN"],
    ["LEVEL 2026-11-03 TIME,123 lease TEXT", "INFO", "CRITICAL"],
    ["LEVEL[0001] TEXT", "INFO", "ERRO"],
    ["2026-11-03 TIME.123 UTC [27] LEVEL:  TEXT", "LOG", "FEHLER"],
    ["2026-11-03TTIME.123Z\tLEVEL\tlease/renew.go:41\tTEXT", "info", "warn"],
    ['level=LEVEL ts=2026-11-03TTIMEZ msg="TEXT"', "info", "error"],
    ['time="2026-11-03 TIME" level=LEVEL msg="TEXT"', "INFO", "WARN"],
    ['{"level":LEVEL,"time":1793696400000,"msg":"TEXT"}', "30", "50"],
    ['{"message":"TEXT","error":null,"severity":"LEVEL"}', "INFO", "ERROR"],
    ['{"@timestamp":"2026-11-03TTIMEZ","log.level":"LEVEL","message":"TEXT"}', "info", "warn"],
    ['{"t":{"$date":"2026-11-03TTIME"},"s":"LEVEL", "c":"NETWORK","msg":"TEXT"}', "I", "E"],
    ['{"event": "TEXT", "level": "LEVEL", "timestamp": "2026-11-03TTIMEZ"}', "debug", "error"],
  ];
  const SOURCE_PREFIXES = [
    "",
    "api-1  | ",
    "shop_api_1 | 2026-11-03T09:00:00.123456789Z ",
    "[pod/cart-7d9f8-x2k4p/cart] ",
    "cart-7d9f8-x2k4p cart ",
    "0|api      | ",
    "Nov 03 09:00:00 web-1 api[812]: ",
    "2026-11-03T09:00:00.123+00:00 app[web.1]: ",
  ];

  test.each(FORMATS)("collapses %s behind any source prefix", async (format, routineLevel, errorLevel) => {
    for (const prefix of SOURCE_PREFIXES) {
      const log = generateLines(24, (index) => {
        const [level, text] = index >= 10 && index < 20 ? [errorLevel, "Volumen"] : [routineLevel, "Lease"];
        const line = format.replace("TIME", formatTime(index)).replace("LEVEL", level);
        return prefix + line.replace("TEXT", `${text} ${index}`);
      });
      const text = (await filterProcessOutput(log, false))?.text ?? "";
      expect(text.match(/(?<=Lease )\d+/g), prefix).toEqual(["0", "9", "23"]);
      expect(text.match(/Volumen/g), prefix).toHaveLength(10);
    }
  });
});

test.each(["timed out", "fehlgeschlagen", "失败"])("collapses a log without levels around %s", async (status) => {
  const log = generateLines(30, (index) => `10:00:00 job ${index} ${index === 9 ? status : "done"}`);
  expect((await filterText(log)).match(/(?<=job )\d+/g)).toEqual(["0", "8", "9", "29"]);
});

test("collapses a long series from a tool without a recognizer", async () => {
  expect(await filterText(generateLines(80, (index) => `chunk ${index} is ready`))).toBe(
    "chunk 0 is ready\nchunk 79 is ready\n[80 similar lines in total]",
  );
});

test.each([
  ["failures", (index: number) => `case ${index}: got ${index + 1}`],
  ["distinct warnings", (index: number) => createLogLine(index, `WARN row ${index} has no price`)],
  ["server errors", (index: number) => createLogLine(index, `INFO GET /berths/${index} 503 2ms`)],
  ["findings with a line number", (index: number) => `page${index} line 3 has a dead link`],
  ["file names", (index: number) => `shard${index}.bin`],
  ["failure titles", (index: number) => `rounding band ${index}:\n  Error: off`],
])("keeps a long series of %s", async (_description, createLine) => {
  const series = generateLines(80, createLine);
  expect(await filterText(series)).toBe(series.trim());
});

test.each(["2026-01-01T10:00:00Z WARN", "W1103 09:00:00.1 1 route.go:9]"])(
  "counts a warning that differs only in its attempt number: %s",
  async (prefix) => {
    expect(await filterText(generateLines(20, (index) => `${prefix} no route, attempt ${index}`))).toBe(
      `${prefix} no route, attempt 0\n${prefix} no route, attempt 19\n[20 similar lines in total]`,
    );
  },
);
