import { filterToolOutput } from "../../../src/compression/filters/pipeline.ts";

/** Joins `count` lines, each with a trailing newline. */
export const generateLines = (count: number, createLine: (index: number) => string) =>
  Array.from({ length: count }, (_, index) => `${createLine(index)}\n`).join("");

export const filterText = async (output: string) => (await filterToolOutput(output, false)).text;

export const formatTime = (seconds: number) => new Date(36_000_000 + seconds * 1000).toISOString().slice(11, 19);

export const createLogLine = (seconds: number, message: string) => `2026-01-01T${formatTime(seconds)}Z ${message}`;
