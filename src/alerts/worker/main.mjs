// node main.mjs [PLAYER_PID] < job.json
//
// The alert worker: delivers one alert and exits. It is detached, so that fallbacks and timeouts still apply after
// pi has exited. For an alert with a sound, `native-audio/play.mjs` starts it and passes PLAYER_PID.
import { writeSync } from "node:fs";
import { text as readText } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { writeDeliveryFile } from "./delivery-file.mjs";
import { superviseSound } from "./sound.mjs";

/** @import { AlertChannel, DeliveryJob, DeliveryResult, WorkerMessage } from "./protocol.ts" */

/** Only the sound's latency is perceptible, so the other channels leave the CPU to the player for this long. */
const SOUND_STARTUP_MS = 80;

const playerPid = Number(process.argv[2]);
/** @type {Partial<Record<AlertChannel, DeliveryResult["state"]>>} */
const states = {};

// Writes fail with EPIPE after pi has exited.
process.stdout.on("error", () => {});

/** @type {(message: WorkerMessage) => Promise<unknown>} */
const sendMessage = (message) =>
  new Promise((resolve) => process.stdout.write(`${JSON.stringify(message)}\n`, resolve));

/**
 * @param {AlertChannel} channel
 * @param {() => Promise<DeliveryResult>} deliver
 * @returns {Promise<boolean>} Whether the delivery succeeded.
 */
async function runChannel(channel, deliver) {
  const result = await deliver().catch(
    (error) => /** @type {DeliveryResult} */ ({ state: "failed", detail: String(error) }),
  );
  states[channel] = result.state;
  await sendMessage({ channel, result });
  return result.state === "worked";
}

const soundSucceeded = !playerPid || runChannel("sound", () => superviseSound(playerPid));
/** @type {DeliveryJob} The input is empty if pi was killed before it wrote the job. */
const { desktop, command, terminal, deliveryFile } = JSON.parse((await readText(process.stdin)) || "{}");
let { bell = "" } = terminal ?? {};

/**
 * Writes `notification` to the terminal if a channel fails. The bell rings once, however many channels fail.
 * @param {boolean | Promise<boolean>} channelSucceeded
 * @param {string} notification
 */
async function fallBackUnless(channelSucceeded, notification) {
  if (await channelSucceeded) return;
  const text = notification + bell;
  const description = [notification && "notification", bell && "bell"].filter(Boolean).join(" and ");
  bell = "";
  if (!terminal || !text) return;
  await runChannel("terminal", async () => {
    if (terminal.fd === undefined) await sendMessage({ writeToTerminal: text });
    else writeSync(terminal.fd, text);
    return { state: "worked", detail: `${description} sent instead` };
  });
}

if (playerPid) await sleep(SOUND_STARTUP_MS);
const popupSucceeded =
  !desktop || runChannel("desktop", async () => (await import("./desktop.mjs")).showPopup(desktop));
await Promise.all([
  fallBackUnless(soundSucceeded, ""),
  fallBackUnless(popupSucceeded, terminal?.notification ?? ""),
  command && runChannel("command", async () => (await import("./command.mjs")).runCommand(command)),
]);
if (deliveryFile) writeDeliveryFile(deliveryFile, states);
process.exit(0);
