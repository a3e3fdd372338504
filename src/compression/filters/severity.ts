import { combinePatterns } from "../../utils/patterns.ts";

const combineIgnoringCase = (...patterns: RegExp[]): RegExp => new RegExp(combinePatterns(...patterns), "i");

/** "Error" and "failed" in English and in the languages into which compilers and build tools are translated. */
export const ERROR_WORD_PATTERN = combineIgnoringCase(
  /err(?:o|eur|\b)|fail|fatal|panic|exception|[✗✘✖×]/,
  /fehler|fehlgeschlagen|échec|échoué|fall(?:ó|ido|ito)|falh[ao]|błąd|chyba|virhe|eroare|lỗi|\b(?:fout|hata|hiba|fel|fejl)\b/,
  /ошибк|помилк|σφάλμα|错误|錯誤|失败|失敗|エラー|오류|실패/,
);

export const WARNING_WORD_PATTERN = combineIgnoringCase(
  /warn|deprecat|avertissement|advertencia|aviso|avviso|attenzione|waarschuwing|ostrzeżenie|varning|varování|uyarı/,
  /предупреждени|попередженн|警告|경고/,
);

const ANOMALY_PATTERN = combineIgnoringCase(
  ERROR_WORD_PATTERN,
  WARNING_WORD_PATTERN,
  /expect|denied|refused|reject|invalid|missing|mismatch|time(?:d )?out|unable|cannot|\b(?:not|got|want|actual)\b|skip/,
  /(?:(?:GET|POST|PUT|PATCH|DELETE) \S{1,200} (?:-> )?|HTTP\/[\d.]+\W+|status\W{1,3})5\d\d\b(?! ?ms)/,
  // A source location.
  /\.\w+:\d+:\d/,
);

/** Log levels from warning upwards that contain none of the words above. */
const SEVERE_LEVEL_PATTERN = combinePatterns(
  /\b(?:WRN|FTL|CRIT(?:ICAL)?|ALERT|EMERG|SEVERE)\b|"(?:level|s)": ?(?:[456]0\b|"[WEF]")/,
  /(?:^|[ [|])[WEF](?:\d{4}(?:\d{4})? \d\d:|\/\S| \(\d+\) |, \[| \d[\d-]+[ :]\d|[!\]] )/,
  /\d:\d\d\S*(?: +\d+ +\d+)? +[WEF] /,
  // pytest's prefix for the lines of an error and of its diff.
  /^E /,
);

/** A field that reports the absence of errors, such as `"error":null` or `failed=0`. */
const EMPTY_ERROR_FIELD_PATTERN =
  /\b(?:err(?:ors?)?|fail(?:ed|ures)|warnings|skipped)"?(?:=|: ?)(?:0|null|nil|<nil>|false|""|\[\])(?=[\s,}]|$)/g;

/** Whether `text` contains a keyword, log level or status code that rules out treating it as routine. */
export const hasErrorIndicator = (text: string): boolean =>
  SEVERE_LEVEL_PATTERN.test(text) ||
  (ANOMALY_PATTERN.test(text) && ANOMALY_PATTERN.test(text.replace(EMPTY_ERROR_FIELD_PATTERN, "")));
