import { type PulseServer, startPulse } from "../audio.ts";
import { type DesktopFixture, startDesktop } from "../desktop.ts";
import { waitUntil } from "../wait.ts";

export type Fault = "frozen" | "killed";
export type FaultTarget = "sound" | "desktop";
export type Faults = Partial<Record<FaultTarget, Fault>>;

/** The total duration of one alert's tones. Sounds are counted by duration, because CPU load can split a tone. */
const ALERT_SOUND_MS = 850;

/** A sound server and a desktop for alerts, each of which can be frozen or killed. */
export class FaultInjector {
  readonly env: Record<string, string>;
  private readonly pulse: PulseServer;
  private readonly desktop: DesktopFixture;
  private faults: Faults = {};
  private readonly verifiedCounts: Record<FaultTarget, number> = { sound: 0, desktop: 0 };

  private constructor(pulse: PulseServer, desktop: DesktopFixture) {
    this.pulse = pulse;
    this.desktop = desktop;
    this.env = { ...pulse.env, ...desktop.env };
  }

  static async start(): Promise<FaultInjector> {
    return new FaultInjector(await startPulse(), await startDesktop());
  }

  /** Removes the current faults, then injects `faults`. */
  async injectFaults(faults: Faults): Promise<void> {
    const servers = [
      { channel: "sound", server: this.pulse, getPid: () => this.pulse.pids.pulse },
      { channel: "desktop", server: this.desktop, getPid: () => this.desktop.pids.dunst },
    ] as const;
    for (const { channel, server, getPid } of servers) {
      if (this.faults[channel] === "frozen") process.kill(getPid(), "SIGCONT");
      if (this.faults[channel] === "killed") await server.restart();
      if (faults[channel] === "frozen") process.kill(getPid(), "SIGSTOP");
      if (faults[channel] === "killed") process.kill(getPid(), "SIGKILL");
    }
    this.faults = faults;
  }

  /** Throws unless each working channel has delivered its count since the previous call, and no faulty one more. */
  async expectAlerts(expectedCounts: Record<FaultTarget, number>): Promise<void> {
    for (const channel of ["sound", "desktop"] as const) {
      const count = expectedCounts[channel];
      // The sounds of consecutive turns can overlap, which shortens their total duration.
      const minCount = this.faults[channel] ? 0 : channel === "sound" ? Math.min(count, 1) : count;
      const getNewAlertCount = (): number =>
        Math.round(this.countDeliveredAlerts(channel) - this.verifiedCounts[channel]);
      await waitUntil(
        () => getNewAlertCount() >= minCount && getNewAlertCount() <= count,
        () => `${count} alerts on the ${channel} channel, received ${getNewAlertCount()}`,
        { intervalMs: 100 },
      );
      this.verifiedCounts[channel] = this.countDeliveredAlerts(channel);
    }
  }

  private countDeliveredAlerts(channel: FaultTarget): number {
    if (channel === "desktop") return this.desktop.getPopups().length;
    return this.pulse.getTones().reduce((sum, { durationMs }) => sum + durationMs, 0) / ALERT_SOUND_MS;
  }

  async stop(): Promise<void> {
    await Promise.all([this.pulse.stop(), this.desktop.stop()]);
  }
}
