import { existsSync } from "node:fs";
import { basename, resolve } from "node:path";
import { sanitizeLine, truncateText } from "../utils/format.ts";
import { expandHomeDirectory } from "../utils/paths.ts";
import { type AlertMessage, formatAlertText } from "./messages.ts";
import type { AlertSettings } from "./policy.ts";
import type { AlertChannel, CommandJob, DeliveryResult, PopupJob } from "./worker/protocol.ts";

export type DeliveryResults = Partial<Record<AlertChannel, DeliveryResult>>;

export interface AlertSource {
  cwd: string;
  sessionId: string;
  sessionName: string | undefined;
}

export const ALERT_CHANNELS: readonly AlertChannel[] = ["sound", "desktop", "terminal", "command"];

const MAX_NAME_LENGTH = 60;
/** Session ids start with a timestamp. This prefix distinguishes sub-agents, and `pi --session` accepts it. */
const SHORT_ID_LENGTH = 13;

const getProjectName = ({ cwd }: AlertSource): string =>
  truncateText(sanitizeLine(basename(cwd) || cwd), MAX_NAME_LENGTH);

export function createPopupJob(message: AlertMessage, source: AlertSource): PopupJob {
  const { event, headline } = message;
  const sessionLabel = sanitizeLine(source.sessionName ?? "") || source.sessionId.slice(0, SHORT_ID_LENGTH);
  // No later popup repeats the content of these, so they are neither replaced nor expire.
  const hasOwnGroup = event === "stuck" || event === "cost";
  return {
    title: `pi in ${getProjectName(source)}: ${headline}`,
    body: `${formatAlertText(message)}\nSession: ${truncateText(sessionLabel, MAX_NAME_LENGTH)}`,
    urgent: hasOwnGroup || event === "urgent",
    group: hasOwnGroup ? `${source.sessionId}-${event}` : source.sessionId,
  };
}

/** Resolves `path` against the first of `directories` in which it exists, or else against the first one. */
export function resolveConfiguredPath(path: string, directories: [string, ...string[]]): string {
  const resolveInDirectory = (directory: string): string => resolve(directory, expandHomeDirectory(path));
  return (
    directories.map(resolveInDirectory).find((candidate) => existsSync(candidate)) ?? resolveInDirectory(directories[0])
  );
}

/** A string that is the path of an existing file is one program. Any other is split at unquoted whitespace. */
export function parseCommandArgv(command: string | string[], directory: string): string[] {
  if (typeof command !== "string")
    return command.map((argument, index) => (index === 0 ? expandHomeDirectory(argument) : argument));
  const programPath = resolveConfiguredPath(command, [directory]);
  if (/[\\/]/.test(command) && existsSync(programPath)) return [programPath];
  const quotedArgv = command.match(/(?:"[^"]*"|'[^']*'|\S)+/g) ?? [];
  return quotedArgv.map((argument) => expandHomeDirectory(argument).replace(/"([^"]*)"|'([^']*)'/g, "$1$2"));
}

/** The command runs in `agentDirectory`, so that a relative path can never select a program from the project. */
export function createCommandJob(
  command: string | string[],
  agentDirectory: string,
  message: AlertMessage,
  source: AlertSource,
): CommandJob {
  const { tokens, contextWindow, basis } = message.usage;
  const alert = {
    event: message.event,
    title: createPopupJob(message, source).title,
    message: formatAlertText(message),
    project: getProjectName(source),
    ...source,
    tokens: Math.round(tokens),
    estimated: basis === "estimate",
    contextWindow,
    percent: contextWindow > 0 ? Math.round((100 * tokens) / contextWindow) : 0,
    ...message.metrics,
    time: new Date().toISOString(),
  };
  return {
    argv: parseCommandArgv(command, agentDirectory),
    cwd: agentDirectory,
    env: process.env,
    input: `${JSON.stringify(alert)}\n`,
  };
}

/** A "skipped" result, with its reason, for each channel that the alert will not use. */
export function getSkippedChannels(
  settings: AlertSettings,
  isMuted: boolean,
  soundSuppressionReason: string | undefined,
): DeliveryResults {
  const getDisabledReason = (key: "sound" | "desktop" | "terminal"): string | false =>
    !settings[key] && `disabled. Set alerts.${key} to true.`;
  const reasons: Record<AlertChannel, string | false | undefined> = {
    sound:
      getDisabledReason("sound") ||
      (settings.volume === 0 && "alerts.volume is 0. Raise it.") ||
      soundSuppressionReason,
    desktop: getDisabledReason("desktop"),
    terminal: getDisabledReason("terminal"),
    command: settings.command === undefined && "alerts.command is not set",
  };
  return Object.fromEntries(
    ALERT_CHANNELS.flatMap((channel) => {
      const detail = isMuted ? "muted. Run /context-warn-mute off." : reasons[channel];
      return detail ? [[channel, { state: "skipped", detail }]] : [];
    }),
  );
}
