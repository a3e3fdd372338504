import { createHash } from "node:crypto";
import { existsSync } from "node:fs";
import { chmod } from "node:fs/promises";
import { promisify } from "node:util";
import { gunzip, gunzipSync, gzip } from "node:zlib";
import type { CustomEntry, ExtensionAPI, ExtensionContext } from "@mariozechner/pi-coding-agent";
import type { HostEntry } from "../host/types.ts";

const ORIGINAL_ENTRY_TYPE = "context-keeper:original";
const COMPRESSION_ENTRY_TYPE = "context-keeper:compression";
const ENTRY_VERSION = 1;
export const RECALL_TOOL_NAME = "context_recall";
const ID_LENGTH = 9;
const OWNER_ONLY_FILE_MODE = 0o600;

export interface OriginalOutput {
  id: string;
  /** The output before compression. */
  text: string;
  /** Whether `text` comes from pi's log file, which only its owner can read. */
  isFullLog: boolean;
}

/** Stored once per branch for each distinct output. */
export type OriginalEntryData = {
  version: number;
  id: string;
  /** Only release 0.1.0 wrote `toolCallId` and `savedTokens`: it had no compression entries. */
  toolCallId?: string;
  savedTokens?: number;
} & ({ text: string } | { gzip: string });

/** Describes the next tool result on the branch. Position identifies it, because call ids can be empty or repeated. */
export interface CompressionEntryData {
  version: number;
  originalId: string;
  /** Estimated tokens of the result that pi would have sent, minus those of the compressed result with its marker. */
  savedTokens: number;
}

/** Decimal digits take fewer tokens than hexadecimal ones, and models copy them more reliably. */
export const formatRecallId = (hash: number): string => String(hash % 10 ** ID_LENGTH).padStart(ID_LENGTH, "0");

/** Derived from the content, so that identical output always gets an identical marker. */
export const computeRecallId = (text: string): string =>
  formatRecallId(createHash("sha1").update(text).digest().readUIntBE(0, 6));

/** Models also send an id as a number, which has no leading zeros. */
export const normalizeRecallId = (input: unknown): string => String(input).replace(/\D/g, "").padStart(ID_LENGTH, "0");

/** The suffix of a marker or stub. */
export const formatRecallHint = (id: string): string => `${RECALL_TOOL_NAME} ${id}`;

const encodeGzip = async (text: string): Promise<string> =>
  (await promisify(gzip)(text, { level: 1 })).toString("base64");

async function restrictSessionFile({ sessionManager }: ExtensionContext): Promise<void> {
  const sessionFile = sessionManager.getSessionFile();
  if (sessionFile && existsSync(sessionFile)) await chmod(sessionFile, OWNER_ONLY_FILE_MODE);
}

/** Makes the session file owner-only if it contains a full log. */
export async function restrictSessionFileIfNeeded(ctx: ExtensionContext): Promise<void> {
  if (ctx.sessionManager.getEntries().some((entry) => isOriginalEntry(entry) && "gzip" in entry.data))
    await restrictSessionFile(ctx);
}

/**
 * Uses a custom entry rather than the result's `details`, which pi copies for every request. A full log is stored with
 * gzip; other originals stay plain text, so that a search of the session file finds them.
 */
export async function saveOriginal(
  pi: ExtensionAPI,
  { id, text, isFullLog }: OriginalOutput,
  ctx: ExtensionContext,
): Promise<void> {
  if (isFullLog) await restrictSessionFile(ctx);
  const body = isFullLog ? { gzip: await encodeGzip(text) } : { text };
  pi.appendEntry(ORIGINAL_ENTRY_TYPE, { version: ENTRY_VERSION, id, ...body });
}

export const saveCompression = (pi: ExtensionAPI, data: Omit<CompressionEntryData, "version">): void =>
  pi.appendEntry(COMPRESSION_ENTRY_TYPE, { version: ENTRY_VERSION, ...data });

export const decodeOriginalText = (data: OriginalEntryData): string =>
  "text" in data ? data.text : gunzipSync(Buffer.from(data.gzip, "base64")).toString();

/** Like `decodeOriginalText`, without blocking pi's thread. */
export const loadOriginalText = async (data: OriginalEntryData): Promise<string> =>
  "text" in data ? data.text : (await promisify(gunzip)(Buffer.from(data.gzip, "base64"))).toString();

/** Entries of an unknown version are ignored. */
const isSupportedEntry = (entry: HostEntry, customType: string): boolean =>
  entry.type === "custom" &&
  entry.customType === customType &&
  (entry.data as { version?: unknown } | undefined)?.version === ENTRY_VERSION;

export const isOriginalEntry = (entry: HostEntry): entry is CustomEntry & { data: OriginalEntryData } =>
  isSupportedEntry(entry, ORIGINAL_ENTRY_TYPE);

export const isCompressionEntry = (entry: HostEntry): entry is CustomEntry & { data: CompressionEntryData } =>
  isSupportedEntry(entry, COMPRESSION_ENTRY_TYPE);
