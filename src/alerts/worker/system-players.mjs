import { mkdtempDisposableSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { runSubprocess } from "./subprocess.mjs";

/** @import { SubprocessResult } from "./subprocess.mjs" */
/** @typedef {{ wav: Buffer, pcm: Buffer, channels: number, sampleRate: number, timeoutMs: number }} DecodedSound */
/** @typedef {(program: string, sound: DecodedSound) => Promise<SubprocessResult>} Player */

const POWERSHELL_STARTUP_MS = 5000;
/** The sound is read from stdin, so WSL needs no path translation and the script contains no user input. */
const POWERSHELL_SCRIPT =
  "$ErrorActionPreference = 'Stop'; $wav = New-Object IO.MemoryStream; [Console]::OpenStandardInput().CopyTo($wav); " +
  "$wav.Position = 0; $player = New-Object Media.SoundPlayer; $player.Stream = $wav; $player.PlaySync()";

/** @type {Player} For afplay, which reads only files, and pw-play, whose versions differ in their support for stdin. */
async function playFromFile(program, { wav, timeoutMs }) {
  using directory = mkdtempDisposableSync(join(tmpdir(), "context-keeper-"));
  const file = join(directory.path, "alert.wav");
  writeFileSync(file, wav);
  return await runSubprocess([program, file], { timeoutMs });
}

/** @type {(formatArguments: (sound: DecodedSound) => string) => Player} */
const createRawPlayer = (formatArguments) => (program, sound) =>
  runSubprocess([program, ...formatArguments(sound).split(" ")], { input: sound.pcm, timeoutMs: sound.timeoutMs });

/**
 * Tried in order. Players that are not installed are skipped, so the platform is not detected.
 * @type {Record<string, Player>}
 */
export const SYSTEM_PLAYERS = {
  aplay: createRawPlayer(({ channels, sampleRate }) => `-q -t raw -f S16_LE -r ${sampleRate} -c ${channels}`),
  "pw-play": playFromFile,
  paplay: createRawPlayer(
    ({ channels, sampleRate }) => `--raw --format=s16le --rate=${sampleRate} --channels=${channels}`,
  ),
  afplay: playFromFile,
  "powershell.exe": (program, { wav, timeoutMs }) =>
    runSubprocess([program, "-NoProfile", "-NonInteractive", "-Command", POWERSHELL_SCRIPT], {
      input: wav,
      timeoutMs: timeoutMs + POWERSHELL_STARTUP_MS,
    }),
};
