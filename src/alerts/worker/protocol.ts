/** The messages between pi and the alert worker. Types only, because the worker runs without a TypeScript loader. */

export interface SoundJob {
  /** The absolute path of `alerts.soundFile`. */
  file: string | undefined;
  volume: number;
}

/** What `native-audio/play.mjs` reports to the worker. Without `isPlayed` or `failure`, the player has crashed. */
export interface PlayerStatus {
  isPlayed?: boolean;
  failure?: string;
  /** Why the bundled tone replaced `SoundJob.file`. */
  configError?: string;
}

export interface PopupJob {
  title: string;
  body: string;
  /** Whether the popup stays until it is dismissed. */
  urgent: boolean;
  /** A popup replaces the previous one of its group. */
  group: string;
  /** Lets a popup that is still in transit arrive first, so that it does not replace this one. */
  delayMs?: number;
}

export interface CommandJob {
  argv: string[];
  cwd: string;
  /** pi's environment, which differs from the worker's. */
  env: NodeJS.ProcessEnv;
  input: string;
}

export interface TerminalJob {
  /** Written if the popup fails. */
  notification: string;
  /** Written if the popup or the sound fails. Empty for a silent alert. */
  bell: string;
  /** The worker's descriptor for the terminal. Without one, the worker asks pi to write. */
  fd: number | undefined;
}

/** The worker's stdin. The player, which starts the worker, receives the `SoundJob` as an argument. */
export interface DeliveryJob {
  desktop?: PopupJob;
  command?: CommandJob;
  terminal?: TerminalJob;
  /** Where to store the state of each channel, which pi may no longer be running to receive. */
  deliveryFile?: string;
}

export type AlertChannel = "sound" | "desktop" | "terminal" | "command";

export interface DeliveryResult {
  state: "worked" | "failed" | "skipped";
  /** What happened and, after a failure, how to fix it. */
  detail: string;
  /** An error in the user's settings, which pi reports once. */
  configError?: string;
}

/** One line of the worker's stdout. */
export type WorkerMessage = { channel: AlertChannel; result: DeliveryResult } | { writeToTerminal: string };
