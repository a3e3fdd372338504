import { type Static, type TBoolean, type TInteger, Type } from "typebox";

/** Selects the notations that a setting accepts in a string, such as `20k`, `2m`, `$5` or `50%`. */
export type SettingUnit = "tokens" | "milliseconds" | "dollars" | "ratio";

const defineBoolean = (defaultValue: boolean, description: string): TBoolean =>
  Type.Boolean({ default: defaultValue, description });

/** `setTimeout` fires immediately for a longer delay. */
const MAX_TIMER_DELAY_MS = 2 ** 31 - 1;

const defineDuration = (minimum: number, defaultValue: number, description: string): TInteger =>
  Type.Integer({
    minimum,
    maximum: MAX_TIMER_DELAY_MS,
    default: defaultValue,
    description,
    unit: "milliseconds",
    expected: `a duration from ${minimum} ms to 24 days, in milliseconds (30000) or with a unit ("30s", "2m")`,
  });

const Threshold = Type.Union([
  Type.Integer({ minimum: 1 }),
  Type.String({
    pattern:
      "^\\s*([1-9]\\d*(\\.\\d+)?\\s*[kKmM]|0\\.\\d*[1-9]\\s*[kKmM]|[1-9]\\d*|([1-9]\\d?(\\.\\d+)?|100)\\s*%)\\s*$",
  }),
]);

const Dollars = Type.Number({ exclusiveMinimum: 0 });

/**
 * The source of the settings' types, defaults, validation and JSON Schema. `expected` describes the valid values in an
 * error message, where the type alone does not.
 */
export const SettingsSchema = Type.Object({
  inspector: Type.Object({
    enabled: defineBoolean(true, "Enable /context and /context-export."),
  }),
  compression: Type.Object({
    engine: Type.Enum(["auto", "builtin", "tokf", "off"], {
      default: "auto",
      description:
        "What compresses shell output. auto: the built-in engine for commands that it knows, tokf for others.",
    }),
  }),
  pruning: Type.Object({
    enabled: defineBoolean(
      true,
      "Enable /context-prune. Items that are already pruned stay pruned until you restore them.",
    ),
    auto: defineBoolean(false, "Prune instead of auto-compacting, when that frees at least a fifth of the window."),
    keepRecentTokens: Type.Integer({
      minimum: 0,
      default: 20_000,
      description:
        "The number of recent tokens that pruning keeps. A small window keeps a quarter of its limit instead.",
      unit: "tokens",
      expected: 'a token count (20000 or "20k")',
    }),
  }),
  compaction: Type.Object({
    enabled: defineBoolean(true, "Compact without a model call, keeping your messages and working files verbatim."),
    budgetTokens: Type.Union(Threshold.anyOf, {
      default: 100_000,
      description: "The context size from which compaction runs early, if that lowers the cost.",
      unit: "tokens",
      expected: 'a token count (100000 or "120k") or a percentage of the window ("75%")',
    }),
  }),
  alerts: Type.Object({
    enabled: defineBoolean(
      true,
      "Alert when the context fills, a run is stuck or ends, or the cost passes its threshold.",
    ),
    thresholdTokens: Type.Optional(
      Type.Union([Threshold, Type.Array(Threshold, { minItems: 1 })], {
        description:
          "The context size at which to alert. Unset: 100,000 tokens, or 90% of the auto-compaction limit if lower, and repeated automatic compactions alert only once.",
        unit: "tokens",
        expected: 'a token count (100000 or "120k"), a percentage of the window ("75%"), or a list of these',
      }),
    ),
    urgent: defineBoolean(true, "Alert again shortly before auto-compaction or, where that is off, overflow."),
    stuck: defineBoolean(true, "Alert when a run repeats the same failing calls without progress."),
    costThreshold: Type.Optional(
      Type.Union([Dollars, Type.Array(Dollars, { minItems: 1 })], {
        description: "Alert when the session's recorded cost passes this many dollars.",
        unit: "dollars",
        expected: "a positive amount of dollars (2.5, or 1500 without a comma) or a list (50, 100)",
      }),
    ),
    checkIntervalMs: defineDuration(10, 15_000, "How often usage is checked between turns."),
    cooldownMs: defineDuration(
      0,
      60_000,
      "The minimum time between two threshold alerts. Urgent, stuck and cost alerts ignore it.",
    ),
    sound: defineBoolean(true, "Play a tone."),
    desktop: defineBoolean(true, "Show a desktop popup."),
    terminal: defineBoolean(
      true,
      "Use the terminal's own notification and bell where sound or popup cannot reach you.",
    ),
    warning: defineBoolean(true, "Show a warning in pi."),
    status: defineBoolean(true, "Show usage in pi's status bar."),
    soundFile: Type.Optional(
      Type.String({ minLength: 1, description: "A WAV file to play instead of the bundled tone." }),
    ),
    volume: Type.Number({
      minimum: 0,
      maximum: 1,
      default: 1,
      description: "The tone's volume, from 0 to 1.",
      unit: "ratio",
      expected: 'a number from 0 to 1, or a percentage ("50%")',
    }),
    command: Type.Optional(
      Type.Union([Type.String({ minLength: 1 }), Type.Array(Type.String(), { minItems: 1 })], {
        description: "A program that receives each alert as JSON on standard input. Ignored in a project's file.",
        expected: "a program, or a list of a program and its arguments",
        userOnly: true,
      }),
    ),
    runEvents: defineBoolean(true, "Show a popup when a long run ends or waits for you, or when compaction fails."),
    runSound: defineBoolean(false, "Play the tone with those popups too."),
    longRunMs: Type.Integer({
      minimum: 0,
      default: 120_000,
      description: "The minimum duration of a long run.",
      unit: "milliseconds",
      expected: 'a duration in milliseconds (30000) or with a unit ("30s", "2m")',
    }),
  }),
});

export type Settings = Static<typeof SettingsSchema>;
