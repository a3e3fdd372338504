import { combinePatterns } from "../../../utils/patterns.ts";

const { raw } = String;

/** What a log collector prepends to a line to identify its source or time of arrival. */
const SOURCE_PREFIX_PATTERN = combinePatterns(
  // Docker Compose, foreman and pm2.
  /(?:\d+\|)?\w[\w.-]{0,60} *\| /,
  // `kubectl logs --prefix` and concurrently.
  /\[[\w./:-]{1,120}\] /,
  // `--timestamps`.
  /(?:\d{4}-\d\d-\d\dT)?\d\d:\d\d:\d\d\S{0,20} /,
  // syslog, journald and Heroku.
  /(?:[A-Z][a-z]{2} +\d+ \d\d:\d\d:\d\d )?(?:[\w.-]{1,60} )?[\w./-]{1,60}\[[\w.]+\]: /,
  // stern prints the pod and the container.
  /[a-z\d]+(?:-[a-z\d]+){1,8} [a-z][a-z\d-]{0,40} /,
);

/** Matches any of `patterns` at the start of a line, or after up to two source prefixes. */
const createLogPattern = (...patterns: RegExp[]): RegExp =>
  new RegExp(`^${SOURCE_PREFIX_PATTERN.source}{0,2}${combinePatterns(...patterns).source}`);

const ROUTINE_LEVEL = "(?:INFO|DEBUG|TRACE|FINE|NOTICE|VERBOSE|INF|DBG|VRB|TRC)";
const LOWERCASE_ROUTINE_LEVEL = "(?:info|debug|trace|notice|dbug|Info|Information|Debug)";
const ANY_ROUTINE_LEVEL = `(?:${ROUTINE_LEVEL}|${LOWERCASE_ROUTINE_LEVEL})`;

/** A log line below warning level. */
export const INFO_LOG_PATTERN = createLogPattern(
  // The level needs a timestamp or a logger's punctuation. With commas or tabs, the line can be a row of data.
  new RegExp(raw`[^,\t"]{0,40}\d:\d\d(?:,\d{3})?[^,\t"]{0,60}[ [=|](?:${ROUTINE_LEVEL}[ \]:|]|LOG: )`),
  new RegExp(raw`\s*(?:\[${ROUTINE_LEVEL} ?\]|${ROUTINE_LEVEL}(?::|\[\d| +[\w.[\]-]+[:\]]| +\[?\d{4}-\d\d-))`),
  new RegExp(raw`\[${LOWERCASE_ROUTINE_LEVEL}\] |${LOWERCASE_ROUTINE_LEVEL}: [A-Za-z]`),
  new RegExp(raw`\[?[\d:.,/TZ +-]{8,35}\]? \[?${LOWERCASE_ROUTINE_LEVEL}[\]: ]`),
  // zap separates with tabs, and unlike a row of data has a caller or JSON fields.
  new RegExp(raw`[\d:.TZ+-]{8,35}\t${ANY_ROUTINE_LEVEL}\t.*(?:\.go:\d|\t\{)`),
  // logfmt and JSON, with the keys in any order.
  new RegExp(raw`(?=\w+=)(?=.*\b(?:time|ts?|msg)=)(?:.* )?(?:level|lvl)=${ANY_ROUTINE_LEVEL}(?: |$)`),
  new RegExp(
    raw`\{(?=.*"@?(?:msg|[Mm]essage|event|mt?)":).*"(?:@?l|s|lvl|severity|[\w.@]{0,4}[Ll]evel(?:name)?)": ?(?:[123]0\b|"(?:${ANY_ROUTINE_LEVEL}|[ID])")`,
  ),
  // A one-letter level before the timestamp or tag: klog and glog, Ruby, ESP-IDF, Tornado, logcat.
  /[IDV](?:\d{4}(?:\d{4})? \d\d:\d\d:|, \[\d{4}-| \(\d+\) \S+: |\/[\w.-]+ *\( *\d+\): )|\[[IDV](?:\] | \d[\d-]+[ :]\d)/,
  // A one-letter level after the timestamp: logcat, MongoDB, Telegraf, spdlog.
  /\[?[\d:.,/TZ +-]{0,24}\d:\d\d[\d:.,Z+-]{0,20}\]?(?: +\d+ +\d+)? +(?:\[[IDV]\] |[IDV](?:!? |\/\w))/,
  // Redis uses punctuation for levels. `#` is a warning.
  /\d+:[MSCX] \d\d \w{3} \d{4} [\d:.]+ [*.-] /,
  // A successful request in an access log.
  /(?:.{0,80}[ "])?(?:GET|POST|PUT|PATCH|DELETE|HEAD) \/\S*(?: HTTP\/[\d.]+"?)? [23]\d\d\b/,
  // java.util.logging prints a header line for each message.
  /[A-Z][a-z]{2} \d\d, \d{4} \d+:\d\d:\d\d [AP]M [\w.$]+ [\w$<>]+$/,
);

/** A line with a timestamp and no level, as from Go's standard logger. A series of measurements also matches. */
export const TIMESTAMP_PREFIX_PATTERN = createLogPattern(
  /\[?(?:\d{4}[-/]\d\d[-/]\d\d[T ]|[A-Z][a-z]{2} +\d+ )?\d\d:\d\d:\d\d(?:\.\d+)?(?:Z|[+-][\d:]{4,5})?\]? [[A-Za-z]/,
);

/** A log line of any level. */
export const LEVELED_LOG_PATTERN = createLogPattern(
  /\W?(?:\d{4}[-/]\d\d[-/]\d\d[T ])?\d\d:\d\d:\d\d\S* \W{0,3}(?:[\w.]{1,60}[^\w.]{1,3}){0,2}[A-Z]{3,7}\b/,
  /[DIWEF]\d{4} \d\d:\d\d:|\{.*"level":|(?:\w+=\S+ )?level=/,
);

/** A progress message such as "Seeding row 14" or "[worker 2] finished job 7". */
export const PROGRESS_STEP_PATTERN =
  /^\s*(?:\[[^\]]{1,40}\] |INFO +|DEBUG +){0,2}(?!Expected|Received|Missing|Un|String)(?:\w+: )?[A-Za-z][a-z]+(?:ing|ed) /;

/** A line of prose, as opposed to a listing entry, a table row, a diff line or a diagnostic. */
export const PLAIN_TEXT_PATTERN = /^(?!.*\.\w+[:(]\d|.*\bline \d|[dl][r-][w-][x-])(?=.* )[[(A-Za-z].*[a-z]{3}/;
