/** An environment variable persists across a reload, and sub-agents inherit it. */
const MUTE_VARIABLE_NAME = "PI_CONTEXT_KEEPER_MUTED_UNTIL";

const DURATION_UNITS: readonly [RegExp, number][] = [
  [/^s(ec(ond)?s?)?$/, 1000],
  [/^(m(in(ute)?s?)?)?$/, 60_000],
  [/^h((ou)?rs?)?$/, 3_600_000],
  [/^d(ays?)?$/, 86_400_000],
];

/** 0 if not muted; Infinity if muted without a duration. */
export const getRemainingMuteMs = (): number => Math.max(0, Number(process.env[MUTE_VARIABLE_NAME]) - Date.now() || 0);

export function setMuteDuration(durationMs: number): void {
  if (durationMs > 0) process.env[MUTE_VARIABLE_NAME] = String(Date.now() + durationMs);
  else delete process.env[MUTE_VARIABLE_NAME];
}

/** "90s", "1h30m", "1.5 hours"; a bare number is minutes. Undefined for anything else. */
export function parseDuration(text: string): number | undefined {
  let totalMs = 0;
  const unparsedText = text
    .toLowerCase()
    .replace(/(\d*\.?\d+)\s*([a-z]*)\s*/g, (_part, amount: string, unit: string) => {
      totalMs += Number(amount) * (DURATION_UNITS.find(([pattern]) => pattern.test(unit))?.[1] ?? Number.NaN);
      return "";
    });
  return text && !unparsedText && Number.isFinite(totalMs) ? Math.round(totalMs) : undefined;
}
